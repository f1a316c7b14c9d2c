//! Rules for the operations that only regroup bits, so that taking apart what was put together leaves nothing.

use super::dwords::PAIR;
use super::{HALVES, Term, integer};
use gpuc_frontend::ir::{Flags, Node, Opcode::*, Type};

pub(super) fn cast<'a>(node: &Node, x: Term<'a>) -> Option<Term<'a>> {
    let to = node.ty;
    let undone = |opcode| x.made_by(opcode).filter(|inner| inner.ty == to);
    match node.opcode {
        _ if x.ty == to => Some(x),
        Bitcast if x.opcode() == Bitcast => Some(x.operand(0).bitcast(to)),
        Bitcast if to == Type::I64 && x.ty == PAIR && x.opcode() == Compose => extension(x.operand(0), x.operand(1)),
        Trunc => half(x, 0).or_else(|| integer::low_half(x)),
        ZExt if to == Type::I64 => x.made_by(Trunc).filter(|whole| whole.known().unsigned_bits() <= 32),
        SExt if to == Type::I64 && x.is_non_negative() => Some(x.unsigned(to)),
        SExt if to == Type::I64 => x.made_by(Trunc).filter(|whole| whole.known().signed_bits() <= 32),
        PtrToInt if x.opcode() == Offset && x.operand(0).constant().is_some() => {
            Some(x.operand(1) + x.operand(0).constant()?)
        }
        PtrToInt => undone(IntToPtr),
        IntToPtr if x.opcode() == Add => {
            let base = x.made_with_constant(Add)?.0.convert(IntToPtr, to);
            let node = Node::new(Offset, to).with_immediate(1).with_flags(x.node().flags & Flags::NO_UNSIGNED_WRAP);
            Some(x.builder.build(node, &[base, x.operand(1)]))
        }
        IntToPtr => undone(PtrToInt),
        AddressSpaceCast if x.opcode() == AddressSpaceCast => Some(x.operand(0).convert(AddressSpaceCast, to)),
        AddressSpaceCast if x.opcode() == Offset && x.operand(1).constant().is_some() => {
            let base = x.operand(0).convert(AddressSpaceCast, to);
            Some(
                x.builder
                    .build(Node::new(Offset, to).with_immediate(1).with_flags(x.node().flags), &[base, x.operand(1)]),
            )
        }
        AddressSpaceCast => Some(x.builder.constant(to, x.constant()?)),
        _ => None,
    }
}

fn extension<'a>(low: Term<'a>, high: Term<'a>) -> Option<Term<'a>> {
    if let Some(whole) = low.made_by(Trunc)
        && high
            .made_with_constant(ExtractElement)
            .is_some_and(|(pair, at)| at == 1 && pair.made_by(Bitcast) == Some(whole))
    {
        return Some(whole);
    }
    (high.made_with_constant(AShr) == Some((low, 31))).then(|| low.signed(Type::I64))
}

/// Whether a 64-bit value was made from its halves.
pub(super) fn is_split(x: Term) -> bool {
    matches!(x.opcode(), Constant | ZExt) || x.made_by(Bitcast).is_some_and(|pair| pair.ty == PAIR)
}

/// A half of a 64-bit scalar, if there is a shorter way to it than through the whole.
pub(super) fn half(x: Term, index: u32) -> Option<Term> {
    match x.opcode() {
        Constant => Some(x.builder.constant(Type::I32, x.constant()? >> (32 * index))),
        ZExt | SExt if index == 0 => Some(x.operand(0)),
        SExt => Some(x.operand(0).sign_mask()),
        Bitcast if x.operand(0).ty.is_vector() => Some(x.operand(0).dword(index)),
        _ if index == 1 && x.known().unsigned_bits() <= 32 => Some(x.builder.constant(Type::I32, 0)),
        _ => None,
    }
}

pub(super) fn compose<'a>(ty: Type, elements: &[Term<'a>]) -> Option<Term<'a>> {
    let first = elements[0];
    if ty == HALVES
        && let Some(low) = first.constant()
        && let Some(high) = elements[1].constant().or((elements[1].opcode() == Undefined).then_some(0))
    {
        return Some(first.builder.constant(Type::I32, low | high << 16).bitcast(HALVES));
    }
    let whole = first.made_by(ExtractElement).filter(|whole| whole.ty == ty)?;
    let is_in_place = |(index, element): (u64, &Term<'a>)| {
        element.opcode() == Undefined || element.made_with_constant(ExtractElement) == Some((whole, index))
    };
    (0..).zip(elements).all(is_in_place).then_some(whole)
}

pub(super) fn extract(vector: Term, index: u32) -> Option<Term> {
    let (source, ty) = (vector.made_by(Bitcast)?, vector.ty.element());
    if vector.ty != HALVES {
        let is_direct = source.ty.is_vector() || source.ty == Type::I64 && index == 0;
        return Some(if is_direct { source.dword(index) } else { half(source, index)? }.bitcast(ty));
    } else if let Some(bits) = source.constant() {
        return Some(vector.builder.constant(ty, bits >> (16 * index)));
    }
    let (inner, from) = match (source.opcode(), index) {
        (LShr, 0) => (source.made_with_constant(LShr).filter(|&(_, by)| by == 16)?.0, 1),
        (Shl, 1) => (source.made_with_constant(Shl).filter(|&(_, by)| by == 16)?.0, 0),
        (And, _) => {
            (source.made_with_constant(And).filter(|&(_, mask)| mask >> (16 * index) & 0xffff == 0xffff)?.0, index)
        }
        _ => return None,
    };
    Some(inner.bitcast(HALVES).element(from))
}
