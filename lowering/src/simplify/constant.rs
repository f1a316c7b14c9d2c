//! Operations on constants of at most 64 bits. What is not folded here folds step by step as it is expanded.

use super::{Term, low_mask, sign_extend};
use gpuc_frontend::ir::{FloatCondition, IntCondition, Intrinsic, Node, Opcode, Opcode::*, Type};
use half::{bf16, f16};
use std::cmp::Ordering;

pub(super) fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::BF16 => 7,
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    }
}

pub(super) fn float_value(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::BF16 => bf16::from_bits(bits as u16).to_f64(),
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(super) fn float_bits(ty: Type, number: f64) -> u64 {
    match ty {
        Type::BF16 => bf16::from_f32(round_to_odd(number)).to_bits().into(),
        Type::F16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
        Type::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Marks an inexact result in its last bit, so that rounding it again gives what rounding once would.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || number.is_nan() {
        return nearest;
    }
    f32::from_bits((nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs())) | 1)
}

pub(super) fn fold<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let (from, mut bits) = (operands[0].ty, [0; 3]);
    if operands.len() > bits.len() || node.ty.is_vector() || !(1..=64).contains(&node.ty.bits()) {
        return None;
    }
    for (bits, operand) in bits.iter_mut().zip(operands) {
        *bits = operand.constant()?;
    }
    let result = match node.opcode {
        Bitcast | PtrToInt | IntToPtr | Trunc | ZExt => bits[0],
        FNeg => bits[0] ^ 1 << (from.bits() - 1),
        FAbs => bits[0] & low_mask(from.bits() - 1),
        _ if from.is_float() => float(node, operands)?,
        _ => fold_integers(node, from.bits(), bits[0], bits[1])?,
    };
    Some(operands[0].builder.constant(node.ty, result))
}

/// The result's bits, of which those beyond its width may be anything. `width` is that of the operands.
pub fn fold_integers(node: &Node, width: u32, x: u64, y: u64) -> Option<u64> {
    let (signed_x, signed_y) = (sign_extend(x, width), sign_extend(y, width));

    Some(match node.opcode {
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        UMulHigh => ((u128::from(x) * u128::from(y)) >> width) as u64,
        SMulHigh => ((i128::from(signed_x) * i128::from(signed_y)) >> width) as u64,
        UDiv => x.checked_div(y)?,
        URem => x.checked_rem(y)?,
        SDiv => signed_x.checked_div(signed_y)? as u64,
        SRem => signed_x.checked_rem(signed_y)? as u64,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl | LShr | AShr if y >= width.into() => 0,
        Shl => x << y,
        LShr => x >> y,
        AShr => (signed_x >> y) as u64,
        UMin => x.min(y),
        UMax => x.max(y),
        SMin => signed_x.min(signed_y) as u64,
        SMax => signed_x.max(signed_y) as u64,
        USubSat => x.saturating_sub(y),
        Abs => signed_x.unsigned_abs(),
        Ctlz => (x.leading_zeros() - (64 - width)).into(),
        Cttz => x.trailing_zeros().min(width).into(),
        Ctpop => x.count_ones().into(),
        Bswap => x.swap_bytes() >> (64 - width),
        BitReverse => x.reverse_bits() >> (64 - width),
        SExt => signed_x as u64,
        UiToFp if x >> 53 == 0 => float_bits(node.ty, x as f64),
        SiToFp if signed_x.unsigned_abs() >> 53 == 0 => float_bits(node.ty, signed_x as f64),
        ICmp => {
            let condition = node.int_condition();
            holds(condition, if condition.is_signed() { signed_x.cmp(&signed_y) } else { x.cmp(&y) }).into()
        }
        _ => return None,
    })
}

pub(crate) fn holds(condition: IntCondition, order: Ordering) -> bool {
    use IntCondition::*;
    match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}

/// An `f64` has more than twice the digits of the narrower types, so rounding through it is rounding once. NaNs, and
/// denormals that would be flushed, are left to the machine.
fn float(node: &Node, operands: &[Term]) -> Option<u64> {
    let builder = operands[0].builder;
    let is_ordinary = |ty: Type, bits: u64| {
        let is_denormal = (1..1 << fraction_bits(ty)).contains(&(bits & low_mask(ty.bits() - 1)));
        !(float_value(ty, bits).is_nan() || is_denormal && builder.flushes_denormals(ty))
    };
    let operand = |index: usize| {
        let term: &Term = operands.get(index)?;
        let bits = term.constant().filter(|&bits| term.ty.is_float() && is_ordinary(term.ty, bits))?;
        Some(float_value(term.ty, bits))
    };
    let x = operand(0)?;
    let result = match node.opcode {
        FAdd => x + operand(1)?,
        FSub => x - operand(1)?,
        FMul => x * operand(1)?,
        FDiv => x / operand(1)?,
        FRem => x % operand(1)?,
        Fma if node.ty == Type::F64 => x.mul_add(operand(1)?, operand(2)?),
        Fma if node.ty == Type::F32 => (x as f32).mul_add(operand(1)? as f32, operand(2)? as f32).into(),
        MinNum => std::cmp::min_by(x, operand(1)?, f64::total_cmp),
        MaxNum => std::cmp::max_by(x, operand(1)?, f64::total_cmp),
        CopySign => x.copysign(operand(1)?),
        Ldexp => {
            x * 2_f64.powi(operands[1].signed_constant().filter(|exponent| (-1000..1000).contains(exponent))? as i32)
        }
        Canonicalize | FpExt | FpTrunc => x,
        Floor => x.floor(),
        Ceil => x.ceil(),
        FTrunc => x.trunc(),
        RoundEven => x.round_ties_even(),
        Sqrt => x.sqrt(),
        Opcode::Intrinsic(Intrinsic::Rcp) => x.recip(),
        FpToUi => return Some(x as u64),
        FpToSi => return Some(x as i64 as u64),
        FCmp => {
            // A condition is the set of the outcomes that satisfy it.
            let outcome = match x.partial_cmp(&operand(1)?)? {
                Ordering::Less => FloatCondition::Olt,
                Ordering::Equal => FloatCondition::Oeq,
                Ordering::Greater => FloatCondition::Ogt,
            };
            return Some((node.immediate & outcome as u64 != 0).into());
        }
        _ => return None,
    };
    // Whether an `f16` overflows to infinity is up to the float mode.
    let overflows = |bits| node.ty == Type::F16 && result.is_finite() && float_value(node.ty, bits).is_infinite();
    Some(float_bits(node.ty, result)).filter(|&bits| is_ordinary(node.ty, bits) && !overflows(bits))
}
