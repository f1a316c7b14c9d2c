//! A set of the registers of one file.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

/// The most registers in a file.
pub(crate) const MAX_REGISTERS: usize = 512;

/// Registers of one file, by number. A range of numbers converts with `into`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet([u64; MAX_REGISTERS / 64]);

impl RegisterSet {
    /// Whether `register` is a member.
    #[inline]
    pub fn contains(&self, register: usize) -> bool {
        self.0[register / 64] >> (register % 64) & 1 != 0
    }

    /// Adds `register`.
    #[inline]
    pub fn insert(&mut self, register: usize) {
        self.0[register / 64] |= 1 << (register % 64);
    }

    /// Takes `register` out.
    #[inline]
    pub fn remove(&mut self, register: usize) {
        self.0[register / 64] &= !(1 << (register % 64));
    }

    /// Whether any of `registers` is a member.
    #[inline]
    pub fn overlaps(&self, mut registers: Range<usize>) -> bool {
        registers.any(|register| self.contains(register))
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// One more than the highest member.
    pub fn end(&self) -> usize {
        self.0.iter().rposition(|&word| word != 0).map_or(0, |index| 64 * index + self.0[index].ilog2() as usize + 1)
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members in rising order.
    pub fn iter(mut self) -> impl Iterator<Item = usize> + Clone {
        let mut index = 0;
        std::iter::from_fn(move || {
            while *self.0.get(index)? == 0 {
                index += 1;
            }
            let word = self.0[index];
            self.0[index] &= word - 1;
            Some(64 * index + word.trailing_zeros() as usize)
        })
    }

    fn combine(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| operation(self.0[index], other.0[index])))
    }
}

impl From<Range<usize>> for RegisterSet {
    fn from(range: Range<usize>) -> Self {
        let below = |end: usize, index: usize| ((1u128 << end.saturating_sub(64 * index).min(64)) - 1) as u64;
        Self(std::array::from_fn(|index| below(range.end, index) & !below(range.start, index)))
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |left, right| left | right)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |left, right| left & right)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |left, right| left & !right)
    }
}

impl FromIterator<usize> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = usize>>(registers: I) -> Self {
        let mut set = Self::default();
        registers.into_iter().for_each(|register| set.insert(register));
        set
    }
}
