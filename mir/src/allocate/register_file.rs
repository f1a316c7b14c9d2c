//! What a target tells of each register file.

use std::ops::Range;

use smallvec::SmallVec;

use crate::data::register_set::MAX_REGISTERS;
use crate::{Constraint, File, Function, Instruction, Operation, Register, RegisterSet};

/// The registers that the allocator may use in one file.
#[derive(Clone, Debug)]
pub struct RegisterFile {
    /// Register counts in rising order, up to 512. Each costs more than the one before, so the
    /// allocator takes the first that is enough, and spills only at the last.
    pub capacities: SmallVec<[Register; 16]>,
    /// Registers beyond all capacities, for the operands that are pinned to them or prefer them.
    pub special: Range<Register>,
    /// Registers that are kept from the allocator, such as a stack pointer. No operand is pinned to one.
    pub reserved: RegisterSet,
    /// A tuple starts at a multiple of its width rounded up to a power of two, or of this if it is less.
    pub max_alignment: Register,
    /// Whether adjacent loads may be replayed together, so that their results had better keep off their operands.
    pub replays_loads: bool,
    /// The part of the vector file that only some operands can name.
    pub upper_bank: Option<UpperBank>,
}

/// The registers from `start` on. No tuple lies in both banks, but moves go between any two registers.
#[derive(Clone, Copy, Debug)]
pub struct UpperBank {
    /// Its first register.
    pub start: Register,
    /// A bit for each operand of an instruction that may be there, the definitions first.
    pub operands: fn(&Operation) -> u32,
}

impl RegisterFile {
    /// A file of one bank, with no special or reserved register and no replay.
    pub fn new(capacities: impl IntoIterator<Item = Register>, max_alignment: Register) -> Self {
        let (capacities, reserved) = (capacities.into_iter().collect(), RegisterSet::default());
        Self { capacities, special: 0..0, reserved, max_alignment, replays_loads: false, upper_bank: None }
    }

    /// A tuple of `width` values starts at a multiple of this.
    #[inline]
    pub fn alignment(&self, width: usize) -> usize {
        width.next_power_of_two().min(self.max_alignment.into())
    }

    /// A capacity that holds the operands of any one instruction of `function`, however they are constrained.
    pub fn least_capacity(&self, function: &Function, file: File) -> usize {
        let demand = |instruction: &Instruction| {
            let (mut pinned, mut others) = (0, 0);
            for operand in function.definitions(instruction).iter().chain(function.uses(instruction)) {
                match operand.constraint() {
                    _ if function.file(operand) != Some(file) => {}
                    Constraint::Tied(_) => {}
                    Constraint::Pinned(first) if self.special.contains(&first.into()) => {}
                    Constraint::Pinned(first) => pinned = pinned.max(usize::from(first) + operand.width()),
                    _ => others += operand.width().next_multiple_of(self.alignment(operand.width())),
                }
            }
            let avoided = self.reserved | function.clobbered(instruction.operation.clobbers, file);
            let mut first = pinned.next_multiple_of(self.max_alignment.into());
            while avoided.overlaps(first..(first + others).min(MAX_REGISTERS)) {
                first += usize::from(self.max_alignment);
            }
            first + others
        };
        function.instructions.items().iter().map(demand).max().unwrap_or(0).max(1)
    }

    /// The first capacity of at least `count` registers, else the last.
    pub(crate) fn capacity_for(&self, count: usize) -> usize {
        let enough = self.capacities.iter().find(|&&capacity| self.usable_count(capacity.into()) >= count);
        usize::from(*enough.or(self.capacities.last()).expect("a file has a capacity"))
    }

    /// The first capacity above `capacity`.
    pub(crate) fn next_capacity(&self, capacity: usize) -> Option<usize> {
        self.capacities.iter().map(|&it| usize::from(it)).find(|&next| next > capacity)
    }

    /// How many of the first `capacity` registers are not reserved.
    pub(crate) fn usable_count(&self, capacity: usize) -> usize {
        if self.reserved.is_empty() { capacity } else { (RegisterSet::from(0..capacity) - self.reserved).len() }
    }

    /// Where the lower bank ends at `capacity`.
    #[inline]
    pub(crate) fn lower_end(&self, capacity: usize) -> usize {
        self.upper_bank.map_or(capacity, |bank| capacity.min(bank.start.into()))
    }

    /// The registers that any operand may have at `capacity`.
    pub(crate) fn lower_registers(&self, capacity: usize) -> RegisterSet {
        RegisterSet::from(0..self.lower_end(capacity)) - self.reserved
    }

    #[inline]
    pub(crate) fn is_upper(&self, register: usize) -> bool {
        self.upper_bank
            .is_some_and(|bank| register >= bank.start.into() && !self.special.contains(&(register as Register)))
    }

    /// As [`UpperBank::operands`].
    #[inline]
    pub(crate) fn upper_operands(&self, operation: &Operation) -> u32 {
        self.upper_bank.map_or(0, |bank| (bank.operands)(operation))
    }

    /// Whether `width` registers from `first` on exist at `capacity`, within one bank.
    #[inline]
    pub(crate) fn contains(&self, capacity: usize, first: usize, width: usize) -> bool {
        let end = first + width;
        (end <= capacity && self.is_upper(first) == self.is_upper(end - 1) && !self.reserved.overlaps(first..end))
            || (first >= self.special.start.into() && end <= self.special.end.into())
    }
}
