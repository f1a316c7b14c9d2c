; for: gfx942 gfx1100
; Two loads form a clause on gfx1100. Two LDS loads are one instruction, and halves that are in place stay there.
@lds = external addrspace(3) global [0 x i8], align 16

define amdgpu_kernel void @k(ptr addrspace(1) inreg %in, ptr addrspace(1) inreg %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr inbounds i64, ptr addrspace(3) @lds, i32 %id
  %far = getelementptr inbounds i8, ptr addrspace(3) %near, i32 8192
  %low = getelementptr <2 x bfloat>, ptr addrspace(1) %in, i32 %id
  %high = getelementptr inbounds i8, ptr addrspace(1) %low, i32 2
  %other = getelementptr inbounds i8, ptr addrspace(1) %low, i32 1024
  %first = load bfloat, ptr addrspace(1) %low, align 4
  %second = load bfloat, ptr addrspace(1) %high
  %third = load i32, ptr addrspace(1) %other
  %x = load i64, ptr addrspace(3) %near
  %y = load i64, ptr addrspace(3) %far
  %half = insertelement <2 x bfloat> poison, bfloat %first, i32 0
  %pair = insertelement <2 x bfloat> %half, bfloat %second, i32 1
  %bits = bitcast <2 x bfloat> %pair to i32
  %mixed = xor i32 %bits, %third
  %wide = zext i32 %mixed to i64
  %both = xor i64 %x, %y
  %all = add i64 %both, %wide
  store i64 %all, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
