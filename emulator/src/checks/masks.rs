//! gfx11's hazard on lane masks. A wave64 reads a mask in two passes, and while it does, the hardware does not track a
//! write of that register. Whoever reads the new value must wait for it. This is LLVM's `VALUMaskWriteHazard`.

use gpuc_isa_amdgpu::{Opcode, Operand, Unit};

use crate::FaultKind;
use crate::error::Checked;
use crate::program::{Program, Step, Use};
use crate::wave::Register;

/// Scalar registers, a bit for each.
pub(super) type Set = u128;

const VCC: Set = 3 << Register::VCC.0;

/// The fields of `s_waitcnt_depctr`, each with the unit and the registers whose writes it counts.
pub(super) const COUNTERS: [(&str, u16, Unit, Set); 3] = [
    ("sa_sdst", 1, Unit::ScalarAlu, Set::MAX),
    ("va_vcc", 1 << 1, Unit::VectorAlu, VCC),
    ("va_sdst", 7 << 9, Unit::VectorAlu, !VCC),
];

#[derive(Default)]
pub(super) struct Masks {
    being_read: Set,
    /// For each counter, what has been written while it was being read.
    untracked: [Set; COUNTERS.len()],
}

pub(super) fn set_of<'a>(operands: impl IntoIterator<Item = &'a Use>) -> Set {
    let registers = operands.into_iter().flat_map(|operand| operand.registers());
    registers.filter(|&register| register <= Register::VCC.plus(1)).fold(0, |set, register| set | 1 << register.0)
}

impl Masks {
    pub fn check(&mut self, step: &Step, program: &Program) -> Checked {
        let (instruction, unit) = (&step.instruction, step.instruction.opcode.info().unit);
        let (read, written) = (set_of(&step.operands.reads), set_of(&step.operands.writes));
        for (untracked, (name, field, writer, registers)) in self.untracked.iter_mut().zip(COUNTERS) {
            // Scalar arithmetic waits for the results of vector arithmetic in any case.
            let early = if unit == Unit::VectorAlu || unit == writer { read & *untracked } else { 0 };
            if early != 0 {
                let register = program.register_name(Register(early.trailing_zeros() as u16));
                let detail = format_args!(
                    "{register} was overwritten after its use as a lane mask, and needs s_waitcnt_depctr {name}(0)"
                );
                return Err(FaultKind::Hazard.because(detail));
            }
            let is_awaited =
                instruction.opcode == Opcode::SWaitcntDepctr && instruction.modifiers.immediate() & field == 0;
            *untracked &= if is_awaited { 0 } else { !written };
            *untracked |= if unit == writer { written & registers & self.being_read } else { 0 };
        }
        // Another use of the scalar bus ends the earlier one.
        let uses_bus = read != 0
            || instruction.uses.iter().any(|operand| matches!(operand, Operand::Literal(_) | Operand::Special(_)));
        if unit == Unit::VectorAlu && uses_bus {
            self.being_read = set_of(step.operands.reads.iter().filter(|operand| operand.is_mask));
        }
        self.being_read &= !written;
        Ok(())
    }
}
