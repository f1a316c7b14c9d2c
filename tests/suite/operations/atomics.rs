//! Every atomic operation at each type, in every address space and through buffer resources.

use super::records::{Owner, RECORD, SPACES, THREADS, trial};
use super::{Trial, edges};
use crate::harness::Target;
use fastrand::Rng;
use gpuc_frontend::ir::{AtomicOperation, Type};

const TYPES: [(&str, Type); 9] = [
    ("i8", Type::I8),
    ("i16", Type::I16),
    ("i32", Type::I32),
    ("i64", Type::I64),
    ("half", Type::F16),
    ("float", Type::F32),
    ("double", Type::F64),
    ("<2 x half>", Type::F16.vector(2)),
    ("<2 x bfloat>", Type::BF16.vector(2)),
];

pub fn atomics(target: Target) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (space @ (pointer, _), (text, ty)) in SPACES.into_iter().flat_map(|space| TYPES.map(|ty| (space, ty))) {
        let mut updates: Vec<_> = updates(pointer, text, ty).collect();
        updates.extend(ty.is_int().then(|| compare_and_exchange(pointer, text, ty)));
        for (index, update) in updates.iter().enumerate() {
            let owner = if index % 3 == 2 { Owner::Workgroup } else { Owner::Thread };
            trials.push(atomic_trial(update, space, (text, ty), (owner, Old::Stored), target));
        }
    }
    trials
}

/// In coarse-grained memory each operation that has an instruction gets it, in one form if its result is used and in
/// another if not.
pub fn native_atomics(target: Target) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (space @ (pointer, _), (text, ty)) in SPACES.into_iter().flat_map(|space| TYPES.map(|ty| (space, ty))) {
        if pointer == "ptr addrspace(5)" || ty.bits() < 32 {
            continue;
        }
        let coarse = updates(pointer, text, ty).map(|update| update + ", !amdgpu.no.fine.grained.memory !{}");
        let exchange = format!("%old = cmpxchg {pointer} %address, {text} 7, {text} %new monotonic monotonic");
        for update in coarse {
            let trial = |old| atomic_trial(&update, space, (text, ty), (Owner::Thread, old), target);
            trials.extend([Old::Stored, Old::Unused].map(trial));
        }
        trials.extend(
            ty.is_int().then(|| atomic_trial(&exchange, space, (text, ty), (Owner::Thread, Old::Unused), target)),
        );
    }
    trials
}

/// Raw offsets leave the resource in the last two threads. Indices stay inside it.
pub fn buffer_atomics(target: Target) -> Vec<Trial> {
    let places = [("raw", 0, "i32 %offset"), ("struct", 16, "i32 %id, i32 8")];
    let mut trials = Vec::new();
    for ((kind, stride, place), (text, ty)) in places.into_iter().flat_map(|place| TYPES.map(|ty| (place, ty))) {
        for name in buffer_operations(ty, target) {
            let expected = if *name == "cmpswap" { format!("{text} %expected, ") } else { String::new() };
            let update = format!(
                "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %own, i16 {stride}, i64 48, i32 822243328)
                %offset = mul i32 %id, 16
                %target = getelementptr i8, ptr addrspace(1) %own, i32 %offset
                %expected = load {text}, ptr addrspace(1) %target
                %old = call {text} @llvm.amdgcn.{kind}.ptr.buffer.atomic.{name}({text} %new, {expected}ptr addrspace(8) %buffer, {place}, i32 0, i32 0)"
            );
            let uses = [(Owner::Thread, Old::Stored), (Owner::Workgroup, Old::Unused)];
            trials.extend(uses.map(|how| atomic_trial(&update, SPACES[0], (text, ty), how, target)));
        }
    }
    trials
}

fn buffer_operations(ty: Type, target: Target) -> &'static [&'static str] {
    match (ty, target.processor) {
        (Type::I32 | Type::I64, _) => {
            &["swap", "cmpswap", "add", "sub", "and", "or", "xor", "smin", "smax", "umin", "umax", "inc", "dec"]
        }
        (Type::F64, "gfx90a" | "gfx942" | "gfx950") | (Type::F32, "gfx1100" | "gfx1201") => &["fadd", "fmin", "fmax"],
        (Type::F32, "gfx942" | "gfx950") => &["fadd"],
        (_, "gfx90a" | "gfx942" | "gfx950" | "gfx1201") if ty == Type::F16.vector(2) => &["fadd"],
        (_, "gfx950" | "gfx1201") if ty == Type::BF16.vector(2) => &["fadd"],
        _ => &[],
    }
}

fn updates(pointer: &str, text: &str, ty: Type) -> impl Iterator<Item = String> {
    let names = AtomicOperation::ALL.iter().map(|operation| operation.name());
    let fitting = names.filter(move |name| name.starts_with('f') == ty.is_float());
    fitting.map(move |name| {
        format!("%old = atomicrmw {name} {pointer} %address, {text} %new syncscope(\"agent\") monotonic")
    })
}

/// Odd threads expect the value that is there.
fn compare_and_exchange(pointer: &str, text: &str, ty: Type) -> String {
    format!(
        "%seen = load atomic {text}, {pointer} %address acquire, align {size}
        %is_odd = trunc i32 %id to i1
        %expected = select i1 %is_odd, {text} %seen, {text} %new
        %pair = cmpxchg {pointer} %address, {text} %expected, {text} %new seq_cst acquire
        %old = extractvalue {{ {text}, i1 }} %pair, 0",
        size = ty.bits() / 8
    )
}

/// What becomes of the value that an atomic gives.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Old {
    Stored,
    Unused,
}

/// `update` makes `%old` from `%address` and `%new`.
fn atomic_trial(
    update: &str,
    space @ (pointer, _): (&str, &str),
    (text, ty): (&str, Type),
    (owner, old): (Owner, Old),
    target: Target,
) -> Trial {
    let store = if old == Old::Stored { format!("store {text} %old, ptr addrspace(1) %result") } else { String::new() };
    let body = format!(
        "%address = getelementptr {text}, {pointer} %own, i32 %id
        %new = load {text}, ptr addrspace(4) %source
        {update}
        {store}"
    );
    let name = format!("{}, {old:?}", update.lines().last().unwrap_or_default().trim());
    trial(name, space, owner, &body, atomic_records(ty), target)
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
