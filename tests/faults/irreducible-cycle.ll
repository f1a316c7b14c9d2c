; A cycle of three blocks is entered at each of them, with values that change places on every edge.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %way = urem i32 %x, 3
  switch i32 %way, label %a [ i32 1, label %b i32 2, label %c ]
a:
  %a1 = phi i32 [ 1, %entry ], [ %c2, %c ], [ %b3, %b ]
  %a2 = phi i32 [ %n, %entry ], [ %c3, %c ], [ %b2, %b ]
  %a3 = add i32 %a1, %a2
  br label %b
b:
  %b1 = phi i32 [ 2, %entry ], [ %a2, %a ]
  %b2 = phi i32 [ %id, %entry ], [ %a3, %a ]
  %b3 = add i32 %b1, %b2
  %odd = trunc i32 %b3 to i1
  %young = icmp ult i32 %b3, 100
  %back = and i1 %odd, %young
  br i1 %back, label %a, label %c
c:
  %c1 = phi i32 [ 3, %entry ], [ %b2, %b ]
  %c2 = phi i32 [ 4, %entry ], [ %b3, %b ]
  %c3 = add i32 %c1, %c2
  %again = icmp ult i32 %c3, 500
  br i1 %again, label %a, label %exit
exit:
  store i32 %c3, ptr addrspace(1) %to
  ret void
}
