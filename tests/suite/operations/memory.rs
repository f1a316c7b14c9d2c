//! Loads and stores in every address space, and kernel arguments of every type.

use super::Trial;
use super::records::{Owner, RECORD, SPACES, THREADS, trial};
use crate::harness::{self, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};

/// A type, and its size in bytes.
const TYPES: [(&str, u32); 16] = [
    ("i8", 1),
    ("i16", 2),
    ("i24", 3),
    ("i32", 4),
    ("i64", 8),
    ("i128", 16),
    ("half", 2),
    ("double", 8),
    ("ptr addrspace(1)", 8),
    ("<8 x i1>", 1),
    ("<3 x i8>", 3),
    ("<3 x half>", 6),
    ("<3 x i32>", 12),
    ("<5 x float>", 20),
    ("<16 x i32>", 64),
    ("{ i16, i8, i8, [3 x float] }", 16),
];

fn random_bytes(count: u32) -> Vec<u8> {
    let mut random = Rng::with_seed(count.into());
    (0..count).map(|_| random.u8(..)).collect()
}

pub fn accesses(target: Target) -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add = |name: String, space, body: String| {
        trials.extend(
            [Owner::Thread, Owner::Workgroup]
                .map(|owner| trial(name.clone(), space, owner, &body, random_bytes(THREADS * RECORD), target)),
        );
    };
    for (space @ (pointer, _), (ty, size)) in SPACES.into_iter().flat_map(|space| TYPES.map(|ty| (space, ty))) {
        for (alignment, volatile) in [(1, ""), (2, ""), (4, "volatile"), (8, ""), (16, "")]
            .into_iter()
            .filter(|&(alignment, _)| alignment < 8 * size)
        {
            let body = format!(
                "%place = getelementptr i8, {pointer} %own, i32 %zero
                %address = getelementptr i8, {pointer} %place, i32 {offset}
                %old = load {volatile} {ty}, {pointer} %address, align {alignment}
                store {ty} %old, ptr addrspace(1) %result, align 16
                %from = getelementptr i8, ptr addrspace(4) %source, i32 {offset}
                %new = load {ty}, ptr addrspace(4) %from, align {alignment}
                store {volatile} {ty} %new, {pointer} %address, align {alignment}",
                offset = 3 * alignment
            );
            add(format!("{volatile} {ty} aligned to {alignment}"), space, body);
        }
    }
    for (space @ (pointer, _), number) in SPACES.into_iter().zip([1, 3, 5, 0]) {
        for length in ["3", "37", "%varying"] {
            let body = format!(
                "%varying = mul i32 %id, 9
                %middle = getelementptr i8, {pointer} %own, i32 5
                %end = getelementptr i8, {pointer} %own, i32 80
                call void @llvm.memmove.p{number}.p{number}.i32({pointer} %middle, {pointer} %own, i32 {length}, i1 false)
                call void @llvm.memcpy.p1.p{number}.i32(ptr addrspace(1) %result, {pointer} %own, i32 {length}, i1 false)
                call void @llvm.memmove.p{number}.p{number}.i32({pointer} %own, {pointer} %middle, i32 {length}, i1 false)
                call void @llvm.memset.p{number}.i32({pointer} %end, i8 90, i32 {length}, i1 false)"
            );
            add(format!("copies of {length} bytes"), space, body);
        }
    }
    for (ty, suffix) in [
        ("i8", "i8"),
        ("half", "f16"),
        ("i32", "i32"),
        ("<2 x float>", "v2f32"),
        ("<3 x i32>", "v3i32"),
        ("<4 x i32>", "v4i32"),
    ] {
        // The resource differs between threads, and the last two are beyond its end.
        let body = format!(
            "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %own, i16 0, i64 48, i32 822243328)
            %offset = mul i32 %id, 16
            %old = call {ty} @llvm.amdgcn.raw.ptr.buffer.load.{suffix}(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
            store {ty} %old, ptr addrspace(1) %result
            %new = load {ty}, ptr addrspace(4) %source
            call void @llvm.amdgcn.raw.ptr.buffer.store.{suffix}({ty} %new, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)"
        );
        add(format!("a buffer of {ty}"), SPACES[0], body);
    }
    trials
}

/// Each comes after a byte and before one, by value and by reference, with hidden arguments behind.
pub fn arguments(target: Target) -> Vec<Trial> {
    let trial = |(ty, size): (&str, u32)| {
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %before, {ty} %value, i1 %flag, ptr addrspace(4) byref({ty}) %reference) {{
              %referred = load {ty}, ptr addrspace(4) %reference
              %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
              %sizes = load <5 x i32>, ptr addrspace(4) %hidden, align 8
              %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
              %field = getelementptr i8, ptr addrspace(4) %packet, i32 4
              %extents = load <5 x i32>, ptr addrspace(4) %field, align 4
              %byte = select i1 %flag, i8 %before, i8 7
              %place1 = getelementptr i8, ptr addrspace(1) %out, i32 64
              %place2 = getelementptr i8, ptr addrspace(1) %out, i32 128
              %place3 = getelementptr i8, ptr addrspace(1) %out, i32 160
              %place4 = getelementptr i8, ptr addrspace(1) %out, i32 192
              store {ty} %value, ptr addrspace(1) %out
              store {ty} %referred, ptr addrspace(1) %place1
              store <5 x i32> %sizes, ptr addrspace(1) %place2
              store <5 x i32> %extents, ptr addrspace(1) %place3
              store i8 %byte, ptr addrspace(1) %place4
              ret void
            }}"
        );
        let mut arguments = vec![Argument::Buffer(vec![0; 256])];
        let padded = size.next_power_of_two();
        arguments.extend(
            [vec![200], random_bytes(padded), vec![1], random_bytes(padded + 1)[1..].into()].map(Argument::Bytes),
        );
        let mut launch = Launch::new([1; 3], [3, 2, 1], arguments);
        launch.wave_size = target.wave_size;
        Trial::exact(format!("an argument of {ty}"), harness::case(&text, launch))
    };
    TYPES.map(trial).into()
}

/// An array that is passed by reference, read at an index that may differ between threads.
pub fn indexed_arguments(target: Target) -> Vec<Trial> {
    let trial = |(ty, size): (&str, u32), id: &str, pointer: &str| {
        let cast = if pointer == "ptr" { "addrspacecast" } else { "bitcast" };
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %before, ptr addrspace(4) byref([8 x {ty}]) align 64 %table, i32 %last) {{
              %id = call i32 @llvm.amdgcn.{id}.id.x()
              %index = sub i32 %last, %id
              %base = {cast} ptr addrspace(4) %table to {pointer}
              %from = getelementptr {ty}, {pointer} %base, i32 %index
              %value = load {ty}, {pointer} %from
              %to = getelementptr {ty}, ptr addrspace(1) %out, i32 %id
              store {ty} %value, ptr addrspace(1) %to
              ret void
            }}"
        );
        let mut arguments = vec![Argument::Buffer(vec![0; 8 * size as usize])];
        arguments.extend([vec![200], random_bytes(8 * size), vec![7, 0, 0, 0]].map(Argument::Bytes));
        let [grid, block] = if id == "workgroup" { [8, 1] } else { [1, 8] }.map(|count| [count, 1, 1]);
        let mut launch = Launch::new(grid, block, arguments);
        launch.wave_size = target.wave_size;
        Trial::exact(format!("an array of {ty} through {pointer} by {id}"), harness::case(&text, launch))
    };
    let mut trials = Vec::new();
    for ty in TYPES.into_iter().filter(|(_, size)| size.is_power_of_two()) {
        for id in ["workitem", "workgroup"] {
            trials.extend(["ptr addrspace(4)", "ptr"].map(|pointer| trial(ty, id, pointer)));
        }
    }
    trials
}
