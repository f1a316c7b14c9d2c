; Four sums of products: plain, with `contract`, as `fmuladd` and as `fma`.
define amdgpu_kernel void @sums(ptr addrspace(1) %p) {
  %a = load volatile float, ptr addrspace(1) %p
  %b = load volatile float, ptr addrspace(1) %p
  %first = fmul float %a, %b
  %plain = fadd float %first, %a
  %second = fmul contract float %plain, %b
  %allowed = fadd contract float %second, %a
  %either = call float @llvm.fmuladd.f32(float %allowed, float %b, float %a)
  %fused = call float @llvm.fma.f32(float %either, float %b, float %a)
  store float %fused, ptr addrspace(1) %p
  ret void
}

declare float @llvm.fmuladd.f32(float, float, float)
declare float @llvm.fma.f32(float, float, float)
