//! What a kernel takes of the machine, as its code object declares it. The test that guards these uses this too.

use gpuc_isa_amdgpu::metadata::{Metadata, NOTE_NAME};
use gpuc_isa_amdgpu::{KernelDescriptor, RegisterCounts, Target};
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

pub struct Resources {
    pub code_bytes: u32,
    /// With the accumulation registers.
    pub vector_registers: u32,
    pub scalar_registers: u32,
    pub scratch_bytes: u32,
    /// The waves that fit on a SIMD, by registers and by static LDS in the largest workgroup allowed.
    pub occupancy: u32,
}

impl Resources {
    /// Of the first kernel of a relocatable object.
    pub fn of(object: &[u8]) -> Self {
        Self::read(object).expect("a compiler writes a well-formed code object")
    }

    fn read(object: &[u8]) -> Option<Self> {
        let file = ElfFile64::<LittleEndian>::parse(object).ok()?;
        let notes = file.section_by_name(".note")?.elf_section_header().notes(LittleEndian, object).ok()??;
        let note = notes.flatten().find(|note| note.name() == NOTE_NAME)?;
        let kernel = rmp_serde::from_slice::<Metadata>(note.desc()).ok()?.kernels.into_iter().next()?;

        let symbol = file.symbol_by_name(&kernel.symbol)?;
        let section = file.section_by_index(symbol.section_index()?).ok()?.data().ok()?;
        let descriptor = KernelDescriptor::from_bytes(section.get(symbol.address() as usize..)?.first_chunk()?);
        let target = descriptor.target(Target::from_elf_flags(file.elf_header().e_flags(LittleEndian).0)?);
        let sgprs = kernel.sgpr_count.saturating_sub(RegisterCounts::default().scalar_total(&target));
        let by_registers = target.occupancy_by_registers(RegisterCounts { sgprs, ..descriptor.registers(&target) });
        let by_lds = target.occupancy_by_lds(kernel.group_segment_fixed_size, kernel.max_flat_workgroup_size);
        Some(Self {
            code_bytes: file.symbol_by_name(&kernel.name)?.size() as u32,
            vector_registers: kernel.vgpr_count,
            scalar_registers: kernel.sgpr_count,
            scratch_bytes: kernel.private_segment_fixed_size,
            occupancy: by_registers.min(by_lds),
        })
    }
}
