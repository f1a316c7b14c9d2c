//! LLVM's text form.
//!
//! The reader first finds where each top-level thing starts, at the speed of a search. It then reads the kernels, and
//! other functions, variables, types, attributes and metadata only when something refers to them.

mod attributes;
mod call;
mod function;
mod global;
mod instruction;
mod intrinsic;
mod lds_loads;
mod memory;
mod metadata;
mod operand;
mod outline;
mod print;
mod types;

#[cfg(test)]
pub(crate) use intrinsic::is_specific_intrinsic;
pub use outline::is_our_triple;
pub use print::print_ll;

use crate::ir::{Flags, Function, FunctionId, FunctionKind, Module, Type, Value};
use crate::text::{Body, Cursor, Extent, Initializers, Parsed, fail, plain_name};
use crate::{Position, limits};
use outline::{Outline, Symbol};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

pub(crate) fn read(cursor: Cursor<'_>, extent: Extent) -> Parsed<Module> {
    let outline = Outline::scan(cursor, extent)?;
    let mut reader = Reader::new(cursor, &outline, extent);
    for &(name, symbol) in &outline.symbols {
        match symbol {
            Symbol::Function { kind, .. } if kind == FunctionKind::Kernel || extent == Extent::Everything => {
                reader.function_id(name, symbol);
            }
            Symbol::Variable(start) if extent == Extent::Kernels => reader.keep_if_exported(name, start)?,
            _ => {}
        }
    }
    while let Some(work) = reader.pending.pop_front() {
        match work {
            Work::Function { id, start, bytes } => reader.function(id, start, bytes)?,
            Work::Global { id, start } => reader.global(id, start)?,
        }
    }
    reader.module_metadata()?;
    reader.module.processor = reader.module.processor.or_else(|| outline.processor.clone());
    Ok(reader.module)
}

/// Something that has been referred to, and is still to be read.
enum Work<'a> {
    Function { id: FunctionId, start: Cursor<'a>, bytes: usize },
    Global { id: crate::ir::GlobalId, start: Cursor<'a> },
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    outline: &'a Outline<'a>,
    extent: Extent,
    module: Module,
    pending: VecDeque<Work<'a>>,
    callees: FxHashMap<&'a str, intrinsic::Callee>,
    /// The functions that are called but not defined, by name and types.
    declarations: FxHashMap<(String, Vec<Type>), FunctionId>,
    globals: FxHashMap<&'a str, crate::ir::GlobalId>,
    named_types: FxHashMap<&'a str, Type>,
    /// What each `!fpmath` node allows.
    accuracies: FxHashMap<u64, Flags>,
    nesting: u32,
    reread_bytes: usize,
    initializers: Initializers,
    body: Body<'a>,
    state: function::State,
    /// The start of the instruction being read.
    position: Position,
    /// The operands of the lists that are being read, innermost last.
    stack: Vec<Value>,
}

impl<'a> Reader<'a> {
    fn new(cursor: Cursor<'a>, outline: &'a Outline<'a>, extent: Extent) -> Self {
        Self {
            cursor,
            outline,
            extent,
            module: Module::default(),
            pending: VecDeque::new(),
            callees: FxHashMap::with_capacity_and_hasher(outline.symbols.len(), Default::default()),
            declarations: FxHashMap::default(),
            globals: FxHashMap::default(),
            named_types: FxHashMap::default(),
            accuracies: FxHashMap::default(),
            nesting: 0,
            reread_bytes: 0,
            initializers: Initializers::default(),
            body: Body::default(),
            state: function::State::default(),
            position: Position::UNKNOWN,
            stack: Vec::new(),
        }
    }

    fn function_id(&mut self, name: &'a str, symbol: Symbol<'a>) -> Option<FunctionId> {
        let Symbol::Function { kind, start, bytes } = symbol else { return None };
        if let Some(&intrinsic::Callee::Defined(id)) = self.callees.get(name) {
            return Some(id);
        }
        let id = self.module.functions.push(Function::new(plain_name(name), kind));
        self.callees.insert(name, intrinsic::Callee::Defined(id));
        self.pending.push_back(Work::Function { id, start, bytes });
        Some(id)
    }

    /// Reads something elsewhere in the text, and comes back.
    fn at<T>(&mut self, start: Cursor<'a>, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let here = std::mem::replace(&mut self.cursor, start);
        let result = read(self);
        self.reread_bytes += start.rest().len().saturating_sub(self.cursor.rest().len());
        self.cursor = here;
        let what = "the size in bytes of the text that is referred to, counted for each use,";
        limits::check(self.reread_bytes, limits::REREAD_BYTES, what, start.position())?;
        result
    }

    /// Bounds the reader's recursion.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        limits::check(self.nesting + 1, limits::NESTING, "this nesting", self.cursor.position())?;
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }
}

#[cold]
fn unsupported<T>(position: Position, construct: impl std::fmt::Display) -> Parsed<T> {
    fail(position, format!("{construct} is not supported"))
}
