//! Conversions with a scale or with stochastic rounding (CDNA4 7.3).
//!
//! The guide does not say which of the random bits count. Here the top ones are added below the last place.

use crate::alu::float::{Float, Mode, Rounding, power_of_two};
use crate::alu::next_random;
use crate::program::{Conversion, Step};
use crate::wave::{Tracked, Wave, lanes_of};

/// The number that eight bits of exponent stand for.
pub(super) fn scale_of(exponent: Tracked<u64>) -> Option<f64> {
    (exponent.undefined == 0)
        .then(|| if exponent.bits == 255 { f64::NAN } else { power_of_two(exponent.bits as i32 - 127) })
}

pub(super) fn convert(wave: &mut Wave, step: &Step, conversion: &Conversion, exec: u64) {
    let (&Conversion { to, count, .. }, op_sel) = (conversion, usize::from(step.instruction.modifiers.op_sel()));
    // A part of a dword is a half, which bit 3 picks, or a byte.
    let start = 8 * (op_sel >> 2);
    for lane in lanes_of(exec) {
        let results: Vec<_> = (0..count).map(|index| element(wave, step, conversion, lane, index)).collect();
        for (index, result) in results.into_iter().enumerate() {
            let value = result.map_or(Tracked { bits: 0, undefined: u64::MAX }, Tracked::defined);
            wave.write_bits(step.operands.defs[0], lane, start + index * to.width() as usize, to.width(), value);
        }
    }
}

fn element(wave: &Wave, step: &Step, conversion: &Conversion, lane: usize, index: usize) -> Option<u64> {
    let (&Conversion { from, to, count, sources, .. }, modifiers) = (conversion, step.instruction.modifiers);
    let defined = |value: Tracked<u64>| (value.undefined == 0).then_some(value.bits);
    let (source, uses) = (index % sources, step.operands.uses);
    let position = usize::from(modifiers.op_sel() & 3) * count + index / sources;
    let bits = defined(wave.read_bits(uses[source], lane, position * from.width() as usize, from.width()))?;
    let flushes = from == Float::Single && wave.mode.flushes_input(from);
    let mut value = from.decode(if flushes { from.flush(bits) } else { bits });
    value = if modifiers.abs() >> source & 1 != 0 { value.abs() } else { value };
    value = if modifiers.neg() >> source & 1 != 0 { -value } else { value };
    if conversion.is_scaled {
        let scale = scale_of(wave.read_bits(uses[sources + usize::from(conversion.is_stochastic)], lane, 23, 8))?;
        value = if to.width() < from.width() { value / scale } else { value * scale };
    }
    if conversion.is_stochastic {
        let seed = defined(wave.read_bits(uses[sources], lane, 0, 32))? as u32;
        value = round_at_random(value, to, (0..index).fold(seed, |state, _| next_random(state)));
    }
    Some(encode(value, to, wave.mode))
}

fn round_at_random(value: f64, float: Float, random: u32) -> f64 {
    let dropped = Float::Single.fraction_bits() - float.fraction_bits();
    let last_place = power_of_two(float.biased_exponent(value).max(1) - float.bias() - float.fraction_bits() as i32);
    let noise = f64::from(random >> (32 - dropped)) * power_of_two(-(dropped as i32));
    if value.is_finite() { ((value.abs() / last_place + noise).floor() * last_place).copysign(value) } else { value }
}

fn encode(value: f64, float: Float, mode: Mode) -> u64 {
    let saturates = mode.saturates_half() && (float.width() == 8 || float == Float::Half && value.is_finite());
    let bits =
        float.encode(if saturates { value.clamp(-float.largest(), float.largest()) } else { value }, Rounding::Nearest);
    if float == Float::Single && mode.flushes_output(float) { float.flush(bits) } else { bits }
}
