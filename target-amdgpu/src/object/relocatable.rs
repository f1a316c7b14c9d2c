//! An object for a linker.

use super::elf::{ElfFile, encoder, section_name};
use super::image::{Image, SectionKind};
use object::elf;
use object::write::elf::{Rel, SectionHeader};

impl Image<'_> {
    pub fn to_relocatable(&self) -> Vec<u8> {
        let mut file = ElfFile::new(self, 0);
        let placement = SectionKind::ALL.map(|kind| file.add_contents(self, kind));
        file.add_note(self);
        let symbols = file.add_symbol_table(self, &placement);
        for kind in SectionKind::ALL.into_iter().filter(|&kind| !self.section(kind).relocations.is_empty()) {
            let mut table = Vec::new();
            for relocation in &self.section(kind).relocations {
                let entry = Rel {
                    r_offset: relocation.offset,
                    r_sym: relocation.symbol as u32 + 1,
                    r_type: elf::RelocationType(relocation.kind as u32),
                    r_addend: relocation.addend,
                };
                encoder().relocation(&mut table, true, &entry);
            }
            let (sh_link, sh_info) = (symbols, placement[kind as usize].index);
            let header = SectionHeader {
                sh_link,
                sh_info,
                sh_flags: elf::SHF_INFO_LINK,
                ..encoder().relocation_section_header(true)
            };
            file.add(&[".rela", section_name(kind)].concat(), header, &table);
        }
        file.finish(self, &[])
    }
}
