//! How long instructions take: estimates, for the scheduler to plan with and for the emulator to count with.
//!
//! The rates are those of AMD's guides and data sheets. The latencies of arithmetic are those of LLVM's scheduling
//! models. Those of memory are round figures for a hit in the nearest cache that a stream of data would find.

use crate::{Opcode, Processor, Properties, Target, Unit, ValueType};

/// What an instruction keeps busy. Those for memory serve all SIMDs of a compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Control,
    Scalar,
    Vector,
    Transcendental,
    Matrix,
    ScalarMemory,
    Lds,
    VectorMemory,
}

impl Pipe {
    pub const COUNT: usize = Self::VectorMemory as usize + 1;
}

/// In cycles: how long one pass of a wave keeps its pipe busy, and how long after its issue the result is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub busy: u16,
    pub latency: u16,
}

const fn rate(busy: u16, latency: u16) -> Rate {
    Rate { busy, latency }
}

/// The timing of one processor. All times are in cycles.
#[derive(Debug)]
pub struct Timing {
    /// A wave issues at most one instruction in so many.
    pub issue: u16,
    /// The lanes of one pass. A wider wave takes two for vector arithmetic.
    pub pass_lanes: u32,
    pub scalar: Rate,
    pub vector: Rate,
    pub conversion: Rate,
    /// Of 32-bit integers.
    pub multiplication: Rate,
    /// Of 64-bit integers.
    pub wide: Rate,
    pub double: Rate,
    pub transcendental: Rate,
    pub double_transcendental: Rate,
    /// For a matrix instruction whose row gives no passes. It runs on the vector pipe.
    pub wmma: Rate,
    /// The wait states after vector arithmetic before its mask may be read, or its result by a matrix instruction.
    pub forwarding_states: u16,
    pub scalar_memory_latency: u16,
    pub lds_latency: u16,
    pub vector_memory_latency: u16,
    /// Each is a dword wide, and serves one address in a cycle.
    pub lds_banks: u32,
    /// What the first cache of a compute unit moves in a cycle.
    pub vector_memory_bytes: u32,
    pub simds_per_unit: u32,
}

impl Timing {
    pub(crate) const CDNA3: Self = Self {
        issue: 4,
        pass_lanes: 64,
        scalar: rate(4, 4),
        vector: rate(4, 4),
        conversion: rate(4, 16),
        multiplication: rate(4, 4),
        wide: rate(4, 4),
        double: rate(4, 4),
        transcendental: rate(16, 16),
        double_transcendental: rate(16, 16),
        wmma: rate(0, 0),
        forwarding_states: 2,
        scalar_memory_latency: 80,
        lds_latency: 64,
        vector_memory_latency: 400,
        lds_banks: 32,
        vector_memory_bytes: 64,
        simds_per_unit: 4,
    };

    pub(crate) const RDNA3: Self = Self {
        issue: 1,
        pass_lanes: 32,
        scalar: rate(1, 2),
        vector: rate(1, 5),
        conversion: rate(1, 5),
        multiplication: rate(4, 8),
        wide: rate(2, 6),
        double: rate(32, 38),
        transcendental: rate(4, 10),
        double_transcendental: rate(32, 40),
        wmma: rate(32, 36),
        forwarding_states: 0,
        simds_per_unit: 2,
        ..Self::CDNA3
    };
}

/// What one instruction takes. A memory access keeps its pipe busy for longer, by its size and addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    pub pipe: Pipe,
    pub busy: u16,
    pub latency: u16,
}

impl Target {
    pub fn cost(&self, opcode: Opcode) -> Cost {
        let (timing, info) = (&self.processor.timing, opcode.info());
        let memory = |pipe, latency| Cost { pipe, busy: 1, latency };
        let (pipe, Rate { busy, latency }) = match info.unit {
            Unit::Control => (Pipe::Control, rate(0, timing.issue)),
            Unit::ScalarAlu => (Pipe::Scalar, timing.scalar),
            Unit::ScalarMemory => return memory(Pipe::ScalarMemory, timing.scalar_memory_latency),
            Unit::Lds => return memory(Pipe::Lds, timing.lds_latency),
            Unit::VectorMemory => return memory(Pipe::VectorMemory, timing.vector_memory_latency),
            Unit::VectorAlu if opcode.has(Properties::MATRIX) => matrix(self.processor, opcode),
            Unit::VectorAlu => {
                let (pipe, Rate { busy, latency }) = arithmetic(timing, opcode);
                let second = if self.wave.lanes() > timing.pass_lanes { busy } else { 0 };
                (pipe, rate(busy + second, latency + second))
            }
        };
        Cost { pipe, busy, latency }
    }
}

fn matrix(processor: &Processor, opcode: Opcode) -> (Pipe, Rate) {
    let cycles = 4 * u16::from(opcode.passes(processor));
    match cycles {
        0 => (Pipe::Vector, processor.timing.wmma),
        _ if opcode.has(Properties::DOUBLE_MATRIX) => (Pipe::Vector, rate(cycles, cycles)),
        _ => (Pipe::Matrix, rate(cycles, cycles)),
    }
}

fn arithmetic(timing: &Timing, opcode: Opcode) -> (Pipe, Rate) {
    use Opcode::*;
    let info = opcode.info();
    let has = |ty| [info.defs(), info.uses()].iter().any(|operands| operands.first().is_some_and(|it| it.ty == ty));
    let own = match opcode {
        _ if opcode.has(Properties::TRANSCENDENTAL) => {
            let own = if has(ValueType::F64) { timing.double_transcendental } else { timing.transcendental };
            return (Pipe::Transcendental, own);
        }
        VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32 => timing.multiplication,
        _ if has(ValueType::F64) => timing.double,
        _ if has(ValueType::B64) || has(ValueType::I64) => timing.wide,
        _ if info.format == crate::Format::Vop1 && info.name().starts_with("v_cvt") => timing.conversion,
        _ => timing.vector,
    };
    (Pipe::Vector, own)
}
