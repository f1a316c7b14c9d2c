//! Instructions to bits and back. Both directions read one description of where the fields lie.

mod decode;
mod encode;
mod layout;

pub use decode::{DecodeError, Decoded, decode};
pub use encode::{Words, encode, encode_dual};

use crate::{Generation, Inline, Opcode, Operand, Properties, Special};

/// Source codes that announce a dword after the instruction.
const LITERAL: u32 = 255;
const SDWA: u32 = 249;
const DPP: u32 = 250;
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
/// The source code of `v0`.
const FIRST_VECTOR: u32 = 256;
/// In RDNA's 32-bit formats, this bit of a register number picks the high half of a 16-bit operand.
const HIGH_HALF: u32 = 128;

/// In the order of their declaration.
pub(crate) const SPECIALS: [Special; 17] = {
    use Special::*;
    [
        VccLo,
        VccHi,
        ExecLo,
        ExecHi,
        M0,
        Null,
        Scc,
        SharedBase,
        SharedLimit,
        PrivateBase,
        PrivateLimit,
        Ttmp2,
        Ttmp7,
        Ttmp8,
        Ttmp9,
        FlatScratchLo,
        FlatScratchHi,
    ]
};

/// Their codes in each generation. RDNA exchanges those of M0 and null.
const SPECIAL_CODES: [[u8; SPECIALS.len()]; Generation::ALL.len()] = {
    let cdna = [106, 107, 126, 127, 124, 125, 253, 235, 236, 237, 238, 110, 115, 116, 117, 102, 103];
    let rdna = [106, 107, 126, 127, 125, 124, 253, 235, 236, 237, 238, 110, 115, 116, 117, 102, 103];
    [cdna, cdna, rdna, rdna]
};

/// The 9-bit code of an operand. A field for vector registers alone holds its low 8 bits.
#[inline]
fn operand_code(operand: Operand, generation: Generation) -> u32 {
    match operand {
        Operand::None => 0,
        Operand::Sgpr(code) | Operand::Inline(Inline(code)) => code.into(),
        Operand::Vgpr(number) | Operand::Agpr(number) => FIRST_VECTOR + u32::from(number),
        Operand::Special(special) => SPECIAL_CODES[generation as usize][special as usize].into(),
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
            let (opcode, number) = DUAL_OPCODES[index];
            assert!(opcode.info().properties.contains(Properties::PAIRS));
            numbers[opcode as usize] = Some(number as u8);
            index += 1;
        }
        numbers
    };
    NUMBERS[opcode as usize].map(u32::from)
}
