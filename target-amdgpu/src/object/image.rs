//! A module's kernels and variables, gathered into sections with symbols and relocations.

use super::Kernel;
use crate::finish::{EndPadding, RelocationKind};
use cranelift_entity::SecondaryMap;
use gpuc_frontend::ir::{AddressSpace, Global, GlobalId, Initializer, Module};
use gpuc_frontend::{Diagnostic, Position};
use gpuc_isa_amdgpu::metadata::{self, Metadata};
use gpuc_isa_amdgpu::{KernelDescriptor, Target};
use rustc_hash::FxHashSet;

/// Earlier versions differ, for a kernel, only in their hidden arguments, so one that reads none is written in this.
pub(super) const FIRST_VERSION: u32 = 5;
const LAST_VERSION: u32 = 6;
/// Of one module's variables, so that a declared size cannot take all memory.
const MAX_DATA_SIZE: u64 = 1 << 28;
/// Of those that start as zeros, which take no room in the file.
const MAX_ZEROED_SIZE: u64 = i32::MAX as u64;
/// What the assembler puts between kernels.
const S_NOP: u32 = 0xbf80_0000;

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

    /// Where a variable goes, if the module defines it. The loader writes the addresses that a constant holds.
    pub fn of(global: &Global) -> Option<Self> {
        match &global.initializer {
            Initializer::External => None,
            Initializer::Bytes { relocations, .. } if !relocations.is_empty() => Some(Self::Data),
            _ if global.read_only => Some(Self::ReadOnly),
            Initializer::Zero | Initializer::Undefined => Some(Self::Zeroed),
            _ => Some(Self::Data),
        }
    }
}

#[derive(Default)]
pub(super) struct Section {
    /// Empty in the zeroed section.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub alignment: u64,
    pub relocations: Vec<Relocation>,
}

pub(super) struct Relocation {
    pub offset: u64,
    pub symbol: usize,
    pub addend: i64,
    pub kind: RelocationKind,
}

pub(super) struct Symbol<'a> {
    pub name: &'a str,
    pub position: Position,
    /// None if another object defines it.
    pub section: Option<SectionKind>,
    pub offset: u64,
    pub size: u64,
    pub exported: bool,
}

pub struct Image<'a> {
    pub(super) target: &'a Target,
    pub(super) module: &'a Module,
    pub(super) kernels: &'a [Kernel],
    pub(super) version: u32,
    /// In the order of [`SectionKind`].
    pub(super) sections: [Section; 4],
    /// Those that are not exported come first, as ELF wants.
    pub(super) symbols: Vec<Symbol<'a>>,
    pub(super) globals: Vec<GlobalId>,
}

impl<'a> Image<'a> {
    pub fn new(target: &'a Target, module: &'a Module, kernels: &'a [Kernel]) -> Result<Self, Diagnostic> {
        let version = module.code_object_version.map_or(FIRST_VERSION, |version| version.max(FIRST_VERSION));
        if version > LAST_VERSION {
            let message = format!("code object version {version} is not supported; use version 5 or 6");
            return Err(Diagnostic::new(Position::UNKNOWN, message));
        }
        let mut image = Self {
            target,
            module,
            kernels,
            version,
            sections: Default::default(),
            symbols: Vec::new(),
            globals: kept_globals(module, kernels),
        };
        let mut symbol_of = SecondaryMap::new();
        image.globals.iter().enumerate().for_each(|(index, &id)| symbol_of[id] = index);
        // The descriptors come first, because they are the most aligned.
        image.reserve(
            SectionKind::ReadOnly,
            (kernels.len() * KernelDescriptor::SIZE) as u64,
            KernelDescriptor::SIZE as u64,
        );
        for index in 0..image.globals.len() {
            image.add_global(&module.globals[image.globals[index]], &symbol_of)?;
        }
        kernels.iter().enumerate().for_each(|(index, kernel)| image.add_kernel(index, kernel, &symbol_of));
        let EndPadding { word, alignment, size, .. } = EndPadding::new(target);
        image.pad_text(word, image.section(SectionKind::Text).bytes.len().next_multiple_of(alignment) + size);
        image.check_names()?;
        Ok(image)
    }

    pub(super) fn section(&self, kind: SectionKind) -> &Section {
        &self.sections[kind as usize]
    }

    fn reserve(&mut self, kind: SectionKind, size: u64, alignment: u64) -> u64 {
        let section = &mut self.sections[kind as usize];
        let offset = section.size.next_multiple_of(alignment);
        (section.size, section.alignment) = (offset + size, section.alignment.max(alignment));
        if kind != SectionKind::Zeroed {
            section.bytes.resize(section.size as usize, 0);
        }
        offset
    }

    fn write(&mut self, kind: SectionKind, offset: u64, bytes: &[u8], relocations: impl Iterator<Item = Relocation>) {
        let section = &mut self.sections[kind as usize];
        section.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        section.relocations.extend(relocations.map(|own| Relocation { offset: offset + own.offset, ..own }));
    }

    fn add_global(&mut self, global: &'a Global, symbol_of: &SecondaryMap<GlobalId, usize>) -> Result<(), Diagnostic> {
        let section = SectionKind::of(global);
        let mut offset = 0;
        if let Some(kind) = section {
            let end = self.section(kind).size.saturating_add(global.size).saturating_add(global.alignment.into());
            let limit = if kind == SectionKind::Zeroed { MAX_ZEROED_SIZE } else { MAX_DATA_SIZE };
            if end > limit {
                let message = format!("`{}` takes the module's variables past the limit of {limit} bytes", global.name);
                return Err(Diagnostic::new(global.position, message));
            }
            offset = self.reserve(kind, global.size, global.alignment.into());
            if let Initializer::Bytes { bytes, relocations } = &global.initializer {
                let relocations = relocations.iter().map(|address| Relocation {
                    offset: address.offset,
                    symbol: symbol_of[address.target],
                    addend: address.addend,
                    kind: RelocationKind::Absolute64,
                });
                self.write(kind, offset, bytes, relocations);
            }
        }
        let (name, position, size) = (global.name.as_str(), global.position, global.size);
        self.symbols.push(Symbol { name, position, section, offset, size, exported: is_exported(global) });
        Ok(())
    }

    fn add_kernel(&mut self, index: usize, kernel: &'a Kernel, symbol_of: &SecondaryMap<GlobalId, usize>) {
        let size = kernel.code.bytes.len() as u64;
        self.pad_text(
            S_NOP,
            self.section(SectionKind::Text).bytes.len().next_multiple_of(KernelDescriptor::ENTRY_ALIGNMENT),
        );
        let code = self.reserve(SectionKind::Text, size, KernelDescriptor::ENTRY_ALIGNMENT as u64);
        let relocations = kernel.code.relocations.iter().map(|address| Relocation {
            offset: address.offset.into(),
            symbol: symbol_of[GlobalId::from_u32(address.symbol)],
            addend: address.addend,
            kind: address.kind,
        });
        self.write(SectionKind::Text, code, &kernel.code.bytes, relocations);

        let (descriptor, entry) = ((index * KernelDescriptor::SIZE) as u64, KernelDescriptor::ENTRY_OFFSET_POSITION);
        let entry = Relocation {
            offset: entry as u64,
            symbol: self.symbols.len(),
            addend: entry as i64,
            kind: RelocationKind::Relative64,
        };
        self.write(SectionKind::ReadOnly, descriptor, &kernel.descriptor.to_bytes(), [entry].into_iter());

        let symbol = |name, section, offset, size| Symbol {
            name,
            position: Position::UNKNOWN,
            section: Some(section),
            offset,
            size,
            exported: true,
        };
        self.symbols.push(symbol(&kernel.metadata.name, SectionKind::Text, code, size));
        self.symbols.push(symbol(
            &kernel.metadata.symbol,
            SectionKind::ReadOnly,
            descriptor,
            KernelDescriptor::SIZE as u64,
        ));
    }

    fn pad_text(&mut self, word: u32, size: usize) {
        let text = &mut self.sections[SectionKind::Text as usize];
        let end = text.bytes.len();
        text.bytes.resize(size, 0);
        text.bytes[end..].as_chunks_mut().0.fill(word.to_le_bytes());
        text.size = size as u64;
    }

    fn check_names(&self) -> Result<(), Diagnostic> {
        let mut seen = FxHashSet::default();
        for symbol in &self.symbols {
            let fault = match symbol.name {
                name if name.is_empty() || name.contains(char::is_control) => "cannot be the name of a symbol",
                name if !seen.insert(name) => "would name two symbols; a kernel takes its name with `.kd` too",
                _ => continue,
            };
            return Err(Diagnostic::new(symbol.position, format!("{:?} {fault}", symbol.name)));
        }
        Ok(())
    }

    pub(super) fn target_id(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.target)
    }

    pub(super) fn metadata(&self) -> Metadata {
        let kernels = self.kernels.iter().map(|kernel| kernel.metadata.clone()).collect();
        Metadata { kernels, target: self.target_id(), version: [1, 2], ..Default::default() }
    }

    pub(super) fn note(&self) -> Vec<u8> {
        // The name and the description each end at a multiple of four bytes.
        let start = (size_of::<[u32; 3]>() + metadata::NOTE_NAME.len() + 1).next_multiple_of(4);
        let mut note = Vec::with_capacity(2048);
        note.resize(start, 0);
        rmp_serde::encode::write_named(&mut note, &self.metadata()).expect("metadata is plain data");
        let header = [metadata::NOTE_NAME.len() as u32 + 1, (note.len() - start) as u32, metadata::NOTE_TYPE];
        let header = [header.map(u32::to_le_bytes).as_flattened(), metadata::NOTE_NAME].concat();
        note[..header.len()].copy_from_slice(&header);
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }
}

pub(super) fn is_exported(global: &Global) -> bool {
    global.exported || global.initializer == Initializer::External
}

/// The variables that the host or a kernel can reach, those that are not exported first.
fn kept_globals(module: &Module, kernels: &[Kernel]) -> Vec<GlobalId> {
    let is_visible =
        |global: &Global| global.exported && global.space != AddressSpace::Local && SectionKind::of(global).is_some();
    let named =
        kernels.iter().flat_map(|kernel| &kernel.code.relocations).map(|address| GlobalId::from_u32(address.symbol));
    let mut pending: Vec<GlobalId> =
        module.globals.keys().filter(|&id| is_visible(&module.globals[id])).chain(named).collect();
    let mut kept = cranelift_entity::EntitySet::new();
    while let Some(id) = pending.pop() {
        if kept.insert(id)
            && let Initializer::Bytes { relocations, .. } = &module.globals[id].initializer
        {
            pending.extend(relocations.iter().map(|address| address.target));
        }
    }
    let mut kept: Vec<GlobalId> = module.globals.keys().filter(|&id| kept.contains(id)).collect();
    kept.sort_by_key(|&id| is_exported(&module.globals[id]));
    kept
}
