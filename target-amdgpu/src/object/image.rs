//! A module's kernels and variables, gathered into sections with symbols and relocations.

use super::sections::{Relocation, Section, SectionKind, choose, usual_sections};
use super::symbols::{Exposure, Symbol};
use super::{Kernel, Subroutine};
use crate::finish::{Code, RelocationKind};
use cranelift_entity::SecondaryMap;
use gpuc_frontend::ir::{AddressSpace, FunctionId, GlobalId, Initializer, Module, RelocationForm};
use gpuc_frontend::{Diagnostic, Position};
use gpuc_isa_amdgpu::metadata::{self, Metadata};
use gpuc_isa_amdgpu::{EndPadding, Instruction, KernelDescriptor, Target, encode};
use rustc_hash::{FxHashMap, FxHashSet};

/// Earlier versions differ, for a kernel, only in their hidden arguments, so one that reads none gets the usual one.
pub(super) const FIRST_VERSION: u32 = 4;
const USUAL_VERSION: u32 = 5;
const LAST_VERSION: u32 = 6;
/// Of one module's variables, so that a declared size cannot take all memory.
const MAX_DATA_SIZE: u64 = 1 << 28;
/// Of those that start as zeros, which take no room in the file.
const MAX_ZEROED_SIZE: u64 = i32::MAX as u64;
/// What the assembler puts between kernels.
const S_NOP: u32 = 0xbf80_0000;

pub struct Image<'a> {
    pub(super) target: &'a Target,
    pub(super) module: &'a Module,
    pub(super) kernels: &'a [Kernel],
    /// By the globals that stand for them.
    pub(super) subroutines: FxHashMap<GlobalId, &'a Code>,
    pub(super) version: u32,
    pub(super) sections: Vec<Section<'a>>,
    /// One for each of `globals`, then the code and the descriptor of each kernel, then the aliases.
    pub(super) symbols: Vec<Symbol<'a>>,
    pub(super) globals: Vec<GlobalId>,
}

impl<'a> Image<'a> {
    pub fn new(
        target: &'a Target,
        module: &'a Module,
        kernels: &'a [Kernel],
        subroutines: &'a [Subroutine],
    ) -> Result<Self, Diagnostic> {
        let version = version(module, target);
        if version > LAST_VERSION {
            let message = format!("code object version {version} is not supported; use version 4, 5 or 6");
            return Err(Diagnostic::new(Position::UNKNOWN, message));
        }
        if version < LAST_VERSION && target.processor.generic_version > 0 {
            let message = format!("{} needs code object version 6, not {version}", target.processor.name);
            return Err(Diagnostic::new(Position::UNKNOWN, message));
        }
        let subroutines = subroutines.iter().filter_map(|it| Some((module.known_address(it.id)?, &it.code))).collect();
        let (sections, globals) = (usual_sections(), kept_globals(module, kernels, &subroutines));
        let mut image = Self { target, module, kernels, subroutines, version, sections, symbols: Vec::new(), globals };
        let mut symbol_of = SecondaryMap::new();
        image.globals.iter().enumerate().for_each(|(index, &id)| symbol_of[id] = index);
        // The descriptors come first, because they are the most aligned.
        let size = KernelDescriptor::SIZE as u64;
        image.sections[SectionKind::ReadOnly as usize].reserve(kernels.len() as u64 * size, size);
        let mut totals = [0; SectionKind::ALL.len()];
        for index in 0..image.globals.len() {
            image.add_global(image.globals[index], &symbol_of, &mut totals)?;
        }
        kernels.iter().enumerate().try_for_each(|(index, kernel)| image.add_kernel(index, kernel, &symbol_of))?;
        (0..image.globals.len()).try_for_each(|index| image.place_subroutine(index, &symbol_of))?;
        image.add_aliases();
        let (word, alignment, size) = image.end_padding();
        for text in image.sections.iter_mut().filter(|section| section.kind == SectionKind::Text && section.is_used) {
            text.pad(word, alignment, size);
        }
        image.check_names()?;
        Ok(image)
    }

    /// The word that follows the last function of a section, up to a multiple of so many bytes, and for so many more.
    pub(super) fn end_padding(&self) -> (u32, usize, usize) {
        let EndPadding { opcode, alignment, size, .. } = self.target.processor.end_padding;
        (encode(&Instruction::control(opcode, 0), self.target)[0], alignment, size)
    }

    /// `totals` has the bytes so far in each kind of section.
    fn add_global(
        &mut self,
        id: GlobalId,
        symbol_of: &SecondaryMap<GlobalId, usize>,
        totals: &mut [u64],
    ) -> Result<(), Diagnostic> {
        let (global, is_imported) = (&self.module.globals[id], self.module.is_imported(id));
        let (name, position, size) = (global.name.as_str(), global.position, global.size);
        let exposure = Exposure::new(global.exported || is_imported, &global.linkage);
        let mut symbol = Symbol { name, position, section: None, offset: 0, size, is_code: false, exposure };
        if let Some(needed) = SectionKind::of(global) {
            let index = choose(&mut self.sections, global.linkage.section.as_deref(), needed)
                .map_err(|why| Diagnostic::new(position, format!("`{name}`: {why}")))?;
            let section = &mut self.sections[index];
            let total = &mut totals[section.kind as usize];
            *total += size + section.size.next_multiple_of(global.alignment.into()) - section.size;
            let limit = if section.kind == SectionKind::Zeroed { MAX_ZEROED_SIZE } else { MAX_DATA_SIZE };
            if *total > limit {
                let message = format!("`{name}` takes the module's variables past the limit of {limit} bytes");
                return Err(Diagnostic::new(position, message));
            }
            (symbol.section, symbol.offset) = (Some(index), section.reserve(size, global.alignment.into()));
            if let Initializer::Bytes { bytes, relocations } = &global.initializer {
                let relocations = relocations.iter().map(|address| Relocation {
                    offset: address.offset,
                    symbol: symbol_of[address.target],
                    addend: address.addend,
                    kind: match address.form {
                        RelocationForm::Distance32 => RelocationKind::RelativeLow,
                        RelocationForm::Distance64 => RelocationKind::Relative64,
                        _ => RelocationKind::Absolute64,
                    },
                });
                section.write(symbol.offset, bytes, relocations);
            }
        }
        self.symbols.push(symbol);
        Ok(())
    }

    fn add_kernel(
        &mut self,
        index: usize,
        kernel: &'a Kernel,
        symbol_of: &SecondaryMap<GlobalId, usize>,
    ) -> Result<(), Diagnostic> {
        let (name, position, size) = (&*kernel.metadata.name, Position::UNKNOWN, kernel.code.bytes.len() as u64);
        let symbol =
            Symbol { name, position, section: None, offset: 0, size, is_code: true, exposure: kernel.exposure };
        let code = self.add_code(symbol, &kernel.code, kernel.section.as_deref(), symbol_of)?;

        let (offset, entry) = ((index * KernelDescriptor::SIZE) as u64, KernelDescriptor::ENTRY_OFFSET_POSITION);
        let entry = Relocation {
            offset: entry as u64,
            symbol: self.symbols.len(),
            addend: entry as i64,
            kind: RelocationKind::Relative64,
        };
        let (name, section) = (&*kernel.metadata.symbol, SectionKind::ReadOnly as usize);
        self.sections[section].write(offset, &kernel.descriptor.to_bytes(), [entry].into_iter());
        let size = KernelDescriptor::SIZE as u64;
        self.symbols.extend([code, Symbol { name, section: Some(section), offset, size, is_code: false, ..code }]);
        Ok(())
    }

    /// Gives the symbol of a global its code, if it stands for a function.
    fn place_subroutine(&mut self, index: usize, symbol_of: &SecondaryMap<GlobalId, usize>) -> Result<(), Diagnostic> {
        let id = self.globals[index];
        if let Some(code) = self.subroutines.get(&id) {
            let symbol = Symbol { size: code.bytes.len() as u64, is_code: true, ..self.symbols[index] };
            let section = self.module.globals[id].linkage.section.as_deref();
            self.symbols[index] = self.add_code(symbol, code, section, symbol_of)?;
        }
        Ok(())
    }

    /// Gives the symbol with its place.
    fn add_code(
        &mut self,
        symbol: Symbol<'a>,
        code: &Code,
        section: Option<&'a str>,
        symbol_of: &SecondaryMap<GlobalId, usize>,
    ) -> Result<Symbol<'a>, Diagnostic> {
        let section = choose(&mut self.sections, section, SectionKind::Text)
            .map_err(|why| Diagnostic::new(symbol.position, format!("`{}`: {why}", symbol.name)))?;
        let (text, alignment) = (&mut self.sections[section], KernelDescriptor::ENTRY_ALIGNMENT);
        text.pad(S_NOP, alignment, 0);
        let offset = text.reserve(symbol.size, alignment as u64);
        let relocations = code.relocations.iter().map(|address| Relocation {
            offset: address.offset.into(),
            symbol: symbol_of[GlobalId::from_u32(address.symbol)],
            addend: address.addend,
            kind: address.kind,
        });
        text.write(offset, &code.bytes, relocations);
        Ok(Symbol { section: Some(section), offset, ..symbol })
    }

    fn add_aliases(&mut self) {
        for (index, &id) in self.globals.iter().enumerate() {
            let own = self.symbols[index];
            self.symbols.extend(self.module.globals[id].aliases.iter().map(|alias| Symbol {
                name: &alias.name,
                offset: own.offset + alias.offset,
                size: alias.size,
                exposure: Exposure::new(true, &alias.linkage),
                ..own
            }));
        }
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

    /// The symbol of each function that has code here, with where the input defines it.
    pub(super) fn functions(&self) -> impl Iterator<Item = (usize, &'a Code, Position)> {
        let kernels = self.kernels.iter().enumerate();
        let subroutines = self.globals.iter().enumerate();
        kernels.map(|(index, kernel)| (self.globals.len() + 2 * index, &kernel.code, kernel.position)).chain(
            subroutines
                .filter_map(|(index, id)| Some((index, *self.subroutines.get(id)?, self.module.globals[*id].position))),
        )
    }

    /// Of the kernel at an index.
    pub(super) fn code_symbol(&self, index: usize) -> &Symbol<'a> {
        &self.symbols[self.globals.len() + 2 * index]
    }

    /// Whether anything that is kept refers to a subroutine.
    pub fn needs(&self, subroutine: FunctionId) -> bool {
        self.module.known_address(subroutine).is_some_and(|id| self.globals.binary_search(&id).is_ok())
    }

    pub(super) fn target_id(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.target)
    }

    pub(super) fn metadata(&self) -> Metadata {
        let kernels = self.kernels.iter().map(|kernel| kernel.metadata.clone()).collect();
        Metadata {
            kernels,
            printf: self.module.printf_formats.clone(),
            target: self.target_id(),
            version: [1, if self.version == FIRST_VERSION { 1 } else { 2 }],
        }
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

/// The variables and functions that the host, another object or a kernel can reach.
fn kept_globals(module: &Module, kernels: &[Kernel], subroutines: &FxHashMap<GlobalId, &Code>) -> Vec<GlobalId> {
    let is_visible = |&id: &GlobalId| {
        let global = &module.globals[id];
        let is_wanted = global.exported || global.linkage.kept || !global.aliases.is_empty();
        is_wanted && global.space != AddressSpace::Local && !module.is_imported(id)
    };
    let named =
        |code: &Code| code.relocations.iter().map(|address| GlobalId::from_u32(address.symbol)).collect::<Vec<_>>();
    let mut pending: Vec<GlobalId> =
        module.globals.keys().filter(is_visible).chain(kernels.iter().flat_map(|kernel| named(&kernel.code))).collect();
    let mut kept = cranelift_entity::EntitySet::new();
    while let Some(id) = pending.pop() {
        match &module.globals[id].initializer {
            _ if !kept.insert(id) => {}
            Initializer::Bytes { relocations, .. } => pending.extend(relocations.iter().map(|address| address.target)),
            _ => pending.extend(subroutines.get(&id).into_iter().flat_map(|code| named(code))),
        }
    }
    module.globals.keys().filter(|&id| kept.contains(id)).collect()
}

/// Of the code object that is written for a module.
pub fn version(module: &Module, target: &Target) -> u32 {
    let asked = module.code_object_version.filter(|&version| version >= FIRST_VERSION).unwrap_or(USUAL_VERSION);
    // Version 6 differs from 5 only in having generic targets.
    if target.processor.generic_version > 0 && asked == USUAL_VERSION { LAST_VERSION } else { asked }
}
