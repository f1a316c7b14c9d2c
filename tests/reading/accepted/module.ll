; A whole module as clang writes one: comdats, aliases, variables, uncalled functions and metadata.
source_filename = "module {.cl"
target triple = "amdgcn-amd-amdhsa"

%struct.Outer = type { i8, %struct.Inner, ptr }
%struct.Inner = type <{ i16, <2 x i8> }>
$helper = comdat any

@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\22\\\00", align 1
@outer = protected addrspace(1) global %struct.Outer { i8 -1, %struct.Inner <{ i16 258, <2 x i8> splat (i8 7) }>,
    ptr addrspacecast (ptr addrspace(4) getelementptr inbounds (i8, ptr addrspace(4) @text, i64 2) to ptr) }, align 8
@from_host = protected addrspace(4) externally_initialized constant float 1.500000e+00
@bits = addrspace(1) global <8 x i1> <i1 true, i1 false, i1 true, i1 false, i1 false, i1 false, i1 false, i1 true>
@dynamic = external addrspace(3) global [0 x i32], align 16
@never_used = internal addrspace(1) global ptr @uncalled
@llvm.compiler.used = appending addrspace(1) global [1 x ptr] [ptr @uncalled], section "llvm.metadata"
@other_name = internal alias i32 (i32), ptr @helper

define void @uncalled(fp128 %x) {
  call void asm "s_nop 0", ""() ; }
  ret void
}

define linkonce_odr hidden noundef range(i32 0, 10) i32 @helper(i32 noundef %0) local_unnamed_addr comdat align 2 {
  %2 = urem i32 %0, 10, !dbg !9
  ret i32 %2
}

define protected amdgpu_kernel void @"a kernel"(ptr addrspace(1) noalias writeonly align 4 captures(none) %out, ptr addrspace(4) byref(%struct.Outer) align 8 %in) #0 !kernel_arg_type !1 !kernel_arg_type_qual !2 !reqd_work_group_size !3 {
  %field = getelementptr inbounds nuw %struct.Outer, ptr addrspace(4) %in, i64 0, i32 1, i32 0
  %short = load i16, ptr addrspace(4) %field, align 1, !invariant.load !{}, !unknown !3
    #dbg_value(i16 %short, !9, !DIExpression(DW_OP_deref), !9)
  %wide = zext nneg i16 %short to i32
  %digit = tail call fastcc noundef i32 @other_name(i32 noundef %wide) #1
  %place = getelementptr [0 x i32], ptr addrspace(3) @dynamic, i32 0, i32 %digit
  %value = load float, ptr addrspace(3) %place
  %third = fdiv float %value, 3.000000e+00, !fpmath !4
  store float %third, ptr addrspace(1) %out, align 4, !nontemporal !{i32 1}
  ret void
}

attributes #0 = { convergent memory(argmem: readwrite) "amdgpu-waves-per-eu"="2,4" "denormal-fp-math-f32"="preserve-sign,preserve-sign" "no-nans-fp-math"="true" "target-cpu"="gfx1100" "uniform-work-group-size"="true" }
attributes #1 = { nounwind }

!llvm.module.flags = !{!0}
!opencl.ocl.version = !{!5}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{!"float*", !"Outer"}
!2 = !{!"restrict", !""}
!3 = !{i32 64, i32 2, i32 1}
!4 = !{float 2.500000e+00}
!5 = !{i32 2, i32 0}
!9 = !DILocation(line: 1,
                 column: 2, scope: !9)
