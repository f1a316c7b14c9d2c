; The highest registers are the ends of a scalar and a vector tuple, and no instruction names them alone.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %uniform = load <16 x i32>, ptr addrspace(1) %in
  %own = load <4 x i32>, ptr addrspace(1) %from, align 4
  %some = shufflevector <16 x i32> %uniform, <16 x i32> poison, <4 x i32> <i32 0, i32 5, i32 9, i32 12>
  store volatile <4 x i32> %some, ptr addrspace(1) %to
  store volatile <4 x i32> %own, ptr addrspace(1) %to
  ret void
}
