//! What the object must hold whether or not anything uses it: kernels, exported variables, their aliases, and what
//! `llvm.used` lists.

use super::outline::{Symbol, skip_token};
use super::{Reader, Work, unsupported};
use crate::ir::{Alias, Function, FunctionId, FunctionKind, GlobalId, Linkage};
use crate::text::{Cursor, Extent, Parsed, plain_name};
use rustc_hash::FxHashSet;

/// What is put on functions and variables once they have been read.
#[derive(Default)]
pub(super) struct Exports {
    kept: Vec<GlobalId>,
    aliases: Vec<(GlobalId, Alias)>,
    /// The runtime finds a kernel by its metadata, so an alias of one is a kernel of its own.
    kernel_aliases: Vec<(FunctionId, Linkage)>,
}

impl<'a> Reader<'a> {
    pub(super) fn find_exports(&mut self) -> Parsed<Exports> {
        let (outline, mut exports, mut aliased) = (self.outline, Exports::default(), FxHashSet::default());
        for &(name, symbol) in &outline.symbols {
            if let (Symbol::Variable(start), Extent::Kernels) = (symbol, self.extent) {
                aliased.extend(self.export_variable(name, start, &mut exports)?);
            }
        }
        for &(name, symbol) in &outline.symbols {
            let Symbol::Function { kind, exposure, .. } = symbol else { continue };
            let has_other_home = exposure.is_external || exposure.is_local && aliased.contains(name);
            if kind == FunctionKind::Kernel && !has_other_home || self.extent == Extent::Everything {
                self.function_id(name, symbol);
            }
        }
        Ok(exports)
    }

    /// Gives the name of the kernel that this exports, if it is an alias of one.
    fn export_variable(&mut self, name: &'a str, start: Cursor<'a>, exports: &mut Exports) -> Parsed<Option<&'a str>> {
        match name {
            "llvm.global_ctors" | "llvm.global_dtors" => {
                return unsupported(start.position(), "a global constructor or destructor");
            }
            "llvm.used" | "llvm.compiler.used" => exports.kept.extend(self.at(start, Self::used_variables)?),
            _ if name.starts_with("llvm.") => {}
            _ => {
                let header = self.at(start, Self::header)?;
                if header.is_alias && header.exposure.is_always_written() {
                    return self.export_alias(name, start, exports);
                } else if header.is_exported() && header.exposure.is_always_written() {
                    self.global_id(name, start);
                }
            }
        }
        Ok(None)
    }

    fn export_alias(&mut self, name: &'a str, start: Cursor<'a>, exports: &mut Exports) -> Parsed<Option<&'a str>> {
        let (header, ty) = self.at(start, |reader| Ok((reader.header()?, reader.ty()?)))?;
        let aliasee = self.at(start, Self::aliasee)?.expect("the header is that of an alias").0;
        let linkage = header.exposure.linkage();
        match self.symbol(aliasee, start.position())? {
            (aliasee, Symbol::Variable(start)) => {
                let alias = Alias { name: plain_name(name), offset: 0, size: self.module.aggregates.size(ty), linkage };
                exports.aliases.push((self.global_id(aliasee, start), alias));
            }
            (aliasee, Symbol::Function { kind: kind @ FunctionKind::Kernel, start, bytes, .. }) => {
                let id = self.module.functions.push(Function::new(plain_name(name), kind));
                self.pending.push_back(Work::Function { id, start, bytes });
                exports.kernel_aliases.push((id, linkage));
                return Ok(Some(aliasee));
            }
            _ => {}
        }
        Ok(None)
    }

    /// The variables in an array of addresses, each of which may be cast.
    fn used_variables(&mut self) -> Parsed<Vec<GlobalId>> {
        self.header()?;
        self.ty()?;
        let (mut used, mut rest) = (Vec::new(), self.cursor);
        if self.cursor.peek() == b'[' {
            self.cursor.skip_brackets()?;
        }
        while rest.rest().len() > self.cursor.rest().len() {
            match rest.peek() {
                b'[' | b']' | b'(' | b')' => rest.advance(1),
                b'@' => {
                    if let (name, Symbol::Variable(start)) = self.symbol(rest.identifier(1)?, rest.position())?
                        && !self.at(start, Self::header)?.exposure.is_external
                    {
                        used.push(self.global_id(name, start));
                    }
                }
                _ => skip_token(&mut rest, "an address")?,
            }
        }
        Ok(used)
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
