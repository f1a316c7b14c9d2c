//! Buffers and casts between address spaces.

use super::harness::operation;

#[test]
fn buffers_move_any_type() {
    let access = "ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0";
    // The last threads are out of range.
    let make = "@llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %b.all, i16 0, i64 40960, i32 159744)";
    let start = format!("%buffer = call ptr addrspace(8) {make}; %at = mul i32 %id, 128");
    for ty in ["i8", "half", "bfloat", "<3 x i8>", "<2 x half>", "<3 x i16>", "double", "<3 x float>", "<8 x i32>"] {
        let load = format!("%r = call {ty} @llvm.amdgcn.raw.ptr.buffer.load({access})");
        let store = format!("call void @llvm.amdgcn.raw.ptr.buffer.store({ty} %a, {access})");
        operation(ty, &[ty, ty], format!("{start}; {load}")).check();
        operation("<8 x i32>", &[ty, ty], format!("{start}; {store}; %r = load <8 x i32>, ptr addrspace(1) %b.at"))
            .check();
    }
}

#[test]
fn casts_keep_null_and_the_space() {
    for (space, test) in [(3, "is.shared"), (5, "is.private")] {
        let segment = format!("ptr addrspace({space})");
        let flat = format!("%p = inttoptr i32 %a to {segment}; %f = addrspacecast {segment} %p to ptr");
        let through_bits = "%n = ptrtoint ptr %f to i64; %o = freeze i64 %n; %g = inttoptr i64 %o to ptr";
        operation("ptr", &["i32"], format!("{flat}; %r = freeze ptr %f")).check();
        operation(&segment, &["i32"], format!("{flat}; {through_bits}; %r = addrspacecast ptr %g to {segment}"))
            .check();
        operation("i1", &["i32"], format!("{flat}; {through_bits}; %r = call i1 @llvm.amdgcn.{test}(ptr %g)")).check();
    }
}

#[test]
fn optimisation_barriers_take_any_type() {
    for ty in ["i8", "half", "i128", "<3 x i16>", "<4 x float>"] {
        operation(ty, &[ty], format!(r#"%r = call {ty} asm "", "=v,0"({ty} %a)"#)).check();
    }
}
