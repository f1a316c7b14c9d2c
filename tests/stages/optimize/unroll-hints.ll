; It would disappear but for its hint.
define amdgpu_kernel void @disabled(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; The hint is on a block of its own, and is obeyed in a kernel that is optimised already.
define amdgpu_kernel void @by_three(ptr addrspace(1) %out) "amdgpu-no-heap-ptr" {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i32 %i, 3000
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  br label %latch
latch:
  br label %head, !llvm.loop !1
done:
  ret void
}

; LLVM's optimiser has seen this kernel, so it stays as it is.
define amdgpu_kernel void @optimised(ptr addrspace(1) %out) "amdgpu-no-heap-ptr" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.mustprogress"}, !2}
!1 = distinct !{!1, !3}
!2 = !{!"llvm.loop.unroll.disable"}
!3 = !{!"llvm.loop.unroll.count", i32 3}
