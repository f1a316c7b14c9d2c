//! An object for a linker.

use super::elf::{ElfFile, Placed, encoder};
use super::image::Image;
use super::sections::SectionKind;
use gpuc_buffers::Buffer;
use object::elf;
use object::write::elf::{Rel, SectionHeader};

impl Image<'_> {
    pub fn to_relocatable(&self) -> Vec<u8> {
        let mut file = ElfFile::new(self, 0);
        let mut placement = Buffer::filled(Placed::default(), self.sections.len());
        SectionKind::ALL.into_iter().for_each(|kind| file.add_contents(self, kind, &mut placement));
        file.add_note(self);
        let debug = file.add_lines(self, &placement);
        let mut referred: Vec<_> =
            debug.iter().flat_map(|own| &own.references).map(|reference| reference.section).collect();
        referred.sort_unstable();
        referred.dedup();
        let (symbols, numbers) = file.add_symbol_table(self, &placement, &referred);
        for (section, placed) in self.sections.iter().zip(placement) {
            let entries = section.relocations.iter().map(|relocation| Rel {
                r_offset: relocation.offset,
                r_sym: numbers[relocation.symbol],
                r_type: elf::RelocationType(relocation.kind as u32),
                r_addend: relocation.addend,
            });
            add_relocations(&mut file, (section.name, placed.index), symbols, entries);
        }
        for section in &debug {
            let entries = section.references.iter().map(|reference| Rel {
                r_offset: reference.offset,
                r_sym: 1 + referred.partition_point(|&other| other < reference.section) as u32,
                r_type: reference.kind,
                r_addend: reference.addend,
            });
            add_relocations(&mut file, (section.name, section.index), symbols, entries);
        }
        file.finish(self, &[])
    }
}

/// For the section of that name and index, if it has any. `symbols` is the index of their table.
fn add_relocations(file: &mut ElfFile, (name, index): (&str, u32), symbols: u32, entries: impl Iterator<Item = Rel>) {
    let mut table = Buffer::<u8>::new();
    entries.for_each(|entry| encoder().relocation(&mut *table, true, &entry));
    if !table.is_empty() {
        let header = encoder().relocation_section_header(true);
        let header = SectionHeader { sh_link: symbols, sh_info: index, sh_flags: elf::SHF_INFO_LINK, ..header };
        file.add(&[".rela", name].concat(), header, &table);
    }
}
