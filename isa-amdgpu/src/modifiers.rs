//! All that an instruction holds besides its opcode, form and operands.

use bitflags::bitflags;

/// The modifiers of an instruction, packed into 64 bits.
///
/// In `neg`, `abs`, `op_sel`, `op_sel_hi` and `neg_hi`, bit N belongs to use N. The upper half holds what only one kind
/// of instruction has: an offset or immediate, the DPP or SDWA controls, or the MFMA controls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers(u64);

bitflags! {
    /// The cache policy of a memory access. The generations have different names for the same three bits, and on
    /// gfx12 they are a number, the temporal hint.
    ///
    /// An atomic that has a definition gets the bit that makes it return a value from the encoder.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Cache: u8 {
        const SC0 = 1;
        const NT = 1 << 1;
        const SC1 = 1 << 2;
        const GLC = 1;
        const SLC = 1 << 1;
        const DLC = 1 << 2;
    }
}

/// How far out gfx12 takes an access or a cache control (RDNA4 4.1.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CacheScope {
    Unit,
    Engine,
    Device,
    System,
}

impl CacheScope {
    pub const ALL: [Self; 4] = [Self::Unit, Self::Engine, Self::Device, Self::System];
}

/// The part of a dword that an SDWA operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SdwaSelect {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    Dword,
}

/// What an SDWA instruction does to the rest of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SdwaUnused {
    Pad,
    SignExtend,
    Preserve,
}

/// Where each lane of a DPP16 instruction reads its first source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DppControl {
    /// Two bits for each lane of a group of four.
    QuadPermute(u8),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    RowMirror,
    RowHalfMirror,
    RowBroadcast15,
    RowBroadcast31,
    /// One lane to all of its row. CDNA calls it `row_newbcast`.
    RowShare(u8),
    RowXorMask(u8),
}

impl DppControl {
    /// Reads the 9-bit `dpp_ctrl` field.
    pub fn from_bits(bits: u16) -> Option<Self> {
        let count = (bits & 15) as u8;
        Some(match bits {
            0x000..=0x0ff => Self::QuadPermute(bits as u8),
            0x101..=0x10f => Self::RowShiftLeft(count),
            0x111..=0x11f => Self::RowShiftRight(count),
            0x121..=0x12f => Self::RowRotateRight(count),
            0x130 => Self::WaveShiftLeft,
            0x134 => Self::WaveRotateLeft,
            0x138 => Self::WaveShiftRight,
            0x13c => Self::WaveRotateRight,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBroadcast15,
            0x143 => Self::RowBroadcast31,
            0x150..=0x15f => Self::RowShare(count),
            0x160..=0x16f => Self::RowXorMask(count),
            _ => return None,
        })
    }

    pub fn exists_on(self, processor: &crate::Processor) -> bool {
        let is_rdna = processor.generation.is_rdna();
        match self {
            Self::WaveShiftLeft | Self::WaveRotateLeft | Self::WaveShiftRight | Self::WaveRotateRight => !is_rdna,
            Self::RowBroadcast15 | Self::RowBroadcast31 => !is_rdna,
            Self::RowXorMask(_) => is_rdna,
            _ => true,
        }
    }
}

/// A value that can be kept in a few bits.
pub(crate) trait Field: Copy {
    fn from_field(bits: u32) -> Self;
    fn to_field(self) -> u32;
}

macro_rules! convert_fields {
    ($($type:ty: $from:expr, $to:expr;)*) => {$(
        impl Field for $type {
            #[inline]
            fn from_field(bits: u32) -> Self {
                $from(bits)
            }
            #[inline]
            fn to_field(self) -> u32 {
                $to(self)
            }
        }
    )*};
}

convert_fields! {
    bool: |bits| bits != 0, u32::from;
    u8: |bits| bits as u8, u32::from;
    u16: |bits| bits as u16, u32::from;
    u32: std::convert::identity, std::convert::identity;
    i32: u32::cast_signed, i32::cast_unsigned;
    Cache: |bits| Cache::from_bits_retain(bits as u8), |cache: Cache| u32::from(cache.bits());
    CacheScope: |bits| CacheScope::ALL[bits as usize], |scope| scope as u32;
    SdwaSelect: |bits| {
        use SdwaSelect::*;
        [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword, Dword][bits as usize]
    }, |select| select as u32;
    SdwaUnused: |bits| {
        use SdwaUnused::*;
        [Pad, SignExtend, Preserve, Preserve][bits as usize]
    }, |unused| unused as u32;
}

macro_rules! fields {
    ($($(#[$doc:meta])* $get:ident, $with:ident: $type:ty = $first:literal, $width:literal;)*) => {
        impl Modifiers {$(
            $(#[$doc])*
            #[inline]
            pub fn $get(self) -> $type {
                Field::from_field((self.0 >> $first & ((1 << $width) - 1)) as u32)
            }

            #[inline]
            #[must_use]
            pub fn $with(self, value: $type) -> Self {
                let (value, mask) = (u64::from(value.to_field()), (1 << $width) - 1);
                debug_assert!(value <= mask, "{value} does not fit in {}", stringify!($get));
                Self(self.0 & !(mask << $first) | (value & mask) << $first)
            }
        )*}
    };
}

fields! {
    /// In packed instructions it negates the low halves. In `iu4` and `iu8` ones it marks a signed source, and in an
    /// f64 MFMA it takes the place of `blgp`.
    #[expect(clippy::should_implement_trait, reason = "it is the field's name in the ISA")]
    neg, with_neg: u8 = 0, 3;
    abs, with_abs: u8 = 3, 3;
    /// Picks the high half of a 16-bit use, or with bit 3 of the definition. This is also how every form on RDNA
    /// names `v0.h`. For `v_permlane16`, bit 0 fetches inactive lanes and bit 1 is the bound control.
    /// An SWMMAC picks its set of indices with it. Bit N of it and of `op_sel_hi` pick the byte of an MFMA's scale N.
    op_sel, with_op_sel: u8 = 6, 4;
    /// Which half of each use makes the high half of a packed result. Usually all of its bits are set.
    op_sel_hi, with_op_sel_hi: u8 = 10, 3;
    neg_hi, with_neg_hi: u8 = 13, 3;
    clamp, with_clamp: bool = 16, 1;
    /// Scales the result by 1, 2, 4 or 0.5.
    omod, with_omod: u8 = 17, 2;
    cache, with_cache: Cache = 19, 3;
    /// A buffer access's vector address holds an offset, after the index if it has both.
    offen, with_offen: bool = 22, 1;
    /// A buffer access's vector address holds an index.
    idxen, with_idxen: bool = 23, 1;
    scope, with_scope: CacheScope = 24, 2;
    /// What a prefetch adds to its register's count of 128-byte lines.
    lines, with_lines: u8 = 26, 5;

    /// The constant part of an address, in bytes, or the pattern of `ds_swizzle_b32`.
    offset, with_offset: i32 = 32, 32;
    offset0, with_offset0: u8 = 32, 8;
    offset1, with_offset1: u8 = 40, 8;
    /// The immediate of SOPP and SOPK, the message of `s_sendmsg_rtn`, the mode of `s_set_gpr_idx_on`, or the truth
    /// table of `v_bitop3`.
    immediate, with_immediate: u16 = 32, 16;

    /// See [`DppControl::from_bits`].
    dpp_control, with_dpp_control: u16 = 32, 9;
    row_mask, with_row_mask: u8 = 41, 4;
    bank_mask, with_bank_mask: u8 = 45, 4;
    /// A lane whose source is out of range reads 0, instead of being switched off.
    bound_control, with_bound_control: bool = 49, 1;
    /// DPP8: three bits for each lane of a group of eight.
    dpp8_lanes, with_dpp8_lanes: u32 = 32, 24;
    /// DPP16 and DPP8 on RDNA.
    fetch_inactive, with_fetch_inactive: bool = 56, 1;

    dst_select, with_dst_select: SdwaSelect = 32, 3;
    dst_unused, with_dst_unused: SdwaUnused = 35, 2;
    src0_select, with_src0_select: SdwaSelect = 37, 3;
    src1_select, with_src1_select: SdwaSelect = 40, 3;
    /// SDWA: the selected part of use N is extended with its sign.
    sext, with_sext: u8 = 43, 2;

    cbsz, with_cbsz: u8 = 32, 3;
    abid, with_abid: u8 = 35, 4;
    blgp, with_blgp: u8 = 39, 3;
}

impl Modifiers {
    pub const NONE: Self = Self(0);
    /// The bits from `dst_select` to `src1_select`.
    pub(crate) const SDWA_SELECTS: u64 = 0x7ff << 32;

    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// The modifiers for the same instruction with its first two uses exchanged. Not for SDWA.
    #[inline]
    #[must_use]
    pub fn swapped(self) -> Self {
        let first = Self::NONE.with_neg(1).with_abs(1).with_op_sel(1).with_op_sel_hi(1).with_neg_hi(1).0;
        Self(self.0 & !(first * 3) | (self.0 & first) << 1 | self.0 >> 1 & first)
    }
}
