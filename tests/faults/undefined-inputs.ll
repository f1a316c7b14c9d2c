; A uniform value meets an undefined one at a divergent join. The lanes that brought it, which lane 0 is not among,
; use it as an address.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %odd = trunc i32 %id to i1
  br i1 %odd, label %arm, label %join
arm:
  %float = uitofp i32 %n to float
  %half = fmul float %float, 2.5
  %index = fptoui float %half to i32
  store i32 1, ptr addrspace(1) %to
  br label %join
join:
  %maybe = phi i32 [ %index, %arm ], [ undef, %entry ]
  %doubled = shl i32 %maybe, 1
  %second = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 2, ptr addrspace(1) %second
  br i1 %odd, label %use, label %end
use:
  %place = getelementptr i32, ptr addrspace(1) %in, i32 %doubled
  %value = load i32, ptr addrspace(1) %place
  store i32 %value, ptr addrspace(1) %to
  br label %end
end:
  ret void
}
