; An element that its mask leaves out is not touched: the gather's would be far outside any buffer.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [8 x i32], ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [28 x i32], ptr addrspace(1) %out, i32 %t
  %to4 = getelementptr i32, ptr addrspace(1) %to, i32 4
  %to6 = getelementptr i32, ptr addrspace(1) %to, i32 6
  %to14 = getelementptr i32, ptr addrspace(1) %to, i32 14
  %to18 = getelementptr i32, ptr addrspace(1) %to, i32 18
  %to22 = getelementptr i32, ptr addrspace(1) %to, i32 22
  %bits = trunc i32 %x to i4
  %mask = bitcast i4 %bits to <4 x i1>
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 16 %from, <4 x i1> %mask, <4 x i32> <i32 1, i32 2, i32 3, i32 4>)
  store <4 x i32> %loaded, ptr addrspace(1) %to
  %narrow = trunc <4 x i32> %loaded to <4 x i16>
  call void @llvm.masked.store.v4i16.p1(<4 x i16> %narrow, ptr addrspace(1) %to4, i32 8, <4 x i1> %mask)
  %indices = select <4 x i1> %mask, <4 x i32> <i32 7, i32 0, i32 3, i32 1>, <4 x i32> splat (i32 100000000)
  %sources = getelementptr i32, ptr addrspace(1) %from, <4 x i32> %indices
  %gathered = call <4 x i32> @llvm.masked.gather.v4i32.v4p1(<4 x ptr addrspace(1)> align 4 %sources, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %targets = getelementptr i32, ptr addrspace(1) %to6, <4 x i32> %indices
  call void @llvm.masked.scatter.v4i32.v4p1(<4 x i32> %gathered, <4 x ptr addrspace(1)> align 4 %targets, <4 x i1> %mask)
  %flat.from = addrspacecast ptr addrspace(1) %from to ptr
  %flat.to = addrspacecast ptr addrspace(1) %to18 to ptr
  %expanded = call <4 x i32> @llvm.masked.expandload.v4i32(ptr align 4 %flat.from, <4 x i1> %mask, <4 x i32> %gathered)
  store <4 x i32> %expanded, ptr addrspace(1) %to14, align 4
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %loaded, ptr align 4 %flat.to, <4 x i1> %mask)
  %count = and i32 %t, 3
  %pattern = zext i32 %x to i64
  call void @llvm.experimental.memset.pattern.p1.i64.i32(ptr addrspace(1) align 8 %to22, i64 %pattern, i32 %count, i1 false)
  ret void
}
