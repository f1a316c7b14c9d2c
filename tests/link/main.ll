; Each file has a `@helper` and a `@table` of its own. `@unused` and what it calls are never looked at.
@table = internal addrspace(4) constant [2 x i32] [i32 1, i32 2]
@shared = external addrspace(1) global i32
@__oclc_ISA_version = external addrspace(4) constant i32

declare i32 @first(i32)
declare i32 @chosen()

define internal i32 @helper(i32 %i) {
  %place = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %entry = load i32, ptr addrspace(4) %place
  ret i32 %entry
}

define i32 @callback() {
  ret i32 1000
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) {
  %own = call i32 @helper(i32 %i)
  %linked = call i32 @first(i32 %i)
  %chosen = call i32 @chosen()
  %shared = load i32, ptr addrspace(1) @shared
  %version = load i32, ptr addrspace(4) @__oclc_ISA_version
  %a = insertelement <5 x i32> poison, i32 %own, i32 0
  %b = insertelement <5 x i32> %a, i32 %linked, i32 1
  %c = insertelement <5 x i32> %b, i32 %chosen, i32 2
  %d = insertelement <5 x i32> %c, i32 %shared, i32 3
  %e = insertelement <5 x i32> %d, i32 %version, i32 4
  store <5 x i32> %e, ptr addrspace(1) %out, align 4
  ret void
}
