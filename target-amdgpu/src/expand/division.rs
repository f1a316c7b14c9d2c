//! Division, from a reciprocal that may be 1 ulp off either way and that takes no `f32` denormals.

use super::functions::{exponent, fraction};
use gpuc_frontend::ir::{
    Denormals, Flags, FloatCondition::*, IntCondition as Int, Intrinsic, Intrinsic::*, Node, Opcode, Type,
};
use gpuc_lowering::legalize::Term;

/// Up to this width, the error of a float quotient cannot carry it past the next integer.
const FLOAT_DIVIDEND_BITS: u32 = 22;

pub(super) fn unsigned<'a>(opcode: Opcode, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (estimate, corrections) = match x.ty {
        Type::I64 => (long_estimate(x, y), 1),
        _ if x.known().unsigned_bits() <= FLOAT_DIVIDEND_BITS => (short_estimate(x, y), 1),
        _ => (word_estimate(x, y), 2),
    };
    let (mut quotient, mut remainder) = (estimate, x - estimate * y);
    for _ in 0..corrections {
        if opcode == Opcode::UDiv {
            quotient = quotient + remainder.icmp(Int::Uge, y).unsigned(x.ty);
        }
        // The difference wraps to something larger exactly when it is not wanted.
        remainder = remainder.binary(Opcode::UMin, remainder - y);
    }
    if opcode == Opcode::UDiv { quotient } else { remainder }
}

/// The quotient or one less.
fn short_estimate<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let [x, y] = [x, y].map(|term| term.convert(Opcode::UiToFp, Type::F32));
    (x * y.intrinsic(Rcp)).convert(Opcode::FpToUi, Type::I32)
}

/// The quotient or up to two less (Rodeheffer, "Software Integer Division"). The scale lies far enough below
/// `1 << 32` that the first inverse is too small whichever way the reciprocal errs.
fn word_estimate<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let scaled = y.convert(Opcode::UiToFp, Type::F32).intrinsic(Rcp) * (2_f64.powi(32) - 2048.0);
    let inverse = scaled.convert(Opcode::FpToUi, Type::I32);
    x.binary(Opcode::UMulHigh, inverse + inverse.binary(Opcode::UMulHigh, -y * inverse))
}

/// The quotient or one less. An inverse that is too small by a part in `1 << 48` at most gives all but the last 17
/// bits, and then those from what is left over.
fn long_estimate<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let inverse = refined_reciprocal(y.convert(Opcode::UiToFp, Type::F64)) * (1.0 - 2_f64.powi(-49));
    let part = |of: Term<'a>, ty| (of.convert(Opcode::UiToFp, Type::F64) * inverse).convert(Opcode::FpToUi, ty);
    let most = part(x, Type::I64);
    most + part(x - most * y, Type::I32).unsigned(Type::I64)
}

/// Newton's iteration: once for an `f32`, and twice for an `f64`, whose reciprocal starts with as few digits.
pub(super) fn refined_reciprocal(y: Term) -> Term {
    (0..y.ty.bits() / 32).fold(y.intrinsic(Rcp), |inverse, _| (-y).fma(inverse, 1.0).fma(inverse, inverse))
}

/// One step nearer to `x / y`.
fn refined<'a>(quotient: Term<'a>, x: Term<'a>, y: Term<'a>, inverse: Term<'a>) -> Term<'a> {
    (-y).fma(quotient, x).fma(inverse, quotient)
}

pub(super) fn float<'a>(flags: Flags, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let times = |inverse: Term<'a>| x.flagged(Opcode::FMul, flags, inverse);
    let is_unit = x.float_constant().is_some_and(|x| x.abs() == 1.0);
    if let Some(inverse) = constant_reciprocal(flags, y) {
        return times(inverse);
    }
    match x.ty {
        Type::F64 if flags.contains(Flags::APPROXIMATE) => {
            let inverse = refined_reciprocal(y);
            refined(x * inverse, x, y, inverse)
        }
        Type::F64 => exact(x, y),
        _ if flags.contains(Flags::APPROXIMATE) => times(reciprocal(flags, y)),
        Type::F16 if flags.contains(Flags::RECIPROCAL) => times(y.intrinsic(Rcp)),
        Type::F16 => {
            let [wide_x, wide_y] = [x, y].map(|term| term.to_float(Type::F32));
            let inverse = wide_y.intrinsic(Rcp);
            fix_up(refined(wide_x * inverse, wide_x, wide_y, inverse).to_float(Type::F16), x, y)
        }
        // A quotient of twice the precision rounds rightly again, and meets the mode only at its two ends.
        _ if matches!(x.builder.denormals(x.ty), Denormals::FlushOperands | Denormals::FlushResults) => {
            exact(x.to_float(Type::F64), y.to_float(Type::F64)).to_float(x.ty)
        }
        _ if flags.contains(Flags::ULP_1) && (is_unit || flags.contains(Flags::RECIPROCAL)) => {
            let flushes = x.builder.flushes_denormals(x.ty);
            times(if flushes { reciprocal(flags, y) } else { fraction(y).intrinsic(Rcp).ldexp(-exponent(y)) })
        }
        _ if flags.contains(Flags::ULP_2_5) && x.builder.flushes_denormals(x.ty) => scaled_reciprocal(x, y),
        _ if flags.contains(Flags::ULP_2_5) => {
            (fraction(x) * fraction(y).intrinsic(Rcp)).ldexp(exponent(x) - exponent(y))
        }
        _ if x.builder.flushes_denormals(x.ty) => exact_on_fractions(x, y),
        _ => exact(x, y),
    }
}

/// If multiplying by it is the same as dividing, or the flags allow the difference.
fn constant_reciprocal(flags: Flags, y: Term) -> Option<Term> {
    let divisor = y.float_constant().filter(|divisor| divisor.is_normal() && y.known().is_canonical())?;
    let inverse = y.like(divisor.recip());
    let is_power_of_two = divisor.to_bits() << 12 == 0;
    let is_allowed = is_power_of_two || flags.intersects(Flags::RECIPROCAL | Flags::APPROXIMATE | Flags::ULP_2_5);
    (is_allowed && inverse.known().is_canonical() && inverse.float_constant()?.is_normal()).then_some(inverse)
}

fn reciprocal(flags: Flags, y: Term) -> Term {
    let fuses = [flags, y.node().flags].iter().all(|flags| flags.intersects(Flags::CONTRACT | Flags::APPROXIMATE));
    match y.made_by(Opcode::Intrinsic(Sqrt)) {
        Some(square) if fuses => square.intrinsic(Rsq),
        _ => y.intrinsic(Rcp),
    }
}

/// Good to 2.5 ulp without denormals. A huge divisor is scaled, or its reciprocal would be flushed.
pub(super) fn scaled_reciprocal<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let scale = y.abs().fcmp(Ogt, 2_f64.powi(96)).select(y.like(2_f64.powi(-32)), 1.0);
    scale * (x * (y * scale).intrinsic(Rcp))
}

/// The sequence for which the machine's three division instructions are made.
fn exact<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let builder = x.builder;
    let step = |intrinsic: Intrinsic, ty, operands: &[Term<'a>]| {
        builder.emit(Node::new(Opcode::Intrinsic(intrinsic), ty), operands)
    };
    let pair = if x.ty == Type::F32 { Type::F32_WITH_FLAG } else { Type::F64_WITH_FLAG };
    let [divisor, dividend] = [0, 1].map(|which| step(DivScale, pair, &[x, y, builder.constant(Type::I1, which)]));
    let field =
        |of: Term<'a>, index, ty| builder.emit(Node::new(Opcode::ExtractField, ty).with_immediate(index), &[of]);
    let (scaled_x, scaled_y) = (field(dividend, 0, x.ty), field(divisor, 0, x.ty));
    let inverse = refined_reciprocal(scaled_y);
    let first = scaled_x * inverse;
    let quotient = if x.ty == Type::F32 { refined(first, scaled_x, scaled_y, inverse) } else { first };
    let error = (-scaled_y).fma(quotient, scaled_x);
    fix_up(step(DivFmas, x.ty, &[error, inverse, quotient, field(dividend, 1, Type::I1)]), x, y)
}

/// [`exact`] needs denormals on the way. Between fractions none arises, so the float mode can stay as it is.
fn exact_on_fractions<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (dividend, divisor) = (fraction(x), fraction(y));
    let inverse = refined_reciprocal(divisor);
    let quotient = (0..2).fold(dividend * inverse, |quotient, _| refined(quotient, dividend, divisor, inverse));
    fix_up(quotient.ldexp(exponent(x) - exponent(y)), x, y)
}

/// Deals with zeros, infinities and NaNs.
fn fix_up<'a>(quotient: Term<'a>, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    const DENORMAL_CLASSES: u64 = 0x90;
    let fixed = quotient.ternary(Opcode::Intrinsic(DivFixup), y, x);
    if x.builder.denormals(x.ty) != Denormals::FlushOperands {
        return fixed;
    }
    // The quotient is an operand here, but the result of the division.
    let classes = x.builder.constant(Type::I32, DENORMAL_CLASSES);
    let is_denormal = x.builder.build(Node::new(Opcode::IsFpClass, Type::I1), &[quotient, classes]);
    (is_denormal & x.fcmp(One, 0.0)).select(quotient, fixed)
}
