//! What a run gives, and how two runs are compared.

use crate::ir::{Block, Value};
use std::fmt;

/// Memory that knows which of its bits are defined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bytes {
    /// Undefined bits read as 0.
    pub bits: Vec<u8>,
    /// For each byte, a mask of its undefined bits.
    pub undefined: Vec<u8>,
}

impl Bytes {
    pub(super) fn defined(bits: Vec<u8>) -> Self {
        Self { undefined: vec![0; bits.len()], bits }
    }

    /// Sets the length, and makes every bit undefined.
    pub(super) fn reset(&mut self, length: usize) {
        self.resize(0);
        self.resize(length);
    }

    /// New bytes are undefined.
    pub(super) fn resize(&mut self, length: usize) {
        self.bits.resize(length, 0);
        self.undefined.resize(length, u8::MAX);
    }

    pub(super) fn define(&mut self, offset: usize, bits: &[u8]) {
        self.bits[offset..][..bits.len()].copy_from_slice(bits);
        self.undefined[offset..][..bits.len()].fill(0);
    }

    pub(super) fn copy(&mut self, to: usize, source: &Self, from: usize, length: usize) {
        self.bits[to..][..length].copy_from_slice(&source.bits[from..][..length]);
        self.undefined[to..][..length].copy_from_slice(&source.undefined[from..][..length]);
    }

    /// Checks that `found`, which has the same length, agrees in every bit that is defined here.
    pub fn compare(&self, found: &[u8]) -> Result<(), Mismatch> {
        self.compare_with(found, &vec![0; found.len()])
    }

    fn compare_with(&self, bits: &[u8], undefined: &[u8]) -> Result<(), Mismatch> {
        assert_eq!(self.bits.len(), bits.len(), "compared memories have one length");
        let differs = |&at: &usize| ((self.bits[at] ^ bits[at]) | undefined[at]) & !self.undefined[at] != 0;
        let Some(first) = (0..bits.len()).find(differs) else { return Ok(()) };
        let offset = first & !3;
        let dword = |bytes: &[u8]| bytes[offset..].iter().take(4).rfold(0, |sum, &byte| sum << 8 | u32::from(byte));
        let (expected, found) = (dword(&self.bits), dword(bits));
        Err(Mismatch { memory: None, offset, expected, found, undefined: dword(undefined) & !dword(&self.undefined) })
    }
}

/// The first dword in which two memories differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The argument's position. Mapped memories are counted after the arguments.
    pub memory: Option<usize>,
    pub offset: usize,
    pub expected: u32,
    pub found: u32,
    /// The bits that should be defined and are not.
    pub undefined: u32,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(memory) = self.memory {
            write!(f, "argument {memory}, ")?;
        }
        write!(f, "byte {}: expected {:#010x}, found {:#010x}", self.offset, self.expected, self.found)?;
        if self.undefined != 0 {
            write!(f, " with the bits {:#010x} undefined", self.undefined)?;
        }
        Ok(())
    }
}

impl std::error::Error for Mismatch {}

/// The memory after a launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// One for each argument; empty for those that are not buffers.
    pub buffers: Vec<Bytes>,
    pub mapped: Vec<Bytes>,
    /// The instructions run, each counted once for a group of converged threads.
    pub steps: u64,
}

impl Outcome {
    pub fn buffer(&self, argument: usize) -> &Bytes {
        &self.buffers[argument]
    }

    /// Checks that every bit that is defined here is defined and the same after another run of the same launch.
    pub fn compare(&self, after: &Self) -> Result<(), Mismatch> {
        let pairs = self.buffers.iter().chain(&self.mapped).zip(after.buffers.iter().chain(&after.mapped));
        pairs.enumerate().try_for_each(|(index, (expected, found))| {
            let located = |mismatch| Mismatch { memory: Some(index), ..mismatch };
            expected.compare_with(&found.bits, &found.undefined).map_err(located)
        })
    }
}

/// A value as one group of converged threads sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// Where the group is.
    pub block: Block,
    pub value: Value,
    /// The value is an operand or an edge's argument here. Otherwise this is its definition.
    pub is_use: bool,
    /// No defined bit differs between the threads.
    pub agrees: bool,
}
