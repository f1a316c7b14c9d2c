//! Brings addresses into the shape `(base + variable) + constant`, so that neighbouring accesses share all but the
//! constant, which memory instructions hold for free.

use super::{Term, sign_extend};
use gpuc_frontend::ir::{Flags, Node, Opcode, Opcode::*, Type};

/// How many operations deep a constant is looked for.
const MAX_DEPTH: u32 = 6;
/// No memory instruction holds an offset beyond this, so taking it out would only cost an addition.
const MAX_CONSTANT: u64 = 1 << 16;
/// Every access to global memory holds an offset of less than this, of either sign.
pub(crate) const PAGE: i64 = 4096;

pub(super) fn offset<'a>(node: &Node, base: Term<'a>, index: Term<'a>) -> Option<Term<'a>> {
    let step = |from: Term<'a>, by: Term<'a>, flags: Flags| base.builder.build(node.with_flags(flags), &[from, by]);
    let earlier = base.made_with_constant(Offset).map(|(root, _)| (root, base.operand(1)));
    if let Some(bytes) = index.constant() {
        return match (base.constant(), earlier) {
            _ if bytes == 0 => Some(base),
            (Some(address), _) => Some(base.like(address.wrapping_add(bytes))),
            (_, Some((root, first))) => Some(step(root, first + index, node.flags & base.node().flags)),
            _ => None,
        };
    }
    if let Some((root, constant)) = earlier {
        return Some(step(step(root, index, Flags::empty()), constant, Flags::empty()));
    }
    // Whole pages are best added to the 32-bit offset of each lane.
    let in_lane = index.made_by(ZExt).and_then(|narrow| narrow.made_with_constant(Add));
    if in_lane.is_some_and(|(_, bytes)| bytes.is_multiple_of(2 * PAGE as u64)) && base.ty.bits() == 64 {
        return None;
    }
    let constant = constant_part(index, None, MAX_DEPTH);
    if constant == 0 || sign_extend(constant, index.ty.bits()).unsigned_abs() >= MAX_CONSTANT {
        return None;
    }
    let variable = variable_part(index, None, MAX_DEPTH);
    let sum = base.builder.emit(node.with_flags(Flags::empty()), &[base, variable]);
    Some(step(sum, index.like(constant), Flags::empty()))
}

/// A sum without its constant term, and that term. The copies of an unrolled loop then share the rest.
pub(super) fn without_constant(sum: Term) -> Option<(Term, u64)> {
    let constant = constant_part(sum, None, 2);
    (constant != 0).then(|| (variable_part(sum, None, 2), constant))
}

/// Whether `extension` of the result is the same operation on the extended operands, and that is linear.
fn distributes(x: Term, extension: Option<Opcode>) -> bool {
    let node = x.node();
    let exact = match extension {
        None => true,
        Some(ZExt) => node.flags.contains(Flags::NO_UNSIGNED_WRAP),
        Some(_) => node.flags.contains(Flags::NO_SIGNED_WRAP),
    };
    match node.opcode {
        // Without its constant a signed sum of two variables might wrap, so it would have to be done on 64 bits.
        Add => exact && (extension != Some(SExt) || x.operand(1).constant().is_some()),
        Or => node.flags.contains(Flags::DISJOINT) && (extension != Some(SExt) || x.operand(1).constant().is_some()),
        Shl | Mul => exact && x.operand(1).constant().is_some(),
        ZExt | SExt => x.ty == Type::I64,
        _ => false,
    }
}

/// The bits of a constant that an `xor` may clear, and those that it only adds. Swizzled addresses in LDS have both.
fn added_by_xor(x: Term, extension: Option<Opcode>) -> Option<(u64, u64)> {
    let (operand, bits) = x.made_with_constant(Xor).filter(|_| extension.is_none() && x.ty == Type::I32)?;
    let possible = operand.known().possible_ones();
    Some((bits & possible, bits & !possible))
}

/// The constant term of `x`, or of its `extension` to 64 bits.
fn constant_part(x: Term, extension: Option<Opcode>, depth: u32) -> u64 {
    if let Some(bits) = x.constant() {
        return if extension == Some(SExt) { sign_extend(bits, 32) as u64 } else { bits };
    } else if let Some((_, added)) = added_by_xor(x, extension) {
        return added;
    } else if depth == 0 || !distributes(x, extension) {
        return 0;
    }
    let part = |index: usize| constant_part(x.operand(index), extension, depth - 1);
    match x.opcode() {
        Shl => part(0).wrapping_shl(part(1) as u32),
        Mul => part(0).wrapping_mul(part(1)),
        Add | Or => part(0).wrapping_add(part(1)),
        opcode => constant_part(x.operand(0), Some(opcode), depth - 1),
    }
}

/// All but [`constant_part`].
fn variable_part<'a>(x: Term<'a>, extension: Option<Opcode>, depth: u32) -> Term<'a> {
    let extended = |term: Term<'a>| extension.map_or(term, |opcode| term.resize(opcode, Type::I64));
    if x.constant().is_some() {
        return extended(x.like(0));
    } else if constant_part(x, extension, depth) == 0 {
        return extended(x);
    } else if let Some((flipped, _)) = added_by_xor(x, extension) {
        return x.operand(0) ^ x.like(flipped);
    }
    let part = |index: usize| variable_part(x.operand(index), extension, depth - 1);
    let (opcode, first, second) = match x.opcode() {
        Shl | Mul => (x.opcode(), part(0), extended(x.operand(1))),
        Add | Or => (Add, part(0), part(1)),
        opcode => return variable_part(x.operand(0), Some(opcode), depth - 1),
    };
    if extension == Some(ZExt) {
        // Less of a sum that did not wrap as unsigned does not wrap either, so it stays narrow.
        return extended(first.dword(0).flagged(opcode, Flags::NO_UNSIGNED_WRAP, second.dword(0)));
    }
    first.binary(opcode, second)
}
