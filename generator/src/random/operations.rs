//! Straight-line code. Only operations with an exact result are used, and their operands are kept in range.

use super::Generator;
use super::values::{Spread, bits_type};
use gpuc_frontend::ir::Opcode::{self, *};
use gpuc_frontend::ir::{Aggregate, Flags, FloatCondition, IntCondition, Intrinsic, Node, Properties, Type, Value};

const COMMON: &[Opcode] = &[Add, Add, Sub, Mul, And, Or, Xor, Xor, Shl, LShr, AShr];
const RARE: &[Opcode] = &[
    UMin,
    UMax,
    SMin,
    SMax,
    Abs,
    Ctlz,
    Cttz,
    Ctpop,
    BitReverse,
    Fshl,
    Fshr,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    UDiv,
    SDiv,
    URem,
    SRem,
    UAddOverflow,
    SAddOverflow,
    USubOverflow,
    SSubOverflow,
    UMulOverflow,
    SMulOverflow,
];
const FLOAT: &[Opcode] = &[
    FAdd, FAdd, FSub, FMul, FMul, Fma, FNeg, FNeg, FAbs, MinNum, MaxNum, Minimum, Maximum, CopySign, Floor, Ceil,
    FTrunc, RoundEven, Round, FDiv, Sqrt,
];
/// With the number of their operands.
const HARDWARE: &[(Intrinsic, usize)] = &[
    (Intrinsic::MulU24, 2),
    (Intrinsic::MulI24, 2),
    (Intrinsic::MulHighU24, 2),
    (Intrinsic::AlignByte, 3),
    (Intrinsic::Perm, 3),
    (Intrinsic::SadU8, 3),
];

impl Generator<'_> {
    pub(super) fn straight_line(&mut self) {
        for _ in 0..self.random.u32(..=self.settings.operations) {
            let spread = self.spread();
            match self.random.u8(..16) {
                _ if self.chance(self.settings.memory_share) => self.access_memory(spread),
                0 | 1 if self.depth == 0 && !self.may_return || self.settings.lane_operations_anywhere => {
                    self.lane_operation();
                }
                2 | 3 if self.cycle_depth < 2 && self.calls_left > 0 => self.call(),
                0..5 => self.observe_some(),
                _ => {
                    let ty = self.any_type();
                    let value = self.operation_on(ty, spread);
                    self.define(value, spread);
                    if self.chance(self.settings.observed_share) {
                        self.observe(value);
                    }
                }
            }
        }
    }

    pub(super) fn operation_on(&mut self, ty: Type, spread: Spread) -> Value {
        match self.random.u8(..12) {
            0 => {
                let shape = if self.random.bool() { Type::I1 } else { ty.with_element(Type::I1) };
                let (condition, a, b) = (self.operand(shape, spread), self.value(ty, spread), self.operand(ty, spread));
                self.code.select(condition, a, b)
            }
            1 | 2 => self.conversion(ty, spread),
            3..6 if ty.is_vector() => self.rearrangement(ty, spread),
            3..8 if ty.element() == Type::I1 => self.comparison(ty, spread),
            3 if ty == Type::I32 => self.hardware_operation(spread),
            4 => self.clamp(ty, spread),
            5 | 6 if ty.is_float() => self.fast_chain(ty, spread),
            _ if ty.is_float() => self.float_operation(ty, spread),
            _ => self.integer_operation(ty, spread),
        }
    }

    pub(super) fn comparison(&mut self, result: Type, spread: Spread) -> Value {
        let ty = result.with_element(self.any_type().element());
        let (a, b) = (self.value(ty, spread), self.operand(ty, spread));
        if ty.is_float() {
            let condition = self.pick(FloatCondition::ALL);
            return self.code.emit_with(FCmp, result, condition as u64, &[a, b]);
        }
        let condition = self.pick(IntCondition::ALL);
        self.code.compare(condition, a, b)
    }

    fn integer_operation(&mut self, ty: Type, spread: Spread) -> Value {
        let width = u64::from(ty.element_bits());
        let opcodes = match self.random.u8(..4) {
            _ if width == 1 => &[And, Or, Xor],
            0 => RARE,
            _ => COMMON,
        };
        let (opcode, a) = (self.pick(opcodes), self.value(ty, spread));
        let b = match opcode {
            Abs | Ctlz | Cttz | Ctpop | BitReverse => return self.code.apply(opcode, &[a]),
            Shl | LShr | AShr if self.chance(60) => self.code.constant(ty, self.random.u64(..width)),
            Shl | LShr | AShr => {
                let amount = self.operand(ty, spread);
                self.code.apply_constant(And, amount, (1 << width.ilog2()) - 1)
            }
            UDiv | SDiv | URem | SRem if width > 64 => return self.code.apply(Mul, &[a, a]),
            UDiv | SDiv | URem | SRem => self.divisor(ty, spread),
            _ => self.operand(ty, spread),
        };
        match opcode {
            Fshl | Fshr => {
                let amount = self.operand(ty, spread);
                self.code.apply(opcode, &[a, b, amount])
            }
            UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow => {
                self.with_overflow(opcode, a, b, spread)
            }
            Add | Mul if width >= 32 && self.chance(25) => self.without_wrap(opcode, [a, b]),
            _ if opcode.properties().contains(Properties::COMMUTES) && self.chance(20) => {
                self.code.apply(opcode, &[b, a])
            }
            _ => self.code.apply(opcode, &[a, b]),
        }
    }

    fn hardware_operation(&mut self, spread: Spread) -> Value {
        let (intrinsic, count) = self.pick(HARDWARE);
        let mut operands = vec![self.value(Type::I32, spread)];
        operands.extend((1..count).map(|_| self.operand(Type::I32, spread)));
        self.code.intrinsic(intrinsic, Type::I32, &operands)
    }

    /// A minimum and a maximum in either order, whose bounds need not be in order.
    fn clamp(&mut self, ty: Type, spread: Spread) -> Value {
        let mut opcodes =
            if ty.is_float() { [MinNum, MaxNum] } else { self.pick(&[[SMin, SMax], [UMin, UMax], [UMin, SMax]]) };
        let mut bounds = [(); 2].map(|()| self.constant(ty));
        if ty.is_float() && self.random.bool() {
            let integers = [1, 0].map(|bits| self.code.constant(bits_type(ty), bits));
            bounds = integers.map(|integer| self.code.emit(UiToFp, ty, &[integer]));
        }
        self.random.shuffle(&mut opcodes);
        self.random.shuffle(&mut bounds);
        let value = self.value(ty, spread);
        opcodes.into_iter().zip(bounds).fold(value, |value, (opcode, bound)| {
            if ty.is_float() { self.extremum(opcode, [value, bound]) } else { self.code.apply(opcode, &[value, bound]) }
        })
    }

    /// Neither 0 nor -1.
    fn divisor(&mut self, ty: Type, spread: Spread) -> Value {
        let value = self.operand(ty, spread);
        let next = self.code.apply_constant(Add, value, 1);
        let is_bad = self.code.compare_constant(IntCondition::Ult, next, 2);
        let stand_in = self.code.constant(ty, 7);
        self.code.select(is_bad, stand_in, value)
    }

    fn with_overflow(&mut self, opcode: Opcode, a: Value, b: Value, spread: Spread) -> Value {
        let (ty, flag_type) = (self.code.ty(a), self.code.ty(a).with_element(Type::I1));
        let pair = self.module.aggregates.intern(Aggregate::Struct { fields: vec![ty, flag_type], packed: false });
        let both = self.code.emit(opcode, pair, &[a, b]);
        let flag = self.code.emit_with(ExtractField, flag_type, 1, &[both]);
        self.define(flag, spread);
        self.code.emit_with(ExtractField, ty, 0, &[both])
    }

    /// Operands with known zero bits, round the widths at which the compiler picks cheaper instructions.
    fn without_wrap(&mut self, opcode: Opcode, operands: [Value; 2]) -> Value {
        let (ty, widths) = (self.code.ty(operands[0]), [(); 2].map(|()| self.pick(&[8, 15, 16, 23, 24, 25, 31, 32])));
        let operands = [0, 1].map(|index| self.code.apply_constant(And, operands[index], (1 << widths[index]) - 1));
        let needed = if opcode == Mul { widths[0] + widths[1] } else { widths[0].max(widths[1]) + 1 };
        let mut flags = Flags::empty();
        flags.set(Flags::NO_UNSIGNED_WRAP, needed <= ty.element_bits());
        flags.set(Flags::NO_SIGNED_WRAP, needed < ty.element_bits());
        self.code.function.append(self.code.block, Node::new(opcode, ty).with_flags(flags), &operands)
    }

    fn float_operation(&mut self, ty: Type, spread: Spread) -> Value {
        let (opcode, mut operands) = (self.pick(FLOAT), vec![self.value(ty, spread)]);
        let others = match opcode {
            // The 16-bit forms of these are rounded twice, or approximate.
            Fma if ty.element() == Type::BF16 => return self.code.apply(FNeg, &operands),
            FDiv | Sqrt if ty.element_bits() == 16 => return self.code.apply(FAbs, &operands),
            Fma => 2,
            FAdd | FSub | FMul | FDiv | MinNum | MaxNum | Minimum | Maximum | CopySign => 1,
            _ => 0,
        };
        operands.extend((0..others).map(|_| self.operand(ty, spread)));
        if opcode == CopySign {
            operands[1] = self.without_nan(operands[1]);
        }
        match operands[..] {
            [a, b] if matches!(opcode, MinNum | MaxNum | Minimum | Maximum) => self.extremum(opcode, [a, b]),
            _ => self.code.apply(opcode, &operands),
        }
    }

    fn conversion(&mut self, ty: Type, spread: Spread) -> Value {
        let other = self.any_type();
        if other.is_vector() && other.element() == ty {
            let (vector, index) = (self.value(other, spread), self.element_index(other, spread));
            return self.code.emit(ExtractElement, ty, &[vector, index]);
        }
        let from =
            if other.bits() == ty.bits() && self.random.bool() { other } else { ty.with_element(other.element()) };
        let value = self.value(from, spread);
        let signed = self.random.bool();
        let opcode = match (from.is_float(), ty.is_float()) {
            _ if from.bits() == ty.bits()
                && (from.with_element(ty.element()) != ty || from.is_float() == ty.is_float() || signed) =>
            {
                return self.reinterpret(value, ty);
            }
            _ if from.is_float() != ty.is_float() && from.element_bits().max(ty.element_bits()) > 64 => {
                return self.derive(ty, spread);
            }
            (false, false) => return self.code.resize(value, ty, if signed { SExt } else { ZExt }),
            (true, true) if from.bits() < ty.bits() => FpExt,
            (true, true) => FpTrunc,
            (false, true) => [UiToFp, SiToFp][usize::from(signed)],
            (true, false) => [FpToUiSat, FpToSiSat][usize::from(signed)],
        };
        self.code.emit(opcode, ty, &[value])
    }

    /// A bitcast that neither shows a NaN's bits nor makes a signalling one.
    fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        if self.code.ty(value).is_float() {
            value = self.without_nan(value);
            value = self.code.emit(Bitcast, bits_type(self.code.ty(value)), &[value]);
        }
        let cast = self.code.emit(Bitcast, ty, &[value]);
        if ty.is_float() { self.without_nan(cast) } else { cast }
    }

    fn element_index(&mut self, vector: Type, spread: Spread) -> Value {
        if self.chance(65) {
            return self.code.constant(Type::I32, self.random.u32(..vector.length()).into());
        }
        let index = self.value(Type::I32, spread);
        self.code.apply_constant(URem, index, vector.length().into())
    }

    fn rearrangement(&mut self, ty: Type, spread: Spread) -> Value {
        let vector = self.value(ty, spread);
        match self.random.u8(..4) {
            0 => {
                let (element, index) = (self.operand(ty.element(), spread), self.element_index(ty, spread));
                self.code.apply(InsertElement, &[vector, element, index])
            }
            1 if ty.is_int() => {
                let opcode = self.pick(&[Add, Mul, And, Or, Xor, SMin, UMax]);
                let total = self.code.emit_with(Reduce, ty.element(), opcode.to_immediate(), &[vector]);
                self.define(total, spread);
                self.derive(ty, spread)
            }
            _ => {
                let other = self.operand(ty, spread);
                let index = |_| self.code.constant(Type::I32, self.random.u32(..2 * ty.length()).into());
                let indices: Vec<_> = (0..ty.length()).map(index).collect();
                let mask = self.code.function.create(Node::new(CompoundConstant, ty.with_element(Type::I32)), &indices);
                self.code.apply(Shuffle, &[vector, other, mask])
            }
        }
    }
}
