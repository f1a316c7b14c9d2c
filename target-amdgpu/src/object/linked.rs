//! A shared object that the HSA runtime loads as it is. Each address is the offset in the file.

use super::elf::{ElfFile, Placed, Placement, encoder, symbol_table};
use super::image::Image;
use super::sections::SectionKind;
use super::symbols::{Reach, Symbol};
use crate::finish::RelocationKind;
use gpuc_frontend::Diagnostic;
use object::elf;
use object::write::elf::{ProgramHeader, Rel, SectionHeader};
use std::ops::Range;

const PAGE: u64 = 0x1000;
const SEGMENT_COUNT: usize = 6;
/// The loader adds the object's base address to the addend.
const R_AMDGPU_RELATIVE64: elf::RelocationType = elf::RelocationType(13);

/// The addresses of the tables that the loader reads, two of which are filled in last.
struct DynamicTables {
    strings: u32,
    symbols: u64,
    relocations: u64,
    entries: Vec<(elf::DynamicTag, u64)>,
}

impl Image<'_> {
    pub fn to_linked(&self) -> Result<Vec<u8>, Diagnostic> {
        if let Some(missing) = self.symbols.iter().find(|symbol| symbol.section.is_none()) {
            let message = format!(
                "`{}` is not defined here; give its definition with `--link`, or write a relocatable object",
                missing.name
            );
            return Err(Diagnostic::new(missing.position, message));
        }
        let exported: &Vec<_> =
            &self.symbols.iter().copied().filter(|symbol| symbol.exposure.reach == Reach::Host).collect();
        let mut placement = vec![Placed::default(); self.sections.len()];
        let mut file = ElfFile::new(self, SEGMENT_COUNT);
        let headers = encoder().file_header_size()..file.end();
        let note = file.add_note(self).address..file.end();
        let tables = self.add_dynamic_tables(&mut file, exported, &placement);
        file.add_contents(self, SectionKind::ReadOnly, &mut placement);
        let read_only_end = file.end();
        let text_start = file.align(PAGE);
        file.add_contents(self, SectionKind::Text, &mut placement);
        let (text_end, data_start) = (file.end(), file.align(PAGE));
        let mut entries = Vec::new();
        for (tag, value) in tables.entries.iter().copied().chain([(elf::DT_NULL, 0)]) {
            encoder().dynamic(&mut entries, tag, value).expect("a 64-bit file holds any entry");
        }
        file.add(".dynamic", encoder().dynamic_section_header(tables.strings), &entries);
        file.add_contents(self, SectionKind::Data, &mut placement);
        file.add_contents(self, SectionKind::Zeroed, &mut placement);
        let data = segment(elf::PT_LOAD, elf::PF_R | elf::PF_W, data_start..file.end(), PAGE);

        overwrite(&mut file, tables.symbols, &symbol_table(&[], exported, &placement).0);
        let for_loader = self.relocate(&mut file, &placement);
        overwrite(&mut file, tables.relocations, &for_loader);
        file.add_lines(self, &placement);
        file.add_symbol_table(self, &placement, &[]);
        let segments: [_; SEGMENT_COUNT] = [
            segment(elf::PT_PHDR, elf::PF_R, headers, 8),
            segment(elf::PT_LOAD, elf::PF_R, 0..read_only_end, PAGE),
            segment(elf::PT_LOAD, elf::PF_R | elf::PF_X, text_start..text_end, PAGE),
            ProgramHeader { p_memsz: file.memory_end - data_start, ..data },
            segment(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, data_start..data_start + entries.len() as u64, 8),
            segment(elf::PT_NOTE, elf::PF_R, note, 4),
        ];
        Ok(file.finish(self, &segments))
    }

    fn add_dynamic_tables(&self, file: &mut ElfFile, exported: &[Symbol<'_>], unplaced: &Placement) -> DynamicTables {
        let (table, names) = symbol_table(&[], exported, unplaced);
        let Placed { index: strings, address: names_address } =
            file.add(".dynstr", encoder().dynstr_section_header(), &names);
        let Placed { index: table_index, address: symbols } =
            file.add(".dynsym", encoder().dynsym_section_header(strings, 1), &table);
        let (mut hash, count) = (Vec::new(), exported.len() as u32 + 1);
        let hash_of = |number: u32| Some(elf::hash(exported[number.checked_sub(1)? as usize].name.as_bytes()));
        encoder().hash_table(&mut hash, count, count, hash_of);
        let hash = file.add(".hash", encoder().hash_section_header(table_index), &hash).address;
        let mut entries = vec![
            (elf::DT_SYMTAB, symbols),
            (elf::DT_SYMENT, encoder().sym_size()),
            (elf::DT_STRTAB, names_address),
            (elf::DT_STRSZ, names.len() as u64),
            (elf::DT_HASH, hash),
        ];
        let all = self.sections.iter().flat_map(|section| &section.relocations);
        let size = all.filter(|it| it.kind == RelocationKind::Absolute64).count() as u64 * encoder().rel_size(true);
        let mut relocations = 0;
        if size > 0 {
            let header = SectionHeader {
                sh_link: table_index,
                sh_flags: elf::SHF_ALLOC,
                ..encoder().relocation_section_header(true)
            };
            relocations = file.add(".rela.dyn", header, &vec![0; size as usize]).address;
            entries.extend([
                (elf::DT_RELA, relocations),
                (elf::DT_RELASZ, size),
                (elf::DT_RELAENT, encoder().rel_size(true)),
            ]);
        }
        DynamicTables { strings, symbols, relocations, entries }
    }

    /// Applies the relocations that are distances, and gives the table of those that are left to the loader.
    fn relocate(&self, file: &mut ElfFile, placement: &Placement) -> Vec<u8> {
        let mut for_loader = Vec::new();
        for (section, placed) in self.sections.iter().zip(placement) {
            for relocation in &section.relocations {
                let (symbol, place) = (&self.symbols[relocation.symbol], placed.address + relocation.offset);
                let base = symbol.section.map_or(0, |index| placement[index].address);
                let address = (base + symbol.offset).wrapping_add_signed(relocation.addend);
                let distance = address.wrapping_sub(place).to_le_bytes();
                match relocation.kind {
                    RelocationKind::Relative64 => overwrite(file, place, &distance),
                    RelocationKind::RelativeLow => overwrite(file, place, &distance[..4]),
                    RelocationKind::RelativeHigh => overwrite(file, place, &distance[4..]),
                    RelocationKind::EntryLow | RelocationKind::EntryHigh => unreachable!("every symbol is defined"),
                    RelocationKind::Absolute64 => {
                        let entry = Rel {
                            r_offset: place,
                            r_sym: 0,
                            r_type: R_AMDGPU_RELATIVE64,
                            r_addend: address.cast_signed(),
                        };
                        encoder().relocation(&mut for_loader, true, &entry);
                    }
                }
            }
        }
        for_loader
    }
}

fn overwrite(file: &mut ElfFile, offset: u64, bytes: &[u8]) {
    file.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
}

fn segment(p_type: elf::ProgramType, p_flags: elf::ProgramFlags, range: Range<u64>, p_align: u64) -> ProgramHeader {
    let (start, size) = (range.start, range.end - range.start);
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: start,
        p_vaddr: start,
        p_paddr: start,
        p_filesz: size,
        p_memsz: size,
        p_align,
    }
}
