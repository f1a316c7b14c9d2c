//! The helpers of correctly rounded division, and of argument reduction.
//!
//! `div_scale` moves the operands away from the ends of the range, and flags the lanes whose quotient it has scaled.
//! `div_fmas` takes the last Newton step and undoes that scale, with one rounding. `div_fixup` handles special values.

use super::Role::Named;
use super::float::{Float, power_of_two, sum_to_odd};
use super::{Batch, FLAG, Row, THREE, WORD};

pub(super) const ROWS: &[Row] = &[
    Row::real("div_scale", THREE, scale),
    Row::real("div_fmas", &[Named, Named, Named, FLAG], finish),
    Row::real("div_fixup div_fixup_legacy", THREE, fix_up),
    Row::real("trig_preop", &[Named, WORD], |x| x.bits(|a, b, _| segment_of_two_over_pi(a, b).to_bits())),
];

/// The first 1,201 bits of the fraction of 2 / pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

fn scale_exponent(float: Float) -> i32 {
    if float == Float::Double { 128 } else { 64 }
}

/// Two things differ from the guides' pseudocode, as tinygrad's tests have shown on a device: a zero operand sets the
/// flag, and so does a quotient that the exponents alone cannot tell from a denormal.
fn scale(batch: &mut Batch) {
    let float = batch.float();
    let (up, down) = (power_of_two(scale_exponent(float)), power_of_two(-scale_exponent(float)));
    let widest_gap = if float == Float::Double { 768 } else { 96 };
    let is_tiny = |value: f64| value.abs() < float.smallest_normal();
    batch.each_lane(&|_, sources| {
        let [value, denominator, numerator, _] = sources.map(f64::from_bits);
        let only = |operand: f64, factor| if value == operand { factor } else { 1.0 };
        let gap = float.biased_exponent(numerator) - float.biased_exponent(denominator);
        let may_underflow = is_tiny(numerator / denominator) || denominator.is_finite() && gap <= 1 - float.bias();
        let (factor, flag) = if numerator == 0.0 || denominator == 0.0 {
            (f64::NAN, true)
        } else if gap >= widest_gap {
            (only(denominator, up), true)
        } else if is_tiny(denominator) {
            (up, false)
        } else {
            match (is_tiny(1.0 / denominator), may_underflow) {
                (true, true) => (only(denominator, down), true),
                (true, false) => (down, false),
                (false, true) => (only(numerator, up), true),
                _ if float.biased_exponent(numerator) <= float.fraction_bits() as i32 + 1 => (up, false),
                _ => (1.0, false),
            }
        };
        ((value * factor).to_bits(), flag)
    });
}

fn finish(batch: &mut Batch) {
    let float = batch.float();
    batch.each_lane(&|_, sources| {
        let [a, b, quotient, _] = sources.map(f64::from_bits);
        let direction = if quotient.abs() >= 2.0 { 1 } else { -1 };
        let factor = power_of_two(sources[3] as i32 * direction * scale_exponent(float));
        let result = match float {
            Float::Double => fused_and_scaled(a, b, quotient, factor),
            _ => sum_to_odd(a * b, quotient) * factor,
        };
        (result.to_bits(), false)
    });
}

/// A denormal result is rounded twice. Where the second rounding is a tie, the error of the first decides.
fn fused_and_scaled(a: f64, b: f64, c: f64, factor: f64) -> f64 {
    let sum = a.mul_add(b, c);
    let (error, scaled) = (a.mul_add(b, c - sum), sum * factor);
    let is_tie = 2.0 * (scaled / factor - sum).abs() == f64::from_bits(1) / factor;
    match error {
        _ if factor >= 1.0 || !is_tie || error == 0.0 => scaled,
        ..0.0 => sum.next_down() * factor,
        _ => sum.next_up() * factor,
    }
}

fn fix_up(batch: &mut Batch) {
    let float = batch.float();
    let underflow = -float.bias() - float.fraction_bits() as i32;
    batch.reals(|quotient, denominator, numerator| {
        let is_ordinary = |value: f64| value.is_finite() && value != 0.0;
        let sign = numerator / denominator;
        if !is_ordinary(numerator) || !is_ordinary(denominator) {
            sign
        } else if float.biased_exponent(numerator) - float.biased_exponent(denominator) < underflow {
            0f64.copysign(sign)
        } else if quotient.is_finite() {
            quotient.copysign(sign)
        } else {
            f64::INFINITY.copysign(sign)
        }
    });
}

fn segment_of_two_over_pi(bits: u64, segment: u64) -> f64 {
    let exponent = (bits >> 52 & 0x7ff) as usize;
    let skipped = 53 * (segment & 31) as usize + exponent.saturating_sub(1077);
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let window = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64);
    libm::scalbn((window >> 75) as f64, if exponent >= 1968 { 128 } else { 0 } - 53 - skipped as i32)
}
