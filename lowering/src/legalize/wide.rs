//! Integer operations on two or more whole dwords, a dword at a time.

use super::{Term, Terms};
use crate::simplify::unsigned;
use gpuc_frontend::ir::{IntCondition, IntCondition::*, Node, Opcode, Opcode::*, Type};
use std::iter::zip;

pub(super) fn expand<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let (builder, ty) = (operands[0].builder, operands[0].ty);
    if ty.bits() < 64 || !ty.bits().is_multiple_of(32) {
        return None;
    }
    let (x, y) = (operands[0].dwords(), operands[operands.len() - 1].dwords());
    let opcode = node.opcode;
    Some(match opcode {
        And | Or | Xor => builder.join(ty, zip(x, y).map(|(x, y)| x.binary(opcode, y))),
        Add | Sub => builder.join(ty, sum(opcode, &x, &y)),
        Mul => builder.join(ty, product(&x, &y, x.len())),
        UMulHigh => builder.join(ty, product(&x, &y, 2 * x.len()).into_iter().skip(x.len())),
        Shl | LShr | AShr => builder.join(ty, shift(opcode, x, y[0])),
        Bswap | BitReverse => builder.join(ty, x.iter().rev().map(|dword| dword.unary(opcode))),
        ICmp => compare(node.int_condition(), &x, &y),
        Ctpop => x.iter().map(|dword| dword.unary(Ctpop)).reduce(|sum, count| sum + count)?.unsigned(ty),
        Ctlz => count_zeros(opcode, x.into_iter()).unsigned(ty),
        Cttz => count_zeros(opcode, x.into_iter().rev()).unsigned(ty),
        _ => return None,
    })
}

/// The value of a constant of any width, if 64 bits hold it.
pub(super) fn small_constant(x: Term) -> Option<u64> {
    if x.ty.bits() <= 64 {
        return x.constant();
    }
    let dwords = x.dwords();
    dwords[2..].iter().all(|dword| dword.constant() == Some(0)).then(|| x.unsigned(Type::I64).constant())?
}

/// Works in 64-bit steps, which have a carry of their own inside.
fn sum<'a>(opcode: Opcode, x: &[Term<'a>], y: &[Term<'a>]) -> Terms<'a> {
    let builder = x[0].builder;
    let (mut result, mut carry) = (Terms::new(), builder.constant(Type::I1, 0));
    for (x, y) in zip(x.chunks(2), y.chunks(2)) {
        let [x, y] = [x, y].map(|dwords| builder.join(Type::int(32 * dwords.len() as u32), dwords.iter().copied()));
        let partial = x.binary(opcode, y);
        let total = partial.binary(opcode, carry.unsigned(x.ty));
        carry = match opcode {
            Add => partial.icmp(Ult, x) | (carry & total.icmp(Eq, 0)),
            _ => x.icmp(Ult, y) | (carry & partial.icmp(Eq, 0)),
        };
        result.extend(total.dwords());
    }
    result
}

/// The low `count` dwords of the product, by long multiplication.
fn product<'a>(x: &[Term<'a>], y: &[Term<'a>], count: usize) -> Terms<'a> {
    let long = |dword: Term<'a>| dword.unsigned(Type::I64);
    let mut result = Terms::from_elem(x[0].like(0), count);
    for (row, &factor) in y.iter().enumerate() {
        let mut carry = factor.like(0);
        for (place, &digit) in (row..count).zip(x) {
            let total = long(digit) * long(factor) + long(result[place]) + long(carry);
            (result[place], carry) = (total.dword(0), total.dword(1));
        }
        if let Some(top) = result.get_mut(row + x.len()) {
            *top = carry;
        }
    }
    result
}

/// Moves whole dwords for each high bit of the amount, then shifts within dwords.
fn shift<'a>(opcode: Opcode, mut dwords: Terms<'a>, amount: Term<'a>) -> Terms<'a> {
    let count = dwords.len();
    let fill = if opcode == AShr { dwords[count - 1].sign_mask() } else { amount.like(0) };
    let source = |dwords: &Terms<'a>, index: usize, distance: usize| {
        let from = if opcode == Shl { index.wrapping_sub(distance) } else { index + distance };
        dwords.get(from).copied().unwrap_or(fill)
    };
    for distance in (0..).map(|power| 1 << power).take_while(|&distance| distance < count) {
        let moves = (amount & (32 * distance as u32)).icmp(Ne, 0);
        dwords = (0..count).map(|index| moves.select(source(&dwords, index, distance), dwords[index])).collect();
    }
    let within = |index: usize| match opcode {
        Shl if index == 0 => dwords[0] << (amount & 31),
        Shl => dwords[index].ternary(Fshl, dwords[index - 1], amount),
        _ if index == count - 1 => dwords[index].binary(opcode, amount & 31),
        _ => dwords[index + 1].ternary(Fshr, dwords[index], amount),
    };
    (0..count).map(within).collect()
}

fn compare<'a>(condition: IntCondition, x: &[Term<'a>], y: &[Term<'a>]) -> Term<'a> {
    let builder = x[0].builder;
    if matches!(condition, Eq | Ne) {
        return zip(x, y).fold(x[0].like(0), |differences, (&x, &y)| differences | (x ^ y)).icmp(condition, 0);
    }
    let (mut outcome, last) = (None, x.len().div_ceil(2) - 1);
    for (index, (x, y)) in zip(x.chunks(2), y.chunks(2)).enumerate() {
        let [x, y] = [x, y].map(|dwords| builder.join(Type::int(32 * dwords.len() as u32), dwords.iter().copied()));
        let here = x.icmp(if index == last { condition } else { unsigned(condition) }, y);
        outcome = Some(outcome.map_or(here, |lower| x.icmp(Eq, y).select(lower, here)));
    }
    outcome.expect("an integer has a dword")
}

/// The dwords come in the order opposite to the counting.
fn count_zeros<'a>(opcode: Opcode, dwords: impl Iterator<Item = Term<'a>>) -> Term<'a> {
    let counts = dwords.map(|dword| (dword, dword.unary(opcode)));
    let total = counts.reduce(|(_, beyond), (dword, count)| (dword, dword.icmp(Eq, 0).select(beyond + 32, count)));
    total.expect("an integer has a dword").1
}
