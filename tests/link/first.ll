@table = private addrspace(4) constant [2 x i32] [i32 10, i32 20]
@__oclc_wavefrontsize64 = external addrspace(4) constant i8

declare i32 @second(i32)
declare i32 @callback()
declare void @missing()

define internal i32 @helper(i32 %i) {
  %place = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %entry = load i32, ptr addrspace(4) %place
  ret i32 %entry
}

define internal i32 @of_no_processor() {
  %wide = fpext double 1.0 to fp128
  ret i32 0
}

define linkonce_odr hidden i32 @first(i32 %i) {
  %is64 = load i8, ptr addrspace(4) @__oclc_wavefrontsize64
  %lanes = call i32 @llvm.amdgcn.wavefrontsize()
  %bit = zext i8 %is64 to i32
  %expected = shl i32 32, %bit
  %agrees = icmp eq i32 %lanes, %expected
  br i1 %agrees, label %usual, label %never
never:
  call void @llvm.amdgcn.kill(i1 true)
  call void @missing()
  %other = call i32 @of_no_processor()
  ret i32 %other
usual:
  %own = call i32 @helper(i32 %i)
  %next = call i32 @second(i32 %i)
  %back = call i32 @callback()
  %sum = add i32 %own, %next
  %all = add i32 %sum, %back
  ret i32 %all
}

define weak i32 @chosen() {
  ret i32 1
}

define amdgpu_kernel void @unused() {
  call void @missing()
  ret void
}
