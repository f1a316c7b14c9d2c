//! What is known of the bits of each value, found in one pass from definitions to uses.
//!
//! No fact rests on a flag such as `nsw`, so each holds for the bits in the register even when the value is poison.
//! That is what lets `Freeze` be dropped.

use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Denormals, Function, Intrinsic, Narrowing, Node, Opcode, Type, Value};

/// The low `bits` bits.
#[inline]
pub fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// Reads the low `bits` bits as a signed number.
#[inline]
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Facts about one value of at most 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    possible: u64,
    /// The signed bits, and `CANONICAL`. With two fields and no more, a fact is passed in machine registers.
    summary: u8,
}

const CANONICAL: u8 = 1 << 7;

impl Known {
    const NOTHING: Self = Self { possible: u64::MAX, summary: 64 };

    /// The bits that may be one. As a number, it bounds the value from above.
    #[inline]
    pub fn possible_ones(self) -> u64 {
        self.possible
    }

    /// The value is the zero extension of this many bits.
    #[inline]
    pub fn unsigned_bits(self) -> u32 {
        64 - self.possible.leading_zeros()
    }

    /// The value is the sign extension of this many bits.
    #[inline]
    pub fn signed_bits(self) -> u32 {
        (self.summary & !CANONICAL).into()
    }

    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    /// The value is a float that `Canonicalize` would not change.
    #[inline]
    pub fn is_canonical(self) -> bool {
        self.summary & CANONICAL != 0
    }

    #[inline]
    fn canonical_if(self, is_canonical: bool) -> Self {
        Self { summary: self.summary & !CANONICAL | if is_canonical { CANONICAL } else { 0 }, ..self }
    }

    /// What holds for a value that is one or the other.
    #[inline]
    pub(crate) fn either(self, other: Self) -> Self {
        Self::new(self.possible | other.possible, self.signed_bits().max(other.signed_bits()))
            .canonical_if(self.is_canonical() && other.is_canonical())
    }

    /// What holds after any number of additions of `step`.
    pub(crate) fn stepped(self, step: Self, width: u32) -> Self {
        Self::at_most(None, self.trailing_zeros().min(step.trailing_zeros())).truncated(width)
    }

    #[inline]
    fn new(possible: u64, signed_bits: u32) -> Self {
        Self { possible, summary: signed_bits.min(64) as u8 }
    }

    #[inline]
    fn within(possible: u64) -> Self {
        Self { possible, ..Self::NOTHING }
    }

    /// A multiple of `1 << zeros` that is at most `bound`, if that did not overflow.
    #[inline]
    fn at_most(bound: Option<u64>, zeros: u32) -> Self {
        Self::within(bound.map_or(u64::MAX, |bound| low_mask(64 - bound.leading_zeros())) & !low_mask(zeros))
    }

    #[inline]
    fn signed(self, bits: u32) -> Self {
        Self::new(self.possible, bits)
    }

    #[inline]
    fn truncated(self, width: u32) -> Self {
        let kept = Self { possible: self.possible & low_mask(width), ..self };
        kept.signed(kept.signed_bits().min(width).min(kept.unsigned_bits() + 1)).canonical_if(self.is_canonical())
    }
}

/// A [`Known`] for every value of a legal function.
#[derive(Default)]
pub struct KnownBits(Buffer<Known>);

impl std::ops::Index<Value> for KnownBits {
    type Output = Known;

    #[inline]
    fn index(&self, value: Value) -> &Known {
        self.0.get(value.index()).unwrap_or(&Known::NOTHING)
    }
}

impl KnownBits {
    /// Adds the facts about the values that have been made since. Nothing is known of a new parameter.
    pub(crate) fn catch_up(&mut self, function: &Function) {
        for value in (self.0.len()..function.value_count()).map(Value::new) {
            let fact = self.derive_any(function, &function[value], function.operands(value));
            self.0.push(fact);
        }
    }

    /// For a value that has been given another type.
    pub(crate) fn forget(&mut self, value: Value, ty: Type) {
        self.0[value.index()] = unknown(ty);
    }

    pub(super) fn with_capacity(values: usize) -> Self {
        Self(Buffer::with_capacity(values))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn push(&mut self, fact: Known) {
        self.0.push(fact);
    }

    /// What follows for a node from the facts about its operands.
    #[inline(always)]
    pub(super) fn derive(&self, function: &Function, node: &Node, operands: &[Value]) -> Known {
        use Opcode::*;
        match (node.opcode, node.ty) {
            (ICmp | FCmp, Type::I1) => Known::new(1, 1),
            (FAdd | FSub | FMul | Fma, Type::F32) => {
                Known::new(u32::MAX.into(), 32).canonical_if(results_are_canonical(function, Type::F32))
            }
            (_, Type::VOID) => Known::NOTHING,
            (Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr, Type::I32) => {
                self.integer(function, node, operands, 32).truncated(32)
            }
            _ => self.derive_any(function, node, operands),
        }
    }

    #[inline(never)]
    fn derive_any(&self, function: &Function, node: &Node, operands: &[Value]) -> Known {
        let width = node.ty.bits();
        if width == 0 || width > 64 {
            return Known::NOTHING;
        }
        let operand = |index: usize| self[operands[index]];
        let fact = match node.opcode {
            Opcode::Constant if !node.ty.is_vector() => constant(node.ty, node.immediate),
            Opcode::Select => operand(1).either(operand(2)),
            Opcode::Bitcast | Opcode::PtrToInt | Opcode::IntToPtr => operand(0).canonical_if(false),
            Opcode::Compose if operands.len() == 2 => {
                let possible = operand(0).possible | operand(1).possible << (width / 2);
                Known::within(possible).canonical_if(operand(0).is_canonical() && operand(1).is_canonical())
            }
            Opcode::ExtractElement if function[operands[0]].ty.bits() <= 64 => {
                let index = function.constant_bits(operands[1]).filter(|&index| index < 2);
                let possible = index.map_or(u64::MAX, |index| operand(0).possible >> (index as u32 * width % 64));
                Known::within(possible).canonical_if(operand(0).is_canonical())
            }
            _ if node.ty.is_float() => self.float(function, node, operands),
            _ if node.ty.is_vector() => Known::NOTHING,
            Opcode::Intrinsic(intrinsic) => self.intrinsic(function, intrinsic, node, operands),
            _ => self.integer(function, node, operands, width),
        };
        fact.truncated(width)
    }

    fn float(&self, function: &Function, node: &Node, operands: &[Value]) -> Known {
        use gpuc_frontend::ir::{Intrinsic as I, Opcode::*};
        let is_canonical = match node.opcode {
            FNeg | FAbs | CopySign => self[operands[0]].is_canonical(),
            MinNum | MaxNum | Intrinsic(I::Fmed3) => operands.iter().all(|&operand| self[operand].is_canonical()),
            Canonicalize => true,
            FAdd
            | FSub
            | FMul
            | Fma
            | Floor
            | Ceil
            | FTrunc
            | RoundEven
            | Ldexp
            | FpExt
            | FpTrunc
            | UiToFp
            | SiToFp
            | Intrinsic(I::Rcp | I::Rsq | I::Sqrt | I::Exp2 | I::Log | I::Sin | I::Cos | I::Fract | I::DivFixup) => {
                results_are_canonical(function, node.ty)
            }
            _ => false,
        };
        Known::NOTHING.canonical_if(is_canonical)
    }

    fn integer(&self, function: &Function, node: &Node, operands: &[Value], width: u32) -> Known {
        let operand = |index: usize| operands.get(index).map_or(Known::NOTHING, |&value| self[value]);
        let (a, b) = (operand(0), operand(1));
        let (zeros, signed) = (a.trailing_zeros().min(b.trailing_zeros()), a.signed_bits().max(b.signed_bits()));
        let amount = || function.constant_bits(operands[1]).map(|amount| amount as u32 & (width - 1));
        let negative = |known: Known| known.unsigned_bits() >= width;
        match node.opcode {
            Opcode::And => Known::new(a.possible & b.possible, signed),
            Opcode::Or | Opcode::Xor | Opcode::UMax | Opcode::SMin => Known::new(a.possible | b.possible, signed),
            Opcode::Add if a.possible & b.possible == 0 => Known::new(a.possible | b.possible, signed),
            Opcode::Add => Known::at_most(a.possible.checked_add(b.possible), zeros).signed(signed + 1),
            Opcode::Offset if node.immediate == 1 => Known::at_most(a.possible.checked_add(b.possible), zeros),
            Opcode::Sub => Known::at_most(None, zeros).signed(signed + 1),
            Opcode::Mul => Known::at_most(a.possible.checked_mul(b.possible), a.trailing_zeros() + b.trailing_zeros())
                .signed(a.signed_bits() + b.signed_bits()),
            Opcode::UMulHigh if width == 32 => Known::at_most(a.possible.checked_mul(b.possible).map(|p| p >> 32), 0),
            Opcode::Shl => match amount() {
                Some(amount) => Known::new(a.possible << amount, a.signed_bits() + amount),
                None => Known::at_most(a.possible.checked_mul(1 << (b.possible & 63)), a.trailing_zeros()),
            },
            Opcode::AShr if negative(a) => {
                Known::NOTHING.signed(a.signed_bits().saturating_sub(amount().unwrap_or(0)).max(1))
            }
            Opcode::LShr | Opcode::AShr => match amount() {
                Some(amount) => Known::within(a.possible >> amount),
                None => Known::at_most(Some(a.possible), 0),
            },
            Opcode::UMin => Known::at_most(Some(a.possible.min(b.possible)), zeros).signed(signed),
            Opcode::SMax => {
                let sign = if negative(a) && negative(b) { 0 } else { 1 << (width - 1) };
                Known::new((a.possible | b.possible) & !sign, signed)
            }
            Opcode::USubSat => Known::at_most(Some(a.possible), zeros),
            Opcode::Abs => Known::within(low_mask(a.signed_bits())),
            Opcode::Ctpop => Known::at_most(Some(a.possible.count_ones().into()), 0),
            Opcode::Ctlz | Opcode::Cttz if node.flags.is_empty() => Known::at_most(Some(width.into()), 0),
            Opcode::ZExt => Known::within(a.possible),
            Opcode::SExt => {
                Known::new(sign_extend(a.possible, function[operands[0]].ty.bits()) as u64, a.signed_bits())
            }
            Opcode::Trunc => a,
            Opcode::Load => loaded(node),
            Opcode::Alloca => Known::within(!(u64::from(node.access().alignment) - 1)),
            _ => Known::NOTHING,
        }
    }

    fn intrinsic(&self, function: &Function, intrinsic: Intrinsic, node: &Node, operands: &[Value]) -> Known {
        let id = |axis: usize| Known::at_most(Some(greatest_workitem_id(function, axis).into()), 0);
        match intrinsic {
            Intrinsic::WorkitemIdX => id(0),
            Intrinsic::WorkitemIdY => id(1),
            Intrinsic::WorkitemIdZ => id(2),
            Intrinsic::MbcntLo => Known::at_most(self[operands[1]].possible.checked_add(32), 0),
            Intrinsic::MbcntHi => Known::at_most(self[operands[1]].possible.checked_add(31), 0),
            Intrinsic::ReadFirstLane => self[operands[0]],
            Intrinsic::KernargSegmentPtr => Known::within(!15),
            Intrinsic::DispatchPtr => Known::within(!3),
            Intrinsic::BufferLoad => loaded(node),
            Intrinsic::FrexpExp => Known::NOTHING.signed(12),
            Intrinsic::Ubfe => Known::within(low_mask(self[operands[2]].possible as u32 & 31)),
            _ => Known::NOTHING,
        }
    }
}

pub(crate) fn greatest_workitem_id(function: &Function, axis: usize) -> u32 {
    let attributes = &function.attributes;
    attributes.required_workgroup_size.map_or(attributes.max_workgroup_size(), |size| size[axis]).saturating_sub(1)
}

/// Where only operands are flushed, arithmetic can give a denormal that the next operation takes for zero.
#[inline]
fn results_are_canonical(function: &Function, ty: Type) -> bool {
    let attributes = &function.attributes;
    (if ty.element() == Type::F32 { attributes.f32_denormals } else { attributes.other_denormals })
        != Denormals::FlushOperands
}

pub(super) fn unknown(ty: Type) -> Known {
    if ty.bits() == 0 { Known::NOTHING } else { Known::NOTHING.truncated(ty.bits()) }
}

fn constant(ty: Type, bits: u64) -> Known {
    let signed = sign_extend(bits, ty.bits());
    let known = Known::new(bits, 65 - (signed ^ signed >> 63).leading_zeros());
    if !ty.is_float() {
        return known;
    }
    let fraction_bits = super::constant::fraction_bits(ty);
    let magnitude = bits & low_mask(ty.bits() - 1);
    let infinity = low_mask(ty.bits() - 1) & !low_mask(fraction_bits);
    known.canonical_if(magnitude == 0 || (1 << fraction_bits..=infinity).contains(&magnitude))
}

fn loaded(node: &Node) -> Known {
    match node.access().narrowing {
        Narrowing::None => Known::NOTHING,
        Narrowing::U8 => Known::within(0xff),
        Narrowing::U16 => Known::within(0xffff),
        Narrowing::S8 => Known::NOTHING.signed(8),
        Narrowing::S16 => Known::NOTHING.signed(16),
    }
}
