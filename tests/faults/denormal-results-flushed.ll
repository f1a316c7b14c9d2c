; Only the results of float operations are flushed, in the sequences for division too.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) "denormal-fp-math"="preserve-sign,ieee" {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %t
  %bits = lshr i32 %x, 8
  %small = bitcast i32 %bits to float
  %up = fmul float %small, 1024.0
  %down = fmul float %small, 0.25
  %whole = uitofp i32 %n to float
  %fifth = fdiv float %small, %whole
  %fraction = fdiv float 0.125, %whole
  %more = fdiv float %small, %fraction
  %root = call float @llvm.sqrt.f32(float %small)
  %half.bits = lshr i32 %x, 21
  %short = trunc i32 %half.bits to i16
  %half = bitcast i16 %short to half
  %half.whole = uitofp i32 %n to half
  %half.fifth = fdiv half %half, %half.whole
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store float %up, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store float %down, ptr addrspace(1) %to1
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  store float %fifth, ptr addrspace(1) %to2
  %to3 = getelementptr i32, ptr addrspace(1) %to, i32 3
  store float %more, ptr addrspace(1) %to3
  %to4 = getelementptr i32, ptr addrspace(1) %to, i32 4
  store float %root, ptr addrspace(1) %to4
  %to5 = getelementptr i32, ptr addrspace(1) %to, i32 5
  store half %half.fifth, ptr addrspace(1) %to5
  ret void
}
