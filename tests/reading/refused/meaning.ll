; What could change the meaning of a module, and is not obeyed.
define amdgpu_kernel void @k() "amdgpu-no-such-thing" { ret void } ; error: the attribute `amdgpu-no-such-thing` is not supported
; ---
define amdgpu_kernel void @k() "amdgpu-32bit-address-high-bits"="0xffff8000" { ret void } ; error: the attribute `amdgpu-32bit-address-high-bits=0xffff8000` is not supported
; ---
define amdgpu_kernel void @k() naked { ret void } ; error: the attribute `naked` is not supported
; ---
define amdgpu_kernel void @k() prologue i32 1 { ret void } ; error: `prologue` data is not supported
; ---
define amdgpu_kernel void @k() align 512 { ret void } ; error: code that is aligned to more than 256 bytes is not supported
; ---
define amdgpu_kernel void @k(i32 "amdgpu-hidden-argument" %x) { ret void } ; error: the attribute `amdgpu-hidden-argument` on an argument is not supported
; ---
define amdgpu_kernel void @k() "denormal-fp-math"="ieee,positive-zero" { ret void } ; error: the denormal mode `positive-zero` is not supported
; ---
target datalayout = "e-i64:64-i128:128" ; error: the data layout's `i128:128` is not that of `amdgcn`
; ---
target datalayout = "E-p3:32:32" ; error: the data layout's `E` is not that of `amdgcn`
; ---
target datalayout = "e-p3:64:64" ; error: the data layout's `p3:64:64` is not that of `amdgcn`
; ---
$c = comdat largest ; error: a comdat of the kind `largest` is not supported
; ---
@v = global i32 0, partition "p" ; error: a `partition` is not supported
; ---
@v = global i32 0, section "s", !exclude !{} ; error: `!exclude` is not supported
; ---
!0 = !{i32 1, !"amdgpu.future", i32 1}
!llvm.module.flags = !{!0} ; error: the module flag `amdgpu.future` is not supported
; ---
define amdgpu_kernel void @k() { call void @k() [ "deopt"(i32 1) ] ret void } ; error: the operand bundle `deopt` is not supported
; ---
define amdgpu_kernel void @k() { %x = call i32 asm "s_nop 0", "=v,=v"() ret void } ; error: the result must have a value for each output of the constraints
; ---
define amdgpu_kernel void @k() { %x = call i32 @llvm.read_register.i32(metadata !{!"m0"}) ret void } ; error: reading the register `m0` as an `i32` is not supported
; ---
/* no end ; error: this comment has no end
