; A transcendental result and a scalar written by a lane read are used just beyond a branch, on the shorter path.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %f = uitofp i32 %x to float
  %power = and i32 %x, 15
  %exponent = uitofp i32 %power to float
  %small = and i32 %x, 255
  %scaled = call float @llvm.amdgcn.exp2.f32(float %exponent)
  %index = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %small)
  %rare = icmp ugt i32 %n, 9
  br i1 %rare, label %long, label %join
long:
  %root = call float @llvm.sqrt.f32(float %f)
  store float %root, ptr addrspace(1) %to
  br label %join
join:
  %sum = fadd float %scaled, %f
  %bits = bitcast float %sum to i32
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 %x, i32 %bits, i32 273, i32 15, i32 15, i1 false)
  %row = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %place = getelementptr i32, ptr addrspace(1) %row, i32 %id
  %value = load i32, ptr addrspace(1) %place
  %result = add i32 %value, %moved
  store i32 %result, ptr addrspace(1) %to
  ret void
}
