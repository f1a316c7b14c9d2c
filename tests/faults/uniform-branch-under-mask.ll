; Lane 0 is idle at a uniform branch, whose far edge passes a block where other lanes wait.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %odd = trunc i32 %id to i1
  br i1 %odd, label %inner, label %middle
inner:
  %small = icmp ult i32 %n, 9
  br i1 %small, label %end, label %middle
middle:
  %mark = phi i32 [ 1, %entry ], [ 2, %inner ]
  %second = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %mark, ptr addrspace(1) %second
  br label %end
end:
  %value = phi i32 [ 30, %inner ], [ %n, %middle ]
  store i32 %value, ptr addrspace(1) %to
  ret void
}
