//! Instructions to bits and back. Both directions read one description of where the fields lie.

mod decode;
mod encode;
mod layout;

pub use decode::{DecodeError, Decoded, decode};
pub use encode::{Words, encode, encode_dual};

use crate::{Generation, Inline, Opcode, Operand, Special};

/// Source codes that announce a dword after the instruction.
const LITERAL: u32 = 255;
const SDWA: u32 = 249;
const DPP: u32 = 250;
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
/// The source code of `v0`.
const FIRST_VECTOR: u32 = 256;
/// In gfx11's 32-bit formats, this bit of a register number picks the high half of a 16-bit operand.
const HIGH_HALF: u32 = 128;

const SPECIALS: [Special; 11] = {
    use Special::*;
    [VccLo, VccHi, ExecLo, ExecHi, M0, Null, Scc, SharedBase, SharedLimit, PrivateBase, PrivateLimit]
};

const fn special_code(special: Special, generation: Generation) -> u32 {
    match (special, generation) {
        (Special::VccLo, _) => 106,
        (Special::VccHi, _) => 107,
        (Special::M0, Generation::Gfx942) | (Special::Null, Generation::Gfx11) => 124,
        (Special::M0, Generation::Gfx11) | (Special::Null, Generation::Gfx942) => 125,
        (Special::ExecLo, _) => 126,
        (Special::ExecHi, _) => 127,
        (Special::SharedBase, _) => 235,
        (Special::SharedLimit, _) => 236,
        (Special::PrivateBase, _) => 237,
        (Special::PrivateLimit, _) => 238,
        (Special::Scc, _) => 253,
    }
}

/// The 9-bit code of an operand. A field for vector registers alone holds its low 8 bits.
#[inline]
fn operand_code(operand: Operand, generation: Generation) -> u32 {
    match operand {
        Operand::None => 0,
        Operand::Sgpr(code) | Operand::Inline(Inline(code)) => code.into(),
        Operand::Vgpr(number) | Operand::Agpr(number) => FIRST_VECTOR + u32::from(number),
        Operand::Special(special) => special_code(special, generation),
        Operand::Literal(_) => LITERAL,
    }
}

/// VOPD's own opcode numbers. Those below 16 can be either half, the others only the second.
const DUAL_OPCODES: [(Opcode, u32); 16] = [
    (Opcode::VFmacF32, 0),
    (Opcode::VFmaakF32, 1),
    (Opcode::VFmamkF32, 2),
    (Opcode::VMulF32, 3),
    (Opcode::VAddF32, 4),
    (Opcode::VSubF32, 5),
    (Opcode::VSubrevF32, 6),
    (Opcode::VMulLegacyF32, 7),
    (Opcode::VMovB32, 8),
    (Opcode::VCndmaskB32, 9),
    (Opcode::VMaxF32, 10),
    (Opcode::VMinF32, 11),
    (Opcode::VDot2cF32F16, 12),
    (Opcode::VAddU32, 16),
    (Opcode::VLshlrevB32, 17),
    (Opcode::VAndB32, 18),
];

/// The opcode's number in a VOPD pair.
#[inline]
pub(crate) fn dual_number(opcode: Opcode) -> Option<u32> {
    static NUMBERS: [Option<u8>; Opcode::ALL.len()] = {
        let mut numbers = [None; _];
        let mut index = 0;
        while index < DUAL_OPCODES.len() {
            numbers[DUAL_OPCODES[index].0 as usize] = Some(DUAL_OPCODES[index].1 as u8);
            index += 1;
        }
        numbers
    };
    NUMBERS[opcode as usize].map(u32::from)
}
