; Rows of 65 threads share waves, so neither the row nor `id >> 6` is uniform. Nor is what an atomic gives.
; block: 65 2 1

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %row = call i32 @llvm.amdgcn.workitem.id.y()
  %own = getelementptr [260 x i32], ptr addrspace(1) %to, i32 %row
  %part = lshr i32 %id, 6
  %by_row = getelementptr i32, ptr addrspace(1) %in, i32 %row
  %by_part = getelementptr i64, ptr addrspace(1) %in, i32 %part
  %first = load i32, ptr addrspace(1) %by_row
  %second = load i32, ptr addrspace(1) %by_part
  %sum = sub i32 %first, %second
  store i32 %sum, ptr addrspace(1) %own
  %counter = getelementptr i32, ptr addrspace(1) %out, i32 1000
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
  %slot = getelementptr i32, ptr addrspace(1) %counter, i32 %ticket
  %mark = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 7, ptr addrspace(1) %mark
  ret void
}
