; Operations whose form in gpuc is not LLVM's.
@tile = addrspace(3) global [128 x i32] poison

define amdgpu_kernel void @addresses(ptr addrspace(1) %p, i32 %i, <2 x i64> %pair) {
  %mixed = getelementptr inbounds { i8, [5 x [3 x i16]] }, ptr addrspace(1) %p, i64 -1, i32 1, i32 %i, i32 2
  %spread = getelementptr [4 x i32], ptr addrspace(1) %mixed, i32 %i, <2 x i64> %pair
  store <2 x ptr addrspace(1)> %spread, ptr addrspace(1) %p
  %nest = insertvalue { i32, [2 x i32] } zeroinitializer, i32 %i, 1, 1
  %back = extractvalue { i32, [2 x i32] } %nest, 1, 1
  store i32 %back, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @memory(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {
  %pair = cmpxchg weak volatile ptr addrspace(1) %p, i32 0, i32 %x syncscope("agent-one-as") release acquire, align 4
  %old = atomicrmw fadd ptr addrspace(1) %q, float 1.0 syncscope("workgroup") monotonic, !amdgpu.no.fine.grained.memory !{}
  %seen = load atomic i32, ptr addrspace(1) %p seq_cst, align 4
  fence syncscope("workgroup") release, !mmra !0
  fence acquire, !mmra !{!0, !1}
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 8 %p, ptr addrspace(1) noundef align 2 %q, i64 6, i1 false)
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %p, i16 0, i64 64, i32 159744)
  %loaded = call i32 @llvm.amdgcn.struct.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %x, i32 4, i32 8, i32 0)
  %texel = call <3 x half> @llvm.amdgcn.struct.ptr.buffer.load.format.v3f16(ptr addrspace(8) %buffer, i32 %x, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.format.v3f16(<3 x half> %texel, ptr addrspace(8) %buffer, i32 %x, i32 0, i32 1)
  %swapped = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 %loaded, i32 %seen, ptr addrspace(8) %buffer, i32 %x, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %q, ptr addrspace(3) @tile, i32 4, i32 16, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 2, i32 %x, i32 8, i32 0, i32 0)
  ret void
}

define amdgpu_kernel void @calls(ptr addrspace(1) %p, i32 %x, <4 x float> %v) {
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %p, i64 16) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !20)
  %likely = call i32 @llvm.expect.i32(i32 %x, i32 1)
  %zeros = call i32 @llvm.ctlz.i32(i32 %likely, i1 true)
  %lanes = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %zeros, i32 3, i32 36)
  %moved = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %zeros, i32 177, i32 15, i32 15, i1 true)
  %most = call i32 @llvm.amdgcn.wave.reduce.max.i32(i32 %moved, i32 0)
  %sum = call reassoc float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %v)
  %nearest = call i32 @llvm.lround.i32.f32(float %sum)
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %sum, float 1.0, <4 x float> %v, i32 0, i32 0, i32 0)
  %tied = call { i32, i32 } asm sideeffect "; a comment", "=v,=v,1,0,~{memory}"(i32 %most, i32 %nearest)
  store { i32, i32 } %tied, ptr addrspace(1) %p
  ret void
}

!0 = !{!"amdgpu-synchronize-as", !"local"}
!1 = !{!"amdgpu-synchronize-as", !"global"}
!20 = !{!21}
!21 = distinct !{!21, !22}
!22 = distinct !{!22}
