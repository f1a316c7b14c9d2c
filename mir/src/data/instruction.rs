//! Instructions, without their operands.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::File;

/// A target's opcode, or a pseudo-instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode(pub u16);

impl Opcode {
    /// Defines the kernel's inputs, each pinned to its register. It comes first in the entry block.
    pub const INPUTS: Self = Self(0xffff);
    /// Ends a thread block. Active lanes whose bit is set in its one use, a lane mask, take
    /// thread edge 0, and the others thread edge 1. It has no code.
    pub const DIVERGENT_BRANCH: Self = Self(0xfffe);
    /// Gives new names to the values of its one use. The definition is tied to the use, so it has no code.
    pub const COPY: Self = Self(0xfffd);
    /// These three are made by [`Directive::operation`](crate::Directive::operation).
    pub(crate) const SCHEDULE_BARRIER: Self = Self(0xfffc);
    pub(crate) const SCHEDULE_GROUP: Self = Self(0xfffb);
    pub(crate) const INTERLEAVE: Self = Self(0xfffa);
}

bitflags::bitflags! {
    /// All that the passes know about what an instruction does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// Stays even if its results are unused, and keeps its order with others of its kind.
        const EFFECTS = 1 << 0;
        /// Reads memory. With no address space named, that memory never changes.
        const LOAD = 1 << 1;
        /// Writes memory, so it stays even if its results are unused.
        const STORE = 1 << 2;
        /// Stays, and no access to memory that may change moves across it.
        const BARRIER = 1 << 3;
        /// Its one definition is its first use, a constant, with the low dword first.
        const RECOMPUTABLE = 1 << 4;
        /// Writes its vector results in inactive lanes too.
        const WRITES_INACTIVE_LANES = 1 << 5;
        /// The last of its block: a branch, or the end of the program.
        const TERMINATOR = 1 << 6;
        /// Its scalar results are the same for all active lanes, whatever its operands.
        const UNIFORM_RESULT = 1 << 7;
        /// May access memory that all workgroups share.
        const GLOBAL = 1 << 8;
        /// May access the workgroup's memory.
        const LOCAL = 1 << 9;
        /// May access the lane's own memory.
        const PRIVATE = 1 << 10;
        /// Changes how other instructions compute, so none moves across it.
        const CHANGES_MODE = 1 << 11;
        /// Only steers the scheduler. It stays, and has no code.
        const DIRECTIVE = 1 << 12;
    }
}

impl Properties {
    /// An instruction with any of these stays though nothing uses it, and keeps its order with the others that do.
    pub(crate) const KEPT: Self = Self::EFFECTS.union(Self::STORE).union(Self::BARRIER).union(Self::TERMINATOR);
}

/// The registers that an instruction destroys, as [`Builder::clobbers`](super::Builder::clobbers) named them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClobberId(u16);

impl ClobberId {
    /// No register.
    pub const NONE: Self = Self(0);
    /// The most sets that one function may name. Instructions may share a set.
    pub const LIMIT: usize = u16::MAX as usize;
}

impl EntityRef for ClobberId {
    fn new(index: usize) -> Self {
        Self(u16::try_from(index).expect("a function names at most `ClobberId::LIMIT` sets"))
    }

    fn index(self) -> usize {
        self.0.into()
    }
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    /// Bits that only the target understands.
    pub modifiers: u64,
    /// Which instruction this is.
    pub opcode: Opcode,
    /// What the passes need to know.
    pub properties: Properties,
    /// Accesses of different classes never overlap, except that class 0 may overlap any.
    pub alias_class: u16,
    /// The registers that it destroys besides those of its definitions.
    pub clobbers: ClobberId,
}

impl Operation {
    /// An operation with no modifiers, alias class or clobbers.
    pub const fn new(opcode: Opcode, properties: Properties) -> Self {
        Self { modifiers: 0, opcode, properties, alias_class: 0, clobbers: ClobberId::NONE }
    }
}

/// Where in the input an instruction comes from. Only the target understands the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin(pub u32);

impl Origin {
    /// Of what no part of the input asked for.
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// An operation and the place of its operands in the function.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// What it does.
    pub operation: Operation,
    /// Where it comes from.
    pub origin: Origin,
    pub(super) first_operand: u32,
    pub(super) definition_count: u8,
    pub(super) use_count: u8,
    /// The values of all its operands lie in one list too, those that it defines first.
    pub(super) first_value: u32,
    pub(super) defined_value_count: u16,
    pub(super) used_value_count: u16,
    pub(crate) contents: Contents,
}

bitflags::bitflags! {
    /// What is among the operands of an instruction, so that a pass can go by it without looking at them.
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Contents: u8 {
        const SCALARS = 1 << 0;
        const VECTORS = 1 << 1;
        const PHYSICAL = 1 << 2;
    }
}

impl From<File> for Contents {
    fn from(file: File) -> Self {
        if file == File::Scalar { Self::SCALARS } else { Self::VECTORS }
    }
}

impl Instruction {
    /// Whether it has any of `properties`.
    pub fn has(&self, properties: Properties) -> bool {
        self.operation.properties.intersects(properties)
    }

    /// Where the values of its operands lie in the function's list of them.
    pub(crate) fn value_indices(&self) -> Range<usize> {
        let first = self.first_value as usize;
        first..first + usize::from(self.defined_value_count) + usize::from(self.used_value_count)
    }

    /// The numbers of its definitions among all operands of the function.
    pub fn definition_indices(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first + self.definition_count as usize
    }

    /// The numbers of its uses among all operands of the function. They follow the definitions.
    pub fn use_indices(&self) -> Range<usize> {
        let first = self.definition_indices().end;
        first..first + self.use_count as usize
    }
}
