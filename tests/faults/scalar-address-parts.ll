; Uniform addresses are aligned, though their bases, indices and constants are not. A wide load is the last use of one.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %index = zext i32 %n to i64
  %odd = getelementptr i8, ptr addrspace(1) %in, i64 %index
  %by_constant = getelementptr i8, ptr addrspace(1) %odd, i64 3
  %a = load i32, ptr addrspace(1) %by_constant, align 4
  %triple = mul i32 %n, 3
  %more = zext i32 %triple to i64
  %by_register = getelementptr i8, ptr addrspace(1) %odd, i64 %more
  %wide = load <4 x i32>, ptr addrspace(1) %by_register, align 4
  %b = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %wide)
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store i32 %a, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %b, ptr addrspace(1) %to1
  ret void
}
