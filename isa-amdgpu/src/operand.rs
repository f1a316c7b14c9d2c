//! Registers and constants.

use crate::ValueType;

/// A physical operand. A register stands for the tuple that starts at it: the opcode gives the width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An optional operand that is left out (`off`), or a place that the opcode does not have.
    #[default]
    None,
    Sgpr(u8),
    Vgpr(u8),
    Agpr(u8),
    Special(Special),
    /// A constant that the operand field itself holds.
    Inline(Inline),
    /// The dword that follows the instruction.
    Literal(u32),
}

/// A scalar register with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Special {
    /// Also all of VCC, as a 64-bit operand.
    VccLo,
    VccHi,
    /// Also all of exec, as a 64-bit operand.
    ExecLo,
    ExecHi,
    M0,
    /// Reads as zero and drops what is written. Not on CDNA.
    Null,
    /// SCC read as a value.
    Scc,
    /// The apertures of flat addresses. Only a 64-bit read gives a useful value, in the high half.
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    /// A register of the trap handler, in which llc's code for a trap on gfx11 saves M0.
    Ttmp2,
    /// On gfx12 a wave starts with the workgroup's y and z here, in 16 bits each.
    Ttmp7,
    /// Bits 25 to 29 are then the wave's place in its workgroup.
    Ttmp8,
    /// The workgroup's x.
    Ttmp9,
    /// The start of the wave's scratch memory, where the kernel has to set it.
    FlatScratchLo,
    FlatScratchHi,
}

/// An inline constant: an integer from -16 to 64, or one of nine floats in the operand's own type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inline(pub(crate) u8);

const ZERO: u8 = 128;
const MINUS_ZERO: u8 = 192;
const FIRST_FLOAT: u8 = 240;

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / 2π.
const fn inline_floats(ty: ValueType) -> &'static [u64; 9] {
    match ty {
        ValueType::F16 | ValueType::PackedF16 => {
            &[0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118]
        }
        ValueType::Bf16 | ValueType::PackedBf16 => {
            &[0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22]
        }
        ValueType::B64 | ValueType::I64 | ValueType::F64 | ValueType::Mask => &[
            0x3fe0 << 48,
            0xbfe0 << 48,
            0x3ff0 << 48,
            0xbff0 << 48,
            0x4000 << 48,
            0xc000 << 48,
            0x4010 << 48,
            0xc010 << 48,
            0x3fc4_5f30_6dc9_c882,
        ],
        _ => &[
            0x3f00_0000,
            0xbf00_0000,
            0x3f80_0000,
            0xbf80_0000,
            0x4000_0000,
            0xc000_0000,
            0x4080_0000,
            0xc080_0000,
            0x3e22_f983,
        ],
    }
}

/// How many high bits of a `u64` a constant of this type leaves unused.
const fn unused_bits(ty: ValueType) -> u32 {
    match ty {
        ValueType::B16 | ValueType::F16 | ValueType::Bf16 => 48,
        ValueType::B64 | ValueType::I64 | ValueType::F64 | ValueType::Mask => 0,
        _ => 32,
    }
}

const fn truncate(bits: u64, ty: ValueType) -> u64 {
    bits & u64::MAX >> unused_bits(ty)
}

impl Inline {
    pub const fn integer(value: i64) -> Option<Self> {
        match value {
            0..=64 => Some(Self(ZERO + value as u8)),
            -16..0 => Some(Self(MINUS_ZERO + -value as u8)),
            _ => None,
        }
    }

    /// The inline constant that an operand of this type reads as `bits`. Bits beyond the type's width are ignored.
    #[inline]
    pub fn from_bits(bits: u64, ty: ValueType) -> Option<Self> {
        let signed = (bits << unused_bits(ty)) as i64 >> unused_bits(ty);
        Self::integer(signed).or_else(|| {
            let index = inline_floats(ty).iter().position(|&float| float == truncate(bits, ty))?;
            Some(Self(FIRST_FLOAT + index as u8))
        })
    }

    /// The value, unless it is one of the floats.
    pub(crate) const fn as_integer(self) -> Option<i32> {
        match self.0 {
            ..=MINUS_ZERO => Some((self.0 - ZERO) as i32),
            FIRST_FLOAT.. => None,
            _ => Some(-((self.0 - MINUS_ZERO) as i32)),
        }
    }

    /// What an operand of this type reads.
    #[inline]
    pub const fn bits(self, ty: ValueType) -> u64 {
        match self.as_integer() {
            Some(value) => truncate(value as i64 as u64, ty),
            None => truncate(inline_floats(ty)[(self.0 - FIRST_FLOAT) as usize], ty),
        }
    }
}

/// Whether an operand of this type can read `bits` without a literal.
#[inline]
pub fn is_inline(bits: u64, ty: ValueType) -> bool {
    Inline::from_bits(bits, ty).is_some()
}

impl Operand {
    pub const VCC: Self = Self::Special(Special::VccLo);
    pub const EXEC: Self = Self::Special(Special::ExecLo);
    pub const M0: Self = Self::Special(Special::M0);
    pub const NULL: Self = Self::Special(Special::Null);

    /// The operand that reads as `bits`: inline if it can be, else a literal. Only a 64-bit type can give `None`.
    #[inline]
    pub fn constant(bits: u64, ty: ValueType) -> Option<Self> {
        if let Some(inline) = Inline::from_bits(bits, ty) {
            return Some(Self::Inline(inline));
        }
        let literal = match ty {
            ValueType::F64 => (bits as u32 == 0).then_some((bits >> 32) as u32),
            // Keep to values that read the same whether the literal is extended with its sign or with zeros.
            ValueType::I64 => (bits <= i32::MAX as u64).then_some(bits as u32),
            _ => u32::try_from(truncate(bits, ty)).ok(),
        };
        literal.map(Self::Literal)
    }

    /// A constant for a 32-bit operand.
    #[inline]
    pub fn constant32(bits: u32) -> Self {
        Inline::from_bits(bits.into(), ValueType::B32).map_or(Self::Literal(bits), Self::Inline)
    }

    /// What an operand of this type reads, if it is a constant.
    #[inline]
    pub fn constant_bits(self, ty: ValueType) -> Option<u64> {
        match (self, ty) {
            (Self::Inline(inline), _) => Some(inline.bits(ty)),
            (Self::Literal(bits), ValueType::F64) => Some(u64::from(bits) << 32),
            (Self::Literal(bits), ValueType::I64) => Some(i64::from(bits as i32) as u64),
            (Self::Literal(bits), _) => Some(truncate(bits.into(), ty)),
            _ => None,
        }
    }

    /// The register `dwords` further on in the same tuple. Anything else stays as it is.
    #[inline]
    #[must_use]
    pub fn advance(self, dwords: u8) -> Self {
        match self {
            Self::Sgpr(first) => Self::Sgpr(first + dwords),
            Self::Vgpr(first) => Self::Vgpr(first + dwords),
            Self::Agpr(first) => Self::Agpr(first + dwords),
            Self::VCC if dwords == 1 => Self::Special(Special::VccHi),
            Self::EXEC if dwords == 1 => Self::Special(Special::ExecHi),
            _ => self,
        }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    #[inline]
    pub fn is_vgpr(self) -> bool {
        matches!(self, Self::Vgpr(_))
    }

    /// Whether this is a scalar or special register.
    #[inline]
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Sgpr(_) | Self::Special(_))
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Inline(_) | Self::Literal(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ValueType::*;

    #[test]
    fn constants_read_back() {
        let floats = [0.5f64, -1.0, 4.0, 3.0].map(|value| [value.to_bits(), (value as f32).to_bits().into()]);
        let integers = [0, 64, 65, -1i64 as u64, -16i64 as u64, -17i64 as u64, 0x3c00, 0xffff, 0xffff_ffff];
        for ty in [B16, F16, Bf16, B32, F32, B64, I64, F64, PackedB16, PackedF16, PackedF32] {
            for &bits in integers.iter().chain(floats.as_flattened()) {
                match Operand::constant(bits, ty) {
                    Some(operand) => assert_eq!(operand.constant_bits(ty), Some(truncate(bits, ty)), "{ty:?}"),
                    None => assert_eq!(unused_bits(ty), 0, "{bits:#x} as {ty:?}"),
                }
            }
        }
    }

    #[test]
    fn inline_floats_follow_the_type() {
        assert!(is_inline(0x3c00, F16) && !is_inline(0x3c00, B16) && !is_inline(0x3c00_3c00, PackedF16));
        assert!(is_inline(1f32.to_bits().into(), B32) && !is_inline(1f32.to_bits().into(), F64));
        assert!(is_inline(0xffff_ffff, B32) && !is_inline(0xffff_ffff, B64));
    }
}
