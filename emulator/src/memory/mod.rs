//! Memory: bytes that may be undefined, the global address space, and what atomics do to a value.

mod atomic;
mod global;

use std::ops::Range;

pub(crate) use atomic::Atomic;
pub(crate) use global::{GlobalMemory, Region};

use crate::wave::{RUBBISH, Tracked};

#[derive(Clone, Default)]
pub(crate) struct Bytes {
    pub bits: Vec<u8>,
    /// Empty while every bit is defined.
    undefined: Vec<u8>,
}

impl Bytes {
    pub fn defined(bits: Vec<u8>) -> Self {
        Self { bits, undefined: Vec::new() }
    }

    pub fn undefined(size: usize) -> Self {
        Self { bits: vec![RUBBISH as u8; size], undefined: vec![u8::MAX; size] }
    }

    pub fn len(&self) -> usize {
        self.bits.len()
    }

    /// Reads up to four bytes.
    #[inline]
    pub fn read(&self, range: Range<usize>) -> Tracked<u32> {
        let undefined = self.undefined.get(range.clone()).map_or(0, little_endian);
        Tracked { bits: little_endian(&self.bits[range]), undefined }
    }

    /// Writes up to four bytes.
    #[inline]
    pub fn write(&mut self, range: Range<usize>, value: Tracked<u32>) {
        if value.undefined != 0 {
            self.undefined.resize(self.bits.len(), 0);
        }
        if let Some(undefined) = self.undefined.get_mut(range.clone()) {
            put_little_endian(undefined, value.undefined);
        }
        put_little_endian(&mut self.bits[range], value.bits);
    }

    pub fn define(&mut self, offset: usize, bytes: &[u8]) {
        let range = offset..offset + bytes.len();
        self.bits[range.clone()].copy_from_slice(bytes);
        if let Some(undefined) = self.undefined.get_mut(range) {
            undefined.fill(0);
        }
    }
}

#[inline]
fn little_endian(bytes: &[u8]) -> u32 {
    match bytes.first_chunk() {
        Some(&dword) => u32::from_le_bytes(dword),
        None => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)),
    }
}

#[inline]
fn put_little_endian(bytes: &mut [u8], value: u32) {
    match bytes.first_chunk_mut() {
        Some(dword) => *dword = value.to_le_bytes(),
        None => bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
}
