//! The 64-byte kernel descriptor, as "Kernel Descriptor" in LLVM's AMDGPUUsage lays it out.

use std::fmt;

use crate::{Features, Generation, ScratchSetup, Target, WaveSize};

/// How many registers of each file a kernel needs: one more than the highest that it names or is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCounts {
    /// Without VCC and the other special registers.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
}

impl RegisterCounts {
    /// Where the accumulation registers start in the file that they share with the vector registers.
    fn accumulation_offset(self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }

    /// Vector and accumulation registers together: the metadata's `.vgpr_count`.
    pub fn vector_total(self) -> u32 {
        if self.agprs == 0 { self.vgprs } else { self.accumulation_offset() + self.agprs }
    }

    /// With the special registers that come out of the same file: the metadata's `.sgpr_count`.
    pub fn scalar_total(self, target: &Target) -> u32 {
        // CDNA keeps a pair each for VCC, the mask for replays and the start of scratch memory.
        self.sgprs + if target.generation().is_rdna() { 2 * u32::from(self.uses_vcc) } else { 6 }
    }
}

/// Where a value lies in the descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorField {
    first_bit: u16,
    width: u8,
}

const RSRC3: u16 = 352;
const RSRC1: u16 = 384;
const RSRC2: u16 = 416;
const PROPERTIES: u16 = 448;

/// The fields, and for those that the assembler takes as they are, the directive and the features that it needs.
macro_rules! fields {
    ($($(#[$doc:meta])* $name:ident = $first:expr, $width:literal $(, $directive:literal $(if $feature:ident)?)?;)*) => {
        impl DescriptorField {
            $($(#[$doc])* pub const $name: Self = Self { first_bit: $first, width: $width };)*
        }

        const DIRECTIVES: &[(DescriptorField, &str, Features)] = &[$($(
            (DescriptorField::$name, $directive, Features::empty()$(.union(Features::$feature))?),
        )?)*];
    };
}

fields! {
    GROUP_SEGMENT_SIZE = 0, 32, "group_segment_fixed_size";
    PRIVATE_SEGMENT_SIZE = 32, 32, "private_segment_fixed_size";
    KERNARG_SIZE = 64, 32, "kernarg_size";

    USER_SGPR_COUNT = RSRC2 + 1, 5, "user_sgpr_count";
    /// The enabled user registers are numbered from `s0`, in the order of these fields. This one takes four.
    PRIVATE_SEGMENT_BUFFER = PROPERTIES, 1;
    DISPATCH_PTR = PROPERTIES + 1, 1, "user_sgpr_dispatch_ptr";
    QUEUE_PTR = PROPERTIES + 2, 1, "user_sgpr_queue_ptr";
    KERNARG_SEGMENT_PTR = PROPERTIES + 3, 1, "user_sgpr_kernarg_segment_ptr";
    DISPATCH_ID = PROPERTIES + 4, 1, "user_sgpr_dispatch_id";
    FLAT_SCRATCH_INIT = PROPERTIES + 5, 1;
    /// Takes one register.
    PRIVATE_SEGMENT_SIZE_SGPR = PROPERTIES + 6, 1, "user_sgpr_private_segment_size";
    /// In dwords.
    KERNARG_PRELOAD_LENGTH = 464, 7, "user_sgpr_kernarg_preload_length" if KERNARG_PRELOAD;
    /// In dwords.
    KERNARG_PRELOAD_OFFSET = 471, 9, "user_sgpr_kernarg_preload_offset" if KERNARG_PRELOAD;
    WAVE32 = PROPERTIES + 10, 1, "wavefront_size32" if WAVE32;
    USES_DYNAMIC_STACK = PROPERTIES + 11, 1, "uses_dynamic_stack";

    ENABLE_PRIVATE_SEGMENT = RSRC2, 1;
    /// The enabled system registers follow the user registers, in the order of these fields.
    WORKGROUP_ID_X = RSRC2 + 7, 1, "system_sgpr_workgroup_id_x";
    WORKGROUP_ID_Y = RSRC2 + 8, 1, "system_sgpr_workgroup_id_y";
    WORKGROUP_ID_Z = RSRC2 + 9, 1, "system_sgpr_workgroup_id_z";
    WORKGROUP_INFO = RSRC2 + 10, 1, "system_sgpr_workgroup_info";
    /// The last dimension whose work-item id is packed into `v0`: 0, 1 or 2.
    WORKITEM_ID = RSRC2 + 11, 2, "system_vgpr_workitem_id";

    VGPR_GRANULES = RSRC1, 6;
    SGPR_GRANULES = RSRC1 + 6, 4;
    ROUND_MODE_32 = RSRC1 + 12, 2, "float_round_mode_32";
    ROUND_MODE_16_64 = RSRC1 + 14, 2, "float_round_mode_16_64";
    /// Bit 0 keeps denormal sources and bit 1 denormal results.
    DENORM_MODE_32 = RSRC1 + 16, 2, "float_denorm_mode_32";
    DENORM_MODE_16_64 = RSRC1 + 18, 2, "float_denorm_mode_16_64";
    DX10_CLAMP = RSRC1 + 21, 1, "dx10_clamp" if IEEE_MODE;
    IEEE_MODE = RSRC1 + 23, 1, "ieee_mode" if IEEE_MODE;
    FP16_OVERFLOW = RSRC1 + 26, 1, "fp16_overflow";
    WGP_MODE = RSRC1 + 29, 1, "workgroup_processor_mode" if WORKGROUP_PROCESSOR;
    MEMORY_ORDERED = RSRC1 + 30, 1, "memory_ordered" if WORKGROUP_PROCESSOR;
    FORWARD_PROGRESS = RSRC1 + 31, 1, "forward_progress" if WORKGROUP_PROCESSOR;

    /// CDNA.
    ACCUMULATION_GRANULES = RSRC3, 6;
    /// CDNA.
    THREADGROUP_SPLIT = RSRC3 + 16, 1, "tg_split" if MFMA;
    /// RDNA: how much code to fetch before the kernel starts, in units of 128 bytes. gfx11 has six of the bits.
    INSTRUCTION_PREFETCH = RSRC3 + 4, 8, "inst_pref_size" if WORKGROUP_PROCESSOR;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelDescriptor {
    words: [u32; Self::SIZE / 4],
}

impl KernelDescriptor {
    /// Also its alignment.
    pub const SIZE: usize = 64;
    /// Where the 64-bit distance from the descriptor to the kernel's code lies, in bytes.
    pub const ENTRY_OFFSET_POSITION: usize = 16;
    /// The alignment of a kernel's code.
    pub const ENTRY_ALIGNMENT: usize = 256;

    /// The descriptor of a kernel that has these registers and `code_size` bytes of code, keeps denormals, follows
    /// IEEE 754, and is given no inputs.
    pub fn new(target: &Target, registers: RegisterCounts, code_size: usize) -> Self {
        use DescriptorField as Field;
        let mut descriptor = Self { words: [0; _] };
        let mut set = |field, value| descriptor.set(field, value);
        set(Field::DENORM_MODE_32, 3);
        set(Field::DENORM_MODE_16_64, 3);
        set(Field::DX10_CLAMP, target.has(Features::IEEE_MODE).into());
        set(Field::IEEE_MODE, target.has(Features::IEEE_MODE).into());
        set(Field::VGPR_GRANULES, registers.vector_total().max(1).div_ceil(vector_granule(target)) - 1);
        match target.generation() {
            Generation::Gfx90a | Generation::Gfx942 => {
                set(Field::SGPR_GRANULES, registers.scalar_total(target).div_ceil(8) - 1);
                set(Field::ACCUMULATION_GRANULES, registers.accumulation_offset() / 4 - 1);
            }
            generation @ (Generation::Gfx11 | Generation::Gfx12) => {
                let most_prefetched = if generation == Generation::Gfx11 { 63 } else { 255 };
                set(Field::WAVE32, (target.wave == WaveSize::Wave32).into());
                set(Field::WGP_MODE, (!target.cu_mode).into());
                set(Field::MEMORY_ORDERED, 1);
                set(Field::FORWARD_PROGRESS, 1);
                set(Field::INSTRUCTION_PREFETCH, code_size.div_ceil(128).min(most_prefetched) as u32);
            }
        }
        descriptor
    }

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        Self { words: std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index])) }
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        std::array::from_fn(|index| self.words[index / 4].to_le_bytes()[index % 4])
    }

    pub fn get(&self, field: DescriptorField) -> u32 {
        self.words[usize::from(field.first_bit / 32)] >> (field.first_bit % 32) & u32::MAX >> (32 - field.width)
    }

    pub fn is_set(&self, field: DescriptorField) -> bool {
        self.get(field) != 0
    }

    /// Panics if the value does not fit in the field.
    pub fn set(&mut self, field: DescriptorField, value: u32) {
        let (mask, shift) = (u32::MAX >> (32 - field.width), field.first_bit % 32);
        assert!(value <= mask, "{value} fits in {field:?}");
        let word = &mut self.words[usize::from(field.first_bit / 32)];
        *word = *word & !(mask << shift) | value << shift;
    }

    /// The distance from the descriptor to the kernel's code. In a relocatable object a relocation supplies it.
    pub fn entry_offset(&self) -> i64 {
        let at = Self::ENTRY_OFFSET_POSITION / 4;
        (u64::from(self.words[at + 1]) << 32 | u64::from(self.words[at])) as i64
    }

    pub fn set_entry_offset(&mut self, offset: i64) {
        let at = Self::ENTRY_OFFSET_POSITION / 4;
        (self.words[at], self.words[at + 1]) = (offset as u32, (offset >> 32) as u32);
    }

    /// The object's target in this kernel's wave size and workgroup mode.
    pub fn target(&self, mut target: Target) -> Target {
        if target.generation().is_rdna() {
            target.wave = if self.is_set(DescriptorField::WAVE32) { WaveSize::Wave32 } else { WaveSize::Wave64 };
            target.cu_mode = !self.is_set(DescriptorField::WGP_MODE);
        }
        target
    }

    /// The most registers that the kernel may name. `target` is the one that [`KernelDescriptor::target`] gives.
    pub fn registers(&self, target: &Target) -> RegisterCounts {
        let total = (self.get(DescriptorField::VGPR_GRANULES) + 1) * vector_granule(target);
        let (sgprs, vgprs) = match target.generation() {
            Generation::Gfx90a | Generation::Gfx942 => {
                // VCC, the mask for replays and the start of scratch memory come last, each only with those before it.
                let special = match target.processor.scratch {
                    // The descriptor does not say whether the kernel has the last pair.
                    ScratchSetup::Prologue => 4 * u32::from(target.may_replay()),
                    ScratchSetup::Hardware => 6,
                };
                let sgprs = (self.get(DescriptorField::SGPR_GRANULES) + 1) * 8 - special;
                (sgprs, total.min((self.get(DescriptorField::ACCUMULATION_GRANULES) + 1) * 4))
            }
            Generation::Gfx11 | Generation::Gfx12 => (u32::MAX, total),
        };
        RegisterCounts { sgprs: sgprs.min(target.processor.sgprs), vgprs, agprs: total - vgprs, uses_vcc: true }
    }

    /// The lines between `.amdhsa_kernel` and `.end_amdhsa_kernel` that assemble to this descriptor, given the
    /// registers that it was made from.
    pub fn directives(&self, target: &Target, registers: RegisterCounts) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut line = |name: &str, value: u32| writeln!(f, "\t\t.amdhsa_{name} {value}");
            for &(field, name, _) in DIRECTIVES.iter().filter(|(_, _, needs)| target.has(*needs)) {
                line(name, self.get(field))?;
            }
            let has_scratch = self.get(DescriptorField::ENABLE_PRIVATE_SEGMENT);
            match target.processor.scratch {
                ScratchSetup::Hardware => line("enable_private_segment", has_scratch)?,
                ScratchSetup::Prologue => {
                    line("user_sgpr_flat_scratch_init", self.get(DescriptorField::FLAT_SCRATCH_INIT))?;
                    line("system_sgpr_private_segment_wavefront_offset", has_scratch)?;
                }
            }
            line("next_free_vgpr", registers.vector_total().max(1))?;
            line("next_free_sgpr", registers.sgprs)?;
            if target.has(Features::MFMA) {
                line("accum_offset", registers.accumulation_offset())?;
            }
            line("reserve_vcc", registers.uses_vcc.into())
        })
    }
}

/// The unit in which the descriptor counts vector registers.
fn vector_granule(target: &Target) -> u32 {
    if target.generation().is_rdna() && target.wave == WaveSize::Wave64 { 4 } else { 8 }
}
