//! Conditions: comparisons, logic on `i1`, and selects.
//!
//! Every condition is a lane mask. Where SCC serves better, the instruction that made the mask is issued again for its
//! flag, and the first is usually left dead.

use super::Selector;
use super::float::{ByWidth, for_width};
use crate::emitter::{Dword, MaskInstruction, Word, any_vector};
use crate::machine::registers::EXEC;
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Block, IntCondition, Opcode, Type, Value};
use gpuc_isa_amdgpu::Opcode as Machine;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_mir::File;

/// What a mask holds for the lanes that are not active.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum IdleBits {
    #[default]
    Unknown,
    /// The same as for the active ones: the mask is 0 or -1.
    Same,
    /// Zeros, for the lanes that are idle in this block.
    Zero(Block),
}

pub(super) const AND: MaskInstruction = [SAndB32, SAndB64];
pub(super) const AND_NOT: MaskInstruction = [SAndn2B32, SAndn2B64];
pub(super) const OR: MaskInstruction = [SOrB32, SOrB64];
const OR_NOT: MaskInstruction = [SOrn2B32, SOrn2B64];
const XOR: MaskInstruction = [SXorB32, SXorB64];
const SELECT: MaskInstruction = [SCselectB32, SCselectB64];

/// Scalar on 32 bits, vector on 32 bits, and vector on 64 bits, in the order of [`IntCondition`].
const INTEGER_COMPARISONS: [[Machine; 3]; 10] = [
    [SCmpEqU32, VCmpEqU32, VCmpEqU64],
    [SCmpLgU32, VCmpNeU32, VCmpNeU64],
    [SCmpLtU32, VCmpLtU32, VCmpLtU64],
    [SCmpLeU32, VCmpLeU32, VCmpLeU64],
    [SCmpGtU32, VCmpGtU32, VCmpGtU64],
    [SCmpGeU32, VCmpGeU32, VCmpGeU64],
    [SCmpLtI32, VCmpLtI32, VCmpLtI64],
    [SCmpLeI32, VCmpLeI32, VCmpLeI64],
    [SCmpGtI32, VCmpGtI32, VCmpGtI64],
    [SCmpGeI32, VCmpGeI32, VCmpGeI64],
];

/// In the order of `FloatCondition`.
const FLOAT_COMPARISONS: [ByWidth; 16] = [
    [VCmpFF16, VCmpFF32, VCmpFF64],
    [VCmpEqF16, VCmpEqF32, VCmpEqF64],
    [VCmpGtF16, VCmpGtF32, VCmpGtF64],
    [VCmpGeF16, VCmpGeF32, VCmpGeF64],
    [VCmpLtF16, VCmpLtF32, VCmpLtF64],
    [VCmpLeF16, VCmpLeF32, VCmpLeF64],
    [VCmpLgF16, VCmpLgF32, VCmpLgF64],
    [VCmpOF16, VCmpOF32, VCmpOF64],
    [VCmpUF16, VCmpUF32, VCmpUF64],
    [VCmpNlgF16, VCmpNlgF32, VCmpNlgF64],
    [VCmpNleF16, VCmpNleF32, VCmpNleF64],
    [VCmpNltF16, VCmpNltF32, VCmpNltF64],
    [VCmpNgeF16, VCmpNgeF32, VCmpNgeF64],
    [VCmpNgtF16, VCmpNgtF32, VCmpNgtF64],
    [VCmpNeqF16, VCmpNeqF32, VCmpNeqF64],
    [VCmpTruF16, VCmpTruF32, VCmpTruF64],
];

/// From so many uses on, comparing an index in the way of `test_index` pays.
const MANY_TESTS: u32 = 6;

/// An instruction that sets SCC to a condition.
#[derive(Clone, Copy)]
pub(super) struct ScalarTest {
    pub instruction: Machine,
    pub inputs: [Word; 2],
}

/// Reading conditions.
impl Selector<'_> {
    /// A condition as a lane mask, of which only the bits of active lanes count.
    pub(super) fn mask(&mut self, condition: Value) -> Word {
        match self.function[condition].opcode {
            Opcode::Constant if self.constant(condition) == Some(1) => Word::ONES,
            Opcode::Constant | Opcode::Undefined => Word::ZERO,
            _ if self.is_temporal(condition) => {
                let per_lane = self.per_lane(condition, true);
                self.out.emit(VCmpNeU32, &[Word::ZERO, per_lane])
            }
            _ => {
                let dwords = &self.values.pool[self.values.homes[condition.index()].first as usize..];
                Word { low: dwords[0], high: if self.out.mask_dwords() == 2 { dwords[1] } else { Dword::UNDEFINED } }
            }
        }
    }

    /// A condition as 0 or 1 in a vector register, which unlike a mask keeps the bits of waiting lanes. A shared
    /// copy is made beside the definition.
    pub(super) fn per_lane(&mut self, condition: Value, is_shared: bool) -> Word {
        if self.function.block_of(condition).is_none() {
            return Word::constant(self.constant(condition).unwrap_or(0)).lower();
        }
        let widen = |this: &mut Self| {
            let mask = this.mask(condition);
            this.out.emit(VCndmaskB32, &[Word::ZERO, 1.into(), mask])
        };
        if self.values.homes[condition.index()].copies[File::Vector as usize] == 0 {
            if !is_shared
                && !self.is_temporal(condition)
                && self.function.block_of(condition) != Some(self.out.at.block)
            {
                return widen(self);
            }
            let copy = self.beside(condition, widen);
            self.values.homes[condition.index()].copies[File::Vector as usize] = self.keep(&[copy.low]);
        }
        self.values.pool[self.values.homes[condition.index()].copies[File::Vector as usize] as usize].into()
    }

    pub(super) fn idle_bits(&self, condition: Value) -> IdleBits {
        match self.function.block_of(condition) {
            None => IdleBits::Same,
            Some(_) if self.is_temporal(condition) => IdleBits::Zero(self.out.at.block),
            Some(_) => self.values.idle_bits[condition.index()],
        }
    }

    pub(super) fn has_only_active_bits(&self, condition: Value) -> bool {
        self.idle_bits(condition) == IdleBits::Zero(self.out.at.block)
    }

    /// The condition with its negations taken off, and whether it is then inverted.
    pub(super) fn without_negation(&self, mut condition: Value) -> (Value, bool) {
        let mut inverted = false;
        // Folding leaves no long chains, and a bound keeps an unfolded one from costing its length at every link.
        for _ in 0..2 {
            if let Some(plain) = self.complement_of(condition) {
                (condition, inverted) = (plain, !inverted);
            }
        }
        (condition, inverted)
    }

    /// For a uniform condition.
    pub(super) fn scalar_test(&mut self, condition: Value) -> ScalarTest {
        let is_exact = self.idle_bits(condition) == IdleBits::Same || self.has_only_active_bits(condition);
        let repeated = match self.function[condition].opcode {
            Opcode::ICmp
                if self.function.block_of(condition) == Some(self.out.at.block)
                    || self.values.use_counts[condition.index()] == 1 =>
            {
                self.scalar_comparison(condition)
            }
            Opcode::And | Opcode::Or | Opcode::Xor if is_exact && self.is_absorbable(condition) => {
                Some(self.logic(condition).0)
            }
            _ => None,
        };
        repeated.unwrap_or_else(|| ScalarTest {
            instruction: self.out.for_wave(AND),
            inputs: [self.mask(condition), EXEC.into()],
        })
    }

    pub(super) fn set_scc(&mut self, condition: Value) {
        if self.out.at.scc != Some(condition) {
            let test = self.scalar_test(condition);
            self.out.emit_as_mask(test.instruction, &test.inputs);
            self.out.at.scc = Some(condition);
        }
    }
}

/// Making conditions.
impl Selector<'_> {
    pub(super) fn define_condition(&mut self, condition: Value, mask: Word, idle_bits: IdleBits) {
        self.define(condition, &mask.dwords());
        self.values.idle_bits[condition.index()] = idle_bits;
    }

    pub(super) fn select_condition(&mut self, value: Value) -> Option<()> {
        let node = self.function[value];
        let compared = IdleBits::Zero(self.out.at.block);
        let (mask, idle_bits) = match node.opcode {
            Opcode::ICmp if let Some(mask) = self.test_index(value) => (mask, IdleBits::Same),
            Opcode::ICmp => match self.scalar_comparison(value) {
                Some(test) => {
                    self.out.emit_as_mask(test.instruction, &test.inputs);
                    self.out.at.scc = Some(value);
                    (self.out.emit_mask(SELECT, [Word::ONES, Word::ZERO]), IdleBits::Same)
                }
                None => (self.vector_comparison(value), compared),
            },
            Opcode::FCmp => (self.test_floats(FLOAT_COMPARISONS[node.float_condition() as usize], value), compared),
            Opcode::IsFpClass => (self.test_floats([VCmpClassF16, VCmpClassF32, VCmpClassF64], value), compared),
            Opcode::And | Opcode::Or | Opcode::Xor => {
                let (test, idle_bits) = self.logic(value);
                (self.out.emit_as_mask(test.instruction, &test.inputs), idle_bits)
            }
            Opcode::Select => {
                let [condition, on_true, on_false] = self.operands(value).map(|operand| self.mask(operand));
                let parts =
                    [self.out.emit_mask(AND, [on_true, condition]), self.out.emit_mask(AND_NOT, [on_false, condition])];
                (self.out.emit_mask(OR, parts), IdleBits::Unknown)
            }
            Opcode::Opaque | Opcode::Freeze => {
                (self.mask(self.operand(value, 0)), self.idle_bits(self.operand(value, 0)))
            }
            _ => return None,
        };
        self.define_condition(value, mask, idle_bits);
        Some(())
    }

    fn test_floats(&mut self, row: ByWidth, value: Value) -> Word {
        self.float_operation(for_width(row, self.function[self.operand(value, 0)].ty), value)
    }

    fn scalar_comparison(&mut self, value: Value) -> Option<ScalarTest> {
        let [left, right] = self.operands(value);
        let condition = self.function[value].int_condition();
        let inputs = self.words([left, right]);
        let is_equality = matches!(condition, IntCondition::Eq | IntCondition::Ne);
        let instruction = match self.function[left].ty.bits() {
            _ if any_vector(&inputs) => return None,
            32 if is_equality && let Some(test) = self.bit_test(condition, left, right) => return Some(test),
            32 => INTEGER_COMPARISONS[condition as usize][0],
            _ if is_equality => [SCmpEqU64, SCmpLgU64][condition as usize],
            _ => return None,
        };
        Some(ScalarTest { instruction, inputs })
    }

    /// A variable index into a vector compares one scalar with many small constants. With that scalar as a set bit,
    /// each mask takes one instruction instead of two.
    fn test_index(&mut self, value: Value) -> Option<Word> {
        let [index, constant] = self.operands(value);
        let is_equality = self.function[value].int_condition() == IntCondition::Eq;
        let bit = self.constant(constant).filter(|&bit| bit < 32 && is_equality)? as u32;
        let word = self.word(index);
        if self.values.use_counts[index.index()] < MANY_TESTS
            || self.function[index].ty != Type::I32
            || word.is_vector()
        {
            return None;
        }
        let one_hot = match self.values.one_hot {
            Some((known, one_hot)) if known == index => one_hot,
            _ => {
                let bounded = self.out.binary(Opcode::UMin, word, 32.into());
                self.out.emit(SLshlB64, &[Word::constant(1), bounded])
            }
        };
        self.values.one_hot = Some((index, one_hot));
        // A signed field of one bit fills the mask.
        Some(self.out.emit_mask([SBfeI32, SBfeI64], [one_hot, (bit | 1 << 16).into()]))
    }

    /// `x & 8 == 0`
    fn bit_test(&mut self, condition: IntCondition, masked: Value, zero: Value) -> Option<ScalarTest> {
        let [source, bit] = self.absorbed(masked, Opcode::And).filter(|_| self.constant(zero) == Some(0))?;
        let bit = self.constant(bit).filter(|bit| bit.is_power_of_two())?;
        let inputs = [self.word(source), bit.ilog2().into()];
        (!any_vector(&inputs))
            .then_some(ScalarTest { instruction: [SBitcmp0B32, SBitcmp1B32][condition as usize], inputs })
    }

    fn vector_comparison(&mut self, value: Value) -> Word {
        let operands = self.operands::<2>(value);
        let [_, narrow, wide] = INTEGER_COMPARISONS[self.function[value].int_condition() as usize];
        let inputs = self.words(operands);
        self.out.emit(if self.function[operands[0]].ty.bits() == 64 { wide } else { narrow }, &inputs)
    }

    fn logic(&mut self, value: Value) -> (ScalarTest, IdleBits) {
        let opcode = self.function[value].opcode;
        let [mut left, mut right] = self.operands(value);
        if self.complement_of(left).is_some() {
            std::mem::swap(&mut left, &mut right);
        }
        let negated = self.complement_of(right).filter(|_| opcode != Opcode::Xor);
        let instruction = match (opcode, negated) {
            (Opcode::And, None) => AND,
            (Opcode::And, Some(_)) => AND_NOT,
            (Opcode::Or, None) => OR,
            (Opcode::Or, Some(_)) => OR_NOT,
            _ => XOR,
        };
        let here = IdleBits::Zero(self.out.at.block);
        let idle_bits = match (self.idle_bits(left), self.idle_bits(right)) {
            (left, right) if opcode == Opcode::And && (left == here || right == here) => here,
            (left, right) if left == right => left,
            _ => IdleBits::Unknown,
        };
        let inputs = [self.mask(left), self.mask(negated.unwrap_or(right))];
        (ScalarTest { instruction: self.out.for_wave(instruction), inputs }, idle_bits)
    }
}

/// Choosing by conditions.
impl Selector<'_> {
    pub(super) fn select_choice(&mut self, value: Value) -> Word {
        let [condition, on_true, on_false] = self.operands(value);
        let ty = self.function[value].ty;
        let arms = self.words([on_true, on_false]);
        // A float is bound for the vector unit, and so is best chosen there if its condition was made there.
        let stays_vector = ty.is_float() && self.idle_bits(condition) != IdleBits::Same;
        if ty == Type::F32 && (any_vector(&arms) || stays_vector) {
            return self.choose_float(condition, [on_true, on_false]);
        }
        if self.dword_count(ty) == 1 {
            return self.choose(condition, arms, stays_vector);
        }
        let [low, high] = [Word::lower, Word::upper].map(|half| self.choose(condition, arms.map(half), stays_vector));
        Word::pair(low, high)
    }

    pub(super) fn choose(&mut self, condition: Value, mut arms: [Word; 2], stays_vector: bool) -> Word {
        let (condition, inverted) = self.without_negation(condition);
        if inverted {
            arms.reverse();
        }
        if arms[0] == arms[1] {
            arms[0]
        } else if self.is_uniform(condition) && !any_vector(&arms) && !stays_vector {
            self.set_scc(condition);
            self.out.emit(SCselectB32, &arms)
        } else {
            let mask = self.mask(condition);
            self.out.emit(VCndmaskB32, &[arms[1], arms[0], mask])
        }
    }

    /// `v_cndmask_b32` takes source modifiers.
    fn choose_float(&mut self, condition: Value, [on_true, on_false]: [Value; 2]) -> Word {
        let (condition, inverted) = self.without_negation(condition);
        let arms = if inverted { [on_true, on_false] } else { [on_false, on_true] };
        let sources = [self.source(arms[0]), self.source(arms[1]), self.mask(condition).into()];
        self.emit_float(VCndmaskB32, &sources)
    }
}
