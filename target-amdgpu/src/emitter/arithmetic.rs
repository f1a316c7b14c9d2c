//! Integer arithmetic on words, on whichever unit their registers call for.

use super::{Dword, Emitter, Word, any_vector, operation};
use crate::machine::registers::M0;
use gpuc_frontend::ir::{Node, Opcode, Properties, Type};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Modifiers, Opcode as Machine};
use gpuc_lowering::simplify::fold_integers;

/// An instruction on lane masks, for waves of 32 and of 64.
pub(crate) type MaskInstruction = [Machine; 2];

/// The scalar and the vector instruction of each operation that is just one.
pub(crate) fn instructions(opcode: Opcode) -> Option<(Machine, Machine)> {
    Some(match opcode {
        Opcode::Add | Opcode::Offset => (SAddI32, VAddU32),
        Opcode::Sub => (SSubI32, VSubU32),
        Opcode::Mul => (SMulI32, VMulLoU32),
        Opcode::UMulHigh => (SMulHiU32, VMulHiU32),
        Opcode::SMulHigh => (SMulHiI32, VMulHiI32),
        Opcode::And => (SAndB32, VAndB32),
        Opcode::Or => (SOrB32, VOrB32),
        Opcode::Xor => (SXorB32, VXorB32),
        Opcode::Shl => (SLshlB32, VLshlrevB32),
        Opcode::LShr => (SLshrB32, VLshrrevB32),
        Opcode::AShr => (SAshrI32, VAshrrevI32),
        Opcode::UMin => (SMinU32, VMinU32),
        Opcode::UMax => (SMaxU32, VMaxU32),
        Opcode::SMin => (SMinI32, VMinI32),
        Opcode::SMax => (SMaxI32, VMaxI32),
        _ => return None,
    })
}

pub(crate) fn is_shift(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Shl | Opcode::LShr | Opcode::AShr)
}

/// The addresses of variables, and the halves of wide values, become constants only in selection.
fn fold(opcode: Opcode, left: u64, right: u64) -> Option<u32> {
    let node = Node::new(if opcode == Opcode::Offset { Opcode::Add } else { opcode }, Type::I32);
    // The hardware takes the amount of a shift modulo the width.
    fold_integers(&node, 32, left, if is_shift(opcode) { right % 32 } else { right }).map(|bits| bits as u32)
}

impl Emitter<'_> {
    /// One of the operations of [`instructions`], on the low dwords. Splitting 64 bits leaves many that do nothing.
    pub(crate) fn binary(&mut self, opcode: Opcode, left: Word, right: Word) -> Word {
        let (mut left, mut right) = (left.lower(), right.lower());
        if let Some(folded) = left.as_constant().zip(right.as_constant()).and_then(|(a, b)| fold(opcode, a, b)) {
            return folded.into();
        }
        if left.as_constant().is_some() && opcode.properties().contains(Properties::COMMUTES) {
            std::mem::swap(&mut left, &mut right);
        }
        let (scalar, vector) = instructions(opcode).expect("the operation is one instruction");
        match (opcode, right.as_constant().map(|bits| bits as i32)) {
            (Opcode::Add | Opcode::Offset | Opcode::Sub | Opcode::Or | Opcode::Xor, Some(0)) => left,
            (Opcode::Shl | Opcode::LShr | Opcode::AShr, Some(0)) | (Opcode::And, Some(-1)) | (Opcode::Mul, Some(1)) => {
                left
            }
            (Opcode::And | Opcode::Mul, Some(0)) | (Opcode::Or, Some(-1)) => right,
            _ if !any_vector(&[left, right]) => self.emit(scalar, &[left, right]),
            _ if is_shift(opcode) => self.emit(vector, &[right, left]),
            _ => self.emit(vector, &[left, right]),
        }
    }

    pub(crate) fn emit_either(&mut self, (scalar, vector): (Machine, Machine), inputs: &[Word]) -> Word {
        self.emit(if any_vector(inputs) { vector } else { scalar }, inputs)
    }

    /// The hardware's bit-field extraction, whose offset and width count modulo 32.
    pub(crate) fn extract_bits(&mut self, signed: bool, [source, offset, width]: [Word; 3]) -> Word {
        let (scalar, vector) = if signed { (SBfeI32, VBfeI32) } else { (SBfeU32, VBfeU32) };
        match (source.is_vector(), offset.as_constant(), width.as_constant()) {
            (false, Some(offset), Some(width)) => {
                self.emit(scalar, &[source, Word::constant((offset % 32) | (width % 32) << 16).lower()])
            }
            _ => self.emit(vector, &[source, offset, width]),
        }
    }

    pub(crate) fn add_wide(&mut self, words: [Word; 2]) -> Word {
        if words.iter().any(|word| word.low == Dword::constant(0)) {
            let [low, high] =
                [Word::lower, Word::upper].map(|half| self.binary(Opcode::Add, half(words[0]), half(words[1])));
            Word::pair(low, high)
        } else if any_vector(&words) && self.has(VLshlAddU64) {
            self.emit(VLshlAddU64, &[words[0], Word::ZERO, words[1]])
        } else {
            self.with_carry(words, [SAddU32, SAddcU32], [VAddCoU32, VAddcCoU32])
        }
    }

    pub(crate) fn with_carry(&mut self, words: [Word; 2], scalar: [Machine; 2], vector: [Machine; 2]) -> Word {
        let (lows, highs) = (words.map(Word::lower), words.map(Word::upper));
        if any_vector(&words) {
            let [low, carry] = self.emit_with(vector[0], Modifiers::NONE, &lows);
            Word::pair(low, self.emit(vector[1], &[highs[0], highs[1], carry]))
        } else {
            Word::pair(self.emit(scalar[0], &lows), self.emit(scalar[1], &highs))
        }
    }

    pub(crate) fn for_wave(&self, instruction: MaskInstruction) -> Machine {
        instruction[self.mask_dwords() - 1]
    }

    pub(crate) fn emit_mask(&mut self, instruction: MaskInstruction, inputs: [Word; 2]) -> Word {
        self.emit_as_mask(self.for_wave(instruction), &inputs)
    }

    pub(crate) fn write_m0(&mut self, word: Word) {
        let uses = self.scalar_uses(SMovB32, &[word]);
        self.push(operation(SMovB32, Modifiers::NONE, gpuc_mir::Properties::empty()), &[M0.into()], &uses);
    }
}
