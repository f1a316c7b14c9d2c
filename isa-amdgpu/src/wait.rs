//! The immediate of `s_waitcnt`.

use crate::Generation;

/// How many operations of each counter may still be in flight. A counter's largest value waits for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCounts {
    /// The largest values.
    pub const fn none(generation: Generation) -> Self {
        Self::decode(u16::MAX, generation)
    }

    pub const fn decode(bits: u16, generation: Generation) -> Self {
        let (vm, exp, lgkm) = match generation {
            Generation::Gfx942 => (bits & 15 | bits >> 14 << 4, bits >> 4 & 7, bits >> 8 & 15),
            Generation::Gfx11 => (bits >> 10, bits & 7, bits >> 4 & 63),
        };
        Self { vm: vm as u8, exp: exp as u8, lgkm: lgkm as u8 }
    }

    /// No count may exceed that of [`WaitCounts::none`].
    pub const fn encode(self, generation: Generation) -> u16 {
        let (vm, exp, lgkm) = (self.vm as u16, self.exp as u16, self.lgkm as u16);
        match generation {
            Generation::Gfx942 => vm & 15 | vm >> 4 << 14 | exp << 4 | lgkm << 8,
            Generation::Gfx11 => vm << 10 | exp | lgkm << 4,
        }
    }
}
