//! The intrinsics that are float instructions, as the instruction set defines them.

use super::float::{greatest, least};
use super::format::Format;
use super::small_float::SmallFloat;
use super::{Operation, wide};
use crate::interpreter::word::{Word, ones, sign_extend};
use crate::interpreter::{Approximation, ErrorKind};
use crate::ir::Denormals;
use crate::ir::Intrinsic::{self, *};
use num_bigint::BigInt;
use std::f64::consts::TAU;
use std::sync::LazyLock;

pub fn apply(operation: &Operation, intrinsic: Intrinsic, operands: &[Word]) -> Result<Word, ErrorKind> {
    let word = match intrinsic {
        Rcp | Rsq | Sqrt | Exp2 | Log | Sin | Cos => approximate(operation, intrinsic, operands[0]),
        CvtPkRtz | CvtPkNormI16 | CvtPkNormU16 | CvtPkU8F32 => packed(operation, intrinsic, operands),
        Fdot2 | Fdot2F16F16 | Fdot2Bf16Bf16 | Fdot2F32Bf16 => dot(intrinsic, operands),
        Dot4Fp8Fp8 | Dot4Fp8Bf8 | Dot4Bf8Fp8 | Dot4Bf8Bf8 => byte_dot(intrinsic, operands),
        CvtPkBf16 => {
            let half = |word| Format::F32.read(word, operation.mode.f32_denormals.flushes_operands());
            let [low, high] = [0, 1]
                .map(|index| half(operands[index]).map_or(Word::UNDEFINED, |it| Format::BF16.write(it, false)).cut(16));
            Some(low.combine(high, |low, high| low | high << 16))
        }
        CvtOffF32I4 => {
            operands[0].cut(4).known().map(|bits| Format::F32.write(sign_extend(bits, 4) as f64 / 16.0, false))
        }
        CvtF32Fp8 | CvtPkF32Fp8 | CvtPkFp8F32 | CvtSrFp8F32 => {
            convert_small(SmallFloat::fp8(operation.mode.ocp_fp8), operation.mode.saturates, intrinsic, operands)
        }
        CvtF32Bf8 | CvtPkF32Bf8 | CvtPkBf8F32 | CvtSrBf8F32 => {
            convert_small(SmallFloat::bf8(operation.mode.ocp_fp8), operation.mode.saturates, intrinsic, operands)
        }
        Fract | FrexpMant | FrexpExp | Fmed3 | FmulLegacy | FmaLegacy | FdivFast | DivScale | DivFmas | DivFixup
        | TrigPreop | CubeId | CubeMa | CubeSc | CubeTc => exact(operation, intrinsic, operands),
        _ => return Err(ErrorKind::Unsupported("this intrinsic")),
    };
    Ok(word.unwrap_or(Word::UNDEFINED))
}

fn byte_dot(intrinsic: Intrinsic, operands: &[Word]) -> Option<Word> {
    let format = |is_fp8| if is_fp8 { SmallFloat::fp8(true) } else { SmallFloat::bf8(true) };
    let (first, second) =
        (format(matches!(intrinsic, Dot4Fp8Fp8 | Dot4Fp8Bf8)), format(matches!(intrinsic, Dot4Fp8Fp8 | Dot4Bf8Fp8)));
    let (a, b) = (operands[0].known()?, operands[1].known()?);
    let products: f64 =
        [0, 8, 16, 24].iter().map(|at| first.decode(a >> at & 255) * second.decode(b >> at & 255)).sum();
    Some(Format::F32.write(products + Format::F32.read(operands[2], false)?, false))
}

/// In `f32`, all but the sine and cosine flush denormals in any mode.
fn approximate(operation: &Operation, intrinsic: Intrinsic, operand: Word) -> Option<Word> {
    let format = Format::of(operation.first);
    let always_flushes = format == Format::F32 && !matches!(intrinsic, Sin | Cos);
    let denormals = if always_flushes { Denormals::Flush } else { operation.mode.denormals(format) };
    let a = format.read(operand, denormals.flushes_operands())?;
    let value = match intrinsic {
        Rcp => 1.0 / a,
        Rsq => 1.0 / a.sqrt(),
        Sqrt => a.sqrt(),
        Exp2 => libm::exp2(a),
        Log => libm::log2(a),
        Sin if a == 0.0 => a,
        Sin => sine_of_turns(a - a.round()),
        _ => sine_of_turns(0.25 - (a - a.round()).abs()),
    };
    let nearest = format.encode(value);
    let rounded = format.decode(nearest).abs();
    let bits = match operation.mode.approximation {
        _ if !rounded.is_finite() || rounded == 0.0 => nearest,
        Approximation::Down if rounded > value.abs() => nearest - 1,
        Approximation::Up if rounded < value.abs() => nearest + 1,
        _ => nearest,
    };
    Some(format.write(if value.is_nan() { value } else { format.decode(bits) }, denormals.flushes_results()))
}

/// For at most half a turn either way. It is exact at each quarter.
fn sine_of_turns(turns: f64) -> f64 {
    libm::sin(TAU * if turns.abs() > 0.25 { 0.5f64.copysign(turns) - turns } else { turns })
}

fn exact(operation: &Operation, intrinsic: Intrinsic, operands: &[Word]) -> Option<Word> {
    let format = Format::of(operation.first);
    let never_flushes = matches!(intrinsic, DivScale | DivFmas);
    let denormals = if never_flushes { Denormals::Keep } else { operation.mode.denormals(format) };
    let number = |index: usize| format.read(operands[index], denormals.flushes_operands());
    let a = number(0)?;
    let value = match intrinsic {
        Fract if !a.is_finite() => f64::NAN,
        Fract => (a - a.floor()).min(format.decode(format.encode(1.0) - 1)),
        FrexpMant => libm::frexp(a).0,
        FrexpExp => return Some(Word::new(if a.is_finite() { libm::frexp(a).1 as u64 } else { 0 })),
        Fmed3 if operands.iter().any(|&word| format.is_signalling(word)) => return None,
        Fmed3 => median(a, number(1)?, number(2)?),
        FmulLegacy if a == 0.0 || number(1)? == 0.0 => 0.0,
        FmulLegacy => a * number(1)?,
        FmaLegacy if a == 0.0 || number(1)? == 0.0 => 0.0 + number(2)?,
        FmaLegacy => format.fused(a, number(1)?, number(2)?),
        FdivFast => a / number(1)?,
        DivScale => {
            let (scaled, flag) = divide_scale(format, a, number(1)?, operands[2].known()? != 0);
            if operation.field == 1 {
                return Some(Word::new(flag.into()));
            }
            scaled
        }
        DivFmas => divide_fused(format, [a, number(1)?, number(2)?], operands[3].known()? != 0),
        DivFixup => divide_fixup(format, a, number(1)?, number(2)?),
        TrigPreop => two_over_pi_segment(a, operands[1].cut(5).known()? as i32),
        _ => cube(intrinsic, a, number(1)?, number(2)?),
    };
    Some(format.write(value, denormals.flushes_results()))
}

fn median(a: f64, b: f64, c: f64) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return least(least(a, b), c);
    }
    greatest(least(a, b), least(greatest(a, b), c))
}

/// The power of two by which the steps of a division are kept away from denormals.
fn division_scale(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// Scales the numerator or the denominator, and says whether the quotient has to be scaled back.
fn divide_scale(format: Format, numerator: f64, denominator: f64, of_numerator: bool) -> (f64, bool) {
    let exponent = |value: f64| format.biased_exponent(format.encode(value));
    let least_normal = format.decode(1 << format.fraction_bits);
    let is_tiny = |value: f64| value.abs() < least_normal;
    let (scale, near_overflow) = (division_scale(format), if format == Format::F64 { 768 } else { 96 });
    let gap = exponent(numerator) - exponent(denominator);
    let may_underflow = is_tiny(numerator / denominator) || denominator.is_finite() && gap <= 1 - format.bias();
    let (numerator_scale, denominator_scale) = match (is_tiny(1.0 / denominator), may_underflow) {
        _ if numerator == 0.0 || denominator == 0.0 => return (f64::NAN, true),
        _ if gap >= near_overflow => (0, scale),
        _ if is_tiny(denominator) => (scale, scale),
        (true, true) => (0, -scale),
        (true, false) => (-scale, -scale),
        (false, true) => (scale, 0),
        _ if exponent(numerator) <= format.fraction_bits as i32 + 1 => (scale, scale),
        _ => (0, 0),
    };
    let (value, by) = if of_numerator { (numerator, numerator_scale) } else { (denominator, denominator_scale) };
    (libm::scalbn(value, by), numerator_scale != denominator_scale)
}

/// The last step of a division, which scales a large quotient up and a small one down before it rounds.
fn divide_fused(format: Format, [a, b, c]: [f64; 3], scales: bool) -> f64 {
    let unscaled = format.fused(a, b, c);
    if !scales || unscaled == 0.0 || ![a, b, c].iter().all(|value| value.is_finite()) {
        return unscaled;
    }
    let scale = if c.abs() >= 2.0 { division_scale(format) } else { -division_scale(format) };
    let [(a, a_exponent), (b, b_exponent), (c, c_exponent)] = [a, b, c].map(wide::from_float);
    let exponent = c_exponent.min(a_exponent + b_exponent);
    let sum = ((a * b) << (a_exponent + b_exponent - exponent)) + (c << (c_exponent - exponent));
    format.decode(wide::to_float(format, &sum, exponent + scale))
}

fn divide_fixup(format: Format, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let exponent = |value: f64| format.biased_exponent(format.encode(value));
    if [numerator, denominator].iter().any(|value| !value.is_finite() || *value == 0.0) {
        return numerator / denominator;
    }
    let magnitude = match quotient.abs() {
        _ if exponent(numerator) - exponent(denominator) < -(format.bias() + format.fraction_bits as i32) => 0.0,
        magnitude if magnitude.is_nan() => f64::INFINITY,
        magnitude => magnitude,
    };
    magnitude.copysign(numerator.signum() * denominator.signum())
}

/// 53 bits of 2/π, starting where they matter for reducing `a`.
fn two_over_pi_segment(a: f64, segment: i32) -> f64 {
    const KEPT: i32 = 1201;
    static FRACTION: LazyLock<BigInt> = LazyLock::new(|| {
        // Machin's formula, with guard bits.
        let one = BigInt::from(1) << (KEPT + 64);
        let arctangent_of_inverse = |x: i32| -> BigInt {
            let powers = std::iter::successors(Some(&one / x), |power| Some(power / (-x * x)));
            powers
                .take_while(|power| power.bits() > 0)
                .zip((1..).step_by(2))
                .map(|(power, n): (_, i32)| power / n)
                .sum()
        };
        let pi = 16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239);
        (&one << (KEPT + 1)) / pi
    });
    let exponent = Format::F64.biased_exponent(a.to_bits());
    let skipped = 53 * segment + (exponent - 1077).max(0);
    let bits = (&*FRACTION << (skipped + 53) >> KEPT) & BigInt::from(ones(53));
    f64::from_bits(wide::to_float(Format::F64, &bits, -53 - skipped + if exponent >= 1968 { 128 } else { 0 }))
}

/// The face of a cube map that a direction points to, twice its major axis, or a coordinate on that face.
fn cube(intrinsic: Intrinsic, x: f64, y: f64, z: f64) -> f64 {
    let flipped = |value: f64, axis: f64| if axis < 0.0 { -value } else { value };
    let (face, major, s, t) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (4.0, z, flipped(x, z), -y)
    } else if y.abs() >= x.abs() {
        (2.0, y, x, flipped(z, y))
    } else {
        (0.0, x, flipped(-z, x), -y)
    };
    match intrinsic {
        CubeId => face + f64::from(u8::from(major < 0.0)),
        CubeMa => 2.0 * major,
        CubeSc => s,
        _ => t,
    }
}

/// Those that read or write several numbers in a dword.
fn packed(operation: &Operation, intrinsic: Intrinsic, operands: &[Word]) -> Option<Word> {
    let flushes = operation.mode.f32_denormals.flushes_operands();
    let single = |index: usize| Format::F32.read(operands[index], flushes);
    let pair = |convert: &dyn Fn(f64) -> Word| {
        let converted = |index| single(index).map_or(Word::UNDEFINED, convert).cut(16);
        converted(0).combine(converted(1), |low, high| low | high << 16)
    };
    let normalized =
        |least: f64, scale: f64| pair(&|a| Word::new((a.clamp(least, 1.0) * scale).round_ties_even() as i64 as u64));
    Some(match intrinsic {
        CvtPkRtz => pair(&|a| {
            let nearest = Format::F16.encode(a);
            let truncated = nearest - u64::from(Format::F16.decode(nearest).abs() > a.abs());
            Format::F16.write(
                if a.is_nan() { a } else { Format::F16.decode(truncated) },
                operation.mode.other_denormals.flushes_results(),
            )
        }),
        CvtPkNormI16 => normalized(-1.0, 32767.0),
        CvtPkNormU16 => normalized(0.0, 65535.0),
        _ => {
            let (byte, low) = (Word::new((single(0)?.round_ties_even() as u8).into()), 8 * operands[1].cut(2).known()?);
            operands[2].combine(byte, |old, byte| old & !(255 << low) | byte << low)
        }
    })
}

/// Two products and an addend, rounded once. Only `f16` keeps its denormals.
fn dot(intrinsic: Intrinsic, operands: &[Word]) -> Option<Word> {
    let (factors, sums) = match intrinsic {
        Fdot2 => (Format::F16, Format::F32),
        Fdot2F16F16 => (Format::F16, Format::F16),
        Fdot2Bf16Bf16 => (Format::BF16, Format::BF16),
        _ => (Format::BF16, Format::F32),
    };
    let half = |index: usize, low: u32| {
        factors.read(operands[index].rearrange(|bits| bits >> low).cut(16), factors != Format::F16)
    };
    let sum = half(0, 0)? * half(1, 0)? + half(0, 16)? * half(1, 16)? + sums.read(operands[2], sums != Format::F16)?;
    let clamps = operands.get(3).is_some_and(|clamp| clamp.bits != 0);
    Some(sums.write(if clamps { least(greatest(sum, 0.0), 1.0) } else { sum }, sums != Format::F16))
}

/// The last operand says which byte, or which pair of bytes, holds the 8-bit floats.
fn convert_small(small: SmallFloat, saturates: bool, intrinsic: Intrinsic, operands: &[Word]) -> Option<Word> {
    let place = operands[operands.len() - 1].bits & 3;
    let widened = |byte: u64| {
        let bits = operands[0].rearrange(|bits| bits >> (8 * byte)).cut(8).known();
        bits.map_or(Word::UNDEFINED, |bits| Format::F32.write(small.decode(bits), false)).cut(32)
    };
    let with_byte = |old: Word, byte: u64, index: usize, noise| {
        let new = Format::F32
            .read(operands[index], false)
            .and_then(|value| small.encode(value, noise, saturates))
            .map(Word::new);
        old.combine(new.unwrap_or(Word::UNDEFINED).cut(8), |old, new| old & !(255 << (8 * byte)) | new << (8 * byte))
    };
    Some(match intrinsic {
        CvtF32Fp8 | CvtF32Bf8 => widened(place),
        CvtPkF32Fp8 | CvtPkF32Bf8 => widened(2 * place).combine(widened(2 * place + 1), |low, high| low | high << 32),
        CvtPkFp8F32 | CvtPkBf8F32 => with_byte(with_byte(operands[2], 2 * place, 0, None), 2 * place + 1, 1, None),
        _ => with_byte(operands[2], place, 0, Some(operands[1].known()? as u32)),
    })
}
