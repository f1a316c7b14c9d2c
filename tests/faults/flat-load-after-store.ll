; Flat pointers that are aligned by masks must see what is stored through the LDS and scratch pointers behind them.

@words = addrspace(3) global [128 x i64] undef, align 8

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %stack = alloca i64, align 8, addrspace(5)
  %own = getelementptr i64, ptr addrspace(3) @words, i32 %id
  %local = addrspacecast ptr addrspace(3) %own to ptr
  %private = addrspacecast ptr addrspace(5) %stack to ptr
  %past_local = getelementptr i8, ptr %local, i32 %n
  %past_private = getelementptr i8, ptr %private, i32 %n
  %to_local = call ptr @llvm.ptrmask.p0.i64(ptr %past_local, i64 -8)
  %to_private = call ptr @llvm.ptrmask.p0.i64(ptr %past_private, i64 -8)
  store i32 %id, ptr addrspace(3) %own
  store i32 %n, ptr addrspace(5) %stack
  %a = load i32, ptr %to_local
  %b = load i32, ptr %to_private
  %sum = add i32 %a, %b
  %product = mul i32 %a, %b
  store i32 %sum, ptr addrspace(3) %own
  store i32 %product, ptr addrspace(5) %stack
  %c = load i32, ptr %to_local
  %d = load i32, ptr %to_private
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store i32 %a, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %b, ptr addrspace(1) %to1
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  store i32 %c, ptr addrspace(1) %to2
  %to3 = getelementptr i32, ptr addrspace(1) %to, i32 3
  store i32 %d, ptr addrspace(1) %to3
  ret void
}
