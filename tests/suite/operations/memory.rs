//! Loads, stores and atomics in every address space, and kernel arguments of every type.

use super::{Trial, edges};
use crate::harness::{self, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{AtomicOperation, Type};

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

/// Each thread has so many bytes in each memory.
const RECORD: u32 = 128;
const THREADS: u32 = 5;

/// The type of pointer, and how `%own` comes to point to the thread's record. A flat pointer is picked at run time.
const SPACES: [(&str, &str); 4] = [
    ("ptr addrspace(1)", "%own = getelementptr i8, ptr addrspace(1) %global, i32 0"),
    ("ptr addrspace(3)", "%own = getelementptr i8, ptr addrspace(3) %local, i32 0"),
    ("ptr addrspace(5)", "%own = getelementptr i8, ptr addrspace(5) %private, i32 0"),
    (
        "ptr",
        "%flat0 = addrspacecast ptr addrspace(1) %global to ptr
        %flat1 = addrspacecast ptr addrspace(3) %local to ptr
        %flat2 = addrspacecast ptr addrspace(5) %private to ptr
        %is0 = icmp ult i32 %id, 2
        %is1 = icmp ult i32 %id, 4
        %flat12 = select i1 %is1, ptr %flat1, ptr %flat2
        %own = select i1 %is0, ptr %flat0, ptr %flat12",
    ),
];

/// Runs `body` with `%own` pointing to a copy of the thread's record in the second argument, and copies it back.
/// `%id` is the thread's or the workgroup's, `%result` its part of the first argument, and `%zero` is 0.
fn trial(
    name: String,
    (pointer, own): (&str, &str),
    uniform: bool,
    body: &str,
    records: Vec<u8>,
    target: Target,
) -> Trial {
    let (id, size) = (if uniform { "workgroup" } else { "workitem" }, THREADS * RECORD);
    let text = format!(
        "@records = addrspace(3) global [{size} x i8] undef, align 64
        define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %memory, ptr addrspace(4) %in, i32 %zero) {{
          %private = alloca [{RECORD} x i8], align 64, addrspace(5)
          %id = call i32 @llvm.amdgcn.{id}.id.x()
          %start = mul i32 %id, {RECORD}
          %result = getelementptr i8, ptr addrspace(1) %out, i32 %start
          %global = getelementptr i8, ptr addrspace(1) %memory, i32 %start
          %local = getelementptr i8, ptr addrspace(3) @records, i32 %start
          %source = getelementptr i8, ptr addrspace(4) %in, i32 %start
          {own}
          %before = load <32 x i32>, ptr addrspace(1) %global, align 64
          store <32 x i32> %before, {pointer} %own, align 64
          {body}
          %after = load <32 x i32>, {pointer} %own, align 64
          store <32 x i32> %after, ptr addrspace(1) %global, align 64
          ret void
        }}"
    );
    let source = records.iter().cycle().skip(RECORD as usize).take(size as usize).copied().collect();
    let mut arguments = Vec::from([vec![0; size as usize], records, source].map(Argument::Buffer));
    arguments.push(Argument::Bytes(vec![0; 4]));
    let (many, one) = ([THREADS, 1, 1], [1; 3]);
    let mut launch = if uniform { Launch::new(many, one, arguments) } else { Launch::new(one, many, arguments) };
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{name} through {pointer} by {id}"), harness::case(&text, launch))
}

fn random_bytes(count: u32) -> Vec<u8> {
    let mut random = Rng::with_seed(count.into());
    (0..count).map(|_| random.u8(..)).collect()
}

pub fn accesses(target: Target) -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add = |name: String, space, body: String| {
        trials.extend(
            [false, true]
                .map(|uniform| trial(name.clone(), space, uniform, &body, random_bytes(THREADS * RECORD), target)),
        );
    };
    for (space @ (pointer, _), (ty, size)) in SPACES.into_iter().flat_map(|space| TYPES.map(|ty| (space, ty))) {
        for (alignment, volatile) in
            [(1, ""), (2, ""), (4, "volatile"), (16, "")].into_iter().filter(|&(alignment, _)| alignment < 8 * size)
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
    for (ty, suffix) in
        [("i8", "i8"), ("half", "f16"), ("i32", "i32"), ("<2 x float>", "v2f32"), ("<4 x i32>", "v4i32")]
    {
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

pub fn atomics(target: Target) -> Vec<Trial> {
    let integers = [("i8", Type::I8), ("i16", Type::I16), ("i32", Type::I32), ("i64", Type::I64)];
    let floats = [
        ("half", Type::F16),
        ("float", Type::F32),
        ("double", Type::F64),
        ("<2 x half>", Type::F16.vector(2)),
        ("<2 x bfloat>", Type::BF16.vector(2)),
    ];
    let mut trials = Vec::new();
    for (space @ (pointer, _), (text, ty)) in
        SPACES.into_iter().flat_map(|space| integers.into_iter().chain(floats).map(move |ty| (space, ty)))
    {
        let fits = |operation: &&AtomicOperation| operation.name().starts_with('f') == ty.is_float();
        let mut updates: Vec<_> = AtomicOperation::ALL
            .iter()
            .filter(fits)
            .map(|operation| {
                format!(
                    "%old = atomicrmw {} {pointer} %address, {text} %new syncscope(\"agent\") monotonic",
                    operation.name()
                )
            })
            .collect();
        if ty.is_int() {
            updates.push(format!(
                "%seen = load atomic {text}, {pointer} %address acquire, align {size}
                %is_odd = trunc i32 %id to i1
                %expected = select i1 %is_odd, {text} %seen, {text} %new
                %pair = cmpxchg {pointer} %address, {text} %expected, {text} %new seq_cst acquire
                %old = extractvalue {{ {text}, i1 }} %pair, 0",
                size = ty.bits() / 8
            ));
        }
        for (index, update) in updates.iter().enumerate() {
            let body = format!(
                "%address = getelementptr {text}, {pointer} %own, i32 %id
                %new = load {text}, ptr addrspace(4) %source
                {update}
                store {text} %old, ptr addrspace(1) %result"
            );
            let name = update.lines().last().unwrap_or_default().trim().to_string();
            trials.push(trial(name, space, index % 3 == 2, &body, atomic_records(ty), target));
        }
    }
    trials
}

/// Float atomics may flush denormals, so floats are small and normal.
fn atomic_records(ty: Type) -> Vec<u8> {
    let (size, mut random) = (ty.element_bits() as usize / 8, Rng::with_seed(1));
    let values = if ty.is_float() {
        [0.5, -1.5, 3.0, 0.1, -7.25].map(|value| edges::encode(ty, value)).into()
    } else {
        edges::edge_values(ty)
    };
    let elements = std::iter::repeat_with(|| values[random.usize(..values.len())].to_le_bytes());
    elements.flat_map(|bytes| bytes.into_iter().take(size)).take((THREADS * RECORD) as usize).collect()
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
