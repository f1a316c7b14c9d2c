; Ballots and lane reads with equal operands, before a loop, in it, and in an arm, see different lanes.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %before = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %limit = and i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %inside = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %limit
  br i1 %again, label %loop, label %after
after:
  %odd = trunc i32 %id to i1
  br i1 %odd, label %arm, label %end
arm:
  %other = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %left = sub i64 %before, %inside
  store i64 %left, ptr addrspace(1) %to
  %difference = sub i32 %other, %first
  %third = getelementptr i32, ptr addrspace(1) %to, i32 2
  store i32 %difference, ptr addrspace(1) %third
  br label %end
end:
  ret void
}
