; A load is used in the next iteration, and another first in an arm that every lane skips.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %from, i32 1
  %late = load i32, ptr addrspace(1) %second
  %never = icmp eq i32 %id, 1000
  br i1 %never, label %arm, label %loop
arm:
  store i32 %late, ptr addrspace(1) %to
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %arm ], [ %next, %loop ]
  %ahead = phi i32 [ %late, %entry ], [ 1, %arm ], [ %fetched, %loop ]
  %sum = phi i32 [ 0, %entry ], [ 0, %arm ], [ %more, %loop ]
  %more = add i32 %sum, %ahead
  %place = getelementptr i32, ptr addrspace(1) %from, i32 %i
  %fetched = load i32, ptr addrspace(1) %place
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store i32 %more, ptr addrspace(1) %to
  ret void
}
