//! Pairs of `i32` operations that are one instruction. The inner one is selected too, and is then dead.

use super::Selector;
use crate::emitter::{Word, any_vector};
use gpuc_frontend::ir::{Flags, Intrinsic, Opcode, Type, Value};
use gpuc_isa_amdgpu::Opcode as Machine;
use gpuc_isa_amdgpu::Opcode::*;

/// `outer(inner(a, b), c)` is `instruction(a, b, c)`.
fn three_operand(outer: Opcode, inner: Opcode) -> Option<Machine> {
    use Opcode::*;
    Some(match (outer, inner) {
        (Add, Add) => VAdd3U32,
        (Add, Shl) => VLshlAddU32,
        (Add, Xor) => VXadU32,
        (Add, Intrinsic(self::Intrinsic::MulU24)) => VMadU32U24,
        (Add, Intrinsic(self::Intrinsic::MulI24)) => VMadI32I24,
        (Shl, Add) => VAddLshlU32,
        (Or, Or) => VOr3B32,
        (Or, Shl) => VLshlOrB32,
        (Or, And) => VAndOrB32,
        (Xor, Xor) => VXor3B32,
        (UMin, UMin) => VMin3U32,
        (UMax, UMax) => VMax3U32,
        (SMin, SMin) => VMin3I32,
        (SMax, SMax) => VMax3I32,
        (UMin, UMax) => VMaxminU32,
        (UMax, UMin) => VMinmaxU32,
        (SMin, SMax) => VMaxminI32,
        (SMax, SMin) => VMinmaxI32,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn fuse_vector(&mut self, value: Value) -> Option<Word> {
        let [left, right] = self.operands(value);
        let opcode = self.function[value].opcode;
        let commutes = self.function[value].is(gpuc_frontend::ir::Properties::COMMUTES) || opcode == Opcode::Offset;
        self.fuse_bit_field(value)
            .or_else(|| self.fuse_halves(value))
            .or_else(|| self.fuse_carry(opcode, left, right))
            .or_else(|| self.fuse_logic(value, 3))
            .or_else(|| self.fuse_vector_pair(value, left, right))
            .or_else(|| if commutes { self.fuse_vector_pair(value, right, left) } else { None })
    }

    fn fuse_vector_pair(&mut self, outer: Value, inner: Value, other: Value) -> Option<Word> {
        let absorbable = self.is_absorbable(inner) && self.function.operands(inner).len() == 2;
        // An inner operation on the scalar unit costs the vector unit nothing.
        if !absorbable || !self.word(inner).is_vector() {
            return None;
        }
        let [a, b] = self.operands(inner);
        if let Some((instruction, operands)) = self.bitwise_select(outer, inner, other) {
            return self.out.emit_if_encodable(instruction, &operands);
        }
        let operands = self.words([a, b, other]);
        if let Some(median) = self.median(outer, inner, operands) {
            return Some(self.out.emit(median, &operands));
        }
        if self.function[inner].opcode == Opcode::Mul && self.adds(outer) {
            let narrow = self.narrow_multiply([a, b], (VMadU32U24, VMadI32I24));
            return self.out.emit_if_encodable(narrow.unwrap_or(VMadU64U32), &operands).map(Word::lower);
        }
        let meanings = |this: &Self, value: Value| [this.function[value].opcode, this.as_addition(value)];
        let instruction = meanings(self, outer)
            .into_iter()
            .find_map(|outer| meanings(self, inner).into_iter().find_map(|inner| three_operand(outer, inner)))?;
        self.out
            .emit_if_encodable(instruction, &operands)
            .or_else(|| (instruction == VAdd3U32).then(|| self.add_scalars_first(operands)))
    }

    /// Two scalar terms do not fit one vector instruction, but the scalar unit can add them.
    fn add_scalars_first(&mut self, mut terms: [Word; 3]) -> Word {
        terms.sort_by_key(|term| term.is_vector());
        let sum = self.out.binary(Opcode::Add, terms[0], terms[1]);
        self.out.binary(Opcode::Add, sum, terms[2])
    }

    /// `Add` for the operations that amount to one.
    fn as_addition(&self, value: Value) -> Opcode {
        match &self.function[value] {
            node if node.opcode == Opcode::Offset => Opcode::Add,
            node if node.opcode == Opcode::Or && node.flags.contains(Flags::DISJOINT) => Opcode::Add,
            node => node.opcode,
        }
    }

    pub(super) fn adds(&self, value: Value) -> bool {
        self.as_addition(value) == Opcode::Add
    }

    /// The spellings of `mask & a | !mask & b`, and of an `xor` that is inverted.
    fn bitwise_select(
        &mut self,
        outer: Value,
        inner: Value,
        other: Value,
    ) -> Option<(Machine, smallvec::SmallVec<[Word; 3]>)> {
        let [a, b] = self.operands(inner);
        let either_way = [(a, b), (b, a)];
        let [mask, set, clear] = match (self.function[outer].opcode, self.function[inner].opcode) {
            (Opcode::Xor, Opcode::Xor) => {
                let inverted = self.complement_of(outer).map(|_| [a, b]);
                let operands = inverted.or(self.complement_of(inner).map(|plain| [plain, other]))?;
                return Some((VXnorB32, self.words(operands).into_iter().collect()));
            }
            (Opcode::And, Opcode::Xor) => [self.word(self.complement_of(inner)?), Word::ZERO, self.word(other)],
            (Opcode::Or, Opcode::Xor) => [self.word(self.complement_of(inner)?), self.word(other), Word::ONES],
            (Opcode::Xor, Opcode::And) => {
                let operands = either_way.into_iter().find_map(|(mask, difference)| {
                    let [x, y] = self.made_by(difference, Opcode::Xor)?;
                    (x == other).then_some([mask, y, other]).or((y == other).then_some([mask, x, other]))
                });
                self.words(operands?)
            }
            (Opcode::Or, Opcode::And) => {
                let [c, d] = self.made_by(other, Opcode::And)?;
                let operands = either_way.into_iter().find_map(|(mask, set)| {
                    let clear = [(c, d), (d, c)].into_iter().find(|&(inverse, _)| self.are_complements(mask, inverse));
                    Some([mask, set, clear?.1])
                });
                self.words(operands?)
            }
            _ => return None,
        };
        Some((VBfiB32, [mask, set, clear].into_iter().collect()))
    }

    fn are_complements(&self, mask: Value, inverse: Value) -> bool {
        let constants = self.constant(mask).zip(self.constant(inverse));
        constants.is_some_and(|(mask, inverse)| mask ^ inverse == u64::from(u32::MAX))
            || self.complement_of(inverse) == Some(mask)
    }

    /// A minimum of a maximum, or the reverse, clamps if its constant bounds are in order.
    fn median(&self, outer: Value, inner: Value, [_, first, second]: [Word; 3]) -> Option<Machine> {
        let (first, second) = (first.as_constant()? as u32, second.as_constant()? as u32);
        match (self.function[inner].opcode, self.function[outer].opcode) {
            (Opcode::UMax, Opcode::UMin) => (first <= second).then_some(VMed3U32),
            (Opcode::UMin, Opcode::UMax) => (first >= second).then_some(VMed3U32),
            (Opcode::SMax, Opcode::SMin) => (first as i32 <= second as i32).then_some(VMed3I32),
            (Opcode::SMin, Opcode::SMax) => (first as i32 >= second as i32).then_some(VMed3I32),
            _ => None,
        }
    }

    /// A condition that is added or subtracted is a carry.
    fn fuse_carry(&mut self, opcode: Opcode, left: Value, right: Value) -> Option<Word> {
        let orders = match opcode {
            Opcode::Add => &[(left, right), (right, left)][..],
            Opcode::Sub => &[(left, right)],
            _ => return None,
        };
        let (sum, carry, adds) = orders.iter().find_map(|&(sum, extended)| {
            let zero_extends = self.function[extended].opcode == Opcode::ZExt;
            let [carry] = self.absorbed(extended, if zero_extends { Opcode::ZExt } else { Opcode::SExt })?;
            (self.function[carry].ty == Type::I1).then_some((sum, carry, zero_extends == (opcode == Opcode::Add)))
        })?;
        let inputs = [self.word(sum), Word::ZERO, self.mask(carry)];
        Some(self.out.emit(if adds { VAddcCoU32 } else { VSubbCoU32 }, &inputs))
    }

    /// A shift and a mask, or two shifts.
    fn fuse_bit_field(&mut self, value: Value) -> Option<Word> {
        let [shifted, constant] = self.operands(value);
        let constant = self.constant(constant)?;
        let (source, offset, width, signed) = match self.function[value].opcode {
            Opcode::And if (constant + 1).is_power_of_two() => {
                let [source, offset] = self.made_by(shifted, Opcode::LShr)?;
                (source, self.constant(offset)?, constant.count_ones().into(), false)
            }
            opcode @ (Opcode::LShr | Opcode::AShr) => {
                let [source, up] = self.made_by(shifted, Opcode::Shl)?;
                (
                    source,
                    constant.checked_sub(self.constant(up)?)?,
                    32u64.checked_sub(constant)?,
                    opcode == Opcode::AShr,
                )
            }
            _ => return None,
        };
        (offset < 32 && (1..32).contains(&width) && self.is_absorbable(shifted)).then(|| {
            let source = self.word(source);
            self.out.extract_bits(signed, [source, Word::constant(offset), Word::constant(width)])
        })
    }

    pub(super) fn fuse_scalar(&mut self, value: Value) -> Option<Word> {
        let [left, right] = self.operands(value);
        self.fuse_bit_field(value)
            .or_else(|| self.fuse_scalar_pair(value, left, right))
            .or_else(|| self.fuse_scalar_pair(value, right, left))
    }

    fn fuse_scalar_pair(&mut self, outer: Value, inner: Value, other: Value) -> Option<Word> {
        if !self.is_absorbable(inner) {
            return None;
        }
        let inverts = self.complement_of(outer).is_some();
        let (instruction, operands) = match (self.function[outer].opcode, self.function[inner].opcode) {
            (Opcode::Xor, Opcode::And) if inverts => (SNandB32, self.operands(inner)),
            (Opcode::Xor, Opcode::Or) if inverts => (SNorB32, self.operands(inner)),
            (Opcode::Xor, Opcode::Xor) if inverts => (SXnorB32, self.operands(inner)),
            (Opcode::And, Opcode::Xor) => (SAndn2B32, [other, self.complement_of(inner)?]),
            (Opcode::Or, Opcode::Xor) => (SOrn2B32, [other, self.complement_of(inner)?]),
            (_, Opcode::Shl) if self.adds(outer) => {
                let [shifted, amount] = self.operands(inner);
                let by_amount = [SLshl1AddU32, SLshl2AddU32, SLshl3AddU32, SLshl4AddU32];
                (*by_amount.get((self.constant(amount)? as usize).checked_sub(1)?)?, [shifted, other])
            }
            _ => return None,
        };
        let operands = self.words(operands);
        (!any_vector(&operands)).then(|| self.out.emit(instruction, &operands))
    }
}
