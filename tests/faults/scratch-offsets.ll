; Uniform scratch addresses with constants that are negative, or not aligned to the access.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %array = alloca [300 x i32], align 16, addrspace(5)
  %at = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %n
  %before = getelementptr inbounds i8, ptr addrspace(5) %at, i32 -12
  %after = getelementptr inbounds i8, ptr addrspace(5) %at, i32 20
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %four = load <4 x i32>, ptr addrspace(1) %from
  store volatile <4 x i32> %four, ptr addrspace(5) %before, align 4
  store volatile <4 x i32> %four, ptr addrspace(5) %after, align 4
  %a = load volatile i32, ptr addrspace(5) %before
  %b = load volatile i32, ptr addrspace(5) %at
  %pair = load volatile <2 x i32>, ptr addrspace(5) %after, align 4
  %c = extractelement <2 x i32> %pair, i32 1
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store i32 %a, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %b, ptr addrspace(1) %to1
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  store i32 %c, ptr addrspace(1) %to2
  ret void
}
