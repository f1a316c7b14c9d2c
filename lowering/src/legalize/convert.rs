//! Conversions between any two integer or float types. Each rounds once.

use super::{Term, Terms};
use crate::simplify::{dword_count, low_mask};
use gpuc_frontend::ir::{FloatCondition::*, IntCondition as Int, Node, Opcode, Opcode::*, Type};

pub(super) fn resize(opcode: Opcode, x: Term, to: Type) -> Term {
    let (builder, kept) = (x.builder, dword_count(x.ty).min(dword_count(to)));
    let mut dwords: Terms = (0..kept).map(|index| x.dword(index)).collect();
    if opcode == Trunc {
        return builder.join(to, dwords);
    }
    let (top, padding) = (&mut dwords[kept as usize - 1], 32 * kept - x.ty.bits());
    *top = match opcode {
        SExt if x.ty == Type::I1 => x.signed(Type::I32),
        SExt if top.known().signed_bits() + padding > 32 => (*top << padding).ashr(padding),
        SExt => *top,
        _ => *top & low_mask(32 - padding),
    };
    let top = *top;
    dwords.resize_with(dword_count(to) as usize, || if opcode == SExt { top.sign_mask() } else { top.like(0) });
    builder.join(to, dwords)
}

pub(super) fn between_floats(x: Term, to: Type) -> Term {
    match (x.ty, to) {
        (Type::BF16, _) => (x.dword(0) << 16).bitcast(Type::F32).to_float(to),
        (Type::F32, Type::BF16) => {
            let bits = x.dword(0);
            let rounded = bits + ((bits >> 16) & 1) + 0x7fff;
            (x.fcmp(Uno, x).select(bits | 0x40_0000, rounded) >> 16).seen_as(to)
        }
        (Type::F64, Type::BF16) if x.builder.flushes_denormals(to) => {
            x.abs().fcmp(Olt, f64::from(f32::MIN_POSITIVE)).select(tiny_bfloat(x), round_to_odd(x).to_float(to))
        }
        (Type::F64, _) => round_to_odd(x).to_float(to),
        _ => x.to_float(Type::F32).to_float(to),
    }
}

/// An `f64` below the least normal `bf16`, rounded without passing through an `f32` that would be flushed.
fn tiny_bfloat(x: Term) -> Term {
    const LEAST_NORMAL: u32 = 0x80;
    let mut units = (x.abs() * 2_f64.powi(133)).unary(RoundEven).convert(FpToUiSat, Type::I32);
    if x.builder.denormals(Type::BF16).flushes_results() {
        units = units & LEAST_NORMAL;
    }
    (units | ((x.dword(1) >> 16) & 0x8000)).seen_as(Type::BF16)
}

/// An `f32` whose last bit says that it is inexact, so that rounding it again gives what rounding once would.
fn round_to_odd(x: Term) -> Term {
    let nearest = x.to_float(Type::F32);
    let back = nearest.to_float(Type::F64);
    let toward_zero = nearest.dword(0) + back.abs().fcmp(Ogt, x.abs()).signed(Type::I32);
    (toward_zero | back.fcmp(One, x).unsigned(Type::I32)).bitcast(Type::F32)
}

pub(super) fn to_float(opcode: Opcode, x: Term, to: Type) -> Term {
    let (signed, width) = (opcode == SiToFp, x.ty.bits());
    let extension = if signed { SExt } else { ZExt };
    if !width.is_multiple_of(32) {
        return x.resize(extension, Type::int(32 * dword_count(x.ty))).convert(opcode, to);
    }
    let significant = if width > 64 {
        width
    } else if signed {
        x.known().signed_bits()
    } else {
        x.known().unsigned_bits()
    };
    match to {
        _ if width > 32 && significant <= 32 => x.dword(0).convert(opcode, to),
        // What `f32` does not hold exactly is beyond the range of `f16`.
        Type::F16 => x.convert(opcode, Type::F32).to_float(to),
        Type::BF16 if significant <= 24 => x.convert(opcode, Type::F32).to_float(to),
        Type::F64 if width == 64 => x.dword(1).convert(opcode, to).fma(2_f64.powi(32), x.dword(0).convert(UiToFp, to)),
        _ if signed => {
            let magnitude = x.abs().convert(UiToFp, to);
            x.icmp(Int::Slt, 0).select(-magnitude, magnitude)
        }
        Type::F64 => from_leading_bits(x, 64, to),
        Type::F32 => from_leading_bits(x, 32, to),
        _ => from_leading_bits(x, 24, Type::F32).to_float(to),
    }
}

/// Converts the first `kept` significant bits, of which the last is set if any that is dropped is.
fn from_leading_bits(x: Term, kept: u32, to: Type) -> Term {
    let dropped = x.ty.bits() - kept;
    let zeros = match dropped {
        32 => x.dword(kept / 32).unary(Ctlz),
        _ => x.unary(Ctlz).dword(0).binary(UMin, dropped),
    };
    let normal = x << zeros.unsigned(x.ty);
    let leading = (normal >> dropped).unsigned(Type::int(kept.max(32)));
    let rest = normal.unsigned(Type::int(dropped));
    let sticky = if dropped == 32 { rest.binary(UMin, 1) } else { rest.icmp(Int::Ne, 0) };
    (leading | sticky.unsigned(leading.ty)).convert(UiToFp, to).ldexp(zeros.like(dropped) - zeros)
}

pub(super) fn to_integer(opcode: Opcode, x: Term, to: Type) -> Term {
    let (signed, width) = (matches!(opcode, FpToSi | FpToSiSat), to.bits());
    let plain = if signed { FpToSi } else { FpToUi };
    if x.ty == Type::F16 && opcode == plain {
        return x.to_float(Type::F32).convert(opcode, Type::I32).resize(if signed { SExt } else { ZExt }, to);
    } else if x.ty.bits() < 32 {
        return x.to_float(Type::F32).convert(opcode, to);
    } else if opcode != plain {
        return saturate(opcode, plain, x, to);
    }
    match width {
        ..=32 => x.convert(opcode, Type::I32).unsigned(to),
        // The low half of a negative `f32` would need more digits than it has.
        _ if signed && (x.ty == Type::F32 || width > 64) => {
            let sign = x.dword(dword_count(x.ty) - 1).sign_mask();
            let sign = x.builder.join(to, std::iter::repeat(sign));
            (x.abs().convert(FpToUi, to) ^ sign) - sign
        }
        33..=64 => {
            let whole = x.unary(FTrunc);
            let high = (whole * 2_f64.powi(-32)).unary(Floor);
            let low = high.fma(-(2_f64.powi(32)), whole);
            x.builder.join(to, [low.convert(FpToUi, Type::I32), high.convert(opcode, Type::I32)])
        }
        _ => {
            let excess = (x.builder.build(Node::new(Frexp, Type::I32), &[x]) - 64).binary(SMax, 0);
            x.ldexp(-excess).convert(FpToUi, Type::I64).unsigned(to) << excess.unsigned(to)
        }
    }
}

fn saturate(opcode: Opcode, plain: Opcode, x: Term, to: Type) -> Term {
    let signed = plain == FpToSi;
    let ones = x.builder.signed_constant(to, -1);
    let most = if signed { ones >> 1 } else { ones };
    if to.bits() < 32 {
        let (word, most) = (x.convert(opcode, Type::I32), most.unsigned(Type::I32));
        return if signed { word.binary(SMin, most).binary(SMax, !most) } else { word.binary(UMin, most) }.unsigned(to);
    }
    let bound = 2_f64.powi((to.bits() - u32::from(signed)) as i32);
    let capped = x.fcmp(Oge, bound).select(most, x.convert(plain, to));
    if !signed {
        return x.fcmp(Ogt, 0.0).select(capped, 0);
    }
    x.fcmp(Ord, x).select(x.fcmp(Ole, -bound).select(!most, capped), 0)
}
