; The lock is released inside the loop, which is the form that ends in lock step.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %total = getelementptr i32, ptr addrspace(1) %out, i32 1
  br label %spin
spin:
  %pair = cmpxchg ptr addrspace(1) %out, i32 0, i32 1 syncscope("agent") acquire monotonic
  %won = extractvalue { i32, i1 } %pair, 1
  br i1 %won, label %locked, label %latch
locked:
  %old = load i32, ptr addrspace(1) %total
  %new = add i32 %old, %x
  store i32 %new, ptr addrspace(1) %total
  store atomic i32 0, ptr addrspace(1) %out syncscope("agent") release, align 4
  br label %latch
latch:
  br i1 %won, label %end, label %spin
end:
  ret void
}
