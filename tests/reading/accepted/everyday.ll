; What front ends write every day, and what decides how a kernel is linked and launched.
target datalayout = "e-p:64:64-p3:32:32-i64:64-v48:64-n32:64-S32-A5-G1" /* in part */
/* @gone = global i32 0
   define void @gone() { ; "
*/
@text = addrspace(4) constant [4 x i8] c"/**/" ; /* no comment starts here

define amdgpu_kernel void @k(ptr addrspace(1) align(8) %out, ptr addrspace(4) byref(i32) align(64) %in) #0 {
  %nan = call i1 @llvm.is.fpclass.f32(float 1.0, /* (nan) */ i32 3)
  %step = call <4 x i16> @llvm.stepvector.v4i16()
  %caller = call ptr @llvm.returnaddress(i32 0)
  %active = call i64 @llvm.read_register.i64(metadata !0)
  %upper = call i32 @llvm.read_register.i32(metadata !{!"exec_hi"})
  %mask = call i64 asm sideeffect "", "={exec}"()
  %same = call i32 asm "", "={v7},{v7}"(i32 %upper)
  %tied = call i32 asm "", "=*m,=v,1"(ptr addrspace(1) elementtype(i32) %out, i32 %same)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %tied)
  ret void
}

define hidden amdgpu_kernel void @first() "device-init" "target-features"="+cumode" denormal_fpenv(preservesign|ieee, float: ieee|preservesign) {
  ret void
}

attributes #0 = { nounwind "target-features" "amdgpu-no-heap-ptr" "amdgpu-no-workitem-id-z" "any-front-end"="1" }
!0 = !{!"exec"}
!llvm.printf.fmts = !{!1}
!1 = !{!"1:1:4:%d"}
