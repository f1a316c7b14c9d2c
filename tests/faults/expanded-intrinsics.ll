; Intrinsics that have no operation of their own in the IR.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1), i32, i32, i32, i1)

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [8 x i32], ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [28 x i32], ptr addrspace(1) %out, i32 %t
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  %to4 = getelementptr i32, ptr addrspace(1) %to, i32 4
  %to6 = getelementptr i32, ptr addrspace(1) %to, i32 6
  %to7 = getelementptr i32, ptr addrspace(1) %to, i32 7
  %to8 = getelementptr i32, ptr addrspace(1) %to, i32 8
  %to16 = getelementptr i32, ptr addrspace(1) %to, i32 16
  %to17 = getelementptr i32, ptr addrspace(1) %to, i32 17
  %uniform = load i64, ptr addrspace(1) %in
  %sparse = and i64 %uniform, 1311768464867721217
  %low = trunc i64 %sparse to i32
  %whole = call i64 @llvm.amdgcn.s.wqm.i64(i64 %sparse)
  store i64 %whole, ptr addrspace(1) %to
  %quads = call i64 @llvm.amdgcn.s.quadmask.i64(i64 %sparse)
  store i64 %quads, ptr addrspace(1) %to2
  %doubled = call i64 @llvm.amdgcn.s.bitreplicate(i32 %low)
  store i64 %doubled, ptr addrspace(1) %to4
  %high = lshr i64 %sparse, 32
  %word = trunc i64 %high to i32
  %half.quads = call i32 @llvm.amdgcn.s.quadmask.i32(i32 %word)
  store i32 %half.quads, ptr addrspace(1) %to6
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1) %to7, i32 %t, i32 2, i32 0, i1 false)
  %eight = load <8 x i32>, ptr addrspace(1) %from, align 4
  %two = call <2 x i32> @llvm.vector.extract.v2i32.v8i32(<8 x i32> %eight, i64 6)
  %changed = call <8 x i32> @llvm.vector.insert.v8i32.v2i32(<8 x i32> %eight, <2 x i32> %two, i64 2)
  %reversed = call <8 x i32> @llvm.vector.reverse.v8i32(<8 x i32> %changed)
  %halves = call { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2.v8i32(<8 x i32> %reversed)
  %even = extractvalue { <4 x i32>, <4 x i32> } %halves, 0
  %odd = extractvalue { <4 x i32>, <4 x i32> } %halves, 1
  %mixed = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %odd, <4 x i32> %even)
  store <8 x i32> %mixed, ptr addrspace(1) %to8, align 4
  %float = sitofp i32 %x to float
  %triple = call float @llvm.experimental.constrained.fmul.f32(float %float, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store float %triple, ptr addrspace(1) %to16
  %small = fmul float %float, 0x3EE0000000000000
  %up = call half @llvm.fptrunc.round.f16.f32(float %small, metadata !"round.upward")
  store half %up, ptr addrspace(1) %to17
  ret void
}
