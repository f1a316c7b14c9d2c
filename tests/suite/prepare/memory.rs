//! Bulk operations, allocas, address spaces, and what is known to be unchanged.

use super::accesses::{Offsets, random_accesses};
use super::{count, find, prepared};
use fastrand::Rng;
use gpuc_frontend::ir::{Access, AddressSpace, Function, Opcode};

#[test]
fn bulk_memory_of_any_length_and_overlap() {
    for bytes in [0, 1, 3, 7, 15, 16, 29, 64, 256, 257, 320, 351] {
        for length in [bytes.to_string(), "%length".into()] {
            let start = format!(
                "%wide = zext i32 %id to i64
                 %length = add i64 %wide, {bytes}
                 %byte = trunc i32 %x to i8
                 %near = getelementptr i8, ptr addrspace(1) %out, i32 5\n"
            );
            let transfer = |name: &str, to: &str, from: &str| {
                format!(
                    "call void @llvm.{name}.p1.p1.i64(ptr addrspace(1) %{to}, ptr addrspace(1) %{from}, i64 {length}, i1 false)"
                )
            };
            let set =
                format!("call void @llvm.memset.p1.i64(ptr addrspace(1) %near, i8 %byte, i64 {length}, i1 false)");
            for call in [
                transfer("memcpy", "near", "in"),
                transfer("memmove", "near", "out"),
                transfer("memmove", "out", "near"),
                set,
            ] {
                prepared(&(start.clone() + &call), "");
            }
        }
    }
}

#[test]
fn allocas_with_mixed_accesses_become_values() {
    let types =
        ["i8", "i16", "i24", "i32", "i64", "<3 x i16>", "<4 x i32>", "ptr addrspace(1)", "{i8, i32}", "[3 x i16]"];
    let mut rng = Rng::with_seed(3);
    for offsets in [Offsets::SomeVariable, Offsets::Constant].into_iter().cycle().take(300) {
        let unit = 1 << rng.u32(..3);
        let body = format!(
            "%memory = alloca [64 x i8], align 4, addrspace(5)
             call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %memory, ptr addrspace(1) %in, i64 {}, i1 false)
             {}",
            rng.choice([0, 10, 64]).unwrap(),
            random_accesses(&mut rng, "ptr addrspace(5)", &types, unit, offsets),
        );
        assert_eq!(count(&prepared(&body, ""), Opcode::Alloca), 0, "{body}");
    }
}

#[test]
fn unoptimised_code_loses_its_allocas_and_flat_accesses() {
    let body = "
          %cursor = alloca ptr
          %total = alloca i32
          %where = alloca ptr
          store ptr %total, ptr %where
          store ptr %flat, ptr %cursor
          store i32 0, ptr %total
          %end = getelementptr i32, ptr %flat, i32 9
          br label %loop
        loop:
          %at = load ptr, ptr %cursor
          %term = load i32, ptr %at
          %target = load ptr, ptr %where
          %old = load i32, ptr %target
          %new = add i32 %old, %term
          store i32 %new, ptr %target
          %next = getelementptr i32, ptr %at, i32 1
          store ptr %next, ptr %cursor
          %more = icmp ult ptr %next, %end
          br i1 %more, label %loop, label %exit
        exit:
          %result = load i32, ptr %total
          store i32 %result, ptr addrspace(1) %out";
    let function = prepared(body, "");
    assert_eq!(count(&function, Opcode::Alloca), 0);
    assert_eq!(load_spaces(&function), [AddressSpace::Global]);
}

fn load_spaces(function: &Function) -> Vec<AddressSpace> {
    find(function, Opcode::Load).filter_map(|load| function[function.operands(load)[0]].ty.address_space()).collect()
}

#[test]
fn only_pointers_with_one_address_space_are_narrowed() {
    let body = "
        %odd = trunc i32 %id to i1
        %local = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
        store i32 %x, ptr %local
        %maybe = select i1 %odd, ptr %local, ptr null
        %missing = icmp eq ptr %maybe, null
        %surely = select i1 %missing, ptr %local, ptr %maybe
        %either = select i1 %missing, ptr %flat, ptr %local
        %first = load i32, ptr %surely
        %second = load i32, ptr %either
        %sum = add i32 %first, %second
        store i32 %sum, ptr addrspace(1) %out
        %slot = getelementptr ptr, ptr addrspace(1) %out, i32 1
        store ptr %maybe, ptr addrspace(1) %slot";
    let function = prepared(body, "@shared = addrspace(3) global [8 x i32] poison");
    assert_eq!(load_spaces(&function), [AddressSpace::Global, AddressSpace::Local, AddressSpace::Flat]);
}

#[test]
fn a_load_is_unclobbered_unless_a_write_can_come_first() {
    let (load, store) = ("%loaded = load i32, ptr addrspace(1) %out\n", "store i32 1, ptr addrspace(1) %out\n");
    let fence = |scope: &str| format!("fence syncscope(\"{scope}\") acq_rel\n");
    let looping = format!(
        "br label %loop\n loop:\n {load}{store} %again = icmp ne i32 %loaded, 1\n br i1 %again, label %loop, label %exit\n exit:"
    );
    for (body, unclobbered) in [
        (format!("{load}{store}"), true),
        (format!("{store}{load}"), false),
        (format!("store i32 1, ptr addrspace(1) %in\n{load}"), true),
        (looping, false),
        (fence("agent") + load, false),
        (fence("workgroup") + load + store, true),
        (fence("workgroup") + load + store + &fence("workgroup"), false),
    ] {
        let function = prepared(&body, "");
        let accesses: Vec<Access> = find(&function, Opcode::Load).map(|load| function[load].access()).collect();
        assert_eq!((accesses[1].unclobbered, accesses[1].invariant), (unclobbered, false), "{body}");
        assert_eq!(accesses[0].invariant, !body.contains("%in"), "{body}");
    }
}
