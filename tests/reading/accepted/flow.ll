; Values and blocks that are used before they are defined, or have no name.
@shared = internal addrspace(3) global [8 x i32] poison

define amdgpu_kernel void @flow(ptr addrspace(1), i32) {
  br label %later

"first use":
  %doubled = add i32 %defined.later, %defined.later
  switch i32 %doubled, label %4 [
    i32 0, label %4
    i32 -1, label %later
  ]

later:
  %p = phi ptr addrspace(3) [ @shared, %2 ], [ getelementptr (i32, ptr addrspace(3) @shared, i32 2), %"first use" ]
  %defined.later = load i32, ptr addrspace(3) %p
  icmp samesign ult i32 %defined.later, %1
  br i1 %3, label %"first use", label %4, !llvm.loop !0

  %r = phi i32 [ %doubled, %"first use" ], [ undef, %later ], [ %doubled, %"first use" ]
  store i32 %r, ptr addrspace(1) %0
  ret void

never:
  unreachable
}
!0 = distinct !{!0}
