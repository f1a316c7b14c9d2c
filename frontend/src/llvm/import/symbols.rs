//! The functions, variables and aliases that the input names, and what each becomes once it is used.

use super::{Decoder, Exposure, Importer, Work, unsupported};
use crate::ir::{AddressSpace, Function, FunctionId, FunctionKind, Global, GlobalId};
use crate::text::{Extent, Parsed, fail};
use crate::{Position, limits};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Function(FunctionKind),
    /// A function with no body.
    Declaration,
    Variable {
        /// LLVM's number.
        space: u32,
        is_read_only: bool,
    },
    Alias,
    /// What the keyword makes of it is not supported.
    Refused(&'static str),
}

pub struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub kind: SymbolKind,
    pub exposure: Exposure,
    pub position: Position,
}

/// What an alias names.
#[derive(Clone, Copy)]
pub(super) struct Aliasee {
    pub symbol: SymbolId,
    pub offset: u64,
    pub size: u64,
}

#[derive(Default)]
pub struct Symbols<'a> {
    /// Each with the number of its function or global in the module, once it is used.
    list: PrimaryMap<SymbolId, (Symbol<'a>, Option<u32>)>,
    /// An alias that cannot be understood is an error only where it is used or exported.
    aliasees: FxHashMap<SymbolId, Parsed<Aliasee>>,
}

impl<'a> std::ops::Index<SymbolId> for Symbols<'a> {
    type Output = Symbol<'a>;

    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.list[id].0
    }
}

impl<'a> Symbols<'a> {
    pub fn reserve(&mut self, count: usize) {
        self.list.reserve(count);
    }

    pub fn add(&mut self, symbol: Symbol<'a>) -> Parsed<SymbolId> {
        limits::check(self.list.len() + 1, limits::SYMBOLS, "the number of functions and variables", symbol.position)?;
        Ok(self.list.push((symbol, None)))
    }

    pub(super) fn ids(&self) -> cranelift_entity::Keys<SymbolId> {
        self.list.keys()
    }

    pub(super) fn aliasee(&self, alias: SymbolId) -> Parsed<Aliasee> {
        self.aliasees[&alias].clone()
    }
}

impl<'a> Importer<'a> {
    pub(super) fn resolve_aliases(&mut self, decoder: &mut dyn Decoder<'a>) {
        for alias in self.symbols.ids() {
            if self.symbols[alias].kind == SymbolKind::Alias {
                let aliasee = self.decode_aliasee(decoder, alias);
                self.symbols.aliasees.insert(alias, aliasee);
            }
        }
    }

    fn decode_aliasee(&mut self, decoder: &mut dyn Decoder<'a>, alias: SymbolId) -> Parsed<Aliasee> {
        let (ty, value) = self.symbolic_constant(decoder, alias)?;
        match self.symbolic_address(value) {
            Some((symbol, offset)) => Ok(Aliasee { symbol, offset, size: self.module.aggregates.size(ty) }),
            None => unsupported(self.symbols[alias].position, "an alias of this expression"),
        }
    }

    /// What a symbol stands for, with aliases followed, and the offset into it.
    pub(super) fn resolve(&self, mut id: SymbolId, position: Position) -> Parsed<(SymbolId, u64)> {
        let mut offset = 0u64;
        for _ in 0..limits::NESTING {
            let Symbol { name, kind, exposure, .. } = &self.symbols[id];
            match kind {
                SymbolKind::Alias if exposure.is_replaceable && self.extent == Extent::Kernels => {
                    return unsupported(position, format!("a use of `@{name}`, an alias that is weak,"));
                }
                SymbolKind::Alias => {
                    let aliasee = self.symbols.aliasee(id)?;
                    (id, offset) = (aliasee.symbol, offset.wrapping_add(aliasee.offset));
                }
                SymbolKind::Refused(word) => return unsupported(self.symbols[id].position, format!("`{word}`")),
                _ => return Ok((id, offset)),
            }
        }
        fail(position, format!("the alias `@{}` leads to nothing", self.symbols[id].name))
    }

    /// Of a function that has a body.
    pub(super) fn function_id(&mut self, id: SymbolId, kind: FunctionKind) -> FunctionId {
        let (symbol, number) = &mut self.symbols.list[id];
        FunctionId::from_u32(*number.get_or_insert_with(|| {
            let function = self.module.functions.push(Function::new(&*symbol.name, kind));
            self.pending.push_back(Work::Function(function, id));
            function.as_u32()
        }))
    }

    pub(super) fn global_id(&mut self, id: SymbolId) -> GlobalId {
        GlobalId::from_u32(*self.symbols.list[id].1.get_or_insert_with(|| {
            let global = self.module.globals.push(Global::new("", AddressSpace::Global, 0, 1));
            self.pending.push_back(Work::Variable(global, id));
            global.as_u32()
        }))
    }
}
