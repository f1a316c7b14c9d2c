//! The operations between lanes, in whole waves and in parts of them.

use super::Trial;
use crate::harness::{self, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_isa_amdgpu::Features;

/// Calls whose result and data have the type `T`. `%a` and `%b` differ by lane; `%u` and the `i32` `%five` do not.
const MOVES: [&str; 9] = [
    "readfirstlane.S(T %a)",
    "readfirstlane.S(T %u)",
    "readlane.S(T %a, i32 5)",
    "readlane.S(T %a, i32 %five)",
    "writelane.S(T %u, i32 %five, T %a)",
    "writelane.S(T %u, i32 5, T %u)",
    "update.dpp.S(T %b, T %a, i32 27, i32 15, i32 15, i1 false)",
    "update.dpp.S(T %b, T %a, i32 273, i32 5, i32 14, i1 true)",
    "update.dpp.S(T %u, T %a, i32 259, i32 15, i32 15, i1 false)",
];
const TYPES: [(&str, &str); 6] =
    [("i16", "i16"), ("i32", "i32"), ("float", "f32"), ("i64", "i64"), ("double", "f64"), ("<2 x half>", "v2f16")];

/// Calls on `i32` alone. `%address` is that of a lane in the same half of the wave, and no two lanes have the same.
const ON_WORDS: [&str; 10] = [
    "ds.bpermute(i32 %address, i32 %a)",
    "ds.bpermute(i32 20, i32 %u)",
    "ds.permute(i32 %address, i32 %a)",
    "ds.swizzle(i32 %a, i32 32795)",
    "ds.swizzle(i32 %a, i32 16415)",
    "ds.swizzle(i32 %a, i32 1147)",
    "mbcnt.lo(i32 %a, i32 %b)",
    "mbcnt.hi(i32 %u, i32 %b)",
    "update.dpp.i32(i32 %b, i32 %a, i32 320, i32 15, i32 15, i1 false)",
    "update.dpp.i32(i32 %b, i32 %a, i32 293, i32 15, i32 15, i1 true)",
];
const ON_RDNA: [&str; 5] = [
    "permlane16.i32(i32 %b, i32 %a, i32 %u, i32 19088743, i1 false, i1 false)",
    "permlanex16.i32(i32 %b, i32 %a, i32 1985229328, i32 %u, i1 false, i1 true)",
    "mov.dpp8.i32(i32 %a, i32 342391)",
    "update.dpp.i32(i32 %b, i32 %a, i32 339, i32 15, i32 15, i1 false)",
    "update.dpp.i32(i32 %b, i32 %a, i32 357, i32 15, i32 15, i1 false)",
];
/// RDNA4's prefetches and counted waits, which change no value.
const HINTS: &str = "call void @llvm.amdgcn.s.prefetch.data.p1(ptr addrspace(1) %in, i32 %five)
    call void @llvm.amdgcn.s.prefetch.data.p1(ptr addrspace(1) %from, i32 3)
    %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 64, i32 0)
    call void @llvm.amdgcn.s.buffer.prefetch.data(ptr addrspace(8) %buffer, i32 128, i32 %five)
    call void @llvm.amdgcn.s.wait.loadcnt(i16 1)
    call void @llvm.amdgcn.s.wait.storecnt(i16 0)
    call void @llvm.amdgcn.s.wait.dscnt(i16 0)
    call void @llvm.amdgcn.s.wait.kmcnt(i16 0)
    call void @llvm.amdgcn.s.wait.samplecnt(i16 0)
    call void @llvm.amdgcn.s.wait.bvhcnt(i16 0)
    call void @llvm.amdgcn.s.wait.expcnt(i16 0)
    %r = add i32 %a, %b";
const CDNA_DPP_CONTROLS: [u32; 7] = [0x130, 0x134, 0x138, 0x13c, 0x142, 0x143, 0x153];
const REDUCTIONS: [&str; 9] = ["add", "sub", "min", "max", "umin", "umax", "and", "or", "xor"];

pub fn lane_operations(target: Target) -> Vec<Trial> {
    let typed = |call: &str, (ty, suffix): (&'static str, &str)| {
        (ty, format!("%r = call {ty} @llvm.amdgcn.{}", call.replace('T', ty).replace('S', suffix)))
    };
    let mut bodies: Vec<_> = MOVES.iter().flat_map(|call| TYPES.map(|ty| typed(call, ty))).collect();
    let mut on_words = Vec::from(ON_WORDS.map(String::from));
    if target.has(Features::MFMA) {
        let dpp = |control| format!("update.dpp.i32(i32 %b, i32 %a, i32 {control}, i32 14, i32 15, i1 false)");
        on_words.extend(CDNA_DPP_CONTROLS.map(dpp));
    } else {
        on_words.extend(ON_RDNA.map(String::from));
        on_words.push("permlane64.i32(i32 %a)".into());
    }
    if target.has(Features::WMMA | Features::FP8) {
        on_words.push("permlane16.var(i32 %u, i32 %a, i32 %b, i1 false, i1 false)".into());
        on_words.push("permlanex16.var(i32 %b, i32 %a, i32 %a, i1 false, i1 true)".into());
        on_words.push("permlane16.var(i32 %b, i32 %u, i32 %five, i1 false, i1 false)".into());
        bodies.push(("i32", HINTS.into()));
    }
    bodies.extend(on_words.iter().map(|call| typed(call, TYPES[1])));
    for (name, data) in REDUCTIONS.iter().flat_map(|name| [(name, "%a"), (name, "%u")]) {
        bodies.extend([TYPES[1], TYPES[3]].map(|ty| typed(&format!("wave.reduce.{name}.S(T {data}, i32 0)"), ty)));
    }
    let mask = if target.wave_size == 32 { "i32" } else { "i64" };
    for data in ["%a", "%u"] {
        bodies.push((
            mask,
            format!("%vote = icmp slt {mask} {data}, 0\n%r = call {mask} @llvm.amdgcn.ballot.{mask}(i1 %vote)"),
        ));
    }
    let inverse = format!(
        "%own = call i1 @llvm.amdgcn.inverse.ballot.{mask}({mask} %u)\n%r = select i1 %own, {mask} %a, {mask} %b"
    );
    bodies.push((mask, inverse));
    bodies.extend(["append", "consume"].map(|name| ("i32", count_lanes(name))));
    bodies
        .iter()
        .flat_map(|(ty, body)| [Lanes::All, Lanes::Some].map(|lanes| lane_trial(ty, body, lanes, target)))
        .collect()
}

/// Each wave moves a counter of its own, and `%r` mixes its values before and after.
fn count_lanes(intrinsic: &str) -> String {
    format!(
        "%leader = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
        %counter = getelementptr i32, ptr addrspace(3) @counters, i32 %leader
        store i32 %u, ptr addrspace(3) %counter
        %old = call i32 @llvm.amdgcn.ds.{intrinsic}.p3(ptr addrspace(3) %counter, i1 false)
        %new = load i32, ptr addrspace(3) %counter
        %r = mul i32 %old, %new"
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Lanes {
    All,
    /// Every fourth lane takes no part, and the second wave is partly filled.
    Some,
}

fn lane_trial(ty: &str, body: &str, lanes: Lanes, target: Target) -> Trial {
    let skipped = if lanes == Lanes::All { 0 } else { 3 };
    let text = format!(
        "@counters = addrspace(3) global [128 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %five) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id
          %next = getelementptr i64, ptr addrspace(1) %from, i32 1
          %a = load {ty}, ptr addrspace(1) %from
          %b = load {ty}, ptr addrspace(1) %next
          %u = load {ty}, ptr addrspace(1) %in
          %other = xor i32 %id, 22
          %address = shl i32 %other, 2
          %quarter = and i32 %id, {skipped}
          %rests = icmp eq i32 %quarter, 3
          br i1 %rests, label %end, label %work
        work:
          {body}
          %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
          store {ty} %r, ptr addrspace(1) %to
          br label %end
        end:
          ret void
        }}"
    );
    // An idle lane's register may hold anything, which the emulator does not let a kernel store.
    let threads = if lanes == Lanes::All {
        2 * target.wave_size
    } else if body.contains("permlane64") {
        target.wave_size
    } else {
        target.wave_size + 9
    };
    let mut random = Rng::with_seed(2);
    let input = (0..16 * threads).map(|_| random.u8(..)).collect();
    let arguments = vec![
        Argument::Buffer(vec![0; 8 * threads as usize]),
        Argument::Buffer(input),
        Argument::Bytes(vec![5, 0, 0, 0]),
    ];
    let mut launch = Launch::new([1; 3], [threads, 1, 1], arguments);
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{} in {threads} threads", body.replace('\n', "; ")), harness::case(&text, launch))
}
