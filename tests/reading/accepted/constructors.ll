; Constructors run from the lowest priority up, and destructors the other way.
@llvm.global_ctors = appending addrspace(1) global [3 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @late, ptr null }, { i32, ptr, ptr } { i32 100, ptr @early, ptr null }, { i32, ptr, ptr } { i32 1, ptr null, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @early, ptr null }, { i32, ptr, ptr } { i32 200, ptr @late, ptr null }]
@state = addrspace(1) global i32 0

define internal void @early() {
  store i32 1, ptr addrspace(1) @state
  ret void
}

define internal void @late() {
  store i32 2, ptr addrspace(1) @state
  ret void
}
