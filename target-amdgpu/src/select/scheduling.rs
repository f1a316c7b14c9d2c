//! The intrinsics that steer the scheduler.

use super::Selector;
use crate::emitter::operation;
use gpuc_frontend::ir::{Intrinsic, Value};
use gpuc_isa_amdgpu::{Modifiers, Opcode::SSetprio};
use gpuc_mir::{Directive, Kinds, Properties};

/// What each bit of a mask names (AMDGPUUsage, `llvm.amdgcn.sched.barrier`).
const MASK_BITS: [Kinds; 11] = [
    Kinds::SCALAR.union(Kinds::VECTOR).union(Kinds::MATRIX).union(Kinds::TRANSCENDENTAL),
    Kinds::VECTOR,
    Kinds::SCALAR,
    Kinds::MATRIX,
    Kinds::MEMORY_READ.union(Kinds::MEMORY_WRITE),
    Kinds::MEMORY_READ,
    Kinds::MEMORY_WRITE,
    Kinds::LOCAL_READ.union(Kinds::LOCAL_WRITE),
    Kinds::LOCAL_READ,
    Kinds::LOCAL_WRITE,
    Kinds::TRANSCENDENTAL,
];

fn kinds_of(mask: u64) -> Kinds {
    (0..).zip(MASK_BITS).filter(|(bit, _)| mask >> bit & 1 != 0).map(|(_, kinds)| kinds).collect()
}

impl Selector<'_> {
    pub(super) fn steer_scheduler(&mut self, value: Value, intrinsic: Intrinsic) {
        let first = self.immediate(value, 0);
        let operation = match intrinsic {
            Intrinsic::SchedBarrier => Directive::Barrier(kinds_of(first)).operation(),
            Intrinsic::SchedGroupBarrier => {
                let size = self.immediate(value, 1).try_into().unwrap_or(u16::MAX);
                Directive::Group { kinds: kinds_of(first), size, pipeline: self.immediate(value, 2) as u32 }.operation()
            }
            // The first two strategies are for products, and the others for attention.
            Intrinsic::Interleave if first < 2 => Directive::Interleave(Kinds::LOCAL_READ).operation(),
            Intrinsic::Interleave => Directive::Interleave(Kinds::TRANSCENDENTAL).operation(),
            // A priority is meant for the instructions that follow it, so nothing crosses it.
            _ => {
                let properties = Properties::EFFECTS | Properties::BARRIER | Properties::CHANGES_MODE;
                operation(SSetprio, Modifiers::NONE.with_immediate(first as u16), properties)
            }
        };
        self.out.push(operation, &[], &[]);
    }
}
