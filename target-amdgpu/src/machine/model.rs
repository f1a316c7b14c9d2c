//! What the scheduler and the allocator ask of an operation: its timing, whether it is cheap to repeat, and which of
//! its operands may be accumulation registers.

use std::cell::Cell;

use gpuc_isa_amdgpu::{self as isa, Properties, Target};
use gpuc_mir::{self as mir, Cost, Kinds, Operation, Pipe};

use super::meaning::Meaning;
use super::pseudo;

/// After an MFMA's last pass, so many wait states go by before anything but an MFMA's addend may read its result.
const MATRIX_RESULT_STATES: u16 = 3;

/// Where a transcendental's result may be read too early, so many more cycles leave room for the instructions that
/// spare its reader a wait.
const TRANSCENDENTAL_ROOM: u16 = 8;

/// A kernel has few different opcodes, so the costs of so many are remembered.
const REMEMBERED: usize = 64;

pub(super) struct Model<'a> {
    target: &'a Target,
    costs: [Cell<Option<(mir::Opcode, Cost)>>; REMEMBERED],
}

impl mir::Model for Model<'_> {
    fn cost(&self, operation: &Operation) -> Cost {
        let place = &self.costs[usize::from(operation.opcode.0) % REMEMBERED];
        match place.get() {
            // Only the cost of a wait depends on its modifiers.
            Some((opcode, cost)) if opcode == operation.opcode && opcode != pseudo::WAIT => cost,
            _ => {
                let cost = self.work_out(operation);
                place.set(Some((operation.opcode, cost)));
                cost
            }
        }
    }
}

impl<'a> Model<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, costs: [const { Cell::new(None) }; _] }
    }

    #[inline(never)]
    fn work_out(&self, operation: &Operation) -> Cost {
        let (target, timing) = (self.target, &self.target.processor.timing);
        let issue = timing.issue;
        let opcode = match Meaning::of(operation) {
            Meaning::Machine(opcode, ..) => opcode,
            other => {
                let drains_loads = matches!(other, Meaning::Wait(counters) if counters.contains(isa::Counters::VM));
                return Cost { issue, drains_loads, ..Cost::default() };
            }
        };
        let isa::Cost { pipe, busy, latency } = target.cost(opcode);
        let plain = |kinds, pipe| Cost {
            kinds,
            pipe,
            issue,
            busy,
            latency,
            slow_latency: latency,
            chain_latency: latency,
            drains_loads: false,
        };
        let access = |read, write, pipe, bytes_per_cycle: u32| {
            let info = opcode.info();
            let data = info.defs().first().or(info.uses().last()).map_or(1, |it| it.dwords(target.wave));
            // The other SIMDs of the compute unit run the same code.
            let busy = (4 * u32::from(data) * target.wave.lanes() * timing.simds_per_unit / bytes_per_cycle) as u16;
            let (kinds, latency) = (if opcode.has(Properties::STORES) { write } else { read }, latency + busy);
            Cost { busy, latency, slow_latency: latency, chain_latency: latency, ..plain(kinds, pipe) }
        };
        let forwarded = latency.max((timing.forwarding_states + 1) * issue);
        match pipe {
            _ if opcode.has(Properties::MATRIX) => {
                let is_mfma = opcode.passes(target.processor) > 0;
                let read = latency + if is_mfma { (MATRIX_RESULT_STATES + 1) * issue } else { 0 };
                let pipe = if pipe == isa::Pipe::Matrix { Pipe::Matrix } else { Pipe::Vector };
                Cost { latency: read, slow_latency: read, ..plain(Kinds::MATRIX, pipe) }
            }
            isa::Pipe::Control => plain(Kinds::empty(), Pipe::Scalar),
            isa::Pipe::Scalar => plain(Kinds::SCALAR, Pipe::Scalar),
            isa::Pipe::Vector | isa::Pipe::Matrix => {
                Cost { slow_latency: forwarded, chain_latency: forwarded, ..plain(Kinds::VECTOR, Pipe::Vector) }
            }
            isa::Pipe::Transcendental => {
                let waits = target.processor.suffers(isa::Errata::TRANSCENDENTAL_USE);
                let latency = latency + if waits { TRANSCENDENTAL_ROOM } else { issue };
                Cost { latency, ..plain(Kinds::TRANSCENDENTAL, Pipe::Transcendental) }
            }
            isa::Pipe::ScalarMemory => plain(Kinds::empty(), Pipe::Memory),
            isa::Pipe::Lds => access(Kinds::LOCAL_READ, Kinds::LOCAL_WRITE, Pipe::Local, 4 * timing.lds_banks),
            // Nothing in the block waits for it but at the program's own word, which may be iterations away.
            isa::Pipe::VectorMemory if opcode.has(Properties::INTO_LDS) => Cost {
                latency: issue,
                slow_latency: issue,
                chain_latency: issue,
                ..plain(Kinds::MEMORY_READ, Pipe::Memory)
            },
            isa::Pipe::VectorMemory => {
                access(Kinds::MEMORY_READ, Kinds::MEMORY_WRITE, Pipe::Memory, timing.vector_memory_bytes)
            }
        }
    }
}

/// As [`mir::UpperBank::operands`]. One bit of an encoding may serve several operands. An MFMA's result is tied to its
/// addend, so the two agree. An access gets the choice only if it has one operand of data.
pub(super) fn accumulation_operands(operation: &Operation) -> u32 {
    if operation.properties.contains(mir::Properties::RECOMPUTABLE) {
        return 1;
    }
    let Meaning::Machine(opcode, ..) = Meaning::of(operation) else { return 0 };
    let bits = u32::from(opcode.info().in_either_vector_file);
    if opcode.has(Properties::MATRIX) || bits.is_power_of_two() && !opcode.has(Properties::ATOMIC) { bits } else { 0 }
}

/// Whether it is one step of integer arithmetic within each lane.
pub(super) fn is_cheap(operation: &Operation) -> bool {
    use isa::Opcode::*;
    const CHEAP: [isa::Opcode; 6] = [VAddU32, VAndB32, VOrB32, VXorB32, VLshlrevB32, VLshrrevB32];
    CHEAP.iter().any(|&opcode| *operation == Operation::new(mir::Opcode(opcode as u16), mir::Properties::empty()))
}
