//! The sections of an object: the four usual ones, and those that the input names.

use crate::finish::RelocationKind;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Global, Initializer, RelocationForm};

/// A loader takes no more than a few thousand, each with its relocations.
const MOST_SECTIONS: usize = 2000;
/// The starts of names that mean something to a linker or a loader.
const RESERVED: [&str; 14] = [
    ".note",
    ".rel",
    ".symtab",
    ".strtab",
    ".shstrtab",
    ".dyn",
    ".hash",
    ".gnu",
    ".got",
    ".init",
    ".fini",
    ".tdata",
    ".tbss",
    ".debug",
];

/// In the order of their addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SectionKind {
    ReadOnly,
    Text,
    Data,
    Zeroed,
}

impl SectionKind {
    pub const ALL: [Self; 4] = [Self::ReadOnly, Self::Text, Self::Data, Self::Zeroed];

    /// What a variable needs, if the module defines it. The loader writes the addresses that a constant holds.
    pub fn of(global: &Global) -> Option<Self> {
        match &global.initializer {
            Initializer::External | Initializer::Function(_) => None,
            Initializer::Bytes { relocations, .. }
                if relocations.iter().any(|it| it.form == RelocationForm::Address) =>
            {
                Some(Self::Data)
            }
            _ if global.read_only => Some(Self::ReadOnly),
            Initializer::Zero | Initializer::Undefined => Some(Self::Zeroed),
            _ => Some(Self::Data),
        }
    }

    pub fn usual_name(self) -> &'static str {
        [".rodata", ".text", ".data", ".bss"][self as usize]
    }

    /// The kind that a linker takes a section of this name for.
    fn by_name(name: &str) -> Option<Self> {
        let is_named = |kind: &Self| {
            name.strip_prefix(kind.usual_name()).is_some_and(|rest| matches!(rest.as_bytes(), [] | [b'.', ..]))
        };
        Self::ALL.into_iter().find(is_named)
    }

    fn holds(self, needed: Self) -> bool {
        self == needed || self == Self::Data && needed != Self::Text
    }
}

pub(super) struct Section<'a> {
    pub name: &'a str,
    pub kind: SectionKind,
    /// Empty in a zeroed section.
    pub bytes: Buffer<u8>,
    pub size: u64,
    pub alignment: u64,
    pub relocations: Buffer<Relocation>,
    pub is_used: bool,
}

pub(super) struct Relocation {
    pub offset: u64,
    pub symbol: usize,
    pub addend: i64,
    pub kind: RelocationKind,
}

impl<'a> Section<'a> {
    fn new(name: &'a str, kind: SectionKind) -> Self {
        Self { name, kind, bytes: Buffer::new(), size: 0, alignment: 1, relocations: Buffer::new(), is_used: false }
    }

    /// Gives the offset of the new room.
    pub fn reserve(&mut self, size: u64, alignment: u64) -> u64 {
        let offset = self.size.next_multiple_of(alignment);
        (self.size, self.alignment, self.is_used) = (offset + size, self.alignment.max(alignment), true);
        if self.kind != SectionKind::Zeroed {
            self.bytes.resize(self.size as usize, 0);
        }
        offset
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8], relocations: impl Iterator<Item = Relocation>) {
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        self.relocations.extend(relocations.map(|own| Relocation { offset: offset + own.offset, ..own }));
    }

    /// Fills with an instruction up to a multiple of `alignment`, and `beyond` bytes more.
    pub fn pad(&mut self, word: u32, alignment: usize, beyond: usize) {
        let end = self.bytes.len();
        self.bytes.resize(end.next_multiple_of(alignment) + beyond, 0);
        self.bytes[end..].as_chunks_mut().0.fill(word.to_le_bytes());
        self.size = self.bytes.len() as u64;
    }
}

/// The usual sections, each at the index of its kind.
pub(super) fn usual_sections<'a>() -> Vec<Section<'a>> {
    SectionKind::ALL.map(|kind| Section::new(kind.usual_name(), kind)).into()
}

/// The index of the section for something, or why there is none.
pub(super) fn choose<'a>(
    sections: &mut Vec<Section<'a>>,
    name: Option<&'a str>,
    needed: SectionKind,
) -> Result<usize, String> {
    let Some(name) = name else { return Ok(needed as usize) };
    if name.is_empty() || name.contains(char::is_control) || RESERVED.iter().any(|start| name.starts_with(start)) {
        return Err(format!("the section {name:?} is not supported"));
    }
    let implied = SectionKind::by_name(name);
    let index = sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
        let kind = if needed == SectionKind::Zeroed { SectionKind::Data } else { needed };
        sections.push(Section::new(name, implied.unwrap_or(kind)));
        sections.len() - 1
    });
    let kind = &mut sections[index].kind;
    if implied.is_none()
        && *kind == SectionKind::ReadOnly
        && needed != SectionKind::ReadOnly
        && needed != SectionKind::Text
    {
        *kind = SectionKind::Data;
    }
    match index {
        _ if !kind.holds(needed) => Err(format!("the section {name:?} cannot hold it")),
        MOST_SECTIONS.. => Err(format!("its section is past the limit of {MOST_SECTIONS}")),
        _ => Ok(index),
    }
}
