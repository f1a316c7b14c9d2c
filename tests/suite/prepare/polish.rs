//! What follows legalization: merged accesses, hoisting and waterfall loops.

use super::accesses::{Offsets, random_accesses};
use super::{check_for, count, find, kernel, polished};
use fastrand::Rng;
use gpuc_frontend::ir::{Function, Intrinsic, Opcode, Type};
use std::fmt::Write;

#[test]
fn merged_accesses_touch_the_same_bytes() {
    let mut rng = Rng::with_seed(4);
    let (mut before, mut after) = (0, 0);
    let kinds: [(&[&str], u32); 3] = [
        (&["i32", "i32", "i64", "<2 x i32>", "<3 x i32>"], 4),
        (&["i16", "<3 x i16>", "<2 x half>"], 2),
        (&["i8", "<3 x i8>", "i16"], 1),
    ];
    for (types, unit) in kinds.into_iter().cycle().take(450) {
        let accesses = random_accesses(&mut rng, "ptr addrspace(1)", types, unit, Offsets::SomeVariable);
        let body = format!("%memory = getelementptr i8, ptr addrspace(1) %out, i32 128\n{accesses}");
        let count_accesses = |function: &Function| count(function, Opcode::Load) + count(function, Opcode::Store);
        let [_, legal, polished] = check_for("gfx942", &kernel(&body, ""));
        before += count_accesses(&legal);
        after += count_accesses(&polished);
    }
    assert!(after < before, "none of {before} accesses was merged");
}

#[test]
fn narrow_accesses_are_merged_into_dwords() {
    for (narrow, extension, accesses) in
        [("i8", "sext", 9), ("i8", "zext", 9), ("i16", "sext", 2), ("half", "fpext", 2), ("bfloat", "fpext", 2)]
    {
        let wide = if extension == "fpext" { "float" } else { "i32" };
        let mut body = String::from("%copies = getelementptr i8, ptr addrspace(1) %out, i32 64\n");
        for index in [3, 0, 1, 2, 7, 6, 5, 4] {
            let _ = writeln!(
                body,
                "%from{index} = getelementptr {narrow}, ptr addrspace(1) %in, i32 {index}
                 %value{index} = load {narrow}, ptr addrspace(1) %from{index}
                 %wide{index} = {extension} {narrow} %value{index} to {wide}
                 %to{index} = getelementptr {wide}, ptr addrspace(1) %out, i32 {index}
                 store {wide} %wide{index}, ptr addrspace(1) %to{index}
                 %copy{index} = getelementptr {narrow}, ptr addrspace(1) %copies, i32 {}
                 store {narrow} %value{index}, ptr addrspace(1) %copy{index}",
                7 - index
            );
        }
        let function = polished(&body, "");
        // The arguments take one load, and the wide values two stores.
        assert_eq!(count(&function, Opcode::Load) + count(&function, Opcode::Store), accesses + 3, "{narrow}");
    }
}

#[test]
fn volatile_accesses_stay_apart() {
    let body = "
        %next = getelementptr i16, ptr addrspace(1) %out, i32 1
        %first = load volatile i16, ptr addrspace(1) %out
        %second = load volatile i16, ptr addrspace(1) %next
        store volatile i16 %second, ptr addrspace(1) %out
        store volatile i16 %first, ptr addrspace(1) %next";
    assert_eq!(count(&polished(body, ""), Opcode::Store), 2);
}

#[test]
fn indices_share_an_address_only_if_they_cannot_wrap_apart() {
    for (step, flags, shared) in [(4, "", true), (6, "", false), (6, "nsw", true)] {
        let mut body = format!(
            "br label %loop
             loop:
               %turn = phi i32 [0, %entry], [%next, %loop]
               %start = shl i32 %x, 2
               %small = ashr i32 %start, 30
               %first = mul i32 %small, %small
               %row = shl i32 %first, 4
               %next = add i32 %turn, {step}\n"
        );
        for index in 0..4 {
            let _ = writeln!(
                body,
                "%column{index} = add {flags} i32 %turn, {index}
                 %index{index} = add {flags} i32 %row, %column{index}
                 %at{index} = getelementptr i32, ptr addrspace(1) %out, i32 %index{index}
                 store i32 %index{index}, ptr addrspace(1) %at{index}"
            );
        }
        body += "%more = icmp ult i32 %next, %id\n br i1 %more, label %loop, label %exit\n exit:";
        assert_eq!(count(&polished(&body, ""), Opcode::Store) == 1, shared, "{step} {flags}");
    }
}

#[test]
fn invariants_leave_their_loops() {
    let body = "
          br label %loop
        loop:
          %turn = phi i32 [0, %entry], [%next, %loop]
          %square = mul i32 %x, %x
          %sum = xor i32 %square, %turn
          store i32 %sum, ptr addrspace(1) %out
          %next = add i32 %turn, 1
          %more = icmp ult i32 %turn, %id
          br i1 %more, label %loop, label %exit
        exit:";
    let function = polished(body, "");
    let is_in_entry = |opcode| find(&function, opcode).all(|value| function.block_of(value) == Some(function.entry()));
    assert!(is_in_entry(Opcode::Mul) && !is_in_entry(Opcode::Xor));
}

#[test]
fn only_a_divergent_resource_gets_a_waterfall_loop() {
    for (base, lane_reads) in [("%in", 4), ("%ins", 0)] {
        let body = format!(
            "%resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) {base}, i16 0, i64 64, i32 159744)
             %pair = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(ptr addrspace(8) %resource, i32 8, i32 0, i32 0)
             store <2 x i32> %pair, ptr addrspace(1) %out"
        );
        let function = polished(&body, "");
        assert_eq!(count(&function, Opcode::Intrinsic(Intrinsic::ReadFirstLane)), lane_reads);
        assert!(
            function
                .blocks()
                .skip(1)
                .flat_map(|block| function.parameters(block))
                .all(|&value| function[value].ty == Type::I32)
        );
    }
}
