//! Arithmetic on `i32`. It is scalar when no operand is in a vector register.

use super::Selector;
use crate::emitter::{Word, any_vector, instructions, is_shift};
use gpuc_frontend::ir::{Flags, Opcode, Type, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Features, Modifiers, Opcode as Machine};

impl Selector<'_> {
    pub(super) fn select_integer(&mut self, value: Value) -> Option<Word> {
        let node = self.function[value];
        if instructions(node.opcode).is_some() {
            return Some(self.select_binary(value));
        }
        let operand = self.word(self.operand(value, 0));
        Some(match node.opcode {
            Opcode::Abs if operand.is_vector() => {
                let negated = self.out.emit(VSubU32, &[Word::ZERO, operand]);
                self.out.emit(VMaxI32, &[operand, negated])
            }
            Opcode::Abs => self.out.emit(SAbsI32, &[operand]),
            Opcode::Ctpop if operand.is_vector() => self.out.emit(VBcntU32B32, &[operand, Word::ZERO]),
            Opcode::Ctpop => self.out.emit(SBcnt1I32B32, &[operand]),
            Opcode::Ctlz => self.count_zeros((SFlbitI32B32, VFfbhU32), operand, node.flags),
            Opcode::Cttz => self.count_zeros((SFf1I32B32, VFfblB32), operand, node.flags),
            Opcode::BitReverse => self.out.emit_either((SBrevB32, VBfrevB32), &[operand]),
            Opcode::Bswap => self.out.emit(VPermB32, &[Word::ZERO, operand, 0x0001_0203.into()]),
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
        let fused = fused.or_else(|| self.binary_on_fields(opcode, [left, right], words));
        fused.or_else(|| if any_vector(&words) { self.fuse_logic(value, 2) } else { None }).unwrap_or_else(|| {
            match opcode {
                Opcode::Mul => self.multiply([left, right], words),
                _ => self.out.binary(opcode, words[0], words[1]),
            }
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
            Some(narrow) if any_vector(&words) => self.out.emit(narrow, &words.map(Word::lower)),
            _ => self.out.binary(Opcode::Mul, words[0], words[1]),
        }
    }

    /// The instructions give -1 for zero.
    fn count_zeros(&mut self, instructions: (Machine, Machine), operand: Word, flags: Flags) -> Word {
        let count = self.out.emit_either(instructions, &[operand]);
        if flags.contains(Flags::EDGE_IS_POISON) { count } else { self.out.binary(Opcode::UMin, count, 32.into()) }
    }

    fn funnel_shift(&mut self, value: Value) -> Word {
        let [high, low, amount] = self.operands(value);
        let [high, low] = self.words([high, low]);
        let amount = self.shift_amount(amount, 32);
        match amount.as_constant() {
            Some(bits) if !any_vector(&[high, low]) && high != low => {
                self.out.emit(SLshrB64, &[Word::pair(low, high), (bits as u32 % 32).into()]).lower()
            }
            _ => self.out.emit(VAlignbitB32, &[high, low, amount]),
        }
    }

    fn saturate(&mut self, opcode: Machine, value: Value) -> Word {
        let inputs = self.words(self.operands::<2>(value));
        self.out.emit_with(opcode, Modifiers::NONE.with_clamp(true), &inputs)[0]
    }
}
