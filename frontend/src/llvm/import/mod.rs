//! What LLVM's constructs mean in our IR. The importer sees values, types and names, and never how they were written.
//!
//! A decoder first lists the module's symbols. The importer then asks it for the kernels, and for other functions and
//! variables only when something refers to them. The decoder answers by calling the importer for each construct.

mod assembly;
mod attributes;
mod call;
mod constant;
mod exports;
mod function;
pub(super) mod intrinsic;
mod linkage;
mod memory;
mod metadata;
mod operation;
mod symbols;
mod target;
mod variable;

pub(super) use attributes::Keyword;
pub(super) use call::Call;
pub(super) use intrinsic::Callee;
pub(super) use linkage::{Exposure, Placement};
pub(super) use memory::{merged_ordering, set_scope};
pub(super) use metadata::{Attachment, Item, Mark};
pub(super) use symbols::{Symbol, SymbolId, SymbolKind};
pub use target::is_our_triple;
pub(super) use target::{address_space, convention_name};
pub(super) use variable::Image;

use super::unsupported;
use crate::Position;
use crate::ir::{FunctionId, Global, GlobalId, Module, Node, Type, Value};
use crate::text::{Body, Extent, Initializers, Parsed};
use gpuc_buffers::Buffer;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::fmt::Display;

/// One form of LLVM IR, whose symbols have been given to the importer.
pub(super) trait Decoder<'a> {
    /// Gives the importer a function's signature, attributes and blocks.
    fn function(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<()>;

    fn variable(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<Global>;

    /// The type of a variable or an alias, and its initializer or aliasee as a value.
    fn constant(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<(Type, Value)>;

    /// The nodes of a list such as `!llvm.module.flags`, if the module has it.
    fn named_metadata(&mut self, importer: &mut Importer<'a>, name: &str) -> Parsed<Option<(Position, Vec<Item<'a>>)>>;
}

/// Something that has been referred to, and is still to be decoded.
enum Work {
    Function(FunctionId, SymbolId),
    Variable(GlobalId, SymbolId),
}

pub(super) struct Importer<'a> {
    pub module: Module,
    pub extent: Extent,
    pub body: Body<'a>,
    /// Of the instruction or the variable that is being decoded.
    pub position: Position,
    /// The operands of the lists that are being decoded, innermost last.
    pub stack: Buffer<Value>,
    pub symbols: symbols::Symbols<'a>,
    pending: VecDeque<Work>,
    /// The functions that are called but not defined, by name and types.
    declarations: FxHashMap<(String, Vec<Type>), FunctionId>,
    initializers: Initializers,
    /// How many operands of metadata have been decoded.
    metadata_items: usize,
    state: function::State,
    phis: function::Phis,
    /// Newer triples name the processor.
    processor_of_triple: Option<String>,
}

impl<'a> Importer<'a> {
    pub fn new(extent: Extent) -> Self {
        Self {
            module: Module::default(),
            extent,
            body: Body::default(),
            position: Position::UNKNOWN,
            stack: Buffer::new(),
            symbols: symbols::Symbols::default(),
            pending: VecDeque::new(),
            declarations: FxHashMap::default(),
            initializers: Initializers::default(),
            metadata_items: 0,
            state: function::State::default(),
            phis: function::Phis::default(),
            processor_of_triple: None,
        }
    }

    pub fn import(mut self, decoder: &mut dyn Decoder<'a>) -> Parsed<Module> {
        self.resolve_aliases(decoder);
        let exports = self.find_exports(decoder)?;
        while let Some(work) = self.pending.pop_front() {
            match work {
                Work::Function(id, symbol) => {
                    decoder.function(&mut self, symbol)?;
                    self.end_function(id)?;
                }
                Work::Variable(id, symbol) => self.module.globals[id] = decoder.variable(&mut self, symbol)?,
            }
        }
        self.apply_exports(exports);
        self.module_metadata(decoder)?;
        self.share_first_target();
        Ok(self.module)
    }

    /// An analysis takes what cannot be compiled.
    pub fn refuse(&self, position: Position, construct: impl Display) -> Parsed<()> {
        if self.extent == Extent::Everything { Ok(()) } else { unsupported(position, construct) }
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.body.function[value].ty
    }

    #[inline]
    pub fn emit(&mut self, node: Node, operands: &[Value]) -> Value {
        let instruction = self.body.function.create(node.at(self.position), operands);
        self.place(instruction)
    }

    /// As `emit`, with the operands that are on the stack from `first` on.
    pub fn emit_stacked(&mut self, node: Node, first: usize) -> Value {
        let instruction = self.body.function.create(node.at(self.position), &self.stack[first..]);
        self.stack.truncate(first);
        self.place(instruction)
    }

    #[inline]
    fn place(&mut self, instruction: Value) -> Value {
        if self.state.in_phi {
            self.phis.prelude.push(instruction);
        } else {
            self.body.function.place(self.body.block, instruction);
        }
        instruction
    }
}
