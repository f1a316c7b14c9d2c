//! Rules for integer comparisons and selections.

use super::constant::holds;
use super::{Term, sign_extend};
use gpuc_frontend::ir::{IntCondition, IntCondition::*, Node, Opcode::*, Type};
use std::cmp::Ordering;

pub(super) fn integers<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let condition = node.int_condition();
    let truth = |truth: bool| x.builder.constant(Type::I1, truth.into());
    if x == y {
        return Some(truth(holds(condition, Ordering::Equal)));
    } else if x.constant().is_some() {
        return Some(y.icmp(condition.swapped(), x));
    } else if x.ty.is_pointer() {
        return None;
    }
    if let Some(constant) = y.constant() {
        if let Some(outcome) = decided_by_range(condition, x, constant) {
            return Some(truth(outcome));
        } else if let Some(simpler) = with_constant(condition, x, y) {
            return Some(simpler);
        }
    }
    let (a, b) = (x.known(), y.known());
    if x.ty == Type::I64 && a.either(b).trailing_zeros() >= 32 {
        return Some(x.dword(1).icmp(condition, y.dword(1)));
    } else if x.ty == Type::I64 && a.unsigned_bits().max(b.unsigned_bits()) <= 32 {
        return Some(x.dword(0).icmp(unsigned(condition), y.dword(0)));
    }
    (x.ty == Type::I64 && a.signed_bits().max(b.signed_bits()) <= 32).then(|| x.dword(0).icmp(condition, y.dword(0)))
}

/// The same comparison, of unsigned numbers.
pub(crate) fn unsigned(condition: IntCondition) -> IntCondition {
    match condition {
        Slt => Ult,
        Sle => Ule,
        Sgt => Ugt,
        Sge => Uge,
        _ => condition,
    }
}

fn decided_by_range(condition: IntCondition, x: Term, constant: u64) -> Option<bool> {
    let known = x.known();
    if matches!(condition, Eq | Ne) {
        return (constant & !known.possible_ones() != 0).then_some(condition == Ne);
    }
    let constant: i128 =
        if condition.is_signed() { sign_extend(constant, x.ty.bits()).into() } else { constant.into() };
    let ends = if condition.is_signed() && !x.is_non_negative() {
        let bound = 1 << (known.signed_bits() - 1);
        [-bound, bound - 1]
    } else {
        [0, known.possible_ones().into()]
    };
    let [low, high] = ends.map(|end: i128| holds(condition, end.cmp(&constant)));
    (low == high).then_some(low)
}

fn with_constant<'a>(condition: IntCondition, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let of_two = |choice: Term<'a>, first: Term<'a>, second: Term<'a>| {
        choice.select(first.icmp(condition, y), second.icmp(condition, y))
    };
    let is_equality = matches!(condition, Eq | Ne);
    Some(match x.opcode() {
        ZExt if x.ty == Type::I32 => of_two(x.operand(0), x.like(1), x.like(0)),
        SExt if x.ty == Type::I32 => of_two(x.operand(0), x.like(-1), x.like(0)),
        Select if x.operand(1).constant().and(x.operand(2).constant()).is_some() => {
            of_two(x.operand(0), x.operand(1), x.operand(2))
        }
        Or if is_equality
            && x.made_with_constant(Or).is_some_and(|(rest, set)| rest.known().possible_ones() & set == 0) =>
        {
            x.operand(0).icmp(condition, y ^ x.operand(1))
        }
        Sub | Xor if is_equality && y.constant() == Some(0) && !x.is_shared() => {
            x.operand(0).icmp(condition, x.operand(1))
        }
        _ if x.ty == Type::I64 && matches!((condition, y.signed_constant()?), (Slt | Sge, 0) | (Sgt | Sle, -1)) => {
            x.dword(1).icmp(condition, y.dword(1))
        }
        _ => return None,
    })
}

pub(super) fn select<'a>(condition: Term<'a>, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    if let Some(truth) = condition.constant() {
        return Some(if truth != 0 { x } else { y });
    } else if x == y {
        return Some(x);
    } else if let Some((opposite, _)) = condition.made_with_constant(Xor) {
        return Some(opposite.select(y, x));
    } else if x.made_by(Select) == Some(condition) {
        return Some(condition.select(x.operand(1), y));
    } else if y.made_by(Select) == Some(condition) {
        return Some(condition.select(x, y.operand(2)));
    }
    Some(match (x.ty, x.constant(), y.constant()) {
        (Type::I1, Some(1), _) => condition | y,
        (Type::I1, Some(0), _) => !condition & y,
        (Type::I1, _, Some(1)) => !condition | x,
        (Type::I1, _, Some(0)) => condition & x,
        (Type::I32, Some(1), Some(0)) => condition.unsigned(Type::I32),
        (Type::I32, Some(0xffff_ffff), Some(0)) => condition.signed(Type::I32),
        (Type::I32, Some(bits), _) if let Some(dword) = high_half(y, bits) => condition.select(x << 16, dword) >> 16,
        (Type::I32, _, Some(bits)) if let Some(dword) = high_half(x, bits) => condition.select(dword, y << 16) >> 16,
        (Type::I32, ..) => return extremum(condition, x, y),
        (Type::I64, ..) if x.known().either(y.known()).unsigned_bits() <= 32 => {
            condition.select(x.dword(0), y.dword(0)).unsigned(Type::I64)
        }
        _ => return None,
    })
}

/// The dword whose high half is `x`, if a choice between that and the constant `other` is as cheap before the shift.
/// Whatever packs or stores the half can then read it where it is.
fn high_half(x: Term, other: u64) -> Option<Term> {
    const LARGEST_INLINE: u64 = 64;
    let (dword, amount) = x.made_with_constant(LShr)?;
    (amount == 16 && (LARGEST_INLINE + 1..1 << 16).contains(&other) && !x.is_shared()).then_some(dword)
}

fn extremum<'a>(comparison: Term<'a>, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let compared = [comparison.made_by(ICmp)?, comparison.operand(1)];
    let condition = comparison.node().int_condition();
    let condition = if compared == [x, y] { condition } else { (compared == [y, x]).then(|| condition.swapped())? };
    Some(match condition {
        Eq => y,
        Ne => x,
        Ult | Ule => x.binary(UMin, y),
        Ugt | Uge => x.binary(UMax, y),
        Slt | Sle => x.binary(SMin, y),
        Sgt | Sge => x.binary(SMax, y),
    })
}
