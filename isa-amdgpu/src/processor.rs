//! The processors, as rows of data.

use std::ops::RangeInclusive;

use crate::{Counting, Errata, Features, Opcode, Timing};

/// A way of encoding instructions. Outside this crate, processors differ only by what their rows say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Generation {
    /// CDNA2.
    Gfx90a,
    /// CDNA3 and CDNA4.
    Gfx942,
    /// RDNA3 and RDNA3.5.
    Gfx11,
    /// RDNA4.
    Gfx12,
}

impl Generation {
    pub const ALL: [Self; 4] = [Self::Gfx90a, Self::Gfx942, Self::Gfx11, Self::Gfx12];

    pub const fn is_rdna(self) -> bool {
        match self {
            Self::Gfx90a | Self::Gfx942 => false,
            Self::Gfx11 | Self::Gfx12 => true,
        }
    }
}

/// How caches are bypassed, written back and dropped: one of the sections "Memory Model" in LLVM's AMDGPUUsage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryModel {
    Cdna2,
    Cdna3,
    Rdna3,
    Rdna4,
}

/// Which dependences between instructions the hardware leaves to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HazardRules {
    /// The wait states in this guide, and in those below.
    Cdna2,
    Cdna3,
    Cdna4,
    /// Those of WMMA and `v_permlane`, and what the processor's [`Errata`] add.
    Rdna,
}

/// Where a wave finds the ids of its workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkgroupIds {
    AfterUserRegisters,
    /// `ttmp9` and `ttmp7`, in every function.
    InTrapRegisters,
}

/// Who tells a wave where its scratch memory starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchSetup {
    Hardware,
    /// The kernel adds the wave's offset to an address that it is given, and puts the sum in `flat_scratch`.
    Prologue,
}

/// What limits the atomic instructions that a processor has.
#[derive(Debug)]
#[non_exhaustive]
pub struct Atomics {
    /// Short of system scope, they work on memory across PCIe too, whose only arithmetic atomic is the integer sum.
    pub reach_remote_memory: bool,
    /// Outside LDS, a sum of `f32` keeps denormals.
    pub sums_keep_denormals: bool,
}

/// What follows the last function of a section, because the processor fetches instructions ahead of the wave: copies
/// of an instruction up to a multiple of `alignment` bytes, and then `size` bytes more.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EndPadding {
    pub opcode: Opcode,
    pub alignment: usize,
    pub size: usize,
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
    pub(crate) generation: Generation,
    /// `EF_AMDGPU_MACH`, the low byte of the ELF flags.
    pub elf_machine: u8,
    /// Above 0 for a generic target, whose code runs on a family of processors.
    pub generic_version: u8,
    pub features: Features,
    pub errata: Errata,
    pub memory_model: MemoryModel,
    pub counting: Counting,
    pub hazards: HazardRules,
    pub workgroup_ids: WorkgroupIds,
    pub scratch: ScratchSetup,
    pub atomics: Atomics,
    pub end_padding: EndPadding,
    /// The scalar registers of a SIMD, if its waves share them.
    pub scalar_file: Option<u32>,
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

const CDNA_FEATURES: Features = flags!(Features: ALIGNED_TUPLES | PACKED_F32 | MFMA | SDWA | XNACK | SRAMECC)
    .union(flags!(Features: KERNARG_PRELOAD | IEEE_MODE | INLINE_BUFFER_OFFSET | WHOLE_WAVE_PERMUTE));
const CDNA_ERRATA: Errata = flags!(Errata: NEGATIVE_SCRATCH_OFFSET | SHIFT64_LAST_REGISTER);

const CDNA3: Processor = Processor {
    name: "gfx942",
    generation: Generation::Gfx942,
    elf_machine: 0x4c,
    generic_version: 0,
    features: CDNA_FEATURES.union(flags!(Features: SCRATCH_ADDRESS_MODES | NEGATED_F64_MFMA | FP8 | XF32)),
    errata: CDNA_ERRATA.union(Errata::FP8_NEEDS_SDWA),
    memory_model: MemoryModel::Cdna3,
    counting: Counting::CDNA,
    hazards: HazardRules::Cdna3,
    workgroup_ids: WorkgroupIds::AfterUserRegisters,
    scratch: ScratchSetup::Hardware,
    atomics: Atomics { reach_remote_memory: true, sums_keep_denormals: true },
    end_padding: EndPadding { opcode: Opcode::SNop, alignment: 64, size: 1024 },
    scalar_file: Some(800),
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

const CDNA2: Processor = Processor {
    name: "gfx90a",
    generation: Generation::Gfx90a,
    elf_machine: 0x3f,
    features: CDNA_FEATURES.union(Features::HALF_RATE_F16_MFMA),
    errata: CDNA_ERRATA.union(Errata::FLUSHED_MFMA_FACTORS),
    memory_model: MemoryModel::Cdna2,
    hazards: HazardRules::Cdna2,
    scratch: ScratchSetup::Prologue,
    atomics: Atomics { reach_remote_memory: false, sums_keep_denormals: false },
    ..CDNA3
};

/// What gfx942 and gfx950 both run.
const CDNA3_AND_4: Processor = Processor {
    name: "gfx9-4-generic",
    elf_machine: 0x5f,
    generic_version: 1,
    features: CDNA_FEATURES.union(flags!(Features: SCRATCH_ADDRESS_MODES | NEGATED_F64_MFMA | HALF_RATE_F64_MFMA)),
    errata: CDNA_ERRATA,
    hazards: HazardRules::Cdna4,
    ..CDNA3
};

const CDNA4: Processor = Processor {
    name: "gfx950",
    elf_machine: 0x4f,
    generic_version: 0,
    features: CDNA3_AND_4
        .features
        .union(flags!(Features: FP8 | OCP_FP8 | CDNA4_INSTRUCTIONS | MINIMUM3 | BF16_BUFFER_ATOMIC | BF16_DOT)),
    lds_size: 160 * 1024,
    lds_granule: 1280,
    ..CDNA3_AND_4
};

const RDNA_FEATURES: Features = flags!(Features: WAVE32 | VOP3_LITERAL | WMMA | DPP8 | DUAL_ISSUE | REGISTER_HALVES)
    .union(flags!(Features: NULL_REGISTER | EARLY_RELEASE | WORKGROUP_PROCESSOR))
    .union(flags!(Features: SCRATCH_ADDRESS_MODES | BUFFER_RANGE_MODES | BF16_DOT));
const GFX11_ERRATA: Errata = flags!(Errata: SCRATCH_SVS_SWIZZLE | DUAL_SOURCE_PARITY | ALIGNED_SCRATCH_OFFSET)
    .union(flags!(Errata: DOT2_INLINE_FACTOR | MASK_OVERWRITES_SOURCE | PARTIAL_FORWARDING | MASK_WRITE));

const RDNA3: Processor = Processor {
    name: "gfx1103",
    generation: Generation::Gfx11,
    elf_machine: 0x44,
    features: RDNA_FEATURES.union(flags!(Features: IEEE_MODE | INLINE_BUFFER_OFFSET)),
    errata: GFX11_ERRATA.union(flags!(Errata: MAD64_OVERLAP | TRANSCENDENTAL_USE | PRIVILEGED_TRAP_IGNORED)),
    memory_model: MemoryModel::Rdna3,
    counting: Counting::RDNA3,
    hazards: HazardRules::Rdna,
    atomics: Atomics { reach_remote_memory: false, sums_keep_denormals: true },
    end_padding: EndPadding { opcode: Opcode::SCodeEnd, alignment: 128, size: 384 },
    scalar_file: None,
    sgprs: 106,
    agprs: 0,
    max_waves: 16,
    max_wave_scratch: 256 * 0x7fff,
    constant_bus_limit: 2,
    timing: Timing::RDNA3,
    ..CDNA3
};

const RDNA3_5: Processor = Processor {
    features: RDNA3.features.union(flags!(Features: SCALAR_FLOAT | DPP_SCALAR_SOURCE)),
    errata: GFX11_ERRATA,
    ..RDNA3
};

const RDNA4: Processor = Processor {
    name: "gfx1201",
    generation: Generation::Gfx12,
    elf_machine: 0x4e,
    features: RDNA_FEATURES
        .union(flags!(Features: SCALAR_FLOAT | DPP_SCALAR_SOURCE | SIGNED_SCRATCH_ADDRESS | WHOLE_WAVE_PERMUTE))
        .union(flags!(Features: FP8 | OCP_FP8 | MINIMUM3 | BF16_BUFFER_ATOMIC | SHARED_DUAL_SOURCE)),
    errata: flags!(Errata: DOT2_INLINE_FACTOR | MASK_OVERWRITES_SOURCE | SCALAR_READ | ALIGNED_BARE_SCRATCH)
        .union(flags!(Errata: UNSIGNED_PROGRAM_COUNTER | SYSTEM_STORE_OVERTAKES)),
    memory_model: MemoryModel::Rdna4,
    counting: Counting::RDNA4,
    workgroup_ids: WorkgroupIds::InTrapRegisters,
    atomics: CDNA3.atomics,
    vector_file: 768,
    vector_granule: 12,
    max_wave_scratch: 256 * 0x3_ffff,
    offsets: OffsetRanges {
        scalar: -0x80_0000..=0x7f_ffff,
        scalar_buffer: 0..=0x7f_ffff,
        flat: -0x80_0000..=0x7f_ffff,
        global: -0x80_0000..=0x7f_ffff,
        scratch: -0x80_0000..=0x7f_ffff,
        buffer: 0..=0x7f_ffff,
        ..OFFSETS
    },
    ..RDNA3
};

const INIT_16: Errata = RDNA3.errata.union(Errata::USER_SGPR_INIT_16);

static PROCESSORS: [Processor; 16] = [
    CDNA3,
    CDNA4,
    CDNA2,
    Processor { name: "gfx1100", elf_machine: 0x41, vector_file: 768, vector_granule: 12, errata: INIT_16, ..RDNA3 },
    Processor { name: "gfx1101", elf_machine: 0x46, vector_file: 768, vector_granule: 12, ..RDNA3 },
    Processor { name: "gfx1102", elf_machine: 0x47, errata: INIT_16, ..RDNA3 },
    RDNA3,
    Processor { name: "gfx1150", elf_machine: 0x43, ..RDNA3_5 },
    Processor { name: "gfx1151", elf_machine: 0x4a, vector_file: 768, vector_granule: 12, ..RDNA3_5 },
    Processor { name: "gfx1152", elf_machine: 0x55, ..RDNA3_5 },
    Processor { name: "gfx1153", elf_machine: 0x58, ..RDNA3_5 },
    Processor { name: "gfx1200", elf_machine: 0x48, ..RDNA4 },
    RDNA4,
    CDNA3_AND_4,
    Processor { name: "gfx11-generic", elf_machine: 0x54, generic_version: 1, errata: INIT_16, ..RDNA3 },
    Processor { name: "gfx12-generic", elf_machine: 0x59, generic_version: 1, ..RDNA4 },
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
