define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = add i32 %y, 1 ; error: `%y` is not defined
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %x = add i32 1, 1 ; error: `%x` is defined twice
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = add i64 %x, 1 ; error: this value has type `i32`, not `i64`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = fadd i32 %x, %x ; error: operand 1 of `fadd` must be a float, not `i32`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = add i8 256, 1 ; error: this number does not fit in `i8`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = add i32 %a, 1 ; error: `%a` is not defined on every path to this use
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = zext i32 %x to i16 ; error: the result must be wider than the operand
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  br label %nowhere ; error: there is no block named `nowhere`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
entry:
  br label %entry ; error: no edge may lead to the entry block
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  br label %b
b:
  %a = phi i32 [ 1, %b ] ; error: this phi has no entry for `%0`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  br i1 true, label %b, label %b
b:
  %a = phi i32 [ 1, %0 ], [ 2, %0 ] ; error: this phi has two values for one block
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  switch i32 %x, label %b [ i32 1, label %b i32 1, label %b ] ; error: two cases have the same number
b:
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = shufflevector <2 x i32> poison, <2 x i32> poison, <1 x i32> <i32 4> ; error: the mask must be constant, and name elements of the two vectors
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 %x) ; error: operand 2 of `ds.swizzle` must be a constant of type `i32`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  call void @k(ptr addrspace(1) %p, i32 1) ; error: a kernel cannot be called
  ret void
}
; ---
@g = global [2 x i32] [i32 1] ; error: expected 2 elements, found 1
; ---
@g = global i64 c"abc" ; error: the elements do not match the value's type
; ---
@g = global <2 x i128> <i128 c"a", i128 1> ; error: the elements do not match the value's type
; ---
@g = global i32 %x ; error: `%x` is not defined
