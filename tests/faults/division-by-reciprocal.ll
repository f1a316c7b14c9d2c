; Dividends just below a multiple of the divisor, near the top of 24 and of 32 bits.
; block: 256 1 1

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %bits = and i32 %x, 4095
  %divisor = add i32 %bits, 3
  %top = or i32 %x, 14680064
  %narrow = and i32 %top, 16777215
  %rest = urem i32 %narrow, %divisor
  %multiple = sub i32 %narrow, %rest
  %below = add i32 %multiple, -1
  %dividend = and i32 %below, 16777215
  %quotient = udiv i32 %dividend, %divisor
  store i32 %quotient, ptr addrspace(1) %to
  %all = udiv i32 -1, %divisor
  %product = mul i32 %all, %divisor
  %less = add i32 %product, -1
  %wide = udiv i32 %less, %divisor
  %second = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %wide, ptr addrspace(1) %second
  ret void
}
