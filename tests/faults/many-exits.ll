; Lanes return from inside a loop while others go on, and one cycle has no exit at all.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %mixed = xor i32 %x, %i
  %digit = and i32 %mixed, 15
  switch i32 %digit, label %latch [ i32 3, label %early i32 9, label %silent i32 16, label %forever ]
early:
  store i32 %i, ptr addrspace(1) %to
  ret void
silent:
  ret void
forever:
  store volatile i32 0, ptr addrspace(1) %to
  br label %forever
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %late
late:
  store i32 %x, ptr addrspace(1) %to
  ret void
}
