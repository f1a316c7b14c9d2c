//! Loading an ELF file as the runtime's loader, or a linker before it, would.

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as Le, SectionIndex, SymbolIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use gpuc_isa_amdgpu::Target;
use gpuc_isa_amdgpu::metadata::{self, Metadata};

use super::lines::Lines;
use crate::address;

type Header = FileHeader64<Le>;
type Loaded<T> = Result<T, Box<dyn std::error::Error>>;

/// No section may end further than this from the start of the image.
const MAX_IMAGE_SIZE: u64 = 1 << 30;

const MAX_SECTIONS: usize = 4096;

/// Sections' names are only for messages, which need no more of them than this.
const LONGEST_NAME: usize = 100;

/// A section in memory.
pub(crate) struct Section {
    pub name: String,
    pub address: u64,
    /// The address that the file gives it, which is what a disassembler prints.
    pub file_address: u64,
    pub bytes: Vec<u8>,
    pub is_writable: bool,
    pub is_code: bool,
    index: SectionIndex,
}

pub(crate) struct Image {
    pub target: Target,
    pub sections: Vec<Section>,
    pub metadata: Metadata,
    /// The address of each symbol that the metadata names.
    pub descriptors: FxHashMap<String, u64>,
    pub lines: Lines,
}

impl Image {
    pub fn load(file: &[u8]) -> Loaded<Self> {
        let header =
            Header::parse(file).map_err(|_| "it is not a 64-bit ELF file; a kernel's text must be compiled first")?;
        if !header.is_little_endian() || header.e_machine(Le) != elf::EM_AMDGPU {
            return Err("it is not for an AMD GPU".into());
        }
        let flags = header.e_flags(Le).0;
        let target =
            Target::from_elf_flags(flags).ok_or_else(|| format!("its processor ({:#x}) is unknown", flags & 0xff))?;
        let table = header.sections(Le, file)?;
        check_size(&table, file)?;
        let is_linked = header.e_type(Le) != elf::ET_REL;
        let mut loader = Loader { file, table, is_linked, sections: Vec::new() };
        loader.place_sections()?;
        loader.relocate()?;
        let metadata = loader.metadata()?;
        let descriptors = loader.descriptors(&metadata)?;
        let lines = loader.lines().unwrap_or_default();
        Ok(Self { target, sections: loader.sections, metadata, descriptors, lines })
    }

    /// The section that holds `address`, and the offset into it.
    pub fn locate(&self, address: u64) -> Option<(&Section, usize)> {
        let holds = |section: &&Section| address.wrapping_sub(section.address) < section.bytes.len() as u64;
        self.sections.iter().find(holds).map(|section| (section, (address - section.address) as usize))
    }
}

/// Sections that share their bytes could make a small file take any time to load.
fn check_size(table: &SectionTable<Header>, file: &[u8]) -> Loaded<()> {
    if table.len() > MAX_SECTIONS {
        return Err(format!("it has more than {MAX_SECTIONS} sections").into());
    }
    let sizes = table.iter().filter_map(|header| header.file_range(Le)).map(|(_, size)| size);
    if sizes.fold(0, u64::saturating_add) > file.len() as u64 {
        return Err("its sections hold more than the file does".into());
    }
    Ok(())
}

struct Loader<'a> {
    file: &'a [u8],
    table: SectionTable<'a, Header>,
    is_linked: bool,
    /// In the order of their indices.
    sections: Vec<Section>,
}

impl Loader<'_> {
    /// The sections of a relocatable file get a gap between them, so that running off the end of one faults.
    fn place_sections(&mut self) -> Loaded<()> {
        let (mut free, mut total) = (0u64, 0u64);
        for (index, header) in self.table.enumerate() {
            let (flags, size, file_address) = (header.sh_flags(Le), header.sh_size(Le), header.sh_addr(Le));
            if !flags.contains(elf::SHF_ALLOC) || size == 0 {
                continue;
            }
            let alignment = header.sh_addralign(Le).clamp(4096, MAX_IMAGE_SIZE);
            let offset = if self.is_linked { file_address } else { (free + 4096).next_multiple_of(alignment) };
            (free, total) = (offset.saturating_add(size), total.saturating_add(size));
            if free.max(total) > MAX_IMAGE_SIZE {
                return Err("its sections take more than 1 GiB".into());
            }
            let name = self.table.section_name(Le, header)?;
            let is_zeroed = header.sh_type(Le) == elf::SHT_NOBITS;
            self.sections.push(Section {
                name: String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]).into(),
                address: address::IMAGE + offset,
                file_address: if self.is_linked { file_address } else { 0 },
                bytes: if is_zeroed { vec![0; size as usize] } else { header.data(Le, self.file)?.to_vec() },
                is_writable: flags.contains(elf::SHF_WRITE),
                is_code: flags.contains(elf::SHF_EXECINSTR) && !is_zeroed,
                index,
            });
        }
        Ok(())
    }

    fn position(&self, index: SectionIndex) -> Option<usize> {
        self.sections.binary_search_by_key(&index.0, |section| section.index.0).ok()
    }

    fn symbol_address(&self, symbols: &SymbolTable<Header>, index: SymbolIndex) -> Loaded<Option<u64>> {
        let symbol = symbols.symbol(index)?;
        let base = match symbols.symbol_section(Le, symbol, index)? {
            Some(_) if self.is_linked => Some(address::IMAGE),
            Some(section) => self.position(section).map(|position| self.sections[position].address),
            None => (symbol.st_shndx(Le) == elf::SHN_ABS).then_some(0),
        };
        Ok(base.map(|base| base.wrapping_add(symbol.st_value(Le))))
    }

    fn descriptors(&self, metadata: &Metadata) -> Loaded<FxHashMap<String, u64>> {
        let wanted: FxHashSet<_> = metadata.kernels.iter().map(|kernel| kernel.symbol.as_bytes()).collect();
        let mut addresses = FxHashMap::default();
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let symbols = self.table.symbols(Le, self.file, kind)?;
            for (index, symbol) in symbols.enumerate().filter(|(_, symbol)| symbol.st_type() == elf::STT_OBJECT) {
                let name = symbols.symbol_name(Le, symbol)?;
                if let Some(address) = self.symbol_address(&symbols, index)?.filter(|_| wanted.contains(name)) {
                    addresses.insert(String::from_utf8_lossy(name).into(), address);
                }
            }
        }
        Ok(addresses)
    }

    /// A linker puts the notes of its objects one after another.
    fn metadata(&self) -> Loaded<Metadata> {
        let mut all: Option<Metadata> = None;
        for header in self.table.iter() {
            for note in header.notes(Le, self.file)?.into_iter().flatten() {
                let note = note?;
                if note.name() == metadata::NOTE_NAME && note.n_type(Le).0 == metadata::NOTE_TYPE {
                    let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
                    reader.set_max_depth(16);
                    let metadata: Metadata = serde::Deserialize::deserialize(&mut reader)
                        .map_err(|error| format!("its metadata is malformed: {error}"))?;
                    match &mut all {
                        Some(all) => {
                            all.kernels.extend(metadata.kernels);
                            all.printf.extend(metadata.printf);
                        }
                        None => all = Some(metadata),
                    }
                }
            }
        }
        all.ok_or("it has no HSA metadata".into())
    }

    fn lines(&self) -> Loaded<Lines> {
        let Some((index, header)) = self.table.section_by_name(Le, b".debug_line") else { return Ok(Lines::default()) };
        let names = self.table.section_by_name(Le, b".debug_line_str").map(|(_, header)| header.data(Le, self.file));
        let (mut table, names) =
            (header.data(Le, self.file)?.to_vec(), names.transpose()?.unwrap_or_default().to_vec());
        for header in self.table.iter().filter(|header| !self.is_linked && header.info_link(Le) == index) {
            let Some((relocations, link)) = header.rela(Le, self.file)? else { continue };
            let symbols = self.table.symbol_table_by_index(Le, self.file, link)?;
            for relocation in relocations {
                // A symbol that has no address is in another section of debug information.
                let symbol = relocation.symbol(Le, false).ok_or("a relocation has no symbol")?;
                let origin = self.symbol_address(&symbols, symbol)?.unwrap_or(symbols.symbol(symbol)?.st_value(Le));
                let value = origin.wrapping_add_signed(relocation.r_addend(Le)).to_le_bytes();
                let value = &value[relocation_recipe(relocation.r_type(Le, false).0)?.2];
                let place =
                    table.get_mut(relocation.r_offset(Le) as usize..).and_then(|rest| rest.get_mut(..value.len()));
                place.ok_or("a relocation lies outside its section")?.copy_from_slice(value);
            }
        }
        Ok(Lines { table, names, base: if self.is_linked { address::IMAGE } else { 0 } })
    }

    fn relocate(&mut self) -> Loaded<()> {
        // What a linker would put in the global offset table.
        let mut offset_table = Vec::new();
        let table_address = address::IMAGE + MAX_IMAGE_SIZE;
        for header in self.table.iter() {
            let Some((relocations, link)) = header.rela(Le, self.file)? else { continue };
            let base = match self.position(header.info_link(Le)) {
                _ if self.is_linked && header.sh_flags(Le).contains(elf::SHF_ALLOC) => address::IMAGE,
                Some(position) if !self.is_linked => self.sections[position].address,
                _ => continue,
            };
            let symbols = self.table.symbol_table_by_index(Le, self.file, link)?;
            for relocation in relocations {
                let symbol =
                    relocation.symbol(Le, false).map_or(Ok(0), |index| self.defined_symbol(&symbols, index))?;
                let (place, addend) = (base.wrapping_add(relocation.r_offset(Le)), relocation.r_addend(Le));
                let (origin, anchor, part) = relocation_recipe(relocation.r_type(Le, false).0)?;
                let origin = match origin {
                    Origin::Symbol => symbol,
                    Origin::Image => address::IMAGE,
                    Origin::TableEntry => {
                        offset_table.extend(symbol.to_le_bytes());
                        table_address + offset_table.len() as u64 - 8
                    }
                };
                let value =
                    origin.wrapping_add_signed(addend).wrapping_sub(if anchor == Anchor::Place { place } else { 0 });
                self.patch(place, &value.to_le_bytes()[part])?;
            }
        }
        let (name, index) = (".got".into(), SectionIndex(usize::MAX));
        let (address, bytes) = (table_address, offset_table);
        self.sections.push(Section {
            name,
            address,
            file_address: 0,
            bytes,
            is_writable: false,
            is_code: false,
            index,
        });
        Ok(())
    }

    fn defined_symbol(&self, symbols: &SymbolTable<Header>, index: SymbolIndex) -> Loaded<u64> {
        if let Some(address) = self.symbol_address(symbols, index)? {
            return Ok(address);
        }
        let symbol = symbols.symbol(index)?;
        if symbol.is_weak() {
            return Ok(0);
        }
        let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?);
        Err(format!("the symbol `{name}` is undefined").into())
    }

    fn patch(&mut self, address: u64, value: &[u8]) -> Loaded<()> {
        let place = self.sections.iter_mut().find_map(|section| {
            let offset = usize::try_from(address.checked_sub(section.address)?).ok()?;
            section.bytes.get_mut(offset..)?.get_mut(..value.len())
        });
        place.ok_or("a relocation lies outside every section")?.copy_from_slice(value);
        Ok(())
    }
}

enum Origin {
    Symbol,
    TableEntry,
    Image,
}

#[derive(PartialEq)]
enum Anchor {
    Zero,
    Place,
}

/// What a relocation type points at, what it is relative to, and which bytes of that it writes.
fn relocation_recipe(kind: u32) -> Loaded<(Origin, Anchor, std::ops::Range<usize>)> {
    Ok(match kind {
        0 => (Origin::Symbol, Anchor::Zero, 0..0),          // R_AMDGPU_NONE
        1 | 6 => (Origin::Symbol, Anchor::Zero, 0..4),      // ABS32_LO, ABS32
        2 => (Origin::Symbol, Anchor::Zero, 4..8),          // ABS32_HI
        3 => (Origin::Symbol, Anchor::Zero, 0..8),          // ABS64
        4 | 10 => (Origin::Symbol, Anchor::Place, 0..4),    // REL32, REL32_LO
        5 => (Origin::Symbol, Anchor::Place, 0..8),         // REL64
        7 | 8 => (Origin::TableEntry, Anchor::Place, 0..4), // GOTPCREL, GOTPCREL32_LO
        9 => (Origin::TableEntry, Anchor::Place, 4..8),     // GOTPCREL32_HI
        11 => (Origin::Symbol, Anchor::Place, 4..8),        // REL32_HI
        13 => (Origin::Image, Anchor::Zero, 0..8),          // RELATIVE64
        _ => return Err(format!("relocation type {kind} is not supported").into()),
    })
}
