//! What the two kinds of ELF file share: sections appended one after another, and tables of symbols.

use super::image::Image;
use super::sections::SectionKind;
use super::symbols::{Reach, Symbol};
use gpuc_buffers::Buffer;
use object::LittleEndian;
use object::elf;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym};

const OS_ABI_AMDGPU_HSA: elf::OsAbi = elf::OsAbi(64);
/// About what the headers, the tables and the note of one kernel take.
const USUAL_OVERHEAD: usize = 4096;

/// Where a section has been put.
#[derive(Clone, Copy, Default)]
pub(super) struct Placed {
    pub index: u32,
    pub address: u64,
}

/// Of each of the image's sections.
pub(super) type Placement = [Placed];

pub(super) fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_AMDGPU)
}

pub(super) struct ElfFile {
    pub bytes: Vec<u8>,
    /// Without the null section, so the first has index 1.
    pub sections: Buffer<SectionHeader>,
    names: Strings,
    /// In a file that is ready to load, an allocated section's address is its offset.
    pub is_loadable: bool,
    /// The address after the last section, which zeroed ones take beyond the end of the file.
    pub memory_end: u64,
}

impl ElfFile {
    /// A file with segments is one that is ready to load.
    pub fn new(image: &Image<'_>, segment_count: usize) -> Self {
        let headers = encoder().file_header_size() + segment_count as u64 * encoder().program_header_size();
        let contents: usize = image.sections.iter().map(|section| section.bytes.len()).sum();
        let mut bytes = Vec::with_capacity(contents + USUAL_OVERHEAD);
        bytes.resize(headers as usize, 0);
        Self { bytes, sections: Buffer::new(), names: Strings::new(), is_loadable: segment_count > 0, memory_end: 0 }
    }

    pub fn next_index(&self) -> u32 {
        self.sections.len() as u32 + 1
    }

    pub fn end(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn align(&mut self, alignment: u64) -> u64 {
        let offset = self.end().next_multiple_of(alignment.max(1));
        self.bytes.resize(offset as usize, 0);
        offset
    }

    pub fn add(&mut self, name: &str, header: SectionHeader, contents: &[u8]) -> Placed {
        let (index, sh_offset) = (self.next_index(), self.align(header.sh_addralign));
        let sh_size = header.sh_size.max(contents.len() as u64);
        let address = sh_offset.max(self.memory_end).next_multiple_of(header.sh_addralign.max(1));
        let is_loaded = self.is_loadable && header.sh_flags.0 & elf::SHF_ALLOC.0 != 0;
        let sh_addr = if is_loaded { address } else { 0 };
        self.memory_end = if is_loaded { sh_addr + sh_size } else { self.memory_end };
        self.bytes.extend_from_slice(contents);
        self.sections.push(SectionHeader { sh_name: self.names.add(name), sh_offset, sh_addr, sh_size, ..header });
        Placed { index, address: sh_addr }
    }

    pub fn add_note(&mut self, image: &Image<'_>) -> Placed {
        let header =
            SectionHeader { sh_type: elf::SHT_NOTE, sh_flags: elf::SHF_ALLOC, sh_addralign: 4, ..Default::default() };
        self.add(".note", header, &image.note())
    }

    /// Adds the image's sections of one kind, and notes where they are. One that holds nothing is left out.
    pub fn add_contents(&mut self, image: &Image<'_>, kind: SectionKind, placement: &mut Placement) {
        let (sh_type, sh_flags) = match kind {
            SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            SectionKind::Text => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            SectionKind::Data => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            SectionKind::Zeroed => (elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
        };
        for (section, placed) in image.sections.iter().zip(placement) {
            if section.kind == kind && section.is_used {
                let (sh_size, sh_addralign) = (section.size, section.alignment);
                let header = SectionHeader { sh_type, sh_flags, sh_size, sh_addralign, ..Default::default() };
                *placed = self.add(section.name, header, &section.bytes);
            }
        }
    }

    /// Gives the index of the table, and the number in it of each of the image's symbols. Linking leaves those that
    /// are hidden local. A symbol for each of `sections` comes first.
    pub fn add_symbol_table(
        &mut self,
        image: &Image<'_>,
        placement: &Placement,
        sections: &[u32],
    ) -> (u32, Buffer<u32>) {
        let first = 1 + sections.len() as u32;
        let mut symbols: Vec<_> = image.symbols.iter().copied().enumerate().collect();
        for (_, symbol) in
            symbols.iter_mut().filter(|(_, symbol)| self.is_loadable && symbol.exposure.reach == Reach::Link)
        {
            symbol.exposure.reach = Reach::Object;
        }
        symbols.sort_by_key(|(_, symbol)| symbol.exposure.reach != Reach::Object);
        let mut numbers = Buffer::filled(0, symbols.len());
        (first..).zip(&symbols).for_each(|(number, &(index, _))| numbers[index] = number);
        let symbols: Vec<_> = symbols.into_iter().map(|(_, symbol)| symbol).collect();
        let (table, names) = symbol_table(sections, &symbols, placement);
        let locals = first + symbols.partition_point(|symbol| symbol.exposure.reach == Reach::Object) as u32;
        let strings = self.add(".strtab", encoder().strtab_section_header(), &names).index;
        (self.add(".symtab", encoder().symtab_section_header(strings, locals), &table).index, numbers)
    }

    pub fn finish(mut self, image: &Image<'_>, segments: &[ProgramHeader]) -> Vec<u8> {
        let mut names = self.names.clone();
        names.add(".shstrtab");
        let shstrtab_index = self.add(".shstrtab", encoder().strtab_section_header(), &names.0).index;
        let layout = FileHeaderLayout {
            e_phoff: if self.is_loadable { encoder().file_header_size() } else { 0 },
            segment_num: segments.len() as u32,
            e_shoff: self.align(8),
            section_num: self.next_index(),
            shstrtab_index,
        };
        encoder().null_section_header(&mut self.bytes, &layout);
        self.sections.iter().for_each(|section| encoder().section_header(&mut self.bytes, section));

        let header = FileHeader {
            os_abi: OS_ABI_AMDGPU_HSA,
            // `ELFABIVERSION_AMDGPU_HSA_V2` is 0.
            abi_version: image.version as u8 - 2,
            e_type: if self.is_loadable { elf::ET_DYN } else { elf::ET_REL },
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(image.target.elf_flags()),
        };
        let mut headers = Buffer::<u8>::new();
        encoder().file_header(&mut *headers, &header, &layout).expect("the file has few sections");
        segments.iter().for_each(|segment| encoder().program_header(&mut *headers, segment));
        self.bytes[..headers.len()].copy_from_slice(&headers);
        self.bytes
    }
}

/// The table and its strings.
pub(super) fn symbol_table(sections: &[u32], symbols: &[Symbol<'_>], placement: &Placement) -> (Vec<u8>, Vec<u8>) {
    let (mut table, mut names) =
        (Vec::with_capacity((symbols.len() + 1) * size_of::<elf::Sym64<LittleEndian>>()), Strings::new());
    encoder().null_symbol(&mut table);
    for &section in sections {
        let (section, st_info) = (Some(section), elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION));
        let (st_other, st_shndx) = (elf::SymbolOther(0), elf::SHN_UNDEF);
        encoder()
            .symbol(&mut table, &Sym { section, st_name: 0, st_info, st_other, st_shndx, st_value: 0, st_size: 0 });
    }
    for symbol in symbols {
        let place = symbol.section.map(|index| placement[index]);
        let kind = if symbol.is_code { elf::STT_FUNC } else { elf::STT_OBJECT };
        let exported = if symbol.exposure.is_weak { elf::STB_WEAK } else { elf::STB_GLOBAL };
        let (binding, visibility) = match symbol.exposure.reach {
            Reach::Object => (elf::STB_LOCAL, elf::STV_DEFAULT),
            Reach::Link => (exported, elf::STV_HIDDEN),
            // Code reaches what is defined here by its distance, so nothing may take its place after the link.
            Reach::Host if place.is_some() => (exported, elf::STV_PROTECTED),
            Reach::Host => (exported, elf::STV_DEFAULT),
        };
        let entry = Sym {
            section: place.map(|place| place.index),
            st_name: names.add(symbol.name),
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: elf::SymbolOther(0).with_visibility(visibility),
            st_shndx: elf::SHN_UNDEF,
            st_value: place.map_or(0, |place| place.address + symbol.offset),
            st_size: place.map_or(0, |_| symbol.size),
        };
        encoder().symbol(&mut table, &entry);
    }
    (table, names.0)
}

#[derive(Clone)]
struct Strings(Vec<u8>);

impl Strings {
    fn new() -> Self {
        let mut bytes = Vec::with_capacity(128);
        bytes.push(0);
        Self(bytes)
    }

    fn add(&mut self, name: &str) -> u32 {
        let offset = self.0.len() as u32;
        self.0.extend(name.bytes().chain([0]));
        offset
    }
}
