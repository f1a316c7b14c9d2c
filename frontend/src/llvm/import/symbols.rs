//! The functions, variables and aliases that the input names, and what each becomes once it is used.

use super::{Decoder, Decoders, Exposure, Importer, Work, unsupported};
use crate::ir::{AddressSpace, Function, FunctionId, FunctionKind, Global, GlobalId};
use crate::text::{Extent, Parsed, fail};
use crate::{Position, limits};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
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
    /// The first symbol of each input.
    input_starts: smallvec::SmallVec<[usize; 4]>,
    /// How many symbols of the last input have no name.
    unnamed: u32,
    /// An alias that cannot be understood is an error only where it is used or exported.
    aliasees: FxHashMap<SymbolId, Parsed<Aliasee>>,
}

impl<'a> std::ops::Index<SymbolId> for Symbols<'a> {
    type Output = Symbol<'a>;

    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.list[id].0
    }
}

impl std::ops::IndexMut<SymbolId> for Symbols<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Self::Output {
        &mut self.list[id].0
    }
}

impl<'a> Symbols<'a> {
    pub(super) fn begin_input(&mut self) {
        self.input_starts.push(self.list.len());
        self.unnamed = 0;
    }

    pub(super) fn input_of(&self, id: SymbolId) -> usize {
        self.input_starts.partition_point(|&start| start <= id.index()) - 1
    }

    pub(super) fn of_input(&self, input: usize) -> impl Iterator<Item = SymbolId> + Clone + use<> {
        (self.input_starts[input]..self.input_starts.get(input + 1).copied().unwrap_or(self.count())).map(SymbolId::new)
    }

    pub(super) fn input_count(&self) -> usize {
        self.input_starts.len()
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// What the text form calls the next symbol that has no name.
    pub fn next_number(&mut self) -> u32 {
        self.unnamed += 1;
        self.unnamed - 1
    }

    pub fn any_may_be_linked(&self) -> bool {
        self.list.values().any(|(symbol, _)| symbol.may_be_linked())
    }

    /// Of a variable that is used.
    pub(super) fn global(&self, id: SymbolId) -> Option<GlobalId> {
        self.list[id].1.map(GlobalId::from_u32)
    }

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

    pub(super) fn is_used(&self, id: SymbolId) -> bool {
        self.list[id].1.is_some()
    }

    pub(super) fn aliasee(&self, alias: SymbolId) -> Parsed<Aliasee> {
        self.aliasees[&alias].clone()
    }
}

impl<'a> Importer<'a> {
    pub(super) fn resolve_aliases(&mut self, decoders: &mut Decoders<'a>) {
        for alias in self.symbols.ids() {
            if self.symbols[alias].kind == SymbolKind::Alias {
                let aliasee = self.decode_aliasee(&mut *decoders[self.symbols.input_of(alias)], alias);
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

    /// What a symbol stands for, with links and aliases followed, and the offset into it.
    pub(super) fn resolve(&self, mut id: SymbolId, position: Position) -> Parsed<(SymbolId, u64)> {
        let mut offset = 0u64;
        for _ in 0..limits::NESTING {
            id = self.definition(id);
            let Symbol { name, kind, exposure, .. } = &self.symbols[id];
            match kind {
                SymbolKind::Alias
                    if exposure.is_replaceable && self.extent == Extent::Kernels && self.symbols.input_of(id) == 0 =>
                {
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

    pub(super) fn function_id(&mut self, id: SymbolId, kind: FunctionKind) -> FunctionId {
        FunctionId::from_u32(self.symbols.list[id].1.unwrap_or_else(|| {
            self.adopt(id);
            let function = self.module.functions.push(Function::new(&*self.symbols[id].name, kind));
            self.pending.push(Work::Function(function, id));
            *self.symbols.list[id].1.insert(function.as_u32())
        }))
    }

    pub(super) fn global_id(&mut self, id: SymbolId) -> GlobalId {
        GlobalId::from_u32(self.symbols.list[id].1.unwrap_or_else(|| {
            self.adopt(id);
            let global = self.module.globals.push(Global::new("", AddressSpace::Global, 0, 1));
            self.pending.push(Work::Variable(global, id));
            *self.symbols.list[id].1.insert(global.as_u32())
        }))
    }
}
