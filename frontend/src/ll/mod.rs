//! LLVM's text form.
//!
//! The reader first finds where each top-level thing starts, at the speed of a search. It then reads the kernels, and
//! other functions, variables, types, attributes and metadata only when something refers to them.

mod assembly;
mod attributes;
mod call;
mod data_layout;
mod exports;
mod function;
mod global;
mod instruction;
mod intrinsic;
mod lds_loads;
mod linkage;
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

use crate::ir::{Flags, Function, FunctionId, Module, Type, Value};
use crate::text::{Body, Cursor, Extent, Initializers, Parsed, fail, plain_name};
use crate::{Position, limits};
use outline::{Outline, Symbol};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

pub(crate) fn read(cursor: Cursor<'_>, extent: Extent) -> Parsed<Module> {
    let outline = Outline::scan(cursor, extent)?;
    let mut reader = Reader::new(cursor, &outline, extent);
    let exports = reader.find_exports()?;
    while let Some(work) = reader.pending.pop_front() {
        match work {
            Work::Function { id, start, bytes } => reader.function(id, start, bytes)?,
            Work::Global { id, start } => reader.global(id, start)?,
        }
    }
    reader.apply_exports(exports);
    reader.module_metadata()?;
    share_first_target(&mut reader.module, &outline);
    Ok(reader.module)
}

/// The first kernel's processor and features become the module's, and other kernels keep only what differs.
fn share_first_target(module: &mut Module, outline: &Outline<'_>) {
    let kernels: Vec<_> = module.kernels().collect();
    let attributes = || kernels.iter().map(|&id| &module.functions[id].attributes);
    module.processor = attributes().find_map(|own| own.processor.clone()).or_else(|| outline.processor.clone());
    module.features = attributes().next().and_then(|own| own.features.clone());
    for id in kernels {
        let own = &mut module.functions[id].attributes;
        own.processor.take_if(|processor| Some(&*processor) == module.processor.as_ref());
        own.features = (own.features != module.features).then(|| own.features.take().unwrap_or_default());
    }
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
        let Symbol::Function { kind, start, bytes, .. } = symbol else { return None };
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
