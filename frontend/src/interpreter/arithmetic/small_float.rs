//! The floats that conversions narrow to.

use crate::interpreter::word::ones;
use crate::ir::MatrixElement;

/// Which encodings are no numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    /// All are numbers, and what is too great becomes the greatest.
    None,
    /// The bits of -0 are the only NaN.
    NegativeZero,
    /// The greatest magnitude is a NaN.
    Greatest,
    /// The greatest exponent holds infinities and NaNs.
    Ieee,
}

#[derive(Clone, Copy)]
pub struct SmallFloat {
    bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

impl SmallFloat {
    pub fn fp8(is_ocp: bool) -> Self {
        let (bias, specials) = if is_ocp { (7, Specials::Greatest) } else { (8, Specials::NegativeZero) };
        Self { bits: 8, fraction_bits: 3, bias, specials }
    }

    pub fn bf8(is_ocp: bool) -> Self {
        let (bias, specials) = if is_ocp { (15, Specials::Ieee) } else { (16, Specials::NegativeZero) };
        Self { bits: 8, fraction_bits: 2, bias, specials }
    }

    pub fn of(element: MatrixElement, is_ocp: bool) -> Option<Self> {
        let (fraction_bits, bias, specials) = match element {
            MatrixElement::Fp8 => return Some(Self::fp8(is_ocp)),
            MatrixElement::Bf8 => return Some(Self::bf8(is_ocp)),
            MatrixElement::Fp4 => (1, 1, Specials::None),
            MatrixElement::Fp6 => (3, 1, Specials::None),
            MatrixElement::Bf6 => (2, 3, Specials::None),
            MatrixElement::F16 => (10, 15, Specials::Ieee),
            MatrixElement::Bf16 => (7, 127, Specials::Ieee),
            _ => return None,
        };
        Some(Self { bits: element.bits(), fraction_bits, bias, specials })
    }

    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The magnitude of the greatest number.
    fn greatest(self) -> u64 {
        match self.specials {
            Specials::None | Specials::NegativeZero => self.sign() - 1,
            Specials::Greatest => self.sign() - 2,
            Specials::Ieee => self.sign() - 1 - (1 << self.fraction_bits),
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        let unsigned = bits & (self.sign() - 1);
        let biased = (unsigned >> self.fraction_bits) as i32;
        let significand = bits & ones(self.fraction_bits) | u64::from(biased != 0) << self.fraction_bits;
        let magnitude = match self.specials {
            Specials::NegativeZero if bits == self.sign() => return f64::NAN,
            Specials::Ieee if unsigned == self.greatest() + 1 => f64::INFINITY,
            _ if unsigned > self.greatest() => return f64::NAN,
            _ => libm::scalbn(significand as f64, biased.max(1) - self.bias - self.fraction_bits as i32),
        };
        if bits & self.sign() == 0 { magnitude } else { -magnitude }
    }

    /// Rounds to nearest even, or with `noise`, adds its top bits below the last place and truncates. Gives nothing for
    /// a NaN of a format that has several, or none.
    pub fn encode(self, value: f64, noise: Option<u32>, saturates: bool) -> Option<u64> {
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        let nan = (self.specials == Specials::NegativeZero).then_some(self.sign());
        let overflow = match self.specials {
            _ if value.is_nan() => return nan,
            _ if saturates || self.specials == Specials::None => Some(sign | self.greatest()),
            Specials::Ieee => Some(sign | (self.greatest() + 1)),
            _ => nan,
        };
        if value.is_infinite() {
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
            0 if self.specials == Specials::NegativeZero => Some(0),
            magnitude if magnitude > self.greatest() => overflow,
            magnitude => Some(magnitude | sign),
        }
    }
}
