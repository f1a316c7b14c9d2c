//! What a target tells the scheduler of its instructions, and what a program may ask of it.

use crate::{Opcode, Operation, Properties};

bitflags::bitflags! {
    /// Kinds of instruction, as a [`Directive`] names them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u8 {
        /// Scalar arithmetic.
        const SCALAR = 1 << 0;
        /// Vector arithmetic, but for the next two.
        const VECTOR = 1 << 1;
        /// Transcendental functions.
        const TRANSCENDENTAL = 1 << 2;
        /// Matrix instructions.
        const MATRIX = 1 << 3;
        /// Vector loads of other memory than the workgroup's.
        const MEMORY_READ = 1 << 4;
        /// Likewise, stores.
        const MEMORY_WRITE = 1 << 5;
        /// Loads of the workgroup's memory.
        const LOCAL_READ = 1 << 6;
        /// Likewise, stores.
        const LOCAL_WRITE = 1 << 7;
    }
}

/// What an instruction keeps busy. The next for an arithmetic pipe waits until it is free, and accesses queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pipe {
    /// Scalar arithmetic, and whatever has no other pipe.
    #[default]
    Scalar,
    /// Vector arithmetic.
    Vector,
    /// Transcendentals, which run beside vector arithmetic.
    Transcendental,
    /// Matrix instructions, if they do too.
    Matrix,
    /// The workgroup's memory.
    Local,
    /// Other memory.
    Memory,
}

/// What an instruction takes, in cycles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// None for one that no directive can name.
    pub kinds: Kinds,
    /// Where it runs.
    pub pipe: Pipe,
    /// Until the wave's next instruction can issue.
    pub issue: u16,
    /// Until its pipe is free.
    pub busy: u16,
    /// Until its results can be read, or a store is complete.
    pub latency: u16,
    /// Until a scalar result can be read, or any by a matrix instruction as a factor.
    pub slow_latency: u16,
    /// Until a matrix instruction can add to its result.
    pub chain_latency: u16,
    /// It is a barrier that waits for every earlier load, and not only for the workgroup's memory.
    pub drains_loads: bool,
}

/// The timing of a processor.
pub trait Model {
    /// For a target's own opcodes.
    fn cost(&self, operation: &Operation) -> Cost;
}

/// A pseudo-instruction that steers the scheduler. It has no operands and no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// Only instructions of these kinds may move across it.
    Barrier(Kinds),
    /// So many earlier instructions of these kinds form a group. The groups of one pipeline issue in the order of
    /// their directives, as far as dependences allow.
    Group {
        /// Which instructions may join.
        kinds: Kinds,
        /// How many.
        size: u16,
        /// Any number.
        pipeline: u32,
    },
    /// Instructions of these kinds are spread evenly between the matrix instructions round it.
    Interleave(Kinds),
}

impl Directive {
    /// The pseudo-instruction.
    pub fn operation(self) -> Operation {
        let (opcode, kinds, rest) = match self {
            Self::Barrier(kinds) => (Opcode::SCHEDULE_BARRIER, kinds, 0),
            Self::Group { kinds, size, pipeline } => {
                (Opcode::SCHEDULE_GROUP, kinds, u64::from(size) << 16 | u64::from(pipeline) << 32)
            }
            Self::Interleave(kinds) => (Opcode::INTERLEAVE, kinds, 0),
        };
        Operation { modifiers: u64::from(kinds.bits()) | rest, ..Operation::new(opcode, Properties::DIRECTIVE) }
    }

    #[inline]
    pub(crate) fn of(&Operation { opcode, modifiers, .. }: &Operation) -> Option<Self> {
        let kinds = Kinds::from_bits_retain(modifiers as u8);
        match opcode {
            Opcode::SCHEDULE_BARRIER => Some(Self::Barrier(kinds)),
            Opcode::SCHEDULE_GROUP => {
                Some(Self::Group { kinds, size: (modifiers >> 16) as u16, pipeline: (modifiers >> 32) as u32 })
            }
            Opcode::INTERLEAVE => Some(Self::Interleave(kinds)),
            _ => None,
        }
    }
}
