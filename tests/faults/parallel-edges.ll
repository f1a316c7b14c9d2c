; Several cases lead to one block, forward and backward, and so do both edges of a branch.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %head
head:
  %rest = phi i32 [ %x, %entry ], [ %shifted, %head ], [ %shifted, %head ], [ %shifted, %arm ], [ %shifted, %arm ]
  %sum = phi i32 [ 0, %entry ], [ %more, %head ], [ %more, %head ], [ %tripled, %arm ], [ %tripled, %arm ]
  %digit = and i32 %rest, 7
  %shifted = lshr i32 %rest, 3
  %more = add i32 %sum, %digit
  switch i32 %digit, label %arm [ i32 0, label %exit i32 1, label %head i32 3, label %arm i32 6, label %head i32 7, label %exit ]
arm:
  %tripled = mul i32 %more, 3
  %odd = trunc i32 %sum to i1
  br i1 %odd, label %head, label %head
exit:
  store i32 %more, ptr addrspace(1) %to
  ret void
}
