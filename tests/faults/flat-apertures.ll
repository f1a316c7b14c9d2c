; A flat base lies below LDS or scratch memory, and constants bring it back. Only the register picks the aperture.

@words = addrspace(3) global [128 x [2 x i32]] undef

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %stack = alloca [2 x i32], addrspace(5)
  %own = getelementptr [2 x i32], ptr addrspace(3) @words, i32 %id
  %local = addrspacecast ptr addrspace(3) %own to ptr
  %private = addrspacecast ptr addrspace(5) %stack to ptr
  %odd = trunc i32 %id to i1
  %flat = select i1 %odd, ptr %local, ptr %private
  %back = mul i32 %n, -400
  %below = getelementptr i8, ptr %flat, i32 %back
  %first = getelementptr nuw i8, ptr %below, i64 2000
  %second = getelementptr nusw i8, ptr %below, i64 2004
  store volatile i32 %n, ptr %second
  store volatile i32 %id, ptr %first
  %a = load volatile i32, ptr %first
  %b = load volatile i32, ptr %second
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store i32 %a, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %b, ptr addrspace(1) %to1
  ret void
}
