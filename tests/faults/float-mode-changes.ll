; The same operations run before and after each change of the mode: none may be merged, folded or moved across it.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %t
  %tiny = bitcast i32 %t to float
  %big = uitofp i32 %x to float
  %kept = fmul float %tiny, 2.0
  %infinite = fptrunc float %big to half
  call void @llvm.amdgcn.s.setreg(i32 2305, i32 0)
  %flushed = fmul float %tiny, 2.0
  %same = fmul float %tiny, 1.0
  call void @llvm.amdgcn.s.setreg(i32 1473, i32 %n)
  %greatest = fptrunc float %big to half
  %constant = fptrunc float 1.0e6 to half
  call void @llvm.amdgcn.s.setreg(i32 2305, i32 3)
  call void @llvm.amdgcn.s.setreg(i32 1473, i32 0)
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store float %kept, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store half %infinite, ptr addrspace(1) %to1
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  store float %flushed, ptr addrspace(1) %to2
  %to3 = getelementptr i32, ptr addrspace(1) %to, i32 3
  store float %same, ptr addrspace(1) %to3
  %to4 = getelementptr i32, ptr addrspace(1) %to, i32 4
  store half %greatest, ptr addrspace(1) %to4
  %to5 = getelementptr i32, ptr addrspace(1) %to, i32 5
  store half %constant, ptr addrspace(1) %to5
  ret void
}
