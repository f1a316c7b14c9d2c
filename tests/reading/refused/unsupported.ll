target triple = "x86_64-pc-linux-gnu" ; error: this is LLVM IR for another target, `x86_64-pc-linux-gnu`: have the front end target `amdgcn-amd-amdhsa`
; ---
define amdgpu_ps void @f() { ret void } ; error: the graphics stage `amdgpu_ps` is not supported
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  call void @llvm.amdgcn.kill(i1 true) ; error: the intrinsic `llvm.amdgcn.kill` is not supported
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  call void @llvm.amdgcn.image.store.1d() ; error: an image, as in `llvm.amdgcn.image.store.1d`, is not supported
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = load fp128, ptr addrspace(1) %p ; error: the type `fp128` is not supported
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = load i32, ptr addrspace(2) null ; error: address space 2 is not supported
  ret void
}
; ---
@g = addrspace(3) global i32 1 ; error: `@g`: a variable in LDS cannot have an initializer
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = load i32, ptr addrspace(3) @g
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(8) %b) {
  %a = call { float, i32 } @llvm.amdgcn.struct.ptr.buffer.load.format(ptr addrspace(8) %b, i32 0, i32 0, i32 0, i32 0) ; error: the result of `buffer.load.format` must be a scalar or a vector, not `{f32, i32}`
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(8) %b, i64 %x) {
  call void @llvm.amdgcn.raw.ptr.buffer.store.format.i64(i64 %x, ptr addrspace(8) %b, i32 0, i32 0, i32 0) ; error: a formatted buffer access moves 1 to 4 numbers of 16 or 32 bits
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(8) %b, i16 %x) {
  %a = call i16 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i16(i16 %x, ptr addrspace(8) %b, i32 0, i32 0, i32 0) ; error: an atomic operation on a buffer is supported only for 32 bits or a 64-bit scalar
  ret void
}
; ---
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  store ptr @k, ptr addrspace(1) %p ; error: the address of a kernel, `@k`, is not supported
  ret void
}
; ---
declare void @f(ptr addrspace(7)) ; error: an external function that is passed a buffer fat pointer is not supported
define amdgpu_kernel void @k() {
  call void @f(ptr addrspace(7) null)
  ret void
}
; ---
define amdgpu_kernel void @k(half %a) {
  %r = call {half, i1} @llvm.amdgcn.div.scale.f16(half %a, half %a, i1 true) ; error: only `f32` and `f64` can be scaled
  ret void
}
