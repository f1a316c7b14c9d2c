//! Between the bits of operands and the wide values that rows work on.

use crate::FaultKind;
use crate::alu::float::{Float, Mode, Rounding};
use crate::alu::{Format, Yields};
use crate::error::Checked;
use crate::program::{Destination, Part};

/// Turns encodings of `float` into the bits of `f64` values.
#[inline]
pub(super) fn widen(values: &mut [u64], float: Float, yields: Yields, mode: Mode) {
    if mode.flushes_input(float) || yields == Yields::ApproximateFlushed && float == Float::Single {
        values.iter_mut().for_each(|value| *value = float.flush(*value));
    }
    match float {
        Float::Double => {}
        Float::Single => values.iter_mut().for_each(|value| *value = Float::Single.decode(*value).to_bits()),
        _ => values.iter_mut().for_each(|value| *value = float.decode(*value).to_bits()),
    }
}

/// Turns a row's results into the bits of the destination's format. Bits above its width are left as they come.
#[inline]
pub(super) fn narrow(values: &mut [u64], part: &Part, mode: Mode, seed: u64) -> Checked {
    let Destination { format, clamp, .. } = part.destination;
    let is_real = part.row.yields != Yields::Integer;
    if let Format::Float(float) = format {
        if !is_real {
            values.iter_mut().for_each(|value| *value = (*value as i64 as f64).to_bits());
        }
        modify(values, &part.destination, float, mode);
        return round(values, float, part, mode, seed);
    }
    if is_real {
        values.iter_mut().for_each(|value| *value = f64::from_bits(*value) as i64 as u64);
    }
    if is_real || clamp && format != Format::Flag {
        let (least, greatest) = format.range();
        values.iter_mut().for_each(|value| *value = (*value as i64).clamp(least, greatest) as u64);
    }
    Ok(())
}

fn map_reals(values: &mut [u64], operation: impl Fn(f64) -> f64) {
    values.iter_mut().for_each(|value| *value = operation(f64::from_bits(*value)).to_bits());
}

/// The output modifiers. Hardware that has an IEEE mode ignores `omod` in it, and when it keeps denormal results.
fn modify(values: &mut [u64], destination: &Destination, float: Float, mode: Mode) {
    if destination.via_single {
        map_reals(values, |value| Float::Single.decode(Float::Single.encode(value, mode.rounding(Float::Single))));
    }
    if destination.scale != 1.0 && (!mode.has_ieee_bits || !mode.is_ieee() && mode.flushes_output(float)) {
        let flushed = |value: f64| if value.abs() < float.smallest_normal() { 0.0 } else { value };
        map_reals(values, |value| flushed(value * destination.scale));
    }
    if destination.clamp {
        map_reals(
            values,
            |value| if value.is_nan() && mode.clamps_nan_to_zero() { 0.0 } else { value.clamp(0.0, 1.0) + 0.0 },
        );
    }
    // FP16_OVFL keeps a true infinity of `f16` (CDNA3 3.5, RDNA3 3.4.2), but not of the 8-bit formats (CDNA3 7.2).
    if (float == Float::Half || float.width() == 8) && mode.saturates_half() {
        let (largest, keeps_infinity) = (float.largest(), float == Float::Half);
        let is_kept = |value: f64| value.is_nan() || keeps_infinity && value.is_infinite();
        map_reals(values, |value| if is_kept(value) { value } else { value.clamp(-largest, largest) });
    }
}

fn round(values: &mut [u64], float: Float, part: &Part, mode: Mode, seed: u64) -> Checked {
    let yields = part.row.yields;
    let is_approximate = matches!(yields, Yields::Approximate | Yields::ApproximateFlushed);
    let rounding = match yields {
        Yields::Truncated => Rounding::TowardZero,
        _ if is_approximate || yields == Yields::Nearest || float.width() == 8 => Rounding::Nearest,
        Yields::Exact | Yields::Integer | Yields::Directed if float == Float::Double => Rounding::Nearest,
        _ if part.format == Format::Float(Float::Double) => mode.rounding(Float::Double),
        _ => mode.rounding(float),
    };
    match (float, rounding) {
        _ if is_approximate && seed != 0 => values.iter_mut().for_each(|value| *value = nudge(*value, float, seed)),
        (Float::Single, Rounding::Nearest) => {
            values
                .iter_mut()
                .for_each(|value| *value = Float::Single.encode(f64::from_bits(*value), Rounding::Nearest));
        }
        (Float::Double, Rounding::Up | Rounding::Down | Rounding::TowardZero) => {
            return Err(FaultKind::Unsupported.because("the emulator rounds this f64 result only to nearest"));
        }
        _ => values.iter_mut().for_each(|value| *value = float.encode(f64::from_bits(*value), rounding)),
    }
    if mode.flushes_output(float) || yields == Yields::ApproximateFlushed && float == Float::Single {
        values.iter_mut().for_each(|value| *value = float.flush(*value));
    }
    Ok(())
}

/// Rounds an inexact result up or down, as the seed decides. Equal values are rounded alike, in every lane and wave.
///
/// The hardware does better in two places, and division and square root rely on it: `f16` results are rounded to
/// nearest, and so are those just above a power of two.
fn nudge(bits: u64, float: Float, seed: u64) -> u64 {
    let value = f64::from_bits(bits);
    let nearest = float.encode(value, Rounding::Nearest);
    let fraction = nearest & ((1 << float.fraction_bits()) - 1);
    let goes_up = fastrand::Rng::with_seed(bits ^ seed.rotate_left(17)).bool();
    match float {
        _ if fraction <= 1 || !value.is_normal() => nearest,
        Float::Single => float.encode(value, if goes_up { Rounding::Up } else { Rounding::Down }),
        // A result with few significant bits is taken to be exact.
        Float::Double if bits.trailing_zeros() < 26 => bits.wrapping_add_signed(if goes_up { 1 } else { -1 }),
        _ => nearest,
    }
}
