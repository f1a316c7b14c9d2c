; After a branch, the lanes that never started must stay idle, and take no part in a reduction.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %odd = trunc i32 %x to i1
  br i1 %odd, label %arm, label %join
arm:
  store i32 %x, ptr addrspace(1) %to
  br label %join
join:
  %least = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %x, i32 0)
  %count = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 1, i32 0)
  %sum = add i32 %least, %count
  %second = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %sum, ptr addrspace(1) %second
  ret void
}
