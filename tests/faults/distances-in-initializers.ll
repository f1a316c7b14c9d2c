; A table holds distances from itself, and from its entries, to other constants.
target triple = "amdgcn-amd-amdhsa"

@first = internal addrspace(4) constant [2 x i32] [i32 11, i32 22]
@second = internal addrspace(4) constant i32 33
@tail = internal alias i32, getelementptr (i8, ptr addrspace(4) @first, i64 4)
@table = internal addrspace(4) constant { i32, i32, i64 } {
  i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(4) @tail to i64), i64 ptrtoint (ptr addrspace(4) @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(4) @second to i64), i64 ptrtoint (ptr addrspace(4) @table to i64)) to i32),
  i64 sub (i64 ptrtoint (ptr addrspace(4) @first to i64), i64 ptrtoint (ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8) to i64)) }

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [8 x i32], ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [28 x i32], ptr addrspace(1) %out, i32 %t
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  %index = and i32 %x, 1
  %entry = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %distance = load i32, ptr addrspace(4) %entry
  %place = getelementptr i8, ptr addrspace(4) @table, i32 %distance
  %near = load i32, ptr addrspace(4) %place
  store i32 %near, ptr addrspace(1) %to
  %last = getelementptr i8, ptr addrspace(4) @table, i32 8
  %long = load volatile i64, ptr addrspace(4) %last
  %other = getelementptr i8, ptr addrspace(4) %last, i64 %long
  %far = load i32, ptr addrspace(4) %other
  store i32 %far, ptr addrspace(1) %to1
  ret void
}
