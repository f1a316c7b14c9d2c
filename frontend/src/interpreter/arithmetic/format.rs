//! The float formats. Every one is computed in `f64`, and rounded once at the end.

use crate::interpreter::word::{Word, ones};
use crate::ir::{Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
}

impl Format {
    pub const F16: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const BF16: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    pub const F32: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub const F64: Self = Self { exponent_bits: 11, fraction_bits: 52 };

    #[inline]
    pub fn of(ty: Type) -> Self {
        match (ty.kind(), ty.element_bits()) {
            (TypeKind::BFloat, _) => Self::BF16,
            (_, 16) => Self::F16,
            (_, 32) => Self::F32,
            _ => Self::F64,
        }
    }

    #[inline]
    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline]
    pub fn infinity(self) -> u64 {
        ones(self.exponent_bits) << self.fraction_bits
    }

    #[inline]
    pub fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    #[inline]
    pub fn bias(self) -> i32 {
        ones(self.exponent_bits - 1) as i32
    }

    #[inline]
    pub fn biased_exponent(self, bits: u64) -> i32 {
        (bits >> self.fraction_bits & ones(self.exponent_bits)) as i32
    }

    /// A quiet NaN of any sign and payload.
    pub fn nan(self) -> Word {
        Word { bits: self.infinity() | self.quiet_bit(), undefined: self.sign() | (self.quiet_bit() - 1) }
    }

    /// Holds whatever the undefined bits are.
    #[inline]
    pub fn is_nan(self, word: Word) -> bool {
        word.bits & (self.sign() - 1) > self.infinity()
    }

    pub fn is_signalling(self, word: Word) -> bool {
        self.is_nan(word) && word.bits & self.quiet_bit() == 0
    }

    #[inline]
    pub fn flush(self, bits: u64) -> u64 {
        if self.biased_exponent(bits) == 0 { bits & self.sign() } else { bits }
    }

    /// The number that a word holds, if that is known.
    #[inline]
    pub fn read(self, word: Word, flushes: bool) -> Option<f64> {
        let bits = if flushes { self.flush(word.bits) } else { word.bits };
        (word.undefined == 0 || self.is_nan(word)).then(|| self.decode(bits))
    }

    #[inline]
    pub fn write(self, value: f64, flushes: bool) -> Word {
        match self.encode(value) {
            _ if value.is_nan() => self.nan(),
            bits if flushes => Word::new(self.flush(bits)),
            bits => Word::new(bits),
        }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Rounds to nearest, with ties to even.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ => {
                let (significand, exponent) = Self::F64.split(value.to_bits());
                self.round(value.is_sign_negative(), significand, exponent)
            }
        }
    }

    /// The magnitude of a finite number as `significand * 2^exponent`.
    pub fn split(self, bits: u64) -> (u64, i32) {
        let biased = self.biased_exponent(bits);
        let significand = bits & ones(self.fraction_bits) | u64::from(biased != 0) << self.fraction_bits;
        (significand, biased.max(1) - self.bias() - self.fraction_bits as i32)
    }

    /// Rounds `significand * 2^exponent` to nearest, with ties to even.
    pub fn round(self, negative: bool, significand: u64, exponent: i32) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        let Some(top) = significand.checked_ilog2() else { return sign };
        let biased = (exponent + top as i32 + self.bias()).max(1);
        if biased > 2 * self.bias() {
            return sign | self.infinity();
        }
        // The significand with 64 bits below its last place.
        let last_place = biased - self.bias() - self.fraction_bits as i32;
        let Ok(shift) = u32::try_from(exponent - last_place + 64) else { return sign };
        let scaled = u128::from(significand) << shift;
        let (kept, rest) = ((scaled >> 64) as u64, scaled as u64);
        let rounds_up = rest > 1 << 63 || rest == 1 << 63 && kept & 1 != 0;
        // The leading bit, and a carry out of the fraction, add to the exponent.
        sign | (((biased as u64 - 1) << self.fraction_bits) + kept + u64::from(rounds_up))
    }

    /// `a * b + c`, such that rounding it to this format gives the fused result.
    pub fn fused(self, a: f64, b: f64, c: f64) -> f64 {
        if self == Self::F64 {
            return a.mul_add(b, c);
        }
        // The product is exact. Rounding the sum to odd keeps the second rounding from meeting a false tie.
        let (product, sum) = (a * b, a * b + c);
        let error = (product - (sum - (sum - product))) + (c - (sum - product));
        match error.partial_cmp(&0.0) {
            _ if sum.to_bits() & 1 != 0 => sum,
            Some(std::cmp::Ordering::Greater) => sum.next_up(),
            Some(std::cmp::Ordering::Less) => sum.next_down(),
            _ => sum,
        }
    }
}
