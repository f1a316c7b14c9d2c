//! A value together with its builder, so that code can be written as expressions.

use super::{Builder, Known, constant, container, low_mask, sign_extend};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Flags, FloatCondition, IntCondition, Intrinsic, Node, Opcode, Properties, Type, Value};

/// A value of any scalar type, or a legal vector. A type that is not legal is held in one that is: an `i8` in the low
/// bits of an `i32` whose other bits mean nothing, an `i128` in a tuple.
///
/// The operators mean integer or float operations according to the type, and `>>` is the logical shift.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub builder: &'a Builder<'a>,
    pub ty: Type,
    pub(crate) value: Value,
}

impl PartialEq for Term<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// A term, or a number that becomes a constant of the type of the term beside it.
pub trait Operand<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

macro_rules! operands {
    ($($ty:ty: |$number:ident, $other:ident| $term:expr;)*) => {$(
        impl<'a> Operand<'a> for $ty {
            #[inline]
            fn beside(self, $other: Term<'a>) -> Term<'a> {
                let $number = self;
                $term
            }
        }
    )*};
}

operands! {
    Term<'a>: |term, _other| term;
    i32: |number, other| other.builder.signed_constant(other.ty, number.into());
    u32: |number, other| other.builder.constant(other.ty, number.into());
    u64: |number, other| other.builder.constant(other.ty, number);
    f64: |number, other| other.builder.float(other.ty, number);
}

/// What a term is. These describe the node that holds it.
impl<'a> Term<'a> {
    #[inline]
    pub fn node(self) -> Node {
        self.builder.state.borrow().function[self.value]
    }

    #[inline]
    pub fn opcode(self) -> Opcode {
        self.builder.state.borrow().function[self.value].opcode
    }

    #[inline(always)]
    pub fn operand(self, index: usize) -> Self {
        let function = &self.builder.state.borrow().function;
        let value = function.operands(self.value)[index];
        Self { value, ty: function[value].ty, ..self }
    }

    /// The first operand, if the term is made by `opcode`.
    #[inline(always)]
    pub fn made_by(self, opcode: Opcode) -> Option<Self> {
        (self.opcode() == opcode).then(|| self.operand(0))
    }

    /// The operands, if the term is made by `opcode` and the second is a constant.
    #[inline(always)]
    pub fn made_with_constant(self, opcode: Opcode) -> Option<(Self, u64)> {
        Some((self.made_by(opcode)?, self.operand(1).constant()?))
    }

    #[inline(always)]
    pub fn constant(self) -> Option<u64> {
        self.builder.state.borrow().function.constant_bits(self.value).map(|bits| bits & low_mask(self.ty.bits()))
    }

    #[inline]
    pub fn signed_constant(self) -> Option<i64> {
        self.constant().map(|bits| sign_extend(bits, self.ty.bits()))
    }

    #[inline]
    pub fn float_constant(self) -> Option<f64> {
        self.constant().map(|bits| constant::float_value(self.ty, bits))
    }

    #[inline]
    pub fn known(self) -> Known {
        self.builder.state.borrow().known[self.value]
    }

    /// For an `i32` or an `i64`.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.known().unsigned_bits() < self.ty.bits()
    }

    #[inline]
    pub(crate) fn is_shared(self) -> bool {
        self.builder.state.borrow().hints[self.value.index()].is_shared
    }

    #[inline]
    pub(super) fn is_steady(self) -> bool {
        self.builder.state.borrow().hints[self.value.index()].is_steady
    }

    #[inline]
    pub(crate) fn share(self) {
        self.builder.state.borrow_mut().hints[self.value.index()].is_shared = true;
    }

    #[inline]
    pub(crate) fn is_in_this_block(self) -> bool {
        let state = self.builder.state.borrow();
        state.function.block_of(self.value) == Some(state.block)
    }

    /// Keeps later rules from trusting the promises of the operations that made the term. Rules look several operations
    /// deep, so this goes back as far as the loads and parameters. No value is visited twice in one function.
    pub(crate) fn forget_promises(self) {
        let state = &mut *self.builder.state.borrow_mut();
        let mut pending = Buffer::filled(self.value, 1);
        while let Some(value) = pending.pop() {
            let is_new = !std::mem::replace(&mut state.hints[value.index()].is_frozen, true);
            if is_new && !state.function[value].is(Properties::READS) {
                state.function[value].flags -= Flags::POISONING;
                pending.extend(state.function.operands(value));
            }
        }
    }

    /// The same bits as another type that is held in the same way.
    #[inline]
    pub fn seen_as(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The value that holds the term.
    #[inline]
    pub fn held(self) -> Self {
        self.seen_as(container(self.ty))
    }
}

/// Operations.
impl<'a> Term<'a> {
    /// A constant of the same type.
    #[inline]
    pub fn like(self, number: impl Operand<'a>) -> Self {
        number.beside(self)
    }

    #[inline]
    pub fn unary(self, opcode: Opcode) -> Self {
        self.convert(opcode, self.ty)
    }

    #[inline]
    pub fn binary(self, opcode: Opcode, other: impl Operand<'a>) -> Self {
        self.flagged(opcode, Flags::empty(), other)
    }

    #[inline]
    pub fn flagged(self, opcode: Opcode, flags: Flags, other: impl Operand<'a>) -> Self {
        self.builder.build(Node::new(opcode, self.ty).with_flags(flags), &[self, other.beside(self)])
    }

    #[inline]
    pub fn ternary(self, opcode: Opcode, second: impl Operand<'a>, third: impl Operand<'a>) -> Self {
        self.builder.build(Node::new(opcode, self.ty), &[self, second.beside(self), third.beside(self)])
    }

    #[inline]
    pub fn convert(self, opcode: Opcode, ty: Type) -> Self {
        self.builder.build(Node::new(opcode, ty), &[self])
    }

    /// An intrinsic of one operand, whose result has the same type.
    pub fn intrinsic(self, intrinsic: Intrinsic) -> Self {
        self.unary(Opcode::Intrinsic(intrinsic))
    }

    /// Extends with `opcode`, truncates, or leaves an integer as it is.
    #[inline]
    pub fn resize(self, opcode: Opcode, ty: Type) -> Self {
        match ty.bits().cmp(&self.ty.bits()) {
            std::cmp::Ordering::Less => self.convert(Opcode::Trunc, ty),
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.convert(opcode, ty),
        }
    }

    #[inline]
    pub fn unsigned(self, ty: Type) -> Self {
        self.resize(Opcode::ZExt, ty)
    }

    #[inline]
    pub fn signed(self, ty: Type) -> Self {
        self.resize(Opcode::SExt, ty)
    }

    /// Extends, rounds, or leaves a float as it is.
    pub fn to_float(self, ty: Type) -> Self {
        match ty.bits().cmp(&self.ty.bits()) {
            std::cmp::Ordering::Less => self.convert(Opcode::FpTrunc, ty),
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.convert(Opcode::FpExt, ty),
        }
    }

    #[inline]
    pub fn bitcast(self, ty: Type) -> Self {
        if ty == self.ty { self } else { self.convert(Opcode::Bitcast, ty) }
    }

    #[inline]
    pub fn ashr(self, amount: impl Operand<'a>) -> Self {
        self.binary(Opcode::AShr, amount)
    }

    /// All ones if the integer is negative, else zero.
    pub fn sign_mask(self) -> Self {
        self.ashr(self.ty.bits() - 1)
    }

    pub fn abs(self) -> Self {
        self.unary(if self.ty.is_float() { Opcode::FAbs } else { Opcode::Abs })
    }

    pub fn fma(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        self.ternary(Opcode::Fma, factor, addend)
    }

    pub fn ldexp(self, exponent: Self) -> Self {
        self.binary(Opcode::Ldexp, exponent)
    }

    #[inline]
    pub fn icmp(self, condition: IntCondition, other: impl Operand<'a>) -> Self {
        let node = Node::new(Opcode::ICmp, Type::I1).with_immediate(condition as u64);
        self.builder.build(node, &[self, other.beside(self)])
    }

    pub fn fcmp(self, condition: FloatCondition, other: impl Operand<'a>) -> Self {
        let node = Node::new(Opcode::FCmp, Type::I1).with_immediate(condition as u64);
        self.builder.build(node, &[self, other.beside(self)])
    }

    /// The term is the condition.
    #[inline]
    pub fn select(self, if_true: Self, if_false: impl Operand<'a>) -> Self {
        self.builder.build(Node::new(Opcode::Select, if_true.ty), &[self, if_true, if_false.beside(if_true)])
    }

    /// The term is the condition, and the result an `i32`.
    pub fn pick(self, if_true: i32, if_false: i32) -> Self {
        self.select(self.builder.signed_constant(Type::I32, if_true.into()), if_false)
    }

    /// The address so many bytes further on, in the same object.
    pub fn offset(self, bytes: u64) -> Self {
        if bytes == 0 {
            return self;
        }
        let node = Node::new(Opcode::Offset, self.ty).with_immediate(1).with_flags(Flags::NO_SIGNED_WRAP);
        self.builder.build(node, &[self, self.builder.constant(Type::int(self.ty.bits()), bytes)])
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $integer:ident $float:ident;)*) => {$(
        impl<'a, Other: Operand<'a>> std::ops::$operator<Other> for Term<'a> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Other) -> Self {
                self.binary(if self.ty.is_float() { Opcode::$float } else { Opcode::$integer }, other)
            }
        }
    )*};
}

operators! {
    Add add Add FAdd;
    Sub sub Sub FSub;
    Mul mul Mul FMul;
    BitAnd bitand And And;
    BitOr bitor Or Or;
    BitXor bitxor Xor Xor;
    Shl shl Shl Shl;
    Shr shr LShr LShr;
}

impl std::ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty.is_float() { self.unary(Opcode::FNeg) } else { self.like(0) - self }
    }
}

impl std::ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
