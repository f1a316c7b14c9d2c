//! The conversions between narrow floats that take a scale or round stochastically, as their names describe them.

use super::{Intrinsic, MatrixElement};

/// The operands, of those that it has: the value of which the result replaces a part, the sources, the random bits,
/// the scale, and constants that pick the part of the source and then of the result.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct PackedConversion {
    pub from: MatrixElement,
    pub to: MatrixElement,
    /// How many elements it converts.
    pub count: u32,
    /// Two sources give the elements in turn.
    pub sources: usize,
    pub is_stochastic: bool,
    /// The exponent of an `f32` divides what is narrowed, and multiplies what is widened.
    pub is_scaled: bool,
}

impl PackedConversion {
    pub fn of(intrinsic: Intrinsic) -> Option<Self> {
        use MatrixElement::*;
        // These conversions are the last rows of the table of intrinsics.
        if intrinsic.index() < Intrinsic::CvtScalePkFp8F32.index() {
            return None;
        }
        let names = [
            ("fp4", Fp4),
            ("fp6", Fp6),
            ("bf6", Bf6),
            ("fp8", Fp8),
            ("bf8", Bf8),
            ("f16", F16),
            ("bf16", Bf16),
            ("f32", F32),
        ];
        let words = intrinsic.name().rsplit('.');
        let mut elements = words.clone().map_while(|word| Some(names.iter().find(|row| row.0 == word)?.1));
        let (from, to, has) = (elements.next()?, elements.next()?, |word| words.clone().any(|own| own == word));
        let count = if has("pk32") || has("2xpk16") { 32 } else { 1 + u32::from(has("pk")) };
        let sources = 1 + usize::from(has("2xpk16") || has("pk") && from == F32 && !has("sr"));
        Some(Self { from, to, count, sources, is_stochastic: has("sr"), is_scaled: has("scalef32") })
    }

    pub fn result_bits(self) -> u32 {
        self.count * self.to.bits()
    }

    /// Whether the result is a part of a dword.
    pub fn replaces_part(self) -> bool {
        self.result_bits() < 32
    }

    /// The bits of the part of a dword that is the source, if a constant picks one.
    pub fn source_part(self) -> Option<u32> {
        Some(self.count * self.from.bits()).filter(|&bits| bits < 32 && self.from.bits() <= 8)
    }

    /// The places among the operands of the sources, the random bits and the scale.
    pub fn inputs(self) -> std::ops::Range<usize> {
        let first = usize::from(self.replaces_part());
        first..first + self.sources + usize::from(self.is_stochastic) + usize::from(self.is_scaled)
    }
}
