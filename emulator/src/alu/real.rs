//! Operations on floats.

use std::f64::consts::TAU;

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round};

use super::Role::{self, Bits, Count, Named, Result};
use super::Spread::Whole;
use super::Yields::{Approximate, ApproximateFlushed, Nearest, Truncated};
use super::float::{Float, Mode, Rounding, is_signalling, sum_to_odd};
use super::{Batch, ONE, Row, THREE, TWO, WORD, outcome};

const DOT: &[Role] = &[WORD, WORD, Result];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    Row::directed("add", TWO, |x| sum(x, |a, b, _| (a, b))),
    Row::directed("sub", TWO, |x| sum(x, |a, b, _| (a, negate(b)))),
    Row::directed("subrev", TWO, |x| sum(x, |a, b, _| (b, negate(a)))),
    Row::directed("mul", TWO, product),
    Row::real("mul_legacy", TWO, |x| x.reals(|a, b, _| legacy_product(a, b))),
    Row::directed("fma fma_legacy fmac fmaak fmamk", THREE, fused),
    Row::real("mad_legacy_f32", THREE, |x| sum(x, |a, b, c| (legacy_product(a, b) as f32 as f64, c))),
    Row::real("fma_legacy_f32 fmac_legacy_f32", THREE, |x| sum(x, |a, b, c| (legacy_product(a, b), c))),
    Row::real("mad mad_legacy mac madak madmk", THREE, unfused),
    Row::real("dot2 dot2c", DOT, dot).yielding(Nearest),
    Row::real("dot4_f32_fp8_fp8 dot4_f32_fp8_bf8", DOT, |x| dot_bytes(x, Float::E4m3)).yielding(Nearest),
    Row::real("dot4_f32_bf8_fp8 dot4_f32_bf8_bf8", DOT, |x| dot_bytes(x, Float::E5m2)).yielding(Nearest),
    Row::directed("ldexp", &[Named, Count], scale),
    Row::exact("frexp_mant", ONE, |x| x.reals(|a, _, _| libm::frexp(a).0)),
    Row::integer("frexp_exp", ONE, Whole, |x| x.bits(|a, _, _| libm::frexp(f64::from_bits(a)).1 as u64)),

    // Rounding and conversion. A real that goes to an integer type is truncated and saturated on the way.
    Row::exact("cvt", ONE, |x| x.bits(|a, _, _| a)),
    Row::real("cvt_rne", ONE, |x| x.bits(|a, _, _| a)).yielding(Nearest),
    Row::real("cvt_rtz", ONE, |x| x.bits(|a, _, _| a)).yielding(Truncated),
    Row::exact("trunc", ONE, |x| x.reals(|a, _, _| a.trunc())),
    Row::exact("ceil", ONE, |x| x.reals(|a, _, _| a.ceil())),
    Row::exact("floor cvt_flr", ONE, |x| x.reals(|a, _, _| a.floor())),
    Row::exact("rndne", ONE, |x| x.reals(|a, _, _| a.round_ties_even())),
    Row::real("cvt_rpi", ONE, |x| x.reals(|a, _, _| (a + 0.5).floor())),
    Row::real("cvt_norm_i16_f16 cvt_norm_i16_f32", ONE, |x| x.reals(|a, _, _| normalize(a, -1.0, 32767.0))),
    Row::real("cvt_norm_u16_f16 cvt_norm_u16_f32", ONE, |x| x.reals(|a, _, _| normalize(a, 0.0, 65535.0))),
    Row::integer("cvt_pk_u8_f32", &[Named, WORD, WORD], Whole, |x| x.bits(insert_byte)),
    Row::real("cvt_sr_fp8_f32", &[Bits, WORD], |x| x.bits(|a, b, _| dither(a, b >> 12))).yielding(Truncated),
    Row::real("cvt_sr_bf8_f32", &[Bits, WORD], |x| x.bits(|a, b, _| dither(a, b >> 11))).yielding(Truncated),
    Row::real("fract", ONE, fraction),

    // The transcendental unit. Angles are in turns.
    Row::real("rcp rcp_iflag", ONE, |x| x.reals(|a, _, _| 1.0 / a)).yielding(ApproximateFlushed),
    Row::real("rsq", ONE, |x| x.reals(|a, _, _| 1.0 / a.sqrt())).yielding(ApproximateFlushed),
    Row::real("sqrt", ONE, |x| x.reals(|a, _, _| a.sqrt())).yielding(ApproximateFlushed),
    Row::real("exp exp_legacy", ONE, |x| x.reals(|a, _, _| libm::exp2(a))).yielding(ApproximateFlushed),
    Row::real("log log_legacy", ONE, |x| x.reals(|a, _, _| libm::log2(a))).yielding(ApproximateFlushed),
    Row::real("sin", ONE, |x| x.reals(|a, _, _| sine(a))).yielding(Approximate),
    Row::real("cos", ONE, |x| x.reals(|a, _, _| sine(0.25 - (a - a.round()).abs()))).yielding(Approximate),

    // Order.
    Row::integer("cmp", TWO, Whole, compare),
    Row::integer("cmp_class", &[Bits, Count], Whole, classify),
    Row::exact("min", TWO, |x| ordered(x, |mode, a, b, _| min(mode, a, b))),
    Row::exact("max", TWO, |x| ordered(x, |mode, a, b, _| max(mode, a, b))),
    Row::real("min3", THREE, |x| ordered(x, |mode, a, b, c| min(mode, min(mode, a, b), c))),
    Row::real("max3", THREE, |x| ordered(x, |mode, a, b, c| max(mode, max(mode, a, b), c))),
    Row::real("minmax", THREE, |x| ordered(x, |mode, a, b, c| max(mode, min(mode, a, b), c))),
    Row::real("maxmin", THREE, |x| ordered(x, |mode, a, b, c| min(mode, max(mode, a, b), c))),
    Row::exact("minimum", TWO, |x| x.reals(|a, b, _| minimum(a, b))),
    Row::exact("maximum", TWO, |x| x.reals(|a, b, _| maximum(a, b))),
    Row::real("minimum3", THREE, |x| x.reals(|a, b, c| minimum(minimum(a, b), c))),
    Row::real("maximum3", THREE, |x| x.reals(|a, b, c| maximum(maximum(a, b), c))),
    Row::real("minimummaximum", THREE, |x| x.reals(|a, b, c| maximum(minimum(a, b), c))),
    Row::real("maximumminimum", THREE, |x| x.reals(|a, b, c| minimum(maximum(a, b), c))),
    Row::real("med3", THREE, |x| ordered(x, median)),

    // Cube maps.
    Row::real("cubeid", THREE, |x| x.reals(|x, y, z| cube_face(x, y, z)[0])),
    Row::real("cubesc", THREE, |x| x.reals(|x, y, z| cube_face(x, y, z)[1])),
    Row::real("cubetc", THREE, |x| x.reals(|x, y, z| cube_face(x, y, z)[2])),
    Row::real("cubema", THREE, |x| x.reals(|x, y, z| cube_face(x, y, z)[3])),
];

fn negate(value: f64) -> f64 {
    if value.is_nan() { value } else { -value }
}

/// How an `f64` operation rounds, unless it is to nearest as on the host.
fn direction(batch: &Batch) -> Option<Round> {
    match batch.mode.rounding(Float::Double) {
        _ if batch.float() != Float::Double => None,
        Rounding::Nearest => None,
        Rounding::Up => Some(Round::TowardPositive),
        Rounding::Down => Some(Round::TowardNegative),
        Rounding::TowardZero => Some(Round::TowardZero),
    }
}

fn in_software<const N: usize>(sources: [f64; N], operation: impl Fn([Double; N]) -> Double) -> f64 {
    f64::from_bits(operation(sources.map(|value| Double::from_bits(value.to_bits().into()))).to_bits() as u64)
}

fn product(batch: &mut Batch) {
    match direction(batch) {
        Some(round) => batch.reals(|a, b, _| in_software([a, b], |[a, b]| a.mul_r(b, round).value)),
        None => batch.reals(|a, b, _| a * b),
    }
}

/// Adds the two terms that `terms` makes of the sources.
#[inline(always)]
fn sum(batch: &mut Batch, terms: impl Fn(f64, f64, f64) -> (f64, f64)) {
    if let Some(round) = direction(batch) {
        return batch.reals(|a, b, c| in_software(terms(a, b, c).into(), |[a, b]| a.add_r(b, round).value));
    }
    let float = batch.float();
    // Only when rounding down is an exact zero sum negative.
    let sign = if batch.mode.rounding(float) == Rounding::Down { -1.0 } else { 1.0 };
    batch.reals(|a, b, c| {
        let (a, b) = terms(a, b, c);
        if float == Float::Double { a + b } else { sign * sum_to_odd(sign * a, sign * b) }
    });
}

fn fused(batch: &mut Batch) {
    match (batch.float(), direction(batch)) {
        (_, Some(round)) => batch.reals(|a, b, c| in_software([a, b, c], |[a, b, c]| a.mul_add_r(b, c, round).value)),
        (Float::Double, None) => batch.reals(f64::mul_add),
        _ => sum(batch, |a, b, c| (a * b, c)),
    }
}

/// Rounds the product before the sum, and has no denormals.
fn unfused(batch: &mut Batch) {
    let (float, rounding) = (batch.float(), batch.mode.rounding(batch.float()));
    let round = |value| float.decode(float.flush(float.encode(value, rounding)));
    batch.reals(|a, b, c| round(sum_to_odd(round(round(a) * round(b)), round(c))));
}

fn legacy_product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

fn dot(batch: &mut Batch) {
    let float = batch.float();
    batch.bits(|a, b, c| {
        let product = |at: u32| float.decode(a >> at & 0xffff) * float.decode(b >> at & 0xffff);
        sum_to_odd(product(0) + product(16), f64::from_bits(c)).to_bits()
    });
}

fn dot_bytes(batch: &mut Batch, first: Float) {
    let second = batch.float();
    batch.bits(|a, b, c| {
        let product = |at: u32| first.decode(a >> at & 0xff) * second.decode(b >> at & 0xff);
        sum_to_odd(product(0) + product(8) + product(16) + product(24), f64::from_bits(c)).to_bits()
    });
}

/// A narrow value is kept within the range of `f64`, so that a directed rounding still sees it as finite and not 0.
fn scale(batch: &mut Batch) {
    if let Some(round) = direction(batch) {
        return batch.bits(|a, b, _| in_software([f64::from_bits(a)], |[a]| a.scalbn_r(b as i32, round)).to_bits());
    }
    let limit = if batch.float() == Float::Double { i32::MAX } else { 500 };
    batch.bits(|a, b, _| libm::scalbn(f64::from_bits(a), (b as i32).clamp(-limit, limit)).to_bits());
}

fn normalize(value: f64, lowest: f64, steps: f64) -> f64 {
    (value.clamp(lowest, 1.0) * steps).round_ties_even()
}

/// Adds random bits below the last place that an 8-bit float keeps.
fn dither(bits: u64, random: u64) -> u64 {
    let is_finite = f32::from_bits(bits as u32).is_finite();
    Float::Single.decode(if is_finite { bits + random } else { bits }).to_bits()
}

fn insert_byte(value: u64, position: u64, word: u64) -> u64 {
    let at = 8 * (position & 3);
    word & !(0xff << at) | u64::from(f64::from_bits(value).round_ties_even() as u8) << at
}

/// The result stays below 1, even where a tiny negative value would round up to it.
fn fraction(batch: &mut Batch) {
    let float = batch.float();
    let limit = float.decode(float.encode(1.0, Rounding::Nearest) - 1);
    batch.reals(|a, _, _| (a - a.floor()).clamp(0.0, limit));
}

/// Exact at every quarter turn.
fn sine(turns: f64) -> f64 {
    if turns == 0.0 {
        return turns;
    }
    let reduced = turns - turns.round();
    let folded = if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced };
    libm::sin(folded * TAU)
}

fn compare(batch: &mut Batch) {
    let condition = batch.parameter;
    batch.bits(|a, b, _| u64::from(outcome::of(f64::from_bits(a), f64::from_bits(b)) & condition != 0));
}

fn classify(batch: &mut Batch) {
    let float = batch.float();
    batch.bits(|bits, classes, _| {
        let value = float.decode(bits);
        let magnitude = value.abs();
        // Zero, denormal, normal and infinite count outward from the middle of the mask.
        let rank = [magnitude > 0.0, magnitude >= float.smallest_normal(), magnitude.is_infinite()].map(u32::from);
        let class = match rank.iter().sum::<u32>() {
            _ if value.is_nan() => u32::from(!is_signalling(value)),
            rank if value.is_sign_negative() => 5 - rank,
            rank => 6 + rank,
        };
        classes >> class & 1
    });
}

#[inline(always)]
fn ordered(batch: &mut Batch, operation: impl Fn(Mode, f64, f64, f64) -> f64) {
    let mode = batch.mode;
    batch.reals(|a, b, c| operation(mode, a, b, c));
}

fn min(mode: Mode, a: f64, b: f64) -> f64 {
    extreme(mode, a, b, a.total_cmp(&b).is_lt())
}

fn max(mode: Mode, a: f64, b: f64) -> f64 {
    extreme(mode, a, b, a.total_cmp(&b).is_gt())
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_lt() { a } else { b }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_gt() { a } else { b }
}

/// A number wins over a NaN, except that in IEEE mode a signalling NaN wins and is quieted.
#[inline]
fn extreme(mode: Mode, a: f64, b: f64, takes_first: bool) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (false, false) if takes_first => a,
        (false, false) => b,
        _ if mode.is_ieee() && (is_signalling(a) || is_signalling(b)) => a + b,
        (true, _) => b,
        (false, true) => a,
    }
}

fn median(mode: Mode, a: f64, b: f64, c: f64) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return min(mode, min(mode, a, b), c);
    }
    match max(mode, max(mode, a, b), c) {
        greatest if greatest == a => max(mode, b, c),
        greatest if greatest == b => max(mode, a, c),
        _ => max(mode, a, b),
    }
}

/// The face that a direction points at, its two coordinates there, and twice the major axis.
fn cube_face(x: f64, y: f64, z: f64) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}
