; A kernel in one file calls a function in another, and stores past the end of its buffer if `%n` is large.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @square(i32 %x) !dbg !6 {
  %product = mul i32 %x, %x, !dbg !11
  ret i32 %product, !dbg !11
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) !dbg !5 {
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !8
  %sum = add i32 %id, %n, !dbg !8
  %value = call i32 @square(i32 %sum), !dbg !9
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %sum, !dbg !10
  store i32 %value, ptr addrspace(1) %place, !dbg !10
  ret void, !dbg !12
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernel.c", directory: "/project")
!2 = !DIFile(filename: "maths.h", directory: "/project/include")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "k", scope: !1, file: !1, line: 10, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!6 = distinct !DISubprogram(name: "square", scope: !2, file: !2, line: 2, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!7 = distinct !DILexicalBlock(scope: !5, file: !1, line: 12, column: 3)
!8 = !DILocation(line: 11, column: 7, scope: !5)
!9 = !DILocation(line: 13, column: 14, scope: !7)
!10 = !DILocation(line: 13, column: 12, scope: !7)
!11 = !DILocation(line: 3, column: 12, scope: !6)
!12 = !DILocation(line: 15, column: 1, scope: !5)
