//! Where the fields of each format lie. Those of the first 64 bits of an instruction count from its start, and those of
//! a further dword from that.

use crate::{Cache, Format, Generation};

/// A run of bits: the first, and how many. A field of no bits is one that the generation lacks.
#[derive(Clone, Copy)]
pub(super) struct Bits(u8, u8);

const MISSING: Bits = Bits(0, 0);

impl Bits {
    const fn mask(self) -> u64 {
        (1 << self.1) - 1
    }

    /// Drops the bits of the value that do not fit.
    #[inline]
    pub fn put(self, value: impl Into<u32>) -> u64 {
        (u64::from(value.into()) & self.mask()) << self.0
    }

    #[inline]
    pub fn get(self, bits: u64) -> u32 {
        (bits >> self.0 & self.mask()) as u32
    }

    pub fn byte(self, bits: u64) -> u8 {
        self.get(bits) as u8
    }

    pub fn is_set(self, bits: u64) -> bool {
        self.get(bits) != 0
    }

    pub fn signed(self, bits: u64) -> i32 {
        (self.get(bits) << (32 - self.1)).cast_signed() >> (32 - self.1)
    }
}

/// The bits of [`Cache`], from the lowest.
pub(super) struct CacheBits([Bits; 3]);

impl CacheBits {
    #[inline]
    pub fn put(&self, cache: Cache) -> u64 {
        (0..3).map(|bit| self.0[bit].put(cache.bits() >> bit)).sum()
    }

    pub fn get(&self, bits: u64) -> Cache {
        Cache::from_bits_retain((0..3).map(|bit| self.0[bit].byte(bits) << bit).sum())
    }
}

/// What marks a format, and where its opcode lies.
pub(super) struct Header {
    pub bits: u32,
    pub mask: u32,
    pub opcode: Bits,
}

impl Header {
    pub const fn with_opcode(&self, number: u16) -> u32 {
        self.bits | (number as u32) << self.opcode.0
    }
}

/// Every format. One whose mark extends another's comes before it.
pub(super) const FORMATS: [Format; 16] = {
    use Format::*;
    [Sop1, Sopc, Sopp, Sopk, Sop2, Vop1, Vopc, Vop2, Vop3p, Vop3, Smem, Ds, Flat, Global, Scratch, Mubuf]
};

#[inline]
pub(super) const fn header(format: Format, generation: Generation) -> Header {
    use Generation::{Gfx11, Gfx12, Gfx90a, Gfx942};
    let (bits, mask, opcode) = match (format, generation) {
        (Format::Sop1, _) => (0xbe80_0000, 0xff80_0000, Bits(8, 8)),
        (Format::Sopc, _) => (0xbf00_0000, 0xff80_0000, Bits(16, 7)),
        (Format::Sopp, _) => (0xbf80_0000, 0xff80_0000, Bits(16, 7)),
        (Format::Sopk, _) => (0xb000_0000, 0xf000_0000, Bits(23, 5)),
        (Format::Sop2, _) => (0x8000_0000, 0xc000_0000, Bits(23, 7)),
        (Format::Vop1, _) => (0x7e00_0000, 0xfe00_0000, Bits(9, 8)),
        (Format::Vopc, _) => (0x7c00_0000, 0xfe00_0000, Bits(17, 8)),
        (Format::Vop2, _) => (0x0000_0000, 0x8000_0000, Bits(25, 6)),
        (Format::Vop3p | Format::Mfma, Gfx90a | Gfx942) => (0xd380_0000, 0xff80_0000, Bits(16, 7)),
        (Format::Vop3p | Format::Mfma, Gfx11 | Gfx12) => (0xcc00_0000, 0xff80_0000, Bits(16, 7)),
        (Format::Vop3, Gfx90a | Gfx942) => (0xd000_0000, 0xfc00_0000, Bits(16, 10)),
        (Format::Vop3, Gfx11 | Gfx12) => (0xd400_0000, 0xfc00_0000, Bits(16, 10)),
        (Format::Smem, Gfx90a | Gfx942) => (0xc000_0000, 0xfc00_0000, Bits(18, 8)),
        (Format::Smem, Gfx11) => (0xf400_0000, 0xfc00_0000, Bits(18, 8)),
        (Format::Smem, Gfx12) => (0xf400_0000, 0xfc00_0000, Bits(13, 6)),
        // The masks also cover the bit that asks for GDS, and any that a generation lacks, so that these are unknown.
        (Format::Ds, Gfx90a | Gfx942) => (0xd800_0000, 0xfc01_0000, Bits(17, 8)),
        (Format::Ds, Gfx11 | Gfx12) => (0xd800_0000, 0xfc02_0000, Bits(18, 8)),
        (Format::Mubuf, Gfx90a | Gfx942) => (0xe000_0000, 0xfc00_0000, Bits(18, 8)),
        (Format::Mubuf, Gfx11) => (0xe000_0000, 0xfc01_0000, Bits(18, 8)),
        (Format::Mubuf, Gfx12) => (0xc400_0000, 0xfc40_0000, Bits(14, 8)),
        (Format::Flat, Gfx90a) => (0xdc00_0000, 0xfc00_e000, Bits(18, 7)),
        (Format::Scratch, Gfx90a) => (0xdc00_4000, 0xfc00_e000, Bits(18, 7)),
        (Format::Global, Gfx90a) => (0xdc00_8000, 0xfc00_c000, Bits(18, 7)),
        (Format::Flat, Gfx12) => (0xec00_0000, 0xff00_0000, Bits(14, 8)),
        (Format::Scratch, Gfx12) => (0xed00_0000, 0xff00_0000, Bits(14, 8)),
        (Format::Global, Gfx12) => (0xee00_0000, 0xff00_0000, Bits(14, 8)),
        (Format::Flat, Gfx942) => (0xdc00_0000, 0xfc00_c000, Bits(18, 7)),
        (Format::Scratch, Gfx942) => (0xdc00_4000, 0xfc00_c000, Bits(18, 7)),
        (Format::Global, Gfx942) => (0xdc00_8000, 0xfc00_c000, Bits(18, 7)),
        (Format::Flat, Gfx11) => (0xdc00_0000, 0xfc03_0000, Bits(18, 7)),
        (Format::Scratch, Gfx11) => (0xdc01_0000, 0xfc03_0000, Bits(18, 7)),
        (Format::Global, Gfx11) => (0xdc02_0000, 0xfc03_0000, Bits(18, 7)),
    };
    Header { bits, mask, opcode }
}

/// The bit that makes a load write to LDS.
pub(super) const fn lds_bit(format: Format, generation: Generation) -> Bits {
    match (format, generation) {
        (Format::Mubuf, Generation::Gfx90a | Generation::Gfx942) => Bits(16, 1),
        (Format::Global, Generation::Gfx90a) => Bits(13, 1),
        _ => MISSING,
    }
}

/// What to add to an opcode's number in its shortest format to get its number in VOP3.
#[inline]
pub(super) const fn vop3_base(format: Format, generation: Generation) -> u16 {
    match (format, generation) {
        (Format::Vop2, _) => 0x100,
        (Format::Vop1, Generation::Gfx90a | Generation::Gfx942) => 0x140,
        (Format::Vop1, Generation::Gfx11 | Generation::Gfx12) => 0x180,
        _ => 0,
    }
}

pub(super) mod sop {
    use super::Bits;
    pub const SOURCES: [Bits; 2] = [Bits(0, 8), Bits(8, 8)];
    pub const DESTINATION: Bits = Bits(16, 7);
    pub const IMMEDIATE: Bits = Bits(0, 16);
}

pub(super) mod e32 {
    use super::Bits;
    pub const SOURCE0: Bits = Bits(0, 9);
    pub const SOURCE1: Bits = Bits(9, 8);
    pub const DESTINATION: Bits = Bits(17, 8);
}

/// VOP3, and what VOP3P and MFMA put in its place.
pub(super) mod vop3 {
    use super::Bits;
    pub const DESTINATION: Bits = Bits(0, 8);
    pub const ABS: Bits = Bits(8, 3);
    pub const OP_SEL: Bits = Bits(11, 4);
    pub const CARRY: Bits = Bits(8, 7);
    pub const CLAMP: Bits = Bits(15, 1);
    pub const SOURCES: [Bits; 3] = [Bits(32, 9), Bits(41, 9), Bits(50, 9)];
    pub const OMOD: Bits = Bits(59, 2);
    pub const NEG: Bits = Bits(61, 3);

    /// The truth table of `v_bitop3`, from its lowest bits.
    pub const TABLE: [Bits; 3] = [NEG, ABS, OMOD];

    pub const NEG_HI: Bits = ABS;
    pub const PACKED_OP_SEL: Bits = Bits(11, 3);
    pub const OP_SEL_HI_01: Bits = Bits(59, 2);
    pub const OP_SEL_HI_2: Bits = Bits(14, 1);

    pub const CBSZ: Bits = Bits(8, 3);
    pub const ABID: Bits = Bits(11, 4);
    pub const RESULT_ACCUMULATES: Bits = Bits(15, 1);
    pub const FACTOR_ACCUMULATES: [Bits; 2] = [Bits(59, 1), Bits(60, 1)];
    pub const BLGP: Bits = NEG;
    /// The number of the two dwords with scales that come before an MFMA, whose `ABID` is then 1.
    pub const LOAD_SCALES: u16 = 0x2c;
}

/// The dword that follows a DPP instruction.
pub(super) mod dpp {
    use super::Bits;
    pub const SOURCE0: Bits = Bits(0, 8);
    pub const CONTROL: Bits = Bits(8, 9);
    pub const FETCH_INACTIVE: Bits = Bits(18, 1);
    pub const BOUND_CONTROL: Bits = Bits(19, 1);
    pub const NEG: [Bits; 2] = [Bits(20, 1), Bits(22, 1)];
    pub const ABS: [Bits; 2] = [Bits(21, 1), Bits(23, 1)];
    pub const BANK_MASK: Bits = Bits(24, 4);
    pub const ROW_MASK: Bits = Bits(28, 4);
    pub const LANES: Bits = Bits(8, 24);
}

/// The dword that follows an SDWA instruction.
pub(super) mod sdwa {
    use super::Bits;
    pub const SOURCE0: Bits = Bits(0, 8);
    pub const DESTINATION_SELECT: Bits = Bits(8, 3);
    pub const DESTINATION_UNUSED: Bits = Bits(11, 2);
    pub const CLAMP: Bits = Bits(13, 1);
    pub const OMOD: Bits = Bits(14, 2);
    pub const MASK: Bits = Bits(8, 7);
    pub const NAMES_MASK: Bits = Bits(15, 1);
    pub const SELECT: [Bits; 2] = [Bits(16, 3), Bits(24, 3)];
    pub const SEXT: [Bits; 2] = [Bits(19, 1), Bits(27, 1)];
    pub const NEG: [Bits; 2] = [Bits(20, 1), Bits(28, 1)];
    pub const ABS: [Bits; 2] = [Bits(21, 1), Bits(29, 1)];
    pub const SCALAR: [Bits; 2] = [Bits(23, 1), Bits(31, 1)];
}

/// VOPD. Each array has the first half's field, then the second's.
pub(super) mod dual {
    use super::Bits;
    pub const MARK: Bits = Bits(26, 6);
    pub const MARK_VALUE: u32 = 0x32;
    pub const OPCODE: [Bits; 2] = [Bits(22, 4), Bits(17, 5)];
    pub const SOURCE0: [Bits; 2] = [Bits(0, 9), Bits(32, 9)];
    pub const SOURCE1: [Bits; 2] = [Bits(9, 8), Bits(41, 8)];
    pub const DESTINATION_X: Bits = Bits(56, 8);
    /// Without its lowest bit, which is the opposite of the first half's.
    pub const DESTINATION_Y: Bits = Bits(49, 7);
}

pub(super) mod smem {
    use super::Bits;
    /// Half the register's number.
    pub const BASE: Bits = Bits(0, 6);
    pub const DESTINATION: Bits = Bits(6, 7);
    pub const REGISTER_OFFSET: Bits = Bits(57, 7);
    /// CDNA: `REGISTER_OFFSET` is in use.
    pub const HAS_REGISTER: Bits = Bits(14, 1);
    /// CDNA: the offset is a constant, and not a register.
    pub const HAS_CONSTANT: Bits = Bits(17, 1);
}

pub(super) mod ds {
    use super::Bits;
    pub const OFFSET: Bits = Bits(0, 16);
    /// The address, then the data.
    pub const SOURCES: [Bits; 3] = [Bits(32, 8), Bits(40, 8), Bits(48, 8)];
    pub const DESTINATION: Bits = Bits(56, 8);
}

/// The fields of a flat, global or scratch access, or of a buffer access.
pub(super) struct AccessLayout {
    /// These two are in the third dword, where there is one.
    pub address: Bits,
    pub offset: Bits,
    /// The scalar base, or a buffer's scalar offset.
    pub scalar: Bits,
    pub data: Bits,
    pub destination: Bits,
    pub cache: CacheBits,
}

/// The fields of memory instructions that move between generations.
pub(super) struct MemoryLayout {
    pub has_third_dword: bool,
    pub flat: AccessLayout,
    pub buffer: AccessLayout,
    pub scope: Bits,
    pub smem_offset: Bits,
    pub smem_cache: CacheBits,
    pub smem_scope: Bits,
    /// Data and result are in accumulation registers.
    pub lds_accumulates: Bits,
    pub vector_accumulates: Bits,
    /// Without it, a scratch access has a vector address if it has no scalar one.
    pub scratch_has_address: Option<Bits>,
    /// The scalar base of a global or scratch access that has none.
    pub no_base: u32,
    /// The same field of a flat access.
    pub flat_base: u32,
    /// A quarter of the register's number.
    pub resource: Bits,
    pub offen: Bits,
    pub idxen: Bits,
    /// Asks for a status after the data, which is not supported.
    pub buffer_status: Bits,
    /// Set in an access that has no format.
    pub untyped: Bits,
}

const fn flat(cache: [Bits; 3]) -> AccessLayout {
    let (address, data, destination) = (Bits(32, 8), Bits(40, 8), Bits(56, 8));
    AccessLayout { address, offset: Bits(0, 13), scalar: Bits(48, 7), data, destination, cache: CacheBits(cache) }
}

const fn buffer(cache: [Bits; 3]) -> AccessLayout {
    AccessLayout { offset: Bits(0, 12), scalar: Bits(56, 8), destination: Bits(40, 8), ..flat(cache) }
}

const GFX942: MemoryLayout = MemoryLayout {
    has_third_dword: false,
    flat: flat([Bits(16, 1), Bits(17, 1), Bits(25, 1)]),
    buffer: buffer([Bits(14, 1), Bits(17, 1), Bits(15, 1)]),
    scope: MISSING,
    smem_offset: Bits(32, 21),
    smem_cache: CacheBits([Bits(16, 1), MISSING, MISSING]),
    smem_scope: MISSING,
    lds_accumulates: Bits(25, 1),
    vector_accumulates: Bits(55, 1),
    scratch_has_address: Some(Bits(13, 1)),
    no_base: 0x7f,
    flat_base: 0,
    resource: Bits(48, 5),
    offen: Bits(12, 1),
    idxen: Bits(13, 1),
    buffer_status: MISSING,
    untyped: MISSING,
};

const GFX11: MemoryLayout = MemoryLayout {
    flat: flat([Bits(14, 1), Bits(15, 1), Bits(13, 1)]),
    buffer: buffer([Bits(14, 1), Bits(12, 1), Bits(13, 1)]),
    smem_cache: CacheBits([Bits(14, 1), MISSING, Bits(13, 1)]),
    lds_accumulates: MISSING,
    vector_accumulates: MISSING,
    scratch_has_address: Some(Bits(55, 1)),
    no_base: 0x7c,
    flat_base: 0x7c,
    offen: Bits(54, 1),
    idxen: Bits(55, 1),
    buffer_status: Bits(53, 1),
    ..GFX942
};

const GFX12_ACCESS: AccessLayout = AccessLayout {
    address: Bits(0, 8),
    offset: Bits(8, 24),
    scalar: Bits(0, 7),
    data: Bits(55, 8),
    destination: Bits(32, 8),
    cache: CacheBits([Bits(52, 1), Bits(53, 1), Bits(54, 1)]),
};

const GFX12: MemoryLayout = MemoryLayout {
    has_third_dword: true,
    flat: GFX12_ACCESS,
    buffer: AccessLayout { data: GFX12_ACCESS.destination, ..GFX12_ACCESS },
    scope: Bits(50, 2),
    smem_offset: Bits(32, 24),
    smem_cache: CacheBits([Bits(23, 1), Bits(24, 1), MISSING]),
    smem_scope: Bits(21, 2),
    scratch_has_address: Some(Bits(49, 1)),
    resource: Bits(43, 5),
    offen: Bits(62, 1),
    idxen: Bits(63, 1),
    buffer_status: MISSING,
    untyped: Bits(55, 1),
    ..GFX11
};

#[inline]
pub(super) const fn memory_layout(generation: Generation) -> &'static MemoryLayout {
    match generation {
        Generation::Gfx90a => &MemoryLayout { scratch_has_address: None, ..GFX942 },
        Generation::Gfx942 => &GFX942,
        Generation::Gfx11 => &GFX11,
        Generation::Gfx12 => &GFX12,
    }
}
