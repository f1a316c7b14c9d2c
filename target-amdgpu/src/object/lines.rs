//! The table of source lines, and the least of a compile unit by which a debugger or a profiler finds it (DWARF 4).

use super::elf::{ElfFile, Placed, Placement};
use super::image::Image;
use crate::finish::Code;
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Range, RangeList, RelocateWriter,
    Relocation, RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};
use gpuc_frontend::Position;
use gpuc_frontend::ir::{SourceLine, Sources};
use object::elf;
use object::write::elf::SectionHeader;

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
const SECTIONS: [SectionId; 4] =
    [SectionId::DebugAbbrev, SectionId::DebugInfo, SectionId::DebugRanges, SectionId::DebugLine];
const R_AMDGPU_ABS64: elf::RelocationType = elf::RelocationType(3);
const R_AMDGPU_ABS32: elf::RelocationType = elf::RelocationType(6);

/// A section of debug information that has been added to a file.
pub(super) struct DebugSection {
    pub name: &'static str,
    pub index: u32,
    pub references: Vec<Reference>,
}

/// Some bytes that a linker is to fill with a place in a section.
pub(super) struct Reference {
    pub offset: u64,
    pub kind: elf::RelocationType,
    pub section: u32,
    pub addend: i64,
}

#[derive(Clone)]
struct Writer {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// The offset of each instruction that is from another line than the one before. An instruction with no line of its own
/// goes with the one before it, and the first ones with the function's heading.
fn rows(code: &Code, heading: Position, sources: &Sources) -> impl Iterator<Item = (u32, SourceLine)> {
    let own = code.positions().filter_map(|(offset, position)| Some((offset, sources.line(position)?)));
    let (mut own, mut last) = (own.peekable(), None);
    let heading = sources.line(heading).filter(|_| own.peek().is_none_or(|&(offset, _)| offset > 0));
    heading.map(|line| (0, line)).into_iter().chain(own).filter(move |&(_, line)| last.replace(line) != Some(line))
}

impl Image<'_> {
    /// None if the input has no `!dbg`.
    pub(super) fn sources(&self) -> Option<&Sources> {
        self.module.sources.as_deref().filter(|sources| !sources.files().is_empty())
    }

    /// The symbol of an address is the index of one of the image's sections.
    fn compile_unit(&self, sources: &Sources) -> DwarfUnit {
        let text = |text: &str| LineString::String(text.into());
        let main = &sources.files()[0];
        let steps = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
        let mut program = LineProgram::new(ENCODING, steps, text(&main.directory), None, text(&main.name), None);
        let files = sources.files().iter().map(|file| {
            let directory = if file.directory.is_empty() {
                program.default_directory()
            } else {
                program.add_directory(text(&file.directory))
            };
            program.add_file(text(&file.name), directory, None)
        });
        let (files, mut ranges, mut dwarf) = (files.collect::<Vec<_>>(), Vec::new(), DwarfUnit::new(ENCODING));
        let (unit, string) = (&mut dwarf.unit, |text: &str| AttributeValue::String(text.into()));
        for (index, instructions, heading) in self.functions() {
            let code = &self.symbols[index];
            let begin = Address::Symbol { symbol: code.section.expect("the code is here"), addend: code.offset as i64 };
            program.begin_sequence(Some(begin));
            for (offset, SourceLine { file, line, column }) in rows(instructions, heading, sources) {
                let row = program.row();
                (row.address_offset, row.file) = (offset.into(), files[file as usize]);
                (row.line, row.column) = (line.into(), column.into());
                program.generate_row();
            }
            program.end_sequence(code.size);
            ranges.push(Range::StartLength { begin, length: code.size });
            let subprogram = unit.add(unit.root(), gimli::DW_TAG_subprogram);
            let subprogram = unit.get_mut(subprogram);
            subprogram.set(gimli::DW_AT_name, string(code.name));
            subprogram.set(gimli::DW_AT_low_pc, AttributeValue::Address(begin));
            subprogram.set(gimli::DW_AT_high_pc, AttributeValue::Udata(code.size));
        }
        unit.line_program = program;
        let (ranges, root) = (unit.ranges.add(RangeList(ranges)), unit.root());
        let root = unit.get_mut(root);
        root.set(gimli::DW_AT_producer, string("gpuc"));
        root.set(gimli::DW_AT_name, string(&main.name));
        root.set(gimli::DW_AT_comp_dir, string(&main.directory));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        dwarf
    }
}

impl ElfFile {
    /// Comes after the code has been placed. In a file that is ready to load, no reference is left.
    pub fn add_lines(&mut self, image: &Image<'_>, placement: &Placement) -> Vec<DebugSection> {
        let Some(sources) = image.sources() else { return Vec::new() };
        let mut sections = Sections::new(Writer { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
        image.compile_unit(sources).write(&mut sections).expect("the unit is well formed");
        let first = self.next_index();
        let add = |id: SectionId| {
            let Writer { bytes, relocations } = sections.get(id).expect("gimli writes this section");
            let (mut bytes, mut references) = (bytes.slice().to_vec(), Vec::new());
            for &Relocation { offset, size, target, addend, .. } in relocations {
                let Placed { index: section, address } = match target {
                    RelocationTarget::Symbol(section) => placement[section],
                    RelocationTarget::Section(other) => {
                        let index =
                            SECTIONS.iter().position(|&id| id == other).expect("the unit needs no other section");
                        Placed { index: first + index as u32, address: 0 }
                    }
                };
                if self.is_loadable {
                    let size = usize::from(size);
                    bytes[offset..][..size].copy_from_slice(&address.wrapping_add_signed(addend).to_le_bytes()[..size]);
                } else {
                    let kind = if size == 8 { R_AMDGPU_ABS64 } else { R_AMDGPU_ABS32 };
                    references.push(Reference { offset: offset as u64, kind, section, addend });
                }
            }
            let header = SectionHeader { sh_type: elf::SHT_PROGBITS, sh_addralign: 1, ..Default::default() };
            DebugSection { name: id.name(), index: self.add(id.name(), header, &bytes).index, references }
        };
        SECTIONS.into_iter().map(add).collect()
    }
}
