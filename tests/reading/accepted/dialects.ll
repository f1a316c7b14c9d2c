; Typed pointers and allocas with no address space, as in tinygrad, and the spellings of LLVM after 22, as in Triton.
target triple = "amdgpu9.42-amd-amdhsa"

define amdgpu_kernel void @dialects(float* noalias align 32 %old, half addrspace(1)* inreg %new) #0 {
  %accumulator = alloca [4 x float], align 16
  %slot = getelementptr inbounds float, float* %accumulator, i32 1
  store float f0x3FB8AA3B, float* %slot
  %power = call float @llvm.exp2.float(float 2.5)
  store volatile float -inf, float* %old
  store volatile float +nan(0x3F), float* %old
  store volatile float 0x7FF4000000000000, float* %old
  store volatile float 0x3FB99999A0000000, float* %old
  %doubles = bitcast float* %old to <2 x double>*
  store volatile <2 x double> <double -0.0, double 1.5e+300>, <2 x double>* %doubles
  store volatile half 0xH3C01, half addrspace(1)* %new
  store volatile bfloat 0xRC2F7, ptr addrspace(1) %new
  store volatile i128 -170141183460469231731687303715884105728, ptr addrspace(1) %new
  store volatile i64 18446744073709551615, ptr addrspace(1) %new
  ret void
}

attributes #0 = { denormal_fpenv(float: preservesign) "uniform-work-group-size" }
