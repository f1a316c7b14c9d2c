//! What the opcodes and physical registers of the MachineIR stand for on this target.

use gpuc_isa_amdgpu::{Counters, Form, Format, Modifiers, Opcode, Properties};
use gpuc_mir::{self as mir, Operation, Physical, Syntax};

use super::{pseudo, registers};
use crate::finish::Tracking;

pub(super) enum Meaning {
    Machine(Opcode, Form, Modifiers),
    Wait(Counters),
    Tracking(Tracking),
    Address { symbol: u32 },
    Call,
    Return,
    StackTop,
    Snippet(usize),
    NoCode,
}

impl Meaning {
    #[inline]
    pub fn of(operation: &Operation) -> Self {
        let machine = |opcode, form| Self::Machine(opcode, form, Modifiers::from_bits(operation.modifiers));
        match (Opcode::from_u16(operation.opcode.0), operation.opcode) {
            (Some(opcode), _) => machine(opcode, Form::General),
            (None, pseudo::MOV_DPP) => machine(Opcode::VMovB32, Form::Dpp),
            (None, pseudo::MOV_DPP8) => machine(Opcode::VMovB32, Form::Dpp8),
            (None, pseudo::WAIT) => Self::Wait(Counters::from_bits_retain(operation.modifiers as u8)),
            (None, pseudo::MARK_LDS_LOADS) => Self::Tracking(Tracking::Mark),
            (None, pseudo::AWAIT_MARKS) => Self::Tracking(Tracking::AwaitMarks(operation.modifiers as u8)),
            (None, pseudo::AWAIT_LDS_LOADS) => Self::Tracking(Tracking::AwaitLoads(operation.modifiers as u8)),
            (None, pseudo::ADDRESS) => Self::Address { symbol: operation.modifiers as u32 },
            (None, pseudo::CALL) => Self::Call,
            (None, pseudo::RETURN) => Self::Return,
            (None, pseudo::STACK_TOP) => Self::StackTop,
            (None, pseudo::SNIPPET) => Self::Snippet(operation.modifiers as usize),
            (None, other) if let Some(load) = Opcode::from_u16(other.0 ^ pseudo::ASYNCHRONOUS_BIT) => {
                machine(load, Form::General)
            }
            (None, other) => {
                Opcode::from_u16(other.0 ^ pseudo::SDWA_BIT).map_or(Self::NoCode, |it| machine(it, Form::Sdwa))
            }
        }
    }
}

/// Whether the results of `operation` may differ between lanes even if its operands do not.
pub(super) fn is_source_of_divergence(operation: &Operation) -> bool {
    let Meaning::Machine(opcode, form, _) = Meaning::of(operation) else { return operation.opcode == pseudo::CALL };
    form.is_dpp()
        || opcode.has(Properties::ATOMIC | Properties::CROSSES_LANES)
        || matches!(opcode.info().format, Format::Flat | Format::Scratch)
        || matches!(opcode, Opcode::VMbcntLoU32B32 | Opcode::VMbcntHiU32B32)
        || matches!(
            opcode,
            Opcode::DsReadB64TrB4 | Opcode::DsReadB96TrB6 | Opcode::DsReadB64TrB8 | Opcode::DsReadB64TrB16
        )
        || matches!(opcode, Opcode::GlobalLoadTrB64 | Opcode::GlobalLoadTrB128)
}

pub(super) struct Names;

impl Syntax for Names {
    fn opcode(&self, opcode: mir::Opcode) -> &str {
        match opcode {
            pseudo::WAIT => "wait",
            pseudo::MARK_LDS_LOADS => "mark",
            pseudo::AWAIT_MARKS => "await_marks",
            pseudo::AWAIT_LDS_LOADS => "await_lds_loads",
            pseudo::SNIPPET => "snippet",
            pseudo::ADDRESS => "address",
            pseudo::CALL => "call",
            pseudo::RETURN => "return",
            pseudo::STACK_TOP => "stack_top",
            pseudo::MOV_DPP => "v_mov_b32_dpp",
            pseudo::MOV_DPP8 => "v_mov_b32_dpp8",
            _ => Opcode::from_u16(opcode.0 & !(pseudo::SDWA_BIT | pseudo::ASYNCHRONOUS_BIT))
                .map_or("unknown", |opcode| opcode.info().name()),
        }
    }

    fn physical(&self, register: Physical) -> &str {
        registers::NAMED.get(usize::from(register.0)).map_or("unknown", |(name, _)| name)
    }
}
