; A uniform 64-bit value and a uniform address are used after the loop that lanes leave at different times.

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
  %power = phi i64 [ 1, %entry ], [ %scaled, %loop ]
  %scaled = mul i64 %power, 100003
  %place = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %limit
  br i1 %again, label %loop, label %exit
exit:
  %last = load i32, ptr addrspace(1) %place
  %wide = zext i32 %last to i64
  %sum = add i64 %scaled, %wide
  store i64 %sum, ptr addrspace(1) %to
  ret void
}
