//! Square roots and transcendental functions. The machine's are good to 1 ulp, and take and give no `f32` denormals.

use super::division::refined_reciprocal;
use gpuc_frontend::ir::{Flags, FloatCondition::*, Intrinsic, Node, Opcode, Type};
use gpuc_lowering::legalize::Term;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

pub(super) fn expand<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let (x, flags) = (operands[0], node.flags);
    let in_turns = |intrinsic| x.flagged(Opcode::FMul, flags, TAU.recip()).intrinsic(intrinsic);
    Some(match (node.opcode, x.ty) {
        (Opcode::Frexp, _) if node.ty.is_float() => fraction(x),
        (Opcode::Frexp, _) => exponent(x).signed(node.ty),
        (Opcode::Sqrt, Type::F64) => long_root(x),
        (_, Type::F64) => return None,
        (Opcode::Sqrt, _) => root(x, flags),
        (Opcode::Sin | Opcode::Cos, Type::F16) => x.to_float(Type::F32).unary(node.opcode).to_float(x.ty),
        (Opcode::Sin, _) => in_turns(Intrinsic::Sin),
        (Opcode::Cos, _) => in_turns(Intrinsic::Cos),
        (Opcode::Exp2, _) => exp2(x),
        (Opcode::Exp, _) => exp(x, LOG2_E, flags),
        (Opcode::Exp10, _) => exp(x, LOG2_10, flags),
        (Opcode::Log2, _) => log2(x),
        (Opcode::Log, _) => log(x, LN_2, flags),
        (Opcode::Log10, _) => log(x, LOG10_2, flags),
        (Opcode::Pow, _) => power(x, operands[1], flags),
        _ => return None,
    })
}

/// In `0.5..1.0`, with the sign. A zero, an infinity or a NaN stays as it is.
pub(super) fn fraction(x: Term) -> Term {
    x.float_constant().map_or_else(|| x.intrinsic(Intrinsic::FrexpMant), |x_value| x.like(split(x_value).0))
}

pub(super) fn exponent(x: Term) -> Term {
    match x.float_constant() {
        Some(x_value) => x.builder.signed_constant(Type::I32, split(x_value).1.into()),
        None => x.convert(Opcode::Intrinsic(Intrinsic::FrexpExp), Type::I32),
    }
}

fn split(number: f64) -> (f64, i32) {
    if number.is_finite() { libm::frexp(number) } else { (number, 0) }
}

/// Whether an `f32` needs scaling before one of the machine's functions takes it.
fn may_be_denormal(x: Term) -> bool {
    let is_known_normal = match x.opcode() {
        Opcode::FpExt | Opcode::UiToFp | Opcode::SiToFp => true,
        Opcode::Intrinsic(intrinsic) => matches!(intrinsic, Intrinsic::FrexpMant | Intrinsic::Sqrt),
        _ => false,
    };
    x.ty == Type::F32 && !x.builder.denormals(x.ty).flushes_operands() && !is_known_normal
}

/// Takes a root of `x` times `1 << scale` if it is below `least`, and scales the result back.
fn scaled_root<'a>(x: Term<'a>, least: f64, scale: i32, root: impl FnOnce(Term<'a>) -> Term<'a>) -> Term<'a> {
    let is_small = x.fcmp(Olt, least);
    root(x.ldexp(is_small.pick(scale, 0))).ldexp(is_small.pick(-scale / 2, 0))
}

fn root(x: Term, flags: Flags) -> Term {
    if x.ty == Type::F16 || flags.contains(Flags::APPROXIMATE) || flags.contains(Flags::ULP_1) && !may_be_denormal(x) {
        return x.builder.build(Node::new(Opcode::Intrinsic(Intrinsic::Sqrt), x.ty).with_flags(flags), &[x]);
    } else if flags.contains(Flags::ULP_1) {
        return scaled_root(x, LEAST_NORMAL, 32, |x| x.intrinsic(Intrinsic::Sqrt));
    }
    // The signs of two residues say whether a neighbour is nearer. The scale keeps them from being denormal.
    scaled_root(x, 2_f64.powi(-64), 64, |x| {
        let guess = x.intrinsic(Intrinsic::Sqrt);
        let [below, above] = [-1, 1].map(|step| (guess.dword(0) + step).bitcast(Type::F32));
        let lowered = (-below).fma(guess, x).fcmp(Ole, 0.0).select(below, guess);
        let nearest = (-above).fma(guess, x).fcmp(Ogt, 0.0).select(above, lowered);
        x.fcmp(Ogt, 0.0).select(nearest, guess)
    })
}

/// Goldschmidt's iteration on the root and half its reciprocal, then two corrections.
fn long_root(x: Term) -> Term {
    const ZERO_OR_POSITIVE_INFINITY: u64 = 0x260;
    scaled_root(x, 2_f64.powi(-767), 256, |x| {
        let inverse = x.intrinsic(Intrinsic::Rsq);
        let (root, half) = (x * inverse, inverse * 0.5);
        let error = (-half).fma(root, 0.5);
        let (root, half) = (root.fma(error, root), half.fma(error, half));
        let root = (0..2).fold(root, |root, _| (-root).fma(root, x).fma(half, root));
        let classes = x.builder.constant(Type::I32, ZERO_OR_POSITIVE_INFINITY);
        x.builder.build(Node::new(Opcode::IsFpClass, Type::I1), &[x, classes]).select(x, root)
    })
}

fn exp2(x: Term) -> Term {
    if x.ty == Type::F16 || x.builder.denormals(x.ty).flushes_results() {
        return x.intrinsic(Intrinsic::Exp2);
    }
    let is_small = x.fcmp(Olt, -126.0);
    (x + is_small.select(x.like(64.0), 0.0)).intrinsic(Intrinsic::Exp2).ldexp(is_small.pick(-64, 0))
}

/// `x` times a constant, as the rounded product and what that lacks.
fn long_product(x: Term, factor: f64) -> [Term; 2] {
    let high = x * factor;
    [high, x.fma(factor - f64::from(factor as f32), x.fma(factor, -high))]
}

/// `scale` is the binary logarithm of the base.
fn exp(x: Term, scale: f64, flags: Flags) -> Term {
    if x.ty == Type::F16 {
        return (x.to_float(Type::F32) * scale).intrinsic(Intrinsic::Exp2).to_float(x.ty);
    } else if flags.contains(Flags::APPROXIMATE) {
        return exp2(x.flagged(Opcode::FMul, flags, scale));
    }
    let [high, low] = long_product(x, scale);
    let whole = high.unary(Opcode::RoundEven);
    let result = (high - whole + low).intrinsic(Intrinsic::Exp2).ldexp(whole.convert(Opcode::FpToSiSat, Type::I32));
    let result = x.fcmp(Olt, -151.0 / scale).select(x.like(0.0), result);
    if flags.contains(Flags::NO_INFINITIES) {
        result
    } else {
        x.fcmp(Ogt, 129.0 / scale).select(x.like(f64::INFINITY), result)
    }
}

/// The machine's logarithm of `x` made normal, and what to take off `scale` times that.
fn scaled_log2(x: Term, scale: f64) -> [Term; 2] {
    if !may_be_denormal(x) {
        return [x.intrinsic(Intrinsic::Log), x.like(0.0)];
    }
    let is_small = x.fcmp(Olt, LEAST_NORMAL);
    [x.ldexp(is_small.pick(32, 0)).intrinsic(Intrinsic::Log), is_small.select(x.like(32.0 * scale), 0.0)]
}

fn log2(x: Term) -> Term {
    let [binary, excess] = scaled_log2(x, 1.0);
    binary - excess
}

/// `scale` is the logarithm of 2.
fn log(x: Term, scale: f64, flags: Flags) -> Term {
    if x.ty == Type::F16 {
        return log(x.to_float(Type::F32), scale, flags | Flags::APPROXIMATE).to_float(x.ty);
    }
    let [binary, excess] = scaled_log2(x, scale);
    if flags.contains(Flags::APPROXIMATE) {
        return x.builder.build(Node::new(Opcode::Fma, x.ty).with_flags(flags), &[binary, x.like(scale), -excess]);
    }
    let [high, low] = long_product(binary, scale);
    let is_finite = flags.contains(Flags::NO_INFINITIES | Flags::NO_NANS);
    (if is_finite { high + low } else { binary.abs().fcmp(Olt, f64::INFINITY).select(high + low, binary) }) - excess
}

fn power<'a>(x: Term<'a>, y: Term<'a>, flags: Flags) -> Term<'a> {
    if y.float_constant() == Some(2.0) {
        return x * x;
    }
    let magnitude =
        if flags.contains(Flags::APPROXIMATE) { exp2(log2(x.abs()) * y) } else { precise_power(x.abs(), y) };
    let is_whole = |number: Term<'a>| number.unary(Opcode::FTrunc).fcmp(Oeq, number);
    let signed = (is_whole(y) & !is_whole(y * 0.5)).select(magnitude.binary(Opcode::CopySign, x), magnitude);
    let is_imaginary = x.fcmp(Olt, 0.0) & x.fcmp(Ogt, f64::NEG_INFINITY) & !is_whole(y);
    let is_one = y.fcmp(Oeq, 0.0) | x.fcmp(Oeq, 1.0) | (x.fcmp(Oeq, -1.0) & y.abs().fcmp(Oeq, f64::INFINITY));
    is_one.select(x.like(1.0), is_imaginary.select(x.like(f64::NAN), signed))
}

/// The exponent multiplies the logarithm's error, so that is taken in `f64`, from the series of `atanh`.
fn precise_power<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let wide = x.to_float(Type::F64);
    let binade = exponent(wide * FRAC_1_SQRT_2);
    let near_one = wide.ldexp(-binade);
    let ratio = (near_one - 1.0) * refined_reciprocal(near_one + 1.0);
    let coefficient = |term: i32| wide.like(2.0 * LOG2_E / f64::from(2 * term + 1));
    let series = (0..6).rev().fold(coefficient(6), |sum, term| sum.fma(ratio * ratio, coefficient(term)));
    let product = ratio.fma(series, binade.convert(Opcode::SiToFp, Type::F64)) * y.to_float(Type::F64);
    let whole = product.unary(Opcode::RoundEven);
    let rest = (product - whole).to_float(Type::F32).intrinsic(Intrinsic::Exp2);
    let result = rest.ldexp(whole.convert(Opcode::FpToSiSat, Type::I32));
    // Zeros, infinities and NaNs come out right the quick way.
    (product.abs().fcmp(Olt, 1024.0) & x.fcmp(Ogt, 0.0)).select(result, (log2(x) * y).intrinsic(Intrinsic::Exp2))
}
