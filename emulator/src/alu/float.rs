//! Float formats and the mode register.
//!
//! All arithmetic is done in `f64`, which holds every narrower value. A result bound for a narrower format is rounded
//! to odd first, so that rounding it again gives what a single rounding would.

const QUIET: u64 = 1 << 51;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    /// E4M3, and E5M2 below: no infinity and no negative zero, and 0x80 is the NaN.
    Fp8,
    Bf8,
    /// The Open Compute Project's formats. Only E5M2 has infinities, and those of fewer than 8 bits have no NaN.
    E4m3,
    E5m2,
    E2m3,
    E3m2,
    E2m1,
    Half,
    Brain,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

/// The wave's MODE register.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    pub bits: u32,
    /// The processor has IEEE and DX10_CLAMP.
    pub has_ieee_bits: bool,
}

impl Mode {
    pub fn rounding(self, float: Float) -> Rounding {
        let field = self.bits >> if float == Float::Single { 0 } else { 2 };
        [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::TowardZero][field as usize & 3]
    }

    pub fn flushes_input(self, float: Float) -> bool {
        self.denormal_field(float) & 1 == 0
    }

    pub fn flushes_output(self, float: Float) -> bool {
        self.denormal_field(float) & 2 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.bits & 1 << 8 != 0 || !self.has_ieee_bits
    }

    pub fn is_ieee(self) -> bool {
        self.bits & 1 << 9 != 0 && self.has_ieee_bits
    }

    pub fn saturates_half(self) -> bool {
        self.bits & 1 << 23 != 0
    }

    fn denormal_field(self, float: Float) -> u32 {
        match float {
            Float::Single => self.bits >> 4,
            Float::Half | Float::Double => self.bits >> 6,
            _ => 3,
        }
    }
}

impl Float {
    pub const fn width(self) -> u32 {
        match self {
            Self::E2m1 => 4,
            Self::E2m3 | Self::E3m2 => 6,
            Self::Fp8 | Self::Bf8 | Self::E4m3 | Self::E5m2 => 8,
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::E2m1 => 1,
            Self::Bf8 | Self::E5m2 | Self::E3m2 => 2,
            Self::Fp8 | Self::E4m3 | Self::E2m3 => 3,
            Self::Brain => 7,
            Self::Half => 10,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.width() - self.fraction_bits() - 2)) - !self.has_one_zero() as i32
    }

    /// The bits of the other are then the only NaN.
    const fn has_one_zero(self) -> bool {
        matches!(self, Self::Fp8 | Self::Bf8)
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The encoding that follows the largest finite one.
    const fn overflow(self) -> u64 {
        match self {
            Self::Fp8 | Self::Bf8 | Self::E2m3 | Self::E3m2 | Self::E2m1 => self.sign_bit(),
            Self::E4m3 => self.sign_bit() - 1,
            _ => self.sign_bit() - (1 << self.fraction_bits()),
        }
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    pub fn largest(self) -> f64 {
        self.decode(self.overflow() - 1)
    }

    /// The exponent field that `value` has in this format.
    pub fn biased_exponent(self, value: f64) -> i32 {
        ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023 + self.bias()).max(0)
    }

    /// Replaces a denormal encoding with the zero of its sign.
    #[inline]
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.overflow() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// The value of an encoding. A NaN keeps its payload, and stays signalling if it is.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Double => f64::from_bits(bits),
            Self::Single if !f32::from_bits(bits as u32).is_nan() => f32::from_bits(bits as u32).into(),
            _ => self.decode_fields(bits),
        }
    }

    fn decode_fields(self, bits: u64) -> f64 {
        let (places, magnitude) = (self.fraction_bits(), bits & (self.sign_bit() - 1));
        let sign = u64::from(bits & self.sign_bit() != 0) << 63;
        let (exponent, fraction) = ((magnitude >> places) as i32, magnitude & ((1 << places) - 1));
        if self.has_one_zero() && bits & 0xff == 0x80 {
            return f64::NAN;
        }
        if magnitude >= self.overflow() {
            return f64::from_bits(sign | f64::INFINITY.to_bits() | fraction << (52 - places));
        }
        let significand = fraction | u64::from(exponent != 0) << places;
        let value = significand as f64 * power_of_two(exponent.max(1) - self.bias() - places as i32);
        f64::from_bits(sign | value.to_bits())
    }

    /// The encoding of a value. A NaN comes out quiet.
    #[inline]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match self {
            Self::Double => value.to_bits() | if value.is_nan() { QUIET } else { 0 },
            Self::Single if rounding == Rounding::Nearest && !value.is_nan() => (value as f32).to_bits().into(),
            _ => self.encode_fields(value, rounding),
        }
    }

    fn encode_fields(self, value: f64, rounding: Rounding) -> u64 {
        let places = self.fraction_bits();
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        if !value.is_finite() {
            let payload = if value.is_nan() { (value.to_bits() | QUIET) << 12 >> (64 - places) } else { 0 };
            return match self {
                _ if self.has_one_zero() => 0x80,
                _ if self.width() < 8 => sign | (self.overflow() - 1),
                _ => sign | self.overflow() | payload,
            };
        }
        let exponent = self.biased_exponent(value).max(1);
        let units = libm::scalbn(value.abs(), places as i32 + self.bias() - exponent);
        let outward = rounding == if sign == 0 { Rounding::Up } else { Rounding::Down };
        let units = match rounding {
            Rounding::Nearest => units.round_ties_even(),
            _ if outward => units.ceil(),
            _ => units.floor(),
        };
        let limit = self.overflow() - u64::from(rounding != Rounding::Nearest && !outward || self.width() < 8);
        let magnitude = (((exponent as u64 - 1) << places) + units as u64).min(limit);
        if self.has_one_zero() && magnitude == 0 { 0 } else { sign | magnitude }
    }
}

pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(crate) fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

/// `a + b`, with the last bit set if the sum is inexact.
#[inline]
pub(crate) fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let truncated = sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0));
    f64::from_bits(truncated | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_encoding_survives_a_round_trip() {
        use Float::*;
        for float in [Fp8, Bf8, E4m3, E5m2, E2m3, E3m2, E2m1, Half, Brain] {
            for bits in (0..1 << float.width()).filter(|&bits| !is_signalling(float.decode(bits))) {
                assert_eq!(float.encode(float.decode(bits), Rounding::Nearest), bits, "{float:?}");
            }
        }
        assert_eq!([Fp8, Bf8, Half].map(Float::largest), [240.0, 57344.0, 65504.0]);
        assert_eq!([E4m3, E5m2, E2m3, E3m2, E2m1].map(Float::largest), [448.0, 57344.0, 7.5, 28.0, 6.0]);
    }

    #[test]
    fn rounding_agrees_with_the_host_and_brackets_the_value() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let value = (random.f64() - 0.5) * power_of_two(random.i32(-160..140));
            assert_eq!(Float::Single.encode_fields(value, Rounding::Nearest), u64::from((value as f32).to_bits()));
            let rounded = |rounding| Float::Single.decode(Float::Single.encode(value, rounding)) as f32;
            let (down, up) = (rounded(Rounding::Down), rounded(Rounding::Up));
            assert!(f64::from(down) <= value && value <= f64::from(up) && up <= down.next_up(), "{value:e}");
            assert_eq!(rounded(Rounding::TowardZero), if value < 0.0 { up } else { down });
        }
    }

    #[test]
    fn a_sum_rounded_to_odd_rounds_like_a_fused_operation() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            // Few set bits make ties likely.
            let [a, b, c] = [0; 3].map(|_| f32::from_bits(random.u32(0x3000_0000..0x5000_0000) & 0xff80_1803));
            assert_eq!(sum_to_odd(f64::from(a) * f64::from(b), -f64::from(c)) as f32, a.mul_add(b, -c));
        }
    }
}
