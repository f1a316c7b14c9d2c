//! How a thread holds a value: a word for each scalar, or for each 64 bits of a wider one.

use super::{Bytes, ErrorKind};
use crate::ir::{Aggregate, Aggregates, Type};

/// Up to 64 bits. Both fields are 0 beyond the scalar's width, and `bits` is 0 where `undefined` is 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u64,
    pub undefined: u64,
}

/// The lowest `width` bits.
#[inline]
pub fn ones(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

#[inline]
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

impl Word {
    /// To be cut to a width.
    pub const UNDEFINED: Self = Self { bits: 0, undefined: u64::MAX };

    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self { bits, undefined: 0 }
    }

    /// Drops the bits beyond a width, and clears those that are undefined.
    #[inline]
    pub fn cut(self, width: u32) -> Self {
        Self { bits: self.bits & ones(width) & !self.undefined, undefined: self.undefined & ones(width) }
    }

    /// Applies an operation that only moves, copies or drops bits.
    #[inline]
    pub fn rearrange(self, operation: impl Fn(u64) -> u64) -> Self {
        Self { bits: operation(self.bits), undefined: operation(self.undefined) }
    }

    /// Like `rearrange`, for two words.
    #[inline]
    pub fn combine(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self { bits: operation(self.bits, other.bits), undefined: operation(self.undefined, other.undefined) }
    }

    /// What is known of a value that is one of two.
    pub fn either(self, other: Self) -> Self {
        Self { bits: self.bits & other.bits, undefined: self.undefined | other.undefined | (self.bits ^ other.bits) }
    }

    #[inline]
    pub fn known(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.bits)
    }

    #[inline]
    pub fn used_as(self, what: &'static str) -> Result<u64, ErrorKind> {
        self.known().ok_or(ErrorKind::Undefined(what))
    }
}

/// The number of words in a value.
pub fn word_count(aggregates: &Aggregates, ty: Type) -> usize {
    match aggregates.get(ty) {
        Some(Aggregate::Array { element, length }) => word_count(aggregates, *element) * *length as usize,
        Some(Aggregate::Struct { fields, .. }) => fields.iter().map(|&field| word_count(aggregates, field)).sum(),
        None => element_words(ty) * ty.length() as usize,
    }
}

#[inline]
pub fn element_words(ty: Type) -> usize {
    ty.element_bits().div_ceil(64) as usize
}

/// The bytes that a load or a store touches.
pub fn stored_size(aggregates: &Aggregates, ty: Type) -> usize {
    if ty.is_aggregate() { aggregates.size(ty) as usize } else { ty.bits().div_ceil(8) as usize }
}

/// Visits the place in memory of each word of a value: its offset and its width, in bits.
pub fn for_each_word(aggregates: &Aggregates, ty: Type, start: usize, visit: &mut impl FnMut(usize, u32)) {
    for (field, offset) in (0..).map_while(|index| aggregates.field(ty, index)) {
        for_each_word(aggregates, field, start + 8 * offset as usize, visit);
    }
    let width = ty.element_bits();
    for element in 0..ty.length() {
        for low in (0..width).step_by(64) {
            visit(start + (element * width + low) as usize, (width - low).min(64));
        }
    }
}

/// Appends the words of a value that is undefined.
pub fn push_undefined(aggregates: &Aggregates, ty: Type, words: &mut Vec<Word>) {
    for_each_word(aggregates, ty, 0, &mut |_, width| words.push(Word::UNDEFINED.cut(width)));
}

/// Makes `image` the bytes of a value in memory. Padding is undefined.
pub fn pack(aggregates: &Aggregates, ty: Type, words: &[Word], image: &mut Bytes) {
    image.reset(stored_size(aggregates, ty));
    let mut words = words.iter();
    for_each_word(aggregates, ty, 0, &mut |offset, width| {
        let word = words.next().expect("a value has all of its words");
        write_field(&mut image.bits, offset, width, word.bits);
        write_field(&mut image.undefined, offset, width, word.undefined);
    });
}

/// Appends the words of the value whose bytes start at `start`.
pub fn unpack(aggregates: &Aggregates, ty: Type, image: &Bytes, start: usize, words: &mut Vec<Word>) {
    for_each_word(aggregates, ty, 8 * start, &mut |offset, width| {
        let read = |bytes| read_field(bytes, offset, width);
        words.push(Word { bits: read(&image.bits), undefined: read(&image.undefined) });
    });
}

#[inline]
fn read_field(bytes: &[u8], offset: usize, width: u32) -> u64 {
    let touched = &bytes[offset / 8..(offset + width as usize).div_ceil(8)];
    let window = touched.iter().rfold(0, |window, &byte| window << 8 | u128::from(byte));
    (window >> (offset % 8)) as u64 & ones(width)
}

#[inline]
fn write_field(bytes: &mut [u8], offset: usize, width: u32, bits: u64) {
    let (mut mask, mut bits) = (u128::from(ones(width)) << (offset % 8), u128::from(bits) << (offset % 8));
    for byte in &mut bytes[offset / 8..(offset + width as usize).div_ceil(8)] {
        *byte = *byte & !mask as u8 | (bits & mask) as u8;
        (mask, bits) = (mask >> 8, bits >> 8);
    }
}
