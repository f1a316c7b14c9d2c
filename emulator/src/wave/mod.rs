//! The state of one wave.

mod registers;

use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) use registers::{RUBBISH, Register, Registers, Tracked, Width, lanes_of};

use crate::FaultKind;
use crate::alu::float::Mode;
use crate::checks::{Hazards, Waits};
use crate::error::Checked;
use crate::memory::Bytes;
use crate::program::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Running,
    AtBarrier,
    Ended,
}

/// How far a wave is through a barrier that is signalled first and waited for later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    Unsignalled,
    Signalled,
    /// All waves have signalled, so the wait will let it through.
    Admitted,
}

pub(crate) struct Wave {
    /// The position in the workgroup.
    pub index: usize,
    pub size: usize,
    pub progress: Progress,
    pub arrival: Arrival,
    /// The address of the instruction that is running, or ran last.
    pub current: u64,
    pub next: u64,
    pub registers: Registers,
    pub mode: Mode,
    /// `s_set_gpr_idx_on` is in force.
    pub is_indexing: bool,
    /// The scratch memory of each lane in turn.
    pub private: Bytes,
    pub waits: Waits,
    pub hazards: Hazards,
}

impl Wave {
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.size)
    }

    /// A hash of all that decides what the wave does next, apart from memory.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.index, self.next, self.mode.bits).hash(&mut hasher);
        self.registers.hash(&mut hasher);
        hasher.finish()
    }

    /// Where the wave's part of all scratch memory starts.
    pub fn scratch_offset(&self) -> u64 {
        (self.index as u64 + 1) << 24
    }

    pub fn mask_width(&self) -> Width {
        Width::holding(self.size as u32)
    }

    pub fn mask(&self, register: Register) -> Tracked<u64> {
        self.registers.get(register, self.mask_width(), 0)
    }

    /// The active lanes. No instruction may depend on an exec that has undefined bits.
    #[inline]
    pub fn exec(&self) -> Checked<u64> {
        let exec = self.mask(Register::EXEC);
        match lanes_of(exec.undefined).next() {
            None => Ok(exec.bits),
            Some(lane) => Err(FaultKind::Undefined.because("the lane's bit of exec is undefined").in_lane(lane)),
        }
    }

    /// An operand that is left out reads as 0.
    #[inline]
    pub fn read(&self, place: Place, width: Width, lane: usize) -> Tracked<u64> {
        match place {
            Place::Register(register) => self.registers.get(register, width, lane),
            Place::Constant(bits) => Tracked::defined(bits),
            Place::Nowhere => Tracked::default(),
        }
    }

    /// Up to 32 bits from any place in a tuple. A constant stands for each of its dwords.
    pub fn read_bits(&self, tuple: Place, lane: usize, start: usize, width: u32) -> Tracked<u64> {
        let shift = start as u32 % 32;
        self.read(tuple.plus(start / 32), Width::holding(shift + width), lane)
            .map(|bits| bits >> shift & ((1 << width) - 1))
    }

    /// Leaves the other bits of the tuple as they are.
    pub fn write_bits(&mut self, tuple: Place, lane: usize, start: usize, width: u32, value: Tracked<u64>) {
        let (place, shift) = (tuple.plus(start / 32), start as u32 % 32);
        let (registers, mask) = (Width::holding(shift + width), ((1 << width) - 1) << shift);
        let merged = self.read(place, registers, lane).combine(value, |old, new| old & !mask | new << shift & mask);
        self.write(place, registers, lane, merged);
    }

    #[inline]
    pub fn write(&mut self, place: Place, width: Width, lane: usize, value: Tracked<u64>) {
        if let Place::Register(register) = place {
            self.registers.set(register, width, lane, value);
        }
    }
}
