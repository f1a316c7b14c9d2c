//! Finds or makes a value of a type, and folds values into the hash.

use super::Generator;
use gpuc_frontend::ir::{FloatCondition, IntCondition, Opcode, Type, Value};

/// What a value is made from. One that is meant to be uniform may still diverge through control flow, so nothing but
/// the mix of kernels depends on this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Uniform,
    Divergent,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub value: Value,
    pub spread: Spread,
}

impl Entry {
    pub fn new(value: Value, spread: Spread) -> Self {
        Self { value, spread }
    }
}

/// The integer type of the same shape and width.
pub fn bits_type(ty: Type) -> Type {
    ty.with_element(Type::int(ty.element_bits()))
}

impl Generator<'_> {
    pub(super) fn define(&mut self, value: Value, spread: Spread) -> Value {
        self.scope.push(Entry::new(value, spread));
        value
    }

    pub(super) fn spread(&mut self) -> Spread {
        if self.chance(self.uniform_share) { Spread::Uniform } else { Spread::Divergent }
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.pick(&self.settings.types)
    }

    /// Recent values are the likeliest.
    pub(super) fn find(&mut self, ty: Type, spread: Spread) -> Option<Value> {
        let skipped = if self.chance(60) { self.random.usize(..3) } else { self.random.usize(..self.scope.len()) };
        let fits = |entry: &&Entry| entry.spread == spread && self.code.ty(entry.value) == ty;
        let count = self.scope.iter().filter(fits).count();
        self.scope.iter().filter(fits).nth_back(skipped % count.max(1)).map(|entry| entry.value)
    }

    /// A value that is not a constant.
    pub(super) fn value(&mut self, ty: Type, spread: Spread) -> Value {
        self.find(ty, spread).unwrap_or_else(|| {
            let value = self.derive(ty, spread);
            self.define(value, spread)
        })
    }

    /// A constant, or a value that is at most as divergent as `spread`.
    pub(super) fn operand(&mut self, ty: Type, spread: Spread) -> Value {
        match self.random.u8(..10) {
            0..3 if !ty.is_pointer() => self.constant(ty),
            0..5 => self.value(ty, Spread::Uniform),
            _ => self.value(ty, spread),
        }
    }

    /// Often at the edge of the type, or of what an instruction can hold.
    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let top = ty.element_bits().min(64);
        if ty.is_vector() && self.chance(50) {
            let elements: Vec<_> = (0..ty.length()).map(|_| self.constant(ty.element())).collect();
            return self.code.emit(Opcode::Compose, ty, &elements);
        }
        let bits = match self.random.u8(..8) {
            _ if ty.is_float() => self.float_bits(ty),
            0..3 => self.random.i64(-17..=65) as u64,
            3 => self.random.i64(-1..=2) as u64,
            4 | 5 => (1u64 << self.random.u32(..top)).wrapping_sub(self.random.u64(..2)),
            6 => u64::MAX << self.random.u32(..top),
            _ => self.random.u64(..),
        };
        self.code.constant(ty, bits)
    }

    /// A number near 1 with a short or a full fraction, or a zero, a denormal or an infinity.
    fn float_bits(&mut self, ty: Type) -> u64 {
        let width = ty.element_bits();
        let exponent_bits = match ty.element() {
            Type::F16 => 5,
            Type::F64 => 11,
            _ => 8,
        };
        let (fraction_bits, bias) = (width - 1 - exponent_bits, (1 << (exponent_bits - 1)) - 1);
        let fraction = self.random.u64(..1 << fraction_bits);
        let (exponent, fraction) = match self.random.u8(..20) {
            0 | 1 => (0, 0),
            2 => (0, fraction),
            3 => (2 * bias + 1, 0),
            4..12 => (bias - 1 + self.random.u64(..4), 0),
            _ => (bias - 4 + self.random.u64(..9), fraction),
        };
        self.random.u64(..2) << (width - 1) | exponent << fraction_bits | fraction
    }

    /// Makes a value from those of simpler types. There is always an `i32` of each spread.
    pub(super) fn derive(&mut self, ty: Type, spread: Spread) -> Value {
        if ty.is_pointer() {
            return self.own_pointer(ty);
        }
        if ty.is_vector() {
            let mut elements: Vec<_> = (1..ty.length()).map(|_| self.operand(ty.element(), spread)).collect();
            let place = self.random.usize(..=elements.len());
            elements.insert(place, self.value(ty.element(), spread));
            return self.code.emit(Opcode::Compose, ty, &elements);
        }
        let word = self.value(Type::I32, spread);
        if ty == Type::I1 {
            let field = self.code.apply_constant(Opcode::And, word, self.random.u64(1..16) << self.random.u32(..3));
            let condition = self.pick(&[IntCondition::Eq, IntCondition::Ne]);
            return self.code.compare_constant(condition, field, 0);
        }
        if ty.is_float() {
            let shift = self.pick(&[0, 1, 20, 26]);
            let small = self.code.apply_constant(Opcode::AShr, word, shift);
            return self.code.emit(Opcode::SiToFp, ty, &[small]);
        }
        let extension = self.pick(&[Opcode::ZExt, Opcode::SExt]);
        let value = self.code.resize(word, ty, extension);
        if ty.bits() > 32 && self.chance(70) {
            self.code.apply_constant(Opcode::Mul, value, self.random.u64(..))
        } else {
            value
        }
    }

    /// Most are true about half of the time, so that both ways are taken.
    pub(super) fn condition(&mut self, spread: Spread) -> Value {
        let condition = match self.random.u8(..10) {
            0..3 => return self.value(Type::I1, spread),
            3 if spread == Spread::Divergent => {
                let condition = self.pick(&[IntCondition::Ult, IntCondition::Ugt, IntCondition::Eq, IntCondition::Ne]);
                let bound = self.random.u32(..=self.threads());
                self.code.compare_constant(condition, self.thread, bound.into())
            }
            4 if spread == Spread::Divergent => self.code.compare_constant(IntCondition::Slt, self.hash, 0),
            3..6 => self.comparison(Type::I1, spread),
            6 => self.operation_on(Type::I1, spread),
            _ => self.derive(Type::I1, spread),
        };
        self.define(condition, spread)
    }

    /// Replaces a NaN, whose bits are not defined.
    pub(super) fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.code.ty(value);
        let is_nan =
            self.code.emit_with(Opcode::FCmp, ty.with_element(Type::I1), FloatCondition::Uno as u64, &[value; 2]);
        let stand_in = self.constant(ty);
        self.code.select(is_nan, stand_in, value)
    }

    /// An `i32` that depends on every bit of a value.
    fn digest(&mut self, mut value: Value) -> Value {
        let ty = self.code.ty(value);
        if ty.is_pointer() {
            return self.code.load(Type::I32, value, 4);
        }
        if ty.is_float() {
            value = self.without_nan(value);
        }
        if ty.is_float() || ty.is_vector() {
            value = self.code.emit(Opcode::Bitcast, Type::int(ty.bits()), &[value]);
        }
        let low = self.code.resize(value, Type::I32, Opcode::ZExt);
        (32..ty.bits()).step_by(32).fold(low, |total, shift| {
            let high = self.code.apply_constant(Opcode::LShr, value, shift.into());
            let part = self.code.resize(high, Type::I32, Opcode::ZExt);
            self.code.apply(Opcode::Sub, &[part, total])
        })
    }

    pub(super) fn observe(&mut self, value: Value) {
        let digest = self.digest(value);
        let factor = self.pick(&[33, 0x0100_0193, 0x9e37_79b1]);
        let scaled = self.code.apply_constant(Opcode::Mul, self.hash, factor);
        let opcode = self.pick(&[Opcode::Add, Opcode::Xor]);
        self.hash = self.code.apply(opcode, &[scaled, digest]);
    }

    /// Observes values from anywhere in scope, which makes long live ranges.
    pub(super) fn observe_some(&mut self) {
        for _ in 0..self.random.u8(1..3) {
            let reach = if self.random.bool() { self.scope.len().min(8) } else { self.scope.len() };
            let entry = self.scope[self.scope.len() - 1 - self.random.usize(..reach)];
            self.observe(entry.value);
        }
    }
}
