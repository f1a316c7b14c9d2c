//! An object for a linker.

use super::elf::{ElfFile, Placed, encoder};
use super::image::Image;
use super::sections::SectionKind;
use object::elf;
use object::write::elf::{Rel, SectionHeader};

impl Image<'_> {
    pub fn to_relocatable(&self) -> Vec<u8> {
        let mut file = ElfFile::new(self, 0);
        let mut placement = vec![Placed::default(); self.sections.len()];
        SectionKind::ALL.into_iter().for_each(|kind| file.add_contents(self, kind, &mut placement));
        file.add_note(self);
        let (symbols, numbers) = file.add_symbol_table(self, &placement);
        for (section, placed) in
            self.sections.iter().zip(placement).filter(|(section, _)| !section.relocations.is_empty())
        {
            let mut table = Vec::new();
            for relocation in &section.relocations {
                let entry = Rel {
                    r_offset: relocation.offset,
                    r_sym: numbers[relocation.symbol],
                    r_type: elf::RelocationType(relocation.kind as u32),
                    r_addend: relocation.addend,
                };
                encoder().relocation(&mut table, true, &entry);
            }
            let (sh_link, sh_info) = (symbols, placed.index);
            let header = SectionHeader {
                sh_link,
                sh_info,
                sh_flags: elf::SHF_INFO_LINK,
                ..encoder().relocation_section_header(true)
            };
            file.add(&[".rela", section.name].concat(), header, &table);
        }
        file.finish(self, &[])
    }
}
