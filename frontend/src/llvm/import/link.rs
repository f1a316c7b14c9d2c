//! Linking: a symbol that is used stands for the best definition of its name in any input.

use super::{Decoders, Exposure, Importer, Symbol, SymbolId, SymbolKind};
use crate::text::Parsed;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

/// It is empty unless there are libraries.
#[derive(Default)]
pub(super) struct Links<'a> {
    /// For each name that is not local.
    definitions: FxHashMap<Cow<'a, str>, SymbolId>,
    /// The names that the module has or may come to have.
    taken: FxHashSet<Cow<'a, str>>,
}

/// Of two symbols with one name the stronger counts, and of two that are as strong the first.
#[derive(PartialEq, PartialOrd)]
enum Strength {
    Undefined,
    /// A copy of a definition that is elsewhere.
    Copy,
    Weak,
    Strong,
}

impl Symbol<'_> {
    fn strength(&self) -> Strength {
        match self.kind {
            SymbolKind::Declaration => Strength::Undefined,
            SymbolKind::Variable { .. } if self.exposure.is_external => Strength::Undefined,
            _ if self.exposure.is_external => Strength::Copy,
            _ if self.exposure.is_weak => Strength::Weak,
            _ => Strength::Strong,
        }
    }

    pub(super) fn may_be_linked(&self) -> bool {
        (self.strength() == Strength::Undefined || self.exposure.is_replaceable) && !self.name.starts_with("llvm.")
    }
}

impl<'a> Importer<'a> {
    pub(super) fn find_definitions(&mut self) {
        let Links { definitions, taken } = &mut self.links;
        definitions.reserve(self.symbols.count());
        for id in self.symbols.ids() {
            let symbol = &self.symbols[id];
            if self.symbols.input_of(id) == 0 {
                taken.insert(symbol.name.clone());
            }
            if !symbol.exposure.is_local {
                let best = definitions.entry(symbol.name.clone()).or_insert(id);
                if symbol.strength() > self.symbols[*best].strength() {
                    *best = id;
                }
            }
        }
    }

    #[inline]
    pub(super) fn definition(&self, id: SymbolId) -> SymbolId {
        let symbol = &self.symbols[id];
        if symbol.exposure.is_local { id } else { self.links.definitions.get(&symbol.name).copied().unwrap_or(id) }
    }

    /// Makes a library's symbol one of the module's. The link is final for it, so it is local unless it is a strong
    /// variable, which the host may look up. A local name gets a suffix if it must.
    pub(super) fn adopt(&mut self, id: SymbolId) {
        let input = self.symbols.input_of(id);
        if input == 0 {
            return;
        }
        let (Links { definitions, taken }, symbol) = (&mut self.links, &mut self.symbols[id]);
        if symbol.exposure.is_local && (definitions.contains_key(&symbol.name) || taken.contains(&symbol.name)) {
            let names = (input..).map(|number| Cow::from(format!("{}.{number}", symbol.name)));
            let mut free = names.filter(|name| !definitions.contains_key(name) && !taken.contains(name));
            symbol.name = free.next().expect("there are more numbers than names");
        }
        taken.insert(symbol.name.clone());
        let stays = match symbol.kind {
            SymbolKind::Variable { .. } => matches!(symbol.strength(), Strength::Strong | Strength::Undefined),
            kind => kind == SymbolKind::Declaration,
        };
        if !stays {
            symbol.exposure = Exposure { is_local: true, ..Exposure::default() };
        }
    }

    /// What a library does when it is loaded, and its formats of `printf`, cannot be taken a piece at a time.
    pub(super) fn check_libraries(&mut self, decoders: &mut Decoders<'a>) -> Parsed<()> {
        for (input, decoder) in decoders.iter_mut().enumerate().skip(1) {
            let mut symbols = self.symbols.of_input(input);
            if !symbols.clone().any(|id| self.symbols.is_used(id)) {
                continue;
            }
            if let Some(id) =
                symbols.find(|&id| matches!(&*self.symbols[id].name, "llvm.global_ctors" | "llvm.global_dtors"))
            {
                self.refuse(self.symbols[id].position, "a constructor or destructor in a linked file")?;
            }
            if let Some((position, _)) = decoder.named_metadata(self, "llvm.printf.fmts")? {
                self.refuse(position, "a format of `printf` in a linked file")?;
            }
        }
        Ok(())
    }
}
