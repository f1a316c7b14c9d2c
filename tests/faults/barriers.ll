; In a loop, each thread reads what a thread of another wave has put in LDS and in global memory.
; block: 130 1 1

@words = addrspace(3) global [130 x i32] undef

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %own = getelementptr i32, ptr addrspace(3) @words, i32 %id
  %mirror = sub i32 129, %id
  %other = getelementptr i32, ptr addrspace(3) @words, i32 %mirror
  %theirs = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %mirror
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi i32 [ %x, %entry ], [ %mixed, %loop ]
  store i32 %value, ptr addrspace(3) %own
  %marked = add i32 %value, %i
  store i32 %marked, ptr addrspace(1) %to
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %a = load i32, ptr addrspace(3) %other
  %b = load i32, ptr addrspace(1) %theirs
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %product = mul i32 %a, %b
  %mixed = xor i32 %product, %value
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store i32 %mixed, ptr addrspace(1) %to
  ret void
}
