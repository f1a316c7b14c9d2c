//! Integer division, down to unsigned division of 32 or 64 bits by a variable, which is the target's.
//!
//! A constant divisor becomes a multiplication (Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication"). The known range of the dividend often allows a smaller multiplier, and so no correction.

use super::{Term, Terms, wide};
use gpuc_frontend::ir::{Flags, IntCondition::*, Node, Opcode::*, Type};

pub(super) fn expand<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let (opcode, exact) = (node.opcode, node.flags.contains(Flags::EXACT));
    let (signed, remainder) = (matches!(opcode, SDiv | SRem), matches!(opcode, URem | SRem));
    let unsigned_opcode = if remainder { URem } else { UDiv };
    let (facts, is_word) = (x.known().either(y.known()), x.ty.bits() <= 64);
    if signed && is_word && facts.unsigned_bits() < x.ty.bits() {
        return Some(x.flagged(unsigned_opcode, node.flags, y));
    } else if x.ty == Type::I64 && if signed { facts.signed_bits() < 32 } else { facts.unsigned_bits() <= 32 } {
        return Some(x.dword(0).flagged(opcode, node.flags, y.dword(0)).resize(if signed { SExt } else { ZExt }, x.ty));
    }
    if !signed && let Some(divisor) = wide::small_constant(y).filter(|divisor| divisor.is_power_of_two()) {
        return Some(if remainder { x & (divisor - 1) } else { x >> divisor.trailing_zeros() });
    }
    Some(match y.constant() {
        Some(0) => y,
        Some(_) if remainder => x - x.binary(if signed { SDiv } else { UDiv }, y) * y,
        Some(divisor) if exact => exactly(x, if signed { y.signed_constant()?.into() } else { divisor.into() }, signed),
        Some(_) if signed => signed_by_constant(x, y.signed_constant()?),
        Some(divisor) => unsigned_by_constant(x, divisor),
        None if signed => {
            let sign = if remainder { x.sign_mask() } else { (x ^ y).sign_mask() };
            (x.abs().binary(unsigned_opcode, y.abs()) ^ sign) - sign
        }
        None if y.made_by(Shl).is_some_and(|shifted| shifted.constant() == Some(1)) => {
            if remainder {
                x & (y - 1)
            } else {
                x >> y.operand(1)
            }
        }
        None if x.ty == Type::I64 && x.known().unsigned_bits() <= 32 => {
            let is_small = y.dword(1).icmp(Eq, 0);
            let result = x.dword(0).binary(opcode, is_small.select(y.dword(0), 1));
            is_small.select(result, if remainder { x.dword(0) } else { result.like(0) }).unsigned(x.ty)
        }
        None if is_word => return None,
        None => bit_by_bit(x, y)[usize::from(remainder)],
    })
}

/// An odd number has an inverse modulo a power of two, which Newton's iteration finds.
fn exactly(x: Term, divisor: i128, signed: bool) -> Term {
    let odd = (divisor >> divisor.trailing_zeros()) as u64;
    let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(guess))));
    x.binary(if signed { AShr } else { LShr }, divisor.trailing_zeros()) * inverse
}

/// The least `shift`, with its `multiplier`, for which `x * multiplier >> (width + shift)` is the quotient of every
/// `x` up to `most`. The divisor is below `1 << 63`.
fn reciprocal(divisor: u64, most: u64, width: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut candidates = (0..).map(|shift| ((1_u128 << (width + shift)).div_ceil(divisor), shift));
    let is_exact = |&(multiplier, shift): &(u128, u32)| {
        let power = 1 << (width + shift);
        (multiplier * divisor - power) * u128::from(most) < power
    };
    candidates.find(is_exact).expect("a shift of the divisor's width is enough")
}

fn unsigned_by_constant(x: Term, divisor: u64) -> Term {
    let (width, most) = (x.ty.bits(), x.known().possible_ones());
    if divisor.is_power_of_two() {
        return x >> divisor.trailing_zeros();
    } else if divisor > most / 2 {
        return x.icmp(Uge, divisor).unsigned(x.ty);
    }
    let (multiplier, shift) = reciprocal(divisor, most, width);
    let high = || x.binary(UMulHigh, multiplier as u64);
    if multiplier >> width == 0 {
        high() >> shift
    } else if divisor.is_multiple_of(2) {
        unsigned_by_constant(x >> divisor.trailing_zeros(), divisor >> divisor.trailing_zeros())
    } else {
        (((x - high()) >> 1) + high()) >> (shift - 1)
    }
}

fn signed_by_constant(x: Term, divisor: i64) -> Term {
    let (width, magnitude) = (x.ty.bits(), divisor.unsigned_abs());
    let quotient = if magnitude == 1 {
        x
    } else if magnitude.is_power_of_two() {
        (x + (x.sign_mask() >> (width - magnitude.trailing_zeros()))).ashr(magnitude.trailing_zeros())
    } else {
        let (multiplier, shift) = reciprocal(magnitude, 1 << (x.known().signed_bits() - 1), width);
        let high = x.binary(SMulHigh, multiplier as u64);
        let floor = if multiplier >> (width - 1) == 0 { high } else { high + x }.ashr(shift);
        floor + (x >> (width - 1))
    };
    if divisor < 0 { -quotient } else { quotient }
}

/// Long division in a loop, which gives the quotient and the remainder.
fn bit_by_bit<'a>(x: Term<'a>, y: Term<'a>) -> [Term<'a>; 2] {
    let (builder, ty, count) = (x.builder, x.ty, x.dwords().len());
    let pack = |steps: Term<'a>, quotient: Term<'a>, remainder: Term<'a>| -> Terms<'a> {
        quotient.dwords().into_iter().chain(remainder.dwords()).chain([steps]).collect()
    };
    let unpack = |state: &[Term<'a>]| [0, count].map(|start| builder.join(ty, state[start..].iter().copied()));
    let last = builder.repeat(&pack(builder.constant(Type::I32, ty.bits().into()), x, x.like(0)), |state| {
        let ([digits, remainder], steps) = (unpack(state), state[2 * count] - 1);
        let shifted = (remainder << 1) | (digits >> (ty.bits() - 1));
        let fits = shifted.icmp(Uge, y);
        (pack(steps, (digits << 1) | fits.unsigned(ty), fits.select(shifted - y, shifted)), steps.icmp(Ne, 0))
    });
    unpack(&last)
}
