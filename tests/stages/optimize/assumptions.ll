; The divisions become unsigned, and the comparison is decided.
define amdgpu_kernel void @known(ptr addrspace(1) %out, i32 %a, i32 range(i32 0, 4096) %b) {
  %positive = icmp sgt i32 %a, 0
  call void @llvm.assume(i1 %positive) [ "align"(ptr addrspace(1) %out, i64 4) ]
  %c = load i32, ptr addrspace(1) %out, !range !0
  %x = sdiv i32 %a, 8
  %y = srem i32 %b, 3
  %small = icmp slt i32 %c, 16
  %z = select i1 %small, i32 %x, i32 0
  %sum = add i32 %y, %z
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; What is assumed in one arm says nothing of the other paths.
define amdgpu_kernel void @only_there(ptr addrspace(1) %out, i32 %a, i1 %c) {
  br i1 %c, label %then, label %done
then:
  %positive = icmp sgt i32 %a, 0
  call void @llvm.assume(i1 %positive)
  br label %done
done:
  %x = sdiv i32 %a, 8
  store i32 %x, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 0, i32 10}
