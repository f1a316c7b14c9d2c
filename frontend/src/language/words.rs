//! The words that qualify things, for the printer and the reader alike.

use crate::ir::{Access, Argument, Attributes, Denormals, Flags, Intrinsic, Linkage, Opcode, Ordering, Unrolling};

/// `fast` stands for several of the others, so it comes first.
pub(super) const FLAGS: [(&str, Flags); 16] = [
    ("fast", Flags::FAST),
    ("nuw", Flags::NO_UNSIGNED_WRAP),
    ("nsw", Flags::NO_SIGNED_WRAP),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NON_NEGATIVE),
    ("noedge", Flags::EDGE_IS_POISON),
    ("nnan", Flags::NO_NANS),
    ("ninf", Flags::NO_INFINITIES),
    ("nsz", Flags::NO_SIGNED_ZEROS),
    ("arcp", Flags::RECIPROCAL),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::APPROXIMATE),
    ("reassoc", Flags::REASSOCIATE),
    ("ulp2.5", Flags::ULP_1.union(Flags::ULP_2_5)),
    ("ulp1", Flags::ULP_1),
];

/// A word, and the field that it sets.
pub(super) type Switch<T> = (&'static str, fn(&mut T) -> &mut bool);

pub(super) const ACCESS_SWITCHES: [Switch<Access>; 7] = [
    ("one_space", |access| &mut access.one_address_space),
    ("local_only", |access| &mut access.local_only),
    ("volatile", |access| &mut access.volatile),
    ("nontemporal", |access| &mut access.nontemporal),
    ("invariant", |access| &mut access.invariant),
    ("unclobbered", |access| &mut access.unclobbered),
    ("coarse_grained", |access| &mut access.coarse_grained),
];

pub(super) const ARGUMENT_SWITCHES: [Switch<Argument>; 5] = [
    ("signext", |argument| &mut argument.signed),
    ("noalias", |argument| &mut argument.no_alias),
    ("readonly", |argument| &mut argument.read_only),
    ("writeonly", |argument| &mut argument.write_only),
    ("uniform", |argument| &mut argument.uniform),
];

pub(super) const FUNCTION_SWITCHES: [Switch<Attributes>; 10] = [
    ("signext", |attributes| &mut attributes.signed_result),
    ("exported", |attributes| &mut attributes.exported),
    ("noinline", |attributes| &mut attributes.no_inline),
    ("alwaysinline", |attributes| &mut attributes.always_inline),
    ("internal", |attributes| &mut attributes.internal),
    ("at_load", |attributes| &mut attributes.runs_at_load),
    ("at_unload", |attributes| &mut attributes.runs_at_unload),
    ("uniform_workgroups", |attributes| &mut attributes.uniform_workgroup_size),
    ("no_ieee_mode", |attributes| &mut attributes.no_ieee_mode),
    ("no_dx10_clamp", |attributes| &mut attributes.no_dx10_clamp),
];

pub(super) const LINKAGE_SWITCHES: [Switch<Linkage>; 3] = [
    ("weak", |linkage| &mut linkage.weak),
    ("hidden", |linkage| &mut linkage.hidden),
    ("kept", |linkage| &mut linkage.kept),
];

/// What may follow `flush_f32` and `flush_f16_f64`.
pub(super) const FLUSHES: [(&str, Denormals); 3] =
    [("", Denormals::Flush), ("_operands", Denormals::FlushOperands), ("_results", Denormals::FlushResults)];

/// An intrinsic needs it only if another operation has the same name.
pub(super) const INTRINSIC_PREFIX: &str = "amdgcn.";

/// The ordering of an access that names none.
pub(super) fn default_ordering(opcode: Opcode) -> Ordering {
    match opcode {
        Opcode::AtomicRmw | Opcode::CmpXchg => Ordering::Monotonic,
        Opcode::Fence => Ordering::AcquireRelease,
        _ => Ordering::NotAtomic,
    }
}

pub(super) fn names_an_operation(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::AtomicRmw | Opcode::Intrinsic(Intrinsic::BufferAtomic))
}

/// What may follow the edges of a jump or a branch, besides `unroll(N)`.
pub(super) const UNROLLINGS: [(&str, Unrolling); 4] = [
    ("nounroll", Unrolling::Never),
    ("unroll.counted", Unrolling::IfCounted),
    ("unroll.full", Unrolling::Whole),
    ("unroll", Unrolling::Wanted),
];
