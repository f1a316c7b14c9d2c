//! The processors, as rows of data.

use std::ops::RangeInclusive;

use bitflags::bitflags;

use crate::Timing;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generation {
    /// CDNA3.
    Gfx942,
    /// RDNA3 and RDNA3.5.
    Gfx11,
}

impl Generation {
    pub(crate) const ALL: [Self; 2] = [Self::Gfx942, Self::Gfx11];
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Waves of 32 lanes, which are then the default.
        const WAVE32 = 1;
        /// VOP3 and VOP3P instructions take a literal.
        const VOP3_LITERAL = 1 << 1;
        /// Tuples of vector and accumulation registers start at an even register.
        const ALIGNED_TUPLES = 1 << 2;
        const PACKED_F32 = 1 << 3;
        const SCALAR_FLOAT = 1 << 4;
        /// MFMA, and accumulation registers that share one file with the vector registers.
        const MFMA = 1 << 5;
        const WMMA = 1 << 6;
        const SDWA = 1 << 7;
        /// DPP8, and DPP on VOP3.
        const DPP8 = 1 << 8;
        /// VOPD, in wave32.
        const DUAL_ISSUE = 1 << 9;
        /// A 16-bit operand names either half of a register, and a 16-bit result leaves the other half alone.
        const REGISTER_HALVES = 1 << 10;
        const NULL_REGISTER = 1 << 11;
        /// Vector memory operations that return no data have a counter of their own.
        const STORE_COUNTER = 1 << 12;
        /// A workgroup may spread over two compute units, unless the target says `cumode`.
        const WORKGROUP_PROCESSOR = 1 << 13;
        const XNACK = 1 << 14;
        const SRAMECC = 1 << 15;
        const KERNARG_PRELOAD = 1 << 16;
        /// The second source of a VOP3 DPP instruction may be scalar.
        const DPP_SCALAR_SOURCE = 1 << 17;
    }
}

bitflags! {
    /// Faults of a processor that code has to avoid. Each ends with its name in LLVM, or its place in AMD's guide.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// In wave32, user and system scalar registers together must number at least 16. `user-sgpr-init16-bug`
        const USER_SGPR_INIT_16 = 1;
        /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` may not overlap a source. `mad-intra-fwd-bug`
        const MAD64_OVERLAP = 1 << 1;
        /// Vector arithmetic may read the result of a transcendental too early. `valu-trans-use-hazard`
        const TRANSCENDENTAL_USE = 1 << 2;
        /// A scratch access with a vector and a scalar address goes wrong if their sum carries out of the low two bits.
        /// `hasFlatScratchSVSSwizzleBug`
        const SCRATCH_SVS_SWIZZLE = 1 << 3;
        /// `s_trap 2` does nothing in a privileged wave. `priv-enabled-trap2-nop-bug`
        const PRIVILEGED_TRAP_IGNORED = 1 << 4;
        /// A dual-issue pair may read a source too early if the other half's source in that place has the same parity.
        /// `FeatureVOPDInterlockHazard`
        const DUAL_SOURCE_PARITY = 1 << 5;
        /// A scratch access with a scalar address faults on a negative constant. `negative-scratch-offset-bug`
        const NEGATIVE_SCRATCH_OFFSET = 1 << 6;
        /// Beside a scalar address alone, the constant of a scratch access must be aligned to its size. RDNA3 11.2
        const ALIGNED_SCRATCH_OFFSET = 1 << 7;
        /// The amount of a 64-bit shift may not be in the wave's last vector register. `hasShift64HighRegBug`
        const SHIFT64_LAST_REGISTER = 1 << 8;
        /// One 8-bit float is widened only in the SDWA form. CDNA3 7.2, `cvt-fp8-vop1-bug`
        const FP8_NEEDS_SDWA = 1 << 9;
        /// An inline factor of a dot product of 16-bit floats may fill both halves. RDNA3 7.2.1 and 7.5.1
        const DOT2_INLINE_FACTOR = 1 << 10;
        /// A wave64 runs in two passes, and the second reads what the first has written to a mask. RDNA3 7.2.3.2
        const MASK_OVERWRITES_SOURCE = 1 << 11;
    }
}

/// The constant offsets, in bytes, that each kind of memory instruction holds.
#[derive(Debug)]
#[non_exhaustive]
pub struct OffsetRanges {
    pub scalar: RangeInclusive<i32>,
    pub scalar_buffer: RangeInclusive<i32>,
    pub lds: RangeInclusive<i32>,
    pub flat: RangeInclusive<i32>,
    pub global: RangeInclusive<i32>,
    pub scratch: RangeInclusive<i32>,
    pub buffer: RangeInclusive<i32>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Processor {
    pub name: &'static str,
    pub generation: Generation,
    /// `EF_AMDGPU_MACH`, the low byte of the ELF flags.
    pub elf_machine: u8,
    pub features: Features,
    pub errata: Errata,
    /// How many scalar registers code can name, VCC apart.
    pub sgprs: u32,
    /// How many vector registers code can name.
    pub vgprs: u32,
    /// How many accumulation registers code can name.
    pub agprs: u32,
    /// The size of a SIMD's vector file, in registers of 64 lanes.
    pub vector_file: u32,
    /// The step in which a wave64 is given vector registers.
    pub vector_granule: u32,
    /// How many waves a SIMD can hold.
    pub max_waves: u32,
    /// The bytes of LDS that a workgroup can have, which is all that one compute unit has.
    pub lds_size: u32,
    /// The step in which a workgroup is given LDS.
    pub lds_granule: u32,
    /// The bytes of scratch memory that a wave can have, all lanes together.
    pub max_wave_scratch: u32,
    /// How many different scalar registers and literals a vector instruction can read. A 64-bit shift always has one.
    pub constant_bus_limit: u32,
    pub offsets: OffsetRanges,
    pub timing: Timing,
}

const OFFSETS: OffsetRanges = OffsetRanges {
    scalar: -0x10_0000..=0xf_ffff,
    scalar_buffer: 0..=0xf_ffff,
    lds: 0..=0xffff,
    flat: 0..=0xfff,
    global: -0x1000..=0xfff,
    scratch: -0x1000..=0xfff,
    buffer: 0..=0xfff,
};

macro_rules! flags {
    ($type:ident: $($flag:ident)|+) => { $type::empty()$(.union($type::$flag))+ };
}

const GFX942: Processor = Processor {
    name: "gfx942",
    generation: Generation::Gfx942,
    elf_machine: 0x4c,
    features: flags!(Features: ALIGNED_TUPLES | PACKED_F32 | MFMA | SDWA | XNACK | SRAMECC | KERNARG_PRELOAD),
    errata: flags!(Errata: NEGATIVE_SCRATCH_OFFSET | SHIFT64_LAST_REGISTER | FP8_NEEDS_SDWA),
    sgprs: 102,
    vgprs: 256,
    agprs: 256,
    vector_file: 512,
    vector_granule: 8,
    max_waves: 8,
    lds_size: 65536,
    lds_granule: 512,
    max_wave_scratch: 1024 * 0x1fff,
    constant_bus_limit: 1,
    offsets: OFFSETS,
    timing: Timing::CDNA3,
};

const GFX11_ERRATA: Errata = flags!(Errata: SCRATCH_SVS_SWIZZLE | DUAL_SOURCE_PARITY | ALIGNED_SCRATCH_OFFSET)
    .union(flags!(Errata: DOT2_INLINE_FACTOR | MASK_OVERWRITES_SOURCE));

const RDNA3: Processor = Processor {
    name: "gfx1103",
    generation: Generation::Gfx11,
    elf_machine: 0x44,
    features: flags!(Features: WAVE32 | VOP3_LITERAL | WMMA | DPP8 | DUAL_ISSUE | REGISTER_HALVES)
        .union(flags!(Features: NULL_REGISTER | STORE_COUNTER | WORKGROUP_PROCESSOR)),
    errata: GFX11_ERRATA.union(flags!(Errata: MAD64_OVERLAP | TRANSCENDENTAL_USE | PRIVILEGED_TRAP_IGNORED)),
    sgprs: 106,
    agprs: 0,
    max_waves: 16,
    max_wave_scratch: 256 * 0x7fff,
    constant_bus_limit: 2,
    timing: Timing::RDNA3,
    ..GFX942
};

const RDNA3_5: Processor = Processor {
    features: RDNA3.features.union(flags!(Features: SCALAR_FLOAT | DPP_SCALAR_SOURCE)),
    errata: GFX11_ERRATA,
    ..RDNA3
};

const INIT_16: Errata = RDNA3.errata.union(Errata::USER_SGPR_INIT_16);

static PROCESSORS: [Processor; 7] = [
    GFX942,
    Processor { name: "gfx1100", elf_machine: 0x41, vector_file: 768, vector_granule: 12, errata: INIT_16, ..RDNA3 },
    Processor { name: "gfx1101", elf_machine: 0x46, vector_file: 768, vector_granule: 12, ..RDNA3 },
    Processor { name: "gfx1102", elf_machine: 0x47, errata: INIT_16, ..RDNA3 },
    RDNA3,
    Processor { name: "gfx1150", elf_machine: 0x43, ..RDNA3_5 },
    Processor { name: "gfx1151", elf_machine: 0x4a, vector_file: 768, vector_granule: 12, ..RDNA3_5 },
];

impl Processor {
    /// Every known processor. The first is the default.
    pub fn all() -> &'static [Processor] {
        &PROCESSORS
    }

    pub fn find(name: &str) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.name == name)
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    #[inline]
    pub fn suffers(&self, errata: Errata) -> bool {
        self.errata.contains(errata)
    }
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.elf_machine == other.elf_machine
    }
}

impl Eq for Processor {}
