//! Atomics that become loops or plain accesses, and those that stay.

use super::{check_for, count, kernel, prepared};
use gpuc_frontend::ir::Opcode;
use std::fmt::Write;

#[test]
fn every_atomic_keeps_its_meaning() {
    let integers = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
    let floats = "xchg fadd fsub fmax fmin fmaximum fminimum";
    let places = [("ptr addrspace(1)", "%out"), ("ptr addrspace(5)", "%own"), ("ptr", "%either")];
    let types = [
        ("i8", integers),
        ("i16", integers),
        ("i32", integers),
        ("i64", integers),
        ("half", floats),
        ("double", floats),
    ];
    for (ty, operations) in types {
        for (pointer, base) in places {
            let mut body = String::from(
                "%own = alloca [256 x i8], align 8, addrspace(5)
                 call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %own, ptr addrspace(1) %out, i64 256, i1 false)
                 %own.flat = addrspacecast ptr addrspace(5) %own to ptr
                 %out.flat = addrspacecast ptr addrspace(1) %out to ptr
                 %odd = trunc i32 %id to i1
                 %either = select i1 %odd, ptr %own.flat, ptr %out.flat\n",
            );
            let _ = writeln!(body, "%value = load {ty}, ptr addrspace(1) %in");
            for (index, operation) in operations.split(' ').enumerate() {
                let _ = writeln!(
                    body,
                    "%at{index} = getelementptr {ty}, {pointer} {base}, i32 {index}
                     %old{index} = atomicrmw {operation} {pointer} %at{index}, {ty} %value monotonic
                     %slot{index} = getelementptr i64, ptr addrspace(1) %out, i32 {}
                     store {ty} %old{index}, ptr addrspace(1) %slot{index}",
                    index + 32
                );
            }
            if operations == integers {
                let _ = writeln!(body, "cmpxchg {pointer} %at0, {ty} %value, {ty} 7 monotonic monotonic");
                let _ = writeln!(body, "cmpxchg {pointer} %at1, {ty} %value, {ty} 7 monotonic monotonic");
            }
            body += "%copy = getelementptr i8, ptr addrspace(1) %out, i32 512
                     call void @llvm.memcpy.p1.p5.i64(ptr addrspace(1) %copy, ptr addrspace(5) %own, i64 256, i1 false)";
            prepared(&body, "");
        }
    }
}

#[test]
fn contended_atomics_are_native_where_the_processor_allows() {
    for (processor, operation, native) in [
        ("gfx942", r#"xor ptr addrspace(1) %outs, i32 %x syncscope("agent") monotonic"#, true),
        ("gfx1100", r#"xor ptr addrspace(1) %outs, i32 %x syncscope("agent") monotonic"#, false),
        ("gfx942", "xor ptr addrspace(1) %outs, i32 %x monotonic", false),
        ("gfx1100", "xor ptr addrspace(1) %outs, i32 %x monotonic, !amdgpu.no.fine.grained.memory !{}", true),
        ("gfx1100", "add ptr addrspace(1) %outs, i32 %x monotonic", true),
        ("gfx942", "add ptr addrspace(1) %outs, i8 77 monotonic", false),
    ] {
        let [function, ..] = check_for(processor, &kernel(&format!("atomicrmw {operation}"), ""));
        assert_eq!(count(&function, Opcode::AtomicRmw) == 1, native, "{processor}: {operation}");
    }
}
