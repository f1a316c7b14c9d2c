//! What LLVM's constructs mean in our IR. The importer sees values, types and names, and never how they were written.
//!
//! A decoder first lists the module's symbols. The importer then asks it for the kernels, and for other functions and
//! variables only when something refers to them. The decoder answers by calling the importer for each construct.

mod assembly;
mod attachments;
mod attributes;
mod call;
mod constant;
mod constructors;
mod expansion;
mod exports;
mod fat_pointers;
mod float_environment;
mod function;
mod helpers;
mod indirect;
pub(super) mod intrinsic;
mod lines;
mod link;
mod linkage;
mod memory;
mod metadata;
mod operation;
mod phis;
mod shorthand;
mod symbols;
mod target;
mod variable;
mod variadic;

pub(super) use attachments::{Attachment, Mark};
pub(super) use attributes::Keyword;
pub(super) use call::{Call, condition};
pub(super) use intrinsic::Callee;
pub(super) use linkage::{Exposure, Placement};
pub(super) use memory::{merged_ordering, set_scope};
pub(super) use metadata::Item;
pub(super) use symbols::{Symbol, SymbolId, SymbolKind};
pub use target::is_our_triple;
pub(super) use target::{address_space, convention_name};
pub(super) use variable::Image;

use super::unsupported;
use crate::ir::{FunctionId, Global, GlobalId, Module, Node, SourceFile, Sources, Type, Value};
use crate::text::{Body, Extent, Initializers, Parsed, fail};
use crate::{Diagnostic, Position};
use gpuc_buffers::Buffer;
use rustc_hash::FxHashMap;
use std::fmt::Display;

/// One form of LLVM IR, whose symbols have been given to the importer.
pub(super) trait Decoder<'a> {
    /// Gives the importer a function's signature, attributes and blocks. Of a declaration, it gives the signature.
    fn function(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<()>;

    fn variable(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<Global>;

    /// The type of a variable or an alias, and its initializer or aliasee as a value.
    fn constant(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<(Type, Value)>;

    /// The nodes of a list such as `!llvm.module.flags`, if the module has it.
    fn named_metadata(&mut self, importer: &mut Importer<'a>, name: &str) -> Parsed<Option<(Position, Vec<Item<'a>>)>>;
}

/// Those of the module and of its libraries, in the order of their symbols.
type Decoders<'a> = [Box<dyn Decoder<'a> + 'a>];

/// Something that has been referred to, and is still to be decoded.
#[derive(Clone, Copy)]
enum Work {
    Function(FunctionId, SymbolId),
    Variable(GlobalId, SymbolId),
    Helper(FunctionId, helpers::Helper),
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
    links: link::Links<'a>,
    /// All that has been asked for, in order.
    pending: Buffer<Work>,
    /// How many of those have been started.
    decoded: usize,
    /// What is being decoded.
    current: Option<SymbolId>,
    /// What each `Callee::Refused` stands for.
    refusals: Vec<Diagnostic>,
    sources: Sources,
    file_numbers: FxHashMap<SourceFile, u32>,
    /// The functions that are called but not defined, by name and types.
    declarations: FxHashMap<(String, Vec<Type>), FunctionId>,
    helpers: FxHashMap<(helpers::Helper, Vec<Type>), FunctionId>,
    /// The type that stands for `ptr addrspace(7)`, once that has been named.
    fat_pointer: Option<Type>,
    /// What stands for the signature of a call through a pointer.
    prototypes: FxHashMap<indirect::Prototype, FunctionId>,
    initializers: Initializers,
    initializer_parts: u64,
    /// How many operands of metadata have been decoded.
    metadata_items: usize,
    state: function::State,
    phis: phis::Phis,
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
            links: link::Links::default(),
            pending: Buffer::new(),
            decoded: 0,
            current: None,
            refusals: Vec::new(),
            sources: Sources::default(),
            file_numbers: FxHashMap::default(),
            declarations: FxHashMap::default(),
            helpers: FxHashMap::default(),
            fat_pointer: None,
            prototypes: FxHashMap::default(),
            initializers: Initializers::default(),
            initializer_parts: 0,
            metadata_items: 0,
            state: function::State::default(),
            phis: phis::Phis::default(),
            processor_of_triple: None,
        }
    }

    /// Comes before an input's symbols. `start` is its first position, unless it is the main text.
    pub fn begin_input(&mut self, name: Option<&str>, start: Option<Position>) {
        self.symbols.begin_input();
        self.position = start.unwrap_or_default();
        self.sources.inputs.extend(start.map(|start| (start, name.map(str::to_owned))));
    }

    pub fn import(&mut self, decoders: &mut Decoders<'a>) -> Parsed<()> {
        if decoders.len() > 1 {
            self.find_definitions();
        }
        self.resolve_aliases(decoders);
        let exports = self.find_exports(&mut *decoders[0])?;
        self.decode_pending(decoders)?;
        self.export_functions(decoders)?;
        (self.current, self.position) = (None, Position::UNKNOWN);
        self.apply_exports(exports);
        self.check_libraries(decoders)?;
        self.module_metadata(&mut *decoders[0])?;
        self.redirect_mismatched_calls()?;
        self.keep_identities();
        self.share_first_target();
        Ok(())
    }

    fn decode_pending(&mut self, decoders: &mut Decoders<'a>) -> Parsed<()> {
        while let Some(&work) = self.pending.get(self.decoded) {
            self.decoded += 1;
            match work {
                Work::Function(id, symbol) => {
                    let input = self.begin_symbol(symbol);
                    self.import_function(&mut *decoders[input], id, symbol)?;
                }
                Work::Variable(id, symbol) => {
                    let input = self.begin_symbol(symbol);
                    self.module.globals[id] = decoders[input].variable(self, symbol)?;
                }
                Work::Helper(id, helper) => {
                    self.current = None;
                    self.write_helper(id, helper)?;
                }
            }
        }
        Ok(())
    }

    /// Gives the number of the symbol's input.
    fn begin_symbol(&mut self, symbol: SymbolId) -> usize {
        (self.current, self.position) = (Some(symbol), self.symbols[symbol].position);
        if self.sources.inputs.iter().any(|&(start, _)| start <= self.position) {
            self.sources.symbols.push((self.position, self.symbols[symbol].name.to_string()));
        }
        self.symbols.input_of(symbol)
    }

    /// The module, or else the error with its place named.
    pub fn finish(mut self, result: Parsed<()>) -> Parsed<Module> {
        let sources = &mut self.sources;
        sources.sort();
        if let Err(mut error) = result {
            if error.position == Position::UNKNOWN && !sources.inputs.is_empty() {
                error.position = self.position;
            }
            // A function's attributes and metadata lie elsewhere than it does.
            sources.symbols =
                Vec::from_iter(self.current.map(|id| (error.position, self.symbols[id].name.to_string())));
            return Err(Box::new(sources.place(*error)));
        }
        if !sources.inputs.is_empty() || !sources.lines.is_empty() {
            self.module.sources = Some(self.sources.into());
        }
        Ok(self.module)
    }

    #[cold]
    pub fn mismatch(&self, position: Position, value: Value, expected: Type) -> Parsed<Value> {
        let [found, expected] = [self.type_of(value), expected].map(|ty| self.module.aggregates.display(ty));
        fail(position, format!("this value has type `{found}`, not `{expected}`"))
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
