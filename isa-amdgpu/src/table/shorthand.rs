//! The words in which the table describes operands. One that names no register file takes its format's usual ones.

use crate::{Files, Generation, OperandInfo, ValueType};

macro_rules! generations {
    ($($word:ident: $($generation:ident)+;)*) => {$(
        pub(super) const fn $word() -> &'static [Generation] {
            &[$(Generation::$generation),+]
        }
    )*};
}

generations! {
    cdna: Gfx90a Gfx942;
    gfx90a: Gfx90a;
    gfx942: Gfx942;
    rdna: Gfx11 Gfx12;
    gfx11: Gfx11;
    gfx12: Gfx12;
}

const fn operand(ty: ValueType, dwords: u8, files: Files) -> OperandInfo {
    OperandInfo { ty, wave64_dwords: dwords, wave32_dwords: dwords, files, tied: false }
}

const fn usual(ty: ValueType, dwords: u8) -> OperandInfo {
    operand(ty, dwords, Files::empty())
}

const fn bits(dwords: u8, files: Files) -> OperandInfo {
    operand(if dwords == 2 { ValueType::B64 } else { ValueType::B32 }, dwords, files)
}

pub(super) const B16: OperandInfo = usual(ValueType::B16, 1);
pub(super) const F16: OperandInfo = usual(ValueType::F16, 1);
pub(super) const BF16: OperandInfo = usual(ValueType::Bf16, 1);
pub(super) const B32: OperandInfo = usual(ValueType::B32, 1);
pub(super) const F32: OperandInfo = usual(ValueType::F32, 1);
pub(super) const B64: OperandInfo = usual(ValueType::B64, 2);
pub(super) const I64: OperandInfo = usual(ValueType::I64, 2);
pub(super) const F64: OperandInfo = usual(ValueType::F64, 2);
pub(super) const PK_B16: OperandInfo = usual(ValueType::PackedB16, 1);
pub(super) const PK_F16: OperandInfo = usual(ValueType::PackedF16, 1);
pub(super) const PK_BF16: OperandInfo = usual(ValueType::PackedBf16, 1);
pub(super) const PK_F32: OperandInfo = usual(ValueType::PackedF32, 2);
pub(super) const VECTOR_B16: OperandInfo = operand(ValueType::B16, 1, Files::VECTOR);

pub(super) const MASK: OperandInfo = OperandInfo { wave32_dwords: 1, ..operand(ValueType::Mask, 2, Files::SCALAR) };
pub(super) const ACC: OperandInfo = bits(1, Files::ACCUMULATION);
/// The value that the destination had before.
pub(super) const OLD: OperandInfo = tied(B32);
/// A lane number.
pub(super) const LANE: OperandInfo = bits(1, Files::SCALAR.union(Files::INLINE));
/// A value that is the same in all lanes.
pub(super) const UNIFORM: OperandInfo = bits(1, Files::SCALAR.union(Files::INLINE).union(Files::LITERAL));
/// The scalar base of a global access. With it, the vector address is a 32-bit offset.
pub(super) const BASE: OperandInfo = optional(scalar(2));
/// The vector part of a scratch or buffer address.
pub(super) const INDEX: OperandInfo = optional(vector(1));
/// A flat access has no scalar base. The empty place keeps its data at the same index as a global access's.
pub(super) const ABSENT: OperandInfo = bits(1, Files::NONE);

pub(super) const fn scalar(dwords: u8) -> OperandInfo {
    bits(dwords, Files::SCALAR)
}

pub(super) const fn vector(dwords: u8) -> OperandInfo {
    bits(dwords, Files::VECTOR)
}

/// What memory and matrix instructions move: vector or accumulation registers.
pub(super) const fn data(dwords: u8) -> OperandInfo {
    bits(dwords, Files::VECTOR.union(Files::ACCUMULATION))
}

/// The third source of an MFMA. A constant stands for every element.
pub(super) const fn addend(element: OperandInfo, dwords: u8) -> OperandInfo {
    operand(element.ty, dwords, Files::VECTOR.union(Files::ACCUMULATION).union(Files::INLINE))
}

/// A 16 x 16 WMMA result or addend, spread over the lanes of the wave.
pub(super) const fn wave_tile(element: OperandInfo) -> OperandInfo {
    OperandInfo { wave32_dwords: 8, ..operand(element.ty, 4, Files::empty()) }
}

/// A matrix of `dwords` in a wave of 32, which has each element once. A wave of 64 halves it.
const fn split(element: OperandInfo, dwords: u8, files: Files) -> OperandInfo {
    OperandInfo { wave32_dwords: dwords, ..operand(element.ty, dwords.div_ceil(2), files) }
}

pub(super) const fn split_factor(dwords: u8) -> OperandInfo {
    split(B32, dwords, Files::VECTOR)
}

pub(super) const fn half_tile(element: OperandInfo) -> OperandInfo {
    split(element, 4, Files::empty())
}

/// The source of vector arithmetic that runs once for the wave. No inline constant is right as 16 bits there.
pub(super) const fn uniform(value: OperandInfo) -> OperandInfo {
    let inline = if value.ty.is_half() { Files::empty() } else { Files::INLINE };
    OperandInfo { files: Files::SCALAR.union(Files::LITERAL).union(inline), ..value }
}

/// A constant that always follows the instruction as a literal.
pub(super) const fn literal(value: OperandInfo) -> OperandInfo {
    OperandInfo { files: Files::LITERAL, ..value }
}

pub(super) const fn optional(value: OperandInfo) -> OperandInfo {
    OperandInfo { files: value.files.union(Files::NONE), ..value }
}

pub(super) const fn tied(value: OperandInfo) -> OperandInfo {
    OperandInfo { tied: true, ..value }
}
