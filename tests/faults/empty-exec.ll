; No lane enters the three arms. With none active, they would read out of bounds, never end, and trap.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %far = icmp eq i32 %id, 1000
  br i1 %far, label %read, label %second
read:
  %index = shl i32 %n, 24
  %wild = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %loaded = load i32, ptr addrspace(1) %wild
  br label %second
second:
  %value = phi i32 [ %loaded, %read ], [ %id, %entry ]
  %farther = icmp eq i32 %id, 1001
  br i1 %farther, label %spin, label %third
spin:
  %i = phi i32 [ %n, %second ], [ %next, %spin ]
  %next = add i32 %i, 2
  %done = icmp eq i32 %next, 0
  store volatile i32 %i, ptr addrspace(1) %to
  br i1 %done, label %third, label %spin
third:
  %farthest = icmp eq i32 %id, 1002
  br i1 %farthest, label %fail, label %end
fail:
  call void @llvm.trap()
  unreachable
end:
  store i32 %value, ptr addrspace(1) %to
  ret void
}
