; Variables with addresses of their own keep them, and another goes after the LDS that the kernel reserves.
target triple = "amdgcn-amd-amdhsa"

@high = internal addrspace(3) global [65 x i32] poison, align 16, !absolute_symbol !{i32 512, i32 513}
@low = internal addrspace(3) global [65 x i32] poison, align 4, !absolute_symbol !{i32 4, i32 5}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) "amdgpu-lds-size"="1024" {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %t
  %a = getelementptr i32, ptr addrspace(3) @high, i32 %t
  %b = getelementptr i32, ptr addrspace(3) @low, i32 %t
  store i32 %x, ptr addrspace(3) %a
  store i32 %t, ptr addrspace(3) %b
  %y = load i32, ptr addrspace(3) %a
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store ptr addrspace(3) %a, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store ptr addrspace(3) %b, ptr addrspace(1) %to1
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  store i32 %y, ptr addrspace(1) %to2
  %to3 = getelementptr i32, ptr addrspace(1) %to, i32 3
  store i32 %size, ptr addrspace(1) %to3
  ret void
}
