; The exit has a uniform condition, but only some lanes reach it in each iteration.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ], [ %next, %test ]
  %next = add i32 %i, 1
  %shifted = lshr i32 %x, %i
  %skips = trunc i32 %shifted to i1
  br i1 %skips, label %head, label %test
test:
  %early = icmp ult i32 %i, %n
  br i1 %early, label %head, label %exit
exit:
  store i32 %next, ptr addrspace(1) %to
  ret void
}
