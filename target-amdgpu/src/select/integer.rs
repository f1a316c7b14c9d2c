//! Arithmetic on `i32`. It is scalar when no operand is in a vector register.

use super::Selector;
use super::word::{Word, any_vector};
use gpuc_frontend::ir::{Flags, Opcode, Properties, Type, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Features, Modifiers, Opcode as Machine};

/// The scalar and the vector instruction of each operation that is just one.
fn instructions(opcode: Opcode) -> Option<(Machine, Machine)> {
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

/// The addresses of variables, and the halves of wide values, become constants only here.
fn fold(opcode: Opcode, left: u32, right: u32) -> Option<u32> {
    Some(match opcode {
        Opcode::Add | Opcode::Offset => left.wrapping_add(right),
        Opcode::Sub => left.wrapping_sub(right),
        Opcode::Mul => left.wrapping_mul(right),
        Opcode::And => left & right,
        Opcode::Or => left | right,
        Opcode::Xor => left ^ right,
        Opcode::Shl => left.wrapping_shl(right),
        Opcode::LShr => left.wrapping_shr(right),
        _ => return None,
    })
}

pub(super) fn is_shift(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Shl | Opcode::LShr | Opcode::AShr)
}

impl Selector<'_> {
    pub(super) fn select_integer(&mut self, value: Value) -> Option<Word> {
        let node = self.function[value];
        if instructions(node.opcode).is_some() {
            return Some(self.select_binary(value));
        }
        let operand = self.word(self.operand(value, 0));
        Some(match node.opcode {
            Opcode::Abs if operand.is_vector() => {
                let negated = self.emit(VSubU32, &[Word::ZERO, operand]);
                self.emit(VMaxI32, &[operand, negated])
            }
            Opcode::Abs => self.emit(SAbsI32, &[operand]),
            Opcode::Ctpop if operand.is_vector() => self.emit(VBcntU32B32, &[operand, Word::ZERO]),
            Opcode::Ctpop => self.emit(SBcnt1I32B32, &[operand]),
            Opcode::Ctlz => self.count_zeros((SFlbitI32B32, VFfbhU32), operand, node.flags),
            Opcode::Cttz => self.count_zeros((SFf1I32B32, VFfblB32), operand, node.flags),
            Opcode::BitReverse => self.emit_either((SBrevB32, VBfrevB32), &[operand]),
            Opcode::Bswap => self.emit(VPermB32, &[Word::ZERO, operand, 0x0001_0203.into()]),
            Opcode::Fshr => self.funnel_shift(value),
            Opcode::UAddSat => self.saturate(VAddU32, value),
            Opcode::USubSat => self.saturate(VSubU32, value),
            Opcode::SAddSat => self.saturate(VAddI32, value),
            Opcode::SSubSat => self.saturate(VSubI32, value),
            _ => return None,
        })
    }

    fn select_binary(&mut self, value: Value) -> Word {
        let opcode = self.function[value].opcode;
        let [left, right] = self.operands(value);
        let words = [self.word(left), if is_shift(opcode) { self.shift_amount(right, 32) } else { self.word(right) }];
        let fused = if any_vector(&words) { self.fuse_vector(value) } else { self.fuse_scalar(value) };
        fused.or_else(|| self.binary_on_fields(opcode, [left, right], words)).unwrap_or_else(|| match opcode {
            Opcode::Mul => self.multiply([left, right], words),
            _ => self.binary(opcode, words[0], words[1]),
        })
    }

    fn binary_on_fields(&mut self, opcode: Opcode, mut operands: [Value; 2], mut words: [Word; 2]) -> Option<Word> {
        if !self.target.has(Features::SDWA) || !any_vector(&words) {
            return None;
        }
        let instruction = match opcode {
            Opcode::Mul => self.narrow_multiply(operands, (VMulU32U24, VMulI32I24))?,
            _ => instructions(opcode)?.1,
        };
        if is_shift(opcode) {
            operands.reverse();
            words.reverse();
        }
        let fields = operands.map(|operand| self.is_absorbable(operand).then(|| self.as_field(operand)).flatten());
        self.emit_on_fields(instruction, Modifiers::NONE, &words, &fields)
    }

    /// One of the operations of [`instructions`], on the low dwords. Splitting 64 bits leaves many that do nothing.
    pub(super) fn binary(&mut self, opcode: Opcode, left: Word, right: Word) -> Word {
        let (mut left, mut right) = (left.lower(), right.lower());
        if let Some(folded) =
            left.as_constant().zip(right.as_constant()).and_then(|(a, b)| fold(opcode, a as u32, b as u32))
        {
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

    pub(super) fn emit_either(&mut self, (scalar, vector): (Machine, Machine), inputs: &[Word]) -> Word {
        self.emit(if any_vector(inputs) { vector } else { scalar }, inputs)
    }

    /// The hardware ignores the bits of an amount that reach the width, so a mask that only clears them is dropped.
    pub(super) fn shift_amount(&mut self, mut amount: Value, width: u64) -> Word {
        if let Some([narrow]) = self.made_by(amount, Opcode::ZExt)
            && self.function[narrow].ty == Type::I32
        {
            amount = narrow;
        }
        match self.made_by(amount, Opcode::And) {
            Some([unmasked, mask]) if self.constant(mask).is_some_and(|mask| !mask & (width - 1) == 0) => {
                self.word(unmasked).lower()
            }
            _ => self.word(amount).lower(),
        }
    }

    /// Of the unsigned and the signed instruction that multiply 24 bits, one that is right for these factors.
    pub(super) fn narrow_multiply(
        &self,
        factors: [Value; 2],
        (unsigned, signed): (Machine, Machine),
    ) -> Option<Machine> {
        let known = factors.map(|factor| self.known[factor]);
        let fits_unsigned = known.iter().all(|known| known.unsigned_bits() <= 24);
        fits_unsigned.then_some(unsigned).or(known.iter().all(|known| known.signed_bits() <= 24).then_some(signed))
    }

    pub(super) fn multiply(&mut self, factors: [Value; 2], words: [Word; 2]) -> Word {
        match self.narrow_multiply(factors, (VMulU32U24, VMulI32I24)) {
            Some(narrow) if any_vector(&words) => self.emit(narrow, &words.map(Word::lower)),
            _ => self.binary(Opcode::Mul, words[0], words[1]),
        }
    }

    /// The instructions give -1 for zero.
    fn count_zeros(&mut self, instructions: (Machine, Machine), operand: Word, flags: Flags) -> Word {
        let count = self.emit_either(instructions, &[operand]);
        if flags.contains(Flags::EDGE_IS_POISON) { count } else { self.binary(Opcode::UMin, count, 32.into()) }
    }

    fn funnel_shift(&mut self, value: Value) -> Word {
        let [high, low, amount] = self.operands(value);
        let [high, low] = self.words([high, low]);
        let amount = self.shift_amount(amount, 32);
        match amount.as_constant() {
            Some(bits) if !any_vector(&[high, low]) && high != low => {
                self.emit(SLshrB64, &[Word::pair(low, high), (bits as u32 % 32).into()]).lower()
            }
            _ => self.emit(VAlignbitB32, &[high, low, amount]),
        }
    }

    fn saturate(&mut self, opcode: Machine, value: Value) -> Word {
        let inputs = self.words(self.operands::<2>(value));
        self.emit_with(opcode, Modifiers::NONE.with_clamp(true), &inputs)[0]
    }

    /// The hardware's bit-field extraction, whose offset and width count modulo 32.
    pub(super) fn extract_bits(&mut self, signed: bool, [source, offset, width]: [Word; 3]) -> Word {
        let (scalar, vector) = if signed { (SBfeI32, VBfeI32) } else { (SBfeU32, VBfeU32) };
        match (source.is_vector(), offset.as_constant(), width.as_constant()) {
            (false, Some(offset), Some(width)) => {
                self.emit(scalar, &[source, Word::constant((offset % 32) | (width % 32) << 16).lower()])
            }
            _ => self.emit(vector, &[source, offset, width]),
        }
    }
}
