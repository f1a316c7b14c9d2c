//! Registers indexed by M0. The instruction is rewritten to name the registers that it really uses.

use gpuc_isa_amdgpu::{Instruction, Opcode, Operand};

use crate::FaultKind;
use crate::error::Checked;
use crate::wave::{Register, Wave};

const FIRST_SOURCE: u32 = 1;
const DESTINATION: u32 = 8;

#[inline]
pub(super) fn displace(instruction: &Instruction, wave: &Wave) -> Checked<Option<Instruction>> {
    use Opcode::*;
    let m0 = || wave.registers.dword(Register::M0, 0);
    let (operands, distance) = match instruction.opcode {
        SMovrelsB32 | SMovrelsB64 | VMovrelsB32 => (FIRST_SOURCE, m0()),
        SMovreldB32 | SMovreldB64 | VMovreldB32 => (DESTINATION, m0()),
        VMovrelsdB32 => (FIRST_SOURCE | DESTINATION, m0()),
        opcode if wave.is_indexing && opcode.info().unit == gpuc_isa_amdgpu::Unit::VectorAlu => {
            (m0().bits >> 12 & 15, m0().map(|bits| bits & 0xff))
        }
        _ => return Ok(None),
    };
    let distance = distance.require("the register index in m0")?;
    let mut displaced = *instruction;
    let [first, second, third, ..] = &mut displaced.uses;
    for (position, operand) in [first, second, third, &mut displaced.defs[0]].into_iter().enumerate() {
        let number = match operand {
            _ if operands >> position & 1 == 0 => continue,
            Operand::Sgpr(_) if wave.is_indexing => continue,
            Operand::Sgpr(number) | Operand::Vgpr(number) | Operand::Agpr(number) => number,
            _ => continue,
        };
        let sum = u8::try_from(u32::from(*number).wrapping_add(distance));
        *number =
            sum.map_err(|_| FaultKind::UndeclaredRegister.because(format_args!("the index in m0 is {distance}")))?;
    }
    Ok(Some(displaced))
}
