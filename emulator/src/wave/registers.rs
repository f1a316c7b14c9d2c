//! A wave's registers, each with a record of which of its bits are undefined.

use crate::FaultKind;
use crate::error::Checked;

/// A register of any file. Scalar registers come first, then vector and accumulation registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Register(pub u16);

impl Register {
    pub const VCC: Self = Self(106);
    /// `ttmp0`.
    pub const TRAP: Self = Self(108);
    pub const FLAT_SCRATCH: Self = Self(130);
    pub const M0: Self = Self(124);
    pub const EXEC: Self = Self(126);
    pub const SCC: Self = Self(128);
    pub const FIRST_VECTOR: Self = Self(132);

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_vector(self) -> bool {
        self >= Self::FIRST_VECTOR
    }

    pub fn is_exec(self) -> bool {
        self.0 & !1 == Self::EXEC.0
    }

    pub fn plus(self, dwords: usize) -> Self {
        Self(self.0 + dwords as u16)
    }
}

/// How much of the register file an operand takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Width {
    Dword,
    /// Two registers, the low half first.
    Qword,
}

impl Width {
    /// The least that holds so many bits.
    #[inline]
    pub fn holding(bits: u32) -> Self {
        if bits > 32 { Self::Qword } else { Self::Dword }
    }
}

/// What an undefined register or byte holds, so that a stray use of it is conspicuous.
pub(crate) const RUBBISH: u32 = 0x6b6b_6b6b;

/// Bits, and the mask of those that are undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tracked<T> {
    pub bits: T,
    pub undefined: T,
}

impl<T: Default + PartialEq> Tracked<T> {
    pub fn defined(bits: T) -> Self {
        Self { bits, undefined: T::default() }
    }

    /// The bits, which must all be defined because they serve as `purpose`.
    #[inline]
    pub fn require(self, purpose: &str) -> Checked<T> {
        if self.undefined == T::default() {
            return Ok(self.bits);
        }
        Err(FaultKind::Undefined.because(format_args!("{purpose} is undefined")))
    }
}

impl<T> Tracked<T> {
    /// Applies an operation that only moves, drops or repeats bits.
    #[inline]
    pub fn map<U>(self, route: impl Fn(T) -> U) -> Tracked<U> {
        Tracked { bits: route(self.bits), undefined: route(self.undefined) }
    }

    #[inline]
    pub fn combine<U, V>(self, other: Tracked<U>, route: impl Fn(T, U) -> V) -> Tracked<V> {
        Tracked { bits: route(self.bits, other.bits), undefined: route(self.undefined, other.undefined) }
    }
}

#[derive(Clone, Hash)]
pub(crate) struct VectorRegister {
    pub bits: [u32; 64],
    /// The lanes that have undefined bits. Only for those does `undefined` mean anything.
    pub tainted: u64,
    undefined: [u32; 64],
}

impl VectorRegister {
    const UNDEFINED: Self = Self { bits: [RUBBISH; 64], tainted: u64::MAX, undefined: [u32::MAX; 64] };

    #[inline]
    pub fn get(&self, lane: usize) -> Tracked<u32> {
        let undefined = if self.tainted >> lane & 1 == 0 { 0 } else { self.undefined[lane] };
        Tracked { bits: self.bits[lane], undefined }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Tracked<u32>) {
        (self.bits[lane], self.undefined[lane]) = (value.bits, value.undefined);
        self.tainted = self.tainted & !(1 << lane) | u64::from(value.undefined != 0) << lane;
    }

    /// Changes only the bits in `mask`.
    #[inline]
    pub fn merge(&mut self, lane: usize, value: Tracked<u32>, mask: u32) {
        self.set(lane, self.get(lane).combine(value, |old, new| old & !mask | new & mask));
    }
}

#[derive(Hash)]
pub(crate) struct Registers {
    scalars: [Tracked<u32>; Register::FIRST_VECTOR.0 as usize],
    vectors: Vec<VectorRegister>,
}

impl Registers {
    pub fn undefined(vector_count: usize) -> Self {
        let scalars = [Tracked { bits: RUBBISH, undefined: u32::MAX }; _];
        Self { scalars, vectors: vec![VectorRegister::UNDEFINED; vector_count] }
    }

    #[inline]
    pub fn vector(&self, register: Register) -> &VectorRegister {
        &self.vectors[register.index() - Register::FIRST_VECTOR.index()]
    }

    #[inline]
    pub fn vector_mut(&mut self, register: Register) -> &mut VectorRegister {
        &mut self.vectors[register.index() - Register::FIRST_VECTOR.index()]
    }

    /// One dword of either file. A scalar register is the same in every lane.
    #[inline]
    pub fn dword(&self, register: Register, lane: usize) -> Tracked<u32> {
        if register.is_vector() { self.vector(register).get(lane) } else { self.scalars[register.index()] }
    }

    #[inline]
    pub fn set_dword(&mut self, register: Register, lane: usize, value: Tracked<u32>) {
        match self.scalars.get_mut(register.index()) {
            Some(scalar) => *scalar = value,
            None => self.vector_mut(register).set(lane, value),
        }
    }

    #[inline]
    pub fn get(&self, register: Register, width: Width, lane: usize) -> Tracked<u64> {
        let high = if width == Width::Qword { self.dword(register.plus(1), lane) } else { Tracked::default() };
        self.dword(register, lane).combine(high, |low, high| u64::from(high) << 32 | u64::from(low))
    }

    #[inline]
    pub fn set(&mut self, register: Register, width: Width, lane: usize, value: Tracked<u64>) {
        self.set_dword(register, lane, value.map(|bits| bits as u32));
        if width == Width::Qword {
            self.set_dword(register.plus(1), lane, value.map(|bits| (bits >> 32) as u32));
        }
    }
}

/// The lanes of a mask, lowest first.
#[inline]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
