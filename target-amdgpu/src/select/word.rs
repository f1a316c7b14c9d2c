//! Where the bits of a value are: dwords, and the pairs of them that most instructions take.

use gpuc_mir::{Physical, Value};
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dword {
    Undefined,
    Constant(u32),
    /// In the scalar file, which holds lane masks too.
    Scalar(Value),
    Vector(Value),
    Physical(Physical),
}

impl Dword {
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    pub fn register(self) -> Option<Value> {
        match self {
            Self::Scalar(value) | Self::Vector(value) => Some(value),
            _ => None,
        }
    }
}

/// An operand of up to 64 bits. One of 32 bits is the low dword alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Word {
    pub low: Dword,
    pub high: Dword,
}

impl Word {
    pub const UNDEFINED: Self = Self { low: Dword::Undefined, high: Dword::Undefined };
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u64::MAX);

    pub const fn constant(bits: u64) -> Self {
        Self { low: Dword::Constant(bits as u32), high: Dword::Constant((bits >> 32) as u32) }
    }

    /// From the low dwords of two words.
    pub fn pair(low: Self, high: Self) -> Self {
        Self { low: low.low, high: high.low }
    }

    pub fn lower(self) -> Self {
        self.low.into()
    }

    pub fn upper(self) -> Self {
        self.high.into()
    }

    pub fn dwords(self) -> [Dword; 2] {
        [self.low, self.high]
    }

    pub fn is_vector(self) -> bool {
        self.low.is_vector() || self.high.is_vector()
    }

    /// Undefined bits count as zeros.
    pub fn as_constant(self) -> Option<u64> {
        let bits = |dword| match dword {
            Dword::Constant(bits) => Some(u64::from(bits)),
            Dword::Undefined => Some(0),
            _ => None,
        };
        Some(bits(self.low)? | bits(self.high)? << 32)
    }
}

impl Hash for Word {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [low, high] = self.dwords().map(|dword| match dword {
            Dword::Constant(bits) => !bits,
            _ => dword.register().map_or(0, Value::as_u32),
        });
        state.write_u64(u64::from(high) << 32 | u64::from(low));
    }
}

impl From<Dword> for Word {
    fn from(low: Dword) -> Self {
        Self { low, high: Dword::Undefined }
    }
}

impl From<u32> for Word {
    fn from(bits: u32) -> Self {
        Dword::Constant(bits).into()
    }
}

impl From<Physical> for Word {
    fn from(register: Physical) -> Self {
        Dword::Physical(register).into()
    }
}

pub(super) fn any_vector(words: &[Word]) -> bool {
    words.iter().any(|word| word.is_vector())
}
