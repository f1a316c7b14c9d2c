//! The 8-bit floats of gfx942. They have no infinity, and the bits of -0 are their only NaN.

use crate::interpreter::word::ones;

const NAN: u64 = 0x80;

#[derive(Clone, Copy)]
pub struct SmallFloat {
    fraction_bits: u32,
    bias: i32,
}

impl SmallFloat {
    pub const FP8: Self = Self { fraction_bits: 3, bias: 8 };
    pub const BF8: Self = Self { fraction_bits: 2, bias: 16 };

    pub fn decode(self, bits: u64) -> f64 {
        let biased = ((bits & 0x7f) >> self.fraction_bits) as i32;
        let significand = bits & ones(self.fraction_bits) | u64::from(biased != 0) << self.fraction_bits;
        let magnitude = libm::scalbn(significand as f64, biased.max(1) - self.bias - self.fraction_bits as i32);
        match bits {
            NAN => f64::NAN,
            0x81.. => -magnitude,
            _ => magnitude,
        }
    }

    /// Rounds to nearest even, or with `noise`, adds its top bits below the last place and truncates.
    pub fn encode(self, value: f64, noise: Option<u32>, saturates: bool) -> u64 {
        let overflow = if saturates && !value.is_nan() { 0x7f | u64::from(value < 0.0) << 7 } else { NAN };
        if !value.is_finite() {
            return overflow;
        }
        let biased = libm::ilogb(value).saturating_add(self.bias).max(1);
        let places = libm::scalbn(value.abs(), self.fraction_bits as i32 + self.bias - biased);
        let dropped = 23 - self.fraction_bits;
        let rounded = match noise {
            Some(noise) => (places + libm::scalbn((noise >> (32 - dropped)).into(), -(dropped as i32))).floor(),
            None => places.round_ties_even(),
        };
        match ((biased as u64 - 1) << self.fraction_bits) + rounded as u64 {
            0 => 0,
            NAN.. => overflow,
            magnitude => magnitude | u64::from(value < 0.0) << 7,
        }
    }
}
