; Arrays share memory only while no path keeps both alive: %outer lives round the loop, and %kept from one turn to the next.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @through(i32 %x, i32 %t) {
  %array = alloca [40 x i32], addrspace(5)
  %i = and i32 %t, 3
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store volatile i32 %x, ptr addrspace(5) %at
  %y = load volatile i32, ptr addrspace(5) %at
  %z = mul i32 %y, 3
  ret i32 %z
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %outer = alloca [40 x i32], addrspace(5)
  %kept = alloca [30 x i32], addrspace(5)
  %late = alloca [50 x i32], align 16, addrspace(5)
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %from
  %to = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %t
  %i = and i32 %t, 3
  %outer.i = getelementptr i32, ptr addrspace(5) %outer, i32 %i
  %kept.i = getelementptr i32, ptr addrspace(5) %kept, i32 %i
  %late.i = getelementptr i32, ptr addrspace(5) %late, i32 %i
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %outer)
  store volatile i32 %x, ptr addrspace(5) %outer.i
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ %t, %entry ], [ %more, %latch ]
  %a = call i32 @through(i32 %sum, i32 %t)
  %first = icmp eq i32 %turn, 0
  br i1 %first, label %latch, label %again
again:
  %old = load volatile i32, ptr addrspace(5) %kept.i
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %kept)
  br label %latch
latch:
  %seen = phi i32 [ 1, %loop ], [ %old, %again ]
  %b = call i32 @through(i32 %seen, i32 %t)
  %more = add i32 %a, %b
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %kept)
  store volatile i32 %b, ptr addrspace(5) %kept.i
  %next = add i32 %turn, 1
  %goes = icmp ule i32 %next, %i
  br i1 %goes, label %loop, label %done
done:
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %kept)
  %c = load volatile i32, ptr addrspace(5) %outer.i
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %outer)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %late)
  store volatile i32 %more, ptr addrspace(5) %late.i
  %d = call i32 @through(i32 %c, i32 %t)
  %e = load volatile i32, ptr addrspace(5) %late.i
  %to0 = getelementptr i32, ptr addrspace(1) %to, i32 0
  store i32 %d, ptr addrspace(1) %to0
  %to1 = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %e, ptr addrspace(1) %to1
  ret void
}
