; In a run of loads, each address dies at its load, so the result would fit in the address's own registers.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %a = and i32 %x, 255
  %b = lshr i32 %x, 24
  %wide = zext i32 %b to i64
  %start = ptrtoint ptr addrspace(1) %from to i64
  %scaled = shl i64 %wide, 2
  %number = add i64 %start, %scaled
  %first = getelementptr i32, ptr addrspace(1) %from, i32 %a
  %second = inttoptr i64 %number to ptr addrspace(1)
  %p = load i64, ptr addrspace(1) %first, align 4
  %q = load i64, ptr addrspace(1) %second, align 4
  %sum = add i64 %p, %q
  store i64 %sum, ptr addrspace(1) %to
  ret void
}
