//! Float operations with fast-math flags, on operands for which every form that the flags allow gives one result.

use super::Generator;
use super::values::Spread;
use gpuc_frontend::ir::Opcode::{self, *};
use gpuc_frontend::ir::{Flags, FloatCondition, Type, Value};

/// Every float type holds the integers up to this, `bf16` included.
const MOST_EXACT: u32 = 256;
/// No operand that joins a chain is greater in magnitude.
const MOST_SMALL: u32 = 4;

impl Generator<'_> {
    /// A chain of operations on integers so small that nothing is rounded.
    pub(super) fn fast_chain(&mut self, ty: Type, spread: Spread) -> Value {
        let (mut value, mut most) = (self.small_float(ty, spread), MOST_SMALL);
        for _ in 0..self.random.u8(2..6) {
            let opcode =
                self.pick(&[FAdd, FSub, FMul, FMul, Fma, FMulAdd, MinNum, MaxNum, Minimum, Maximum, FNeg, FAbs]);
            let others = match opcode {
                FNeg | FAbs => 0,
                Fma | FMulAdd => 2,
                _ => 1,
            };
            most = if matches!(opcode, FMul | Fma | FMulAdd) { most * MOST_SMALL } else { most } + MOST_SMALL;
            if most > MOST_EXACT {
                break;
            }
            let mut operands = vec![value];
            operands.extend((0..others).map(|_| self.small_operand(ty, spread)));
            self.random.shuffle(&mut operands);
            value = self.code.apply(opcode, &operands);
            self.add_flags(value, Flags::FAST);
        }
        // Adding +0 makes both zeros the same.
        self.code.apply_constant(FAdd, value, 0)
    }

    /// A minimum or a maximum of any two numbers, or a selection of one by their comparison.
    pub(super) fn extremum(&mut self, opcode: Opcode, mut operands: [Value; 2]) -> Value {
        let has_no_nans = self.random.bool();
        for operand in operands.iter_mut().filter(|_| has_no_nans) {
            // A constant is no NaN, and must stay a constant for a clamp to be seen.
            if self.code.function.block_of(*operand).is_some() {
                *operand = self.without_nan(*operand);
            }
        }
        let allowed = if has_no_nans { Flags::NO_NANS } else { Flags::empty() };
        if self.chance(70) {
            let result = self.code.apply(opcode, &operands);
            self.add_flags(result, allowed);
            return result;
        }
        let (ty, condition) = (self.code.ty(operands[0]), self.pick(FloatCondition::ALL));
        let truth = self.code.emit_with(FCmp, ty.with_element(Type::I1), condition as u64, &operands);
        self.add_flags(truth, allowed);
        self.random.shuffle(&mut operands);
        self.code.select(truth, operands[0], operands[1])
    }

    fn add_flags(&mut self, value: Value, allowed: Flags) {
        let chosen = if self.random.bool() { Flags::all() } else { Flags::from_bits_truncate(self.random.u16(..)) };
        self.code.function[value].flags |= chosen & allowed;
    }

    fn small_operand(&mut self, ty: Type, spread: Spread) -> Value {
        if self.random.bool() {
            return self.small_float(ty, spread);
        }
        let number = self.random.i32(-(MOST_SMALL as i32)..=MOST_SMALL as i32);
        let integer = self.code.constant(ty.with_element(Type::I32), number.cast_unsigned().into());
        self.code.emit(SiToFp, ty, &[integer])
    }

    fn small_float(&mut self, ty: Type, spread: Spread) -> Value {
        let word = self.value(ty.with_element(Type::I32), spread);
        let raised = self.code.apply_constant(Shl, word, self.random.u64(24..30));
        let integer = self.code.apply_constant(AShr, raised, (31 - MOST_SMALL.ilog2()).into());
        self.code.emit(SiToFp, ty, &[integer])
    }
}
