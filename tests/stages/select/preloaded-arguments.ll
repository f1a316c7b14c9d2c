; The first three arguments arrive in registers, and the fourth is loaded.
define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i32 inreg %a, i16 inreg %b, i32 %c) {
  %wide = zext i16 %b to i32
  %sum = add i32 %a, %wide
  %product = mul i32 %sum, %c
  store i32 %product, ptr addrspace(1) %out
  ret void
}
