@table = internal addrspace(4) constant [2 x i32] [i32 100, i32 200]
@shared = protected addrspace(1) global i32 7
@second = alias i32 (i32), ptr @helper

define internal i32 @helper(i32 %i) {
  %place = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %entry = load i32, ptr addrspace(4) %place
  ret i32 %entry
}

define i32 @chosen() {
  ret i32 2
}
