; Uniform and divergent comparisons stay live across 64-bit carries and changes of the mask.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %base = load i64, ptr addrspace(1) %in
  %small = icmp ult i32 %n, 9
  %large = icmp ugt i32 %x, 2000000000
  %sum = add i64 %base, -81985529216486896
  %wide = zext i32 %x to i64
  %own = sub i64 %wide, %sum
  br i1 %large, label %arm, label %join
arm:
  %carried = add i64 %sum, %base
  %chosen = select i1 %small, i64 %carried, i64 %base
  store i64 %chosen, ptr addrspace(1) %to
  br label %join
join:
  %uniform = select i1 %small, i64 %sum, i64 7
  %result = select i1 %large, i64 %own, i64 %uniform
  %second = getelementptr i64, ptr addrspace(1) %to, i32 1
  store i64 %result, ptr addrspace(1) %second
  ret void
}
