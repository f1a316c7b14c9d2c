; The last three dwords of the input are read, and the dword beyond them only under a condition that fails.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %index = add i32 %n, 1016
  %end = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %three = load <3 x i32>, ptr addrspace(1) %end, align 4
  %sum = call i32 @llvm.vector.reduce.add.v3i32(<3 x i32> %three)
  %own = and i32 %id, 1
  %last = getelementptr i32, ptr addrspace(1) %end, i32 %own
  %inside = getelementptr i32, ptr addrspace(1) %last, i32 1
  %a = load i32, ptr addrspace(1) %inside
  %fits = icmp eq i32 %own, 0
  br i1 %fits, label %arm, label %join
arm:
  %beyond = getelementptr i32, ptr addrspace(1) %last, i32 2
  %b = load i32, ptr addrspace(1) %beyond
  br label %join
join:
  %c = phi i32 [ %b, %arm ], [ %sum, %entry ]
  %result = xor i32 %a, %c
  store i32 %result, ptr addrspace(1) %to
  ret void
}
