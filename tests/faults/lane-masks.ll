; A comparison made in a loop is negated and used after it, when most lanes have left earlier.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %limit = and i32 %x, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %seen = phi i1 [ false, %entry ], [ %flipped, %loop ]
  %shifted = lshr i32 %x, %i
  %bit = trunc i32 %shifted to i1
  %flipped = xor i1 %seen, %bit
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %limit
  br i1 %again, label %loop, label %exit
exit:
  %low = icmp ult i32 %id, 40
  br i1 %low, label %test, label %end
test:
  %clear = xor i1 %flipped, true
  br i1 %clear, label %write, label %end
write:
  %value = select i1 %bit, i32 11, i32 22
  store i32 %value, ptr addrspace(1) %to
  br label %end
end:
  ret void
}
