; Scalar, LDS and flat loads share a counter and return in any order. One result is never used.

@words = addrspace(3) global [256 x i32] undef

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %own = getelementptr i32, ptr addrspace(3) @words, i32 %id
  store volatile i32 %x, ptr addrspace(3) %own
  %local = addrspacecast ptr addrspace(3) %own to ptr
  %global = addrspacecast ptr addrspace(1) %from to ptr
  %odd = trunc i32 %x to i1
  %flat = select i1 %odd, ptr %local, ptr %global
  %place = getelementptr i32, ptr addrspace(1) %in, i32 %n
  %a = load i32, ptr %flat
  %b = load i32, ptr addrspace(3) %own
  %c = load i32, ptr addrspace(1) %place
  %unused = load volatile i32, ptr addrspace(1) %from
  %d = load i32, ptr addrspace(1) %in
  %ab = mul i32 %a, %c
  %cd = xor i32 %b, %d
  %sum = add i32 %ab, %cd
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
