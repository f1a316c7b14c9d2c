//! RDNA4's hazard on scalar registers. After vector arithmetic has read a pair of them, the hardware does not track
//! arithmetic writes of that pair. Whoever reads the new value must wait for it. This is LLVM's `VALUReadSGPRHazard`.

use gpuc_isa_amdgpu::{Format, Opcode, Unit};

use super::masks::{COUNTERS, Set, set_of};
use crate::FaultKind;
use crate::error::Checked;
use crate::program::{Program, Step};
use crate::wave::Register;

#[derive(Default)]
pub(super) struct ScalarReads {
    read_pairs: Set,
    /// For each counter, what has been written to those.
    untracked: [Set; COUNTERS.len()],
}

impl ScalarReads {
    pub fn check(&mut self, step: &Step, program: &Program) -> Checked {
        let (instruction, info) = (&step.instruction, step.instruction.opcode.info());
        let (read, written) = (set_of(&step.operands.reads), set_of(&step.operands.writes));
        let is_scalar = matches!(info.unit, Unit::ScalarAlu | Unit::Control);
        if info.unit == Unit::VectorAlu {
            for register in (0..Set::BITS).filter(|register| read >> register & 1 != 0) {
                self.read_pairs |= 3 << (register & !1);
            }
        }
        for (untracked, (name, field, writer, registers)) in self.untracked.iter_mut().zip(COUNTERS) {
            let is_awaited = match info.unit {
                _ if instruction.opcode == Opcode::SWaitcntDepctr => instruction.modifiers.immediate() & field == 0,
                _ if is_scalar => writer == Unit::VectorAlu && read & registers != 0,
                unit => unit == Unit::ScalarMemory || info.format == Format::Mubuf,
            };
            *untracked &= if is_awaited { 0 } else { Set::MAX };
            if read & *untracked != 0 && (is_scalar || info.unit == Unit::VectorAlu) {
                let register = program.register_name(Register((read & *untracked).trailing_zeros() as u16));
                let detail =
                    format_args!("{register} was overwritten after a vector read, and needs s_wait_alu {name}(0)");
                return Err(FaultKind::Hazard.because(detail));
            }
            *untracked &= !written;
            // llc's functions read their return address without a wait.
            let is_writer = info.unit == writer && instruction.opcode != Opcode::SSwappcB64;
            *untracked |= if is_writer { written & registers & self.read_pairs } else { 0 };
        }
        Ok(())
    }
}
