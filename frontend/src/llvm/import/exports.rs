//! What the object must hold whether or not anything uses it: kernels, exported variables, their aliases, and what
//! `llvm.used` lists.

use super::{Decoder, Decoders, Importer, Symbol, SymbolId, SymbolKind, Work, unsupported};
use crate::ir::{Alias, Function, FunctionId, FunctionKind, GlobalId, Linkage};
use crate::text::{Extent, Parsed};

/// What is put on functions and variables once they have been read.
#[derive(Default)]
pub(super) struct Exports {
    kept: Vec<GlobalId>,
    aliases: Vec<(GlobalId, Alias)>,
    /// The runtime finds a kernel by its metadata, so an alias of one is a kernel of its own.
    kernel_aliases: Vec<(FunctionId, Linkage)>,
    aliased_kernels: rustc_hash::FxHashSet<SymbolId>,
}

impl<'a> Importer<'a> {
    pub(super) fn find_exports(&mut self, decoder: &mut dyn Decoder<'a>) -> Parsed<Exports> {
        let mut exports = Exports::default();
        if self.extent == Extent::Kernels {
            self.symbols.of_input(0).try_for_each(|id| self.export_variable(decoder, id, &mut exports))?;
            self.symbols.of_input(0).try_for_each(|id| self.export_alias(id, &mut exports))?;
        }
        for id in self.symbols.of_input(0) {
            let Symbol { kind: SymbolKind::Function(kind), exposure, .. } = self.symbols[id] else { continue };
            let has_other_home = exposure.is_external || exposure.is_local && exports.aliased_kernels.contains(&id);
            if kind == FunctionKind::Kernel && !has_other_home || self.extent == Extent::Everything {
                self.function_id(id, kind);
            }
        }
        Ok(exports)
    }

    /// Reads the exported functions that no kernel uses. If one cannot be read, the kernels are still compiled.
    pub(super) fn export_functions(&mut self, decoders: &mut Decoders<'a>) -> Parsed<()> {
        let is_wanted = |&id: &SymbolId| {
            let exposure = self.symbols[id].exposure;
            let target =
                self.resolve(id, self.position).ok().filter(|_| exposure.is_exported() && !exposure.is_discardable);
            !self.symbols.is_used(id)
                && self.definition(id) == id
                && target.is_some_and(|(target, _)| {
                    self.symbols[target].kind == SymbolKind::Function(FunctionKind::Subroutine)
                })
        };
        let mut wanted: Vec<_> = self.symbols.of_input(0).filter(is_wanted).collect();
        // Text and bitcode list aliases in different places.
        wanted.sort_by_key(|&id| self.symbols[id].kind == SymbolKind::Alias);
        if wanted.is_empty() || self.extent == Extent::Everything {
            return Ok(());
        }
        let fallback = self.module.kernels().next().map(|_| self.module.clone());
        let earlier_refusals = self.refusals.len();
        let mut result = wanted.into_iter().try_for_each(|id| self.export_function(decoders, id));
        if let Some(refusal) = self.refusals.get(earlier_refusals).filter(|_| fallback.is_some()) {
            result = result.and(Err(refusal.clone().into()));
        }
        match (result, fallback) {
            (Err(why), Some(module)) => {
                self.module = module;
                self.module.unread_export = Some(*why);
                Ok(())
            }
            (result, _) => result,
        }
    }

    /// An alias becomes a copy.
    fn export_function(&mut self, decoders: &mut Decoders<'a>, id: SymbolId) -> Parsed<()> {
        let (target, _) = self.resolve(id, self.position)?;
        let function = self.function_id(target, FunctionKind::Subroutine);
        self.decode_pending(decoders)?;
        if target != id {
            let mut copy = self.module.functions[function].clone();
            (copy.name, copy.attributes.exported) = (self.symbols[id].name.to_string(), true);
            copy.attributes.linkage = self.symbols[id].exposure.linkage();
            self.body.count_values(copy.value_count());
            self.body.check_size(self.symbols[id].position)?;
            self.module.functions.push(copy);
        }
        Ok(())
    }

    fn export_variable(&mut self, decoder: &mut dyn Decoder<'a>, id: SymbolId, exports: &mut Exports) -> Parsed<()> {
        let symbol = &self.symbols[id];
        match (symbol.kind, &*symbol.name) {
            (SymbolKind::Refused(word), _) => return unsupported(symbol.position, format!("`{word}`")),
            (SymbolKind::Variable { .. }, "llvm.global_ctors" | "llvm.global_dtors") => {
                self.export_constructors(decoder, id)?;
            }
            (SymbolKind::Variable { .. }, "llvm.used" | "llvm.compiler.used") => self.keep(decoder, id, exports)?,
            (_, name) if name.starts_with("llvm.") => {}
            _ if symbol.is_exported_variable() && symbol.exposure.is_always_written() && self.definition(id) == id => {
                self.global_id(id);
            }
            _ => {}
        }
        Ok(())
    }

    fn export_alias(&mut self, id: SymbolId, exports: &mut Exports) -> Parsed<()> {
        let symbol = &self.symbols[id];
        if symbol.kind != SymbolKind::Alias || !symbol.exposure.is_always_written() {
            return Ok(());
        }
        let (name, linkage, aliasee) = (symbol.name.to_string(), symbol.exposure.linkage(), self.symbols.aliasee(id)?);
        let (target, offset) = self.resolve(aliasee.symbol, symbol.position)?;
        match self.symbols[target].kind {
            SymbolKind::Variable { .. } => {
                let alias = Alias { name, offset: offset.wrapping_add(aliasee.offset), size: aliasee.size, linkage };
                exports.aliases.push((self.global_id(target), alias));
            }
            SymbolKind::Function(kind @ FunctionKind::Kernel) => {
                let kernel = self.module.functions.push(Function::new(name, kind));
                self.pending.push(Work::Function(kernel, target));
                exports.kernel_aliases.push((kernel, linkage));
                exports.aliased_kernels.insert(target);
            }
            _ => {}
        }
        Ok(())
    }

    /// Keeps the variables in an array of addresses.
    fn keep(&mut self, decoder: &mut dyn Decoder<'a>, list: SymbolId, exports: &mut Exports) -> Parsed<()> {
        let (_, array) = self.symbolic_constant(decoder, list)?;
        for index in 0..self.body.function.operands(array).len() {
            let Some((used, _)) = self.symbolic_address(self.body.function.operands(array)[index]) else { continue };
            let (used, _) = self.resolve(used, self.position)?;
            if matches!(self.symbols[used].kind, SymbolKind::Variable { .. })
                && !self.symbols[used].exposure.is_external
            {
                exports.kept.push(self.global_id(used));
            }
        }
        Ok(())
    }

    pub(super) fn apply_exports(&mut self, exports: Exports) {
        exports.kept.into_iter().for_each(|id| self.module.globals[id].linkage.kept = true);
        exports.aliases.into_iter().for_each(|(id, alias)| self.module.globals[id].aliases.push(alias));
        for (id, linkage) in exports.kernel_aliases {
            let attributes = &mut self.module.functions[id].attributes;
            attributes.linkage = Linkage { section: attributes.linkage.section.take(), ..linkage };
            attributes.internal = false;
        }
    }
}
