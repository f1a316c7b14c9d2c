; A buffer fat pointer keeps its resource through loops, choices and memory, and reads zeros past the end.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [8 x i32], ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [28 x i32], ptr addrspace(1) %out, i32 %t
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  %to2 = getelementptr i32, ptr addrspace(1) %to, i32 2
  %to9 = getelementptr i32, ptr addrspace(1) %to, i32 9
  %to14 = getelementptr i32, ptr addrspace(1) %to, i32 14
  %to15 = getelementptr i32, ptr addrspace(1) %to, i32 15
  %source = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 200, i32 822243328)
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8192, i32 822243328)
  %target = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %own = getelementptr inbounds [28 x i32], ptr addrspace(7) %target, i32 %t
  %first = getelementptr i32, ptr addrspace(7) %source, i32 %t
  %end = getelementptr i32, ptr addrspace(7) %first, i64 3
  br label %loop
loop:
  %place = phi ptr addrspace(7) [ %first, %0 ], [ %next, %loop ]
  %sum = phi i32 [ 0, %0 ], [ %more, %loop ]
  %word = load i32, ptr addrspace(7) %place
  %more = add i32 %sum, %word
  %next = getelementptr inbounds i8, ptr addrspace(7) %place, i32 4
  %is.end = icmp eq ptr addrspace(7) %next, %end
  br i1 %is.end, label %done, label %loop
done:
  store i32 %more, ptr addrspace(7) %own
  %odd = trunc i32 %x to i1
  %either = select i1 %odd, ptr addrspace(7) %own, ptr addrspace(7) %source
  %chosen = load i16, ptr addrspace(7) %either
  store i16 %chosen, ptr addrspace(1) %to1
  %offset = ptrtoint ptr addrspace(7) %end to i32
  store i32 %offset, ptr addrspace(1) %to2
  %pair = load { i8, <2 x i32> }, ptr addrspace(7) %source
  %at4 = getelementptr i32, ptr addrspace(7) %own, i32 4
  store { i8, <2 x i32> } %pair, ptr addrspace(7) %at4, align 4
  %at8 = getelementptr i32, ptr addrspace(7) %own, i32 8
  %added = atomicrmw add ptr addrspace(7) %at8, i32 %x syncscope("agent") acq_rel
  %greatest = atomicrmw umax ptr addrspace(7) %at8, i32 %more syncscope("agent") monotonic
  %swapped = cmpxchg ptr addrspace(7) %at8, i32 %x, i32 %greatest syncscope("agent") monotonic monotonic
  %old = extractvalue { i32, i1 } %swapped, 0
  store i32 %old, ptr addrspace(1) %to9
  %at10 = getelementptr i32, ptr addrspace(7) %own, i32 10
  call void @llvm.memcpy.p7.p1.i32(ptr addrspace(7) %at10, ptr addrspace(1) %from, i32 8, i1 false)
  %at12 = getelementptr i32, ptr addrspace(7) %own, i32 12
  call void @llvm.memset.p7.i32(ptr addrspace(7) %at12, i8 9, i32 %n, i1 false)
  %slot = alloca ptr addrspace(7), addrspace(5)
  store volatile ptr addrspace(7) %first, ptr addrspace(5) %slot
  %reloaded = load volatile ptr addrspace(7), ptr addrspace(5) %slot
  %again = load i32, ptr addrspace(7) %reloaded
  store i32 %again, ptr addrspace(1) %to14
  %is.null = icmp eq ptr addrspace(7) %end, null
  store i1 %is.null, ptr addrspace(1) %to15
  ret void
}
