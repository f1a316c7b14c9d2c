//! A function while it is read: its names, and the uses of values and blocks that come before their definitions.

use super::name_map::NameMap;
use super::{Parsed, fail, plain_name};
use crate::ir::{Block, Function, FunctionKind, Name, Node, Opcode, Properties, Type, Value};
use crate::{Position, limits};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use gpuc_buffers::Buffer;

/// A guess at the length of an instruction, which decides only how much room is made at first.
const TEXT_BYTES_PER_VALUE: usize = 32;
/// A long text may be mostly comments, so room for more values than this is made only when they come.
const MOST_EXPECTED_VALUES: usize = 1 << 20;

/// The name of a block, which may be further on in the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(u32);
entity_impl!(Label);

struct LabelData<'a> {
    name: Name<'a>,
    first_use: Position,
    block: PackedOption<Block>,
}

pub(crate) struct Body<'a> {
    pub(crate) function: Function,
    /// The block being read.
    pub(crate) block: Block,
    values: NameMap<'a, Value>,
    /// Values that were used before their definition, in the order of their numbers. Each is `Undefined` until then.
    placeholders: Vec<(Value, Name<'a>)>,
    label_names: NameMap<'a, Label>,
    labels: PrimaryMap<Label, LabelData<'a>>,
    edges: Buffer<(Block, Label)>,
    /// Those of the module that `function` does not count.
    other_values: usize,
    other_operands: usize,
}

impl Default for Body<'_> {
    fn default() -> Self {
        Self {
            function: Function::new("", FunctionKind::Subroutine),
            block: Block::new(0),
            values: NameMap::new(),
            placeholders: Vec::new(),
            label_names: NameMap::new(),
            labels: PrimaryMap::new(),
            edges: Default::default(),
            other_values: 0,
            other_operands: 0,
        }
    }
}

impl<'a> Body<'a> {
    /// The length of the function's text tells how much room to make.
    pub(crate) fn begin(&mut self, function: Function, text_bytes: usize) {
        let expected = (text_bytes / TEXT_BYTES_PER_VALUE).min(MOST_EXPECTED_VALUES);
        self.edges.clear();
        self.function = function;
        self.function.reserve(expected);
        self.block = self.function.add_block();
        self.values.reset(expected * 2, expected / 2);
        self.label_names.reset(expected * 2, 0);
        self.placeholders.clear();
        self.labels.clear();
    }

    /// Moves the function to `place`. What it holds still counts towards the module's limits.
    pub(crate) fn finish(&mut self, place: &mut Function) {
        self.count_function();
        std::mem::swap(place, &mut self.function);
    }

    pub(crate) fn count_function(&mut self) {
        self.other_values += self.function.value_count();
        self.other_operands += self.function.operand_words();
    }

    /// Counts arguments of edges, which are in no list of operands.
    #[inline]
    pub(crate) fn count_operands(&mut self, operands: usize, position: Position) -> Parsed<()> {
        self.other_operands += operands;
        self.check_size(position)
    }

    /// Counts what is kept outside any function's values: declared arguments, their descriptions, and addresses.
    pub(crate) fn count_values(&mut self, values: usize) {
        self.other_values += values;
    }

    #[inline(always)]
    pub(crate) fn check_size(&self, position: Position) -> Parsed<()> {
        let values = self.other_values + self.function.value_count();
        limits::check(values, limits::VALUES, "the number of instructions, parameters and constants", position)?;
        let operands = self.other_operands + self.function.operand_words();
        limits::check(operands, limits::OPERANDS, "the number of operands", position)
    }

    /// The value of that name, if it has been defined or used.
    #[inline(always)]
    pub(crate) fn known_value(&mut self, name: Name<'a>) -> Option<Value> {
        self.values.slot(name).expand()
    }

    /// The caller checks the type: it is only what a value that is not known yet will have to have.
    #[inline]
    pub(crate) fn value(&mut self, name: Name<'a>, ty: Type, position: Position) -> Value {
        self.known_value(name).unwrap_or_else(|| self.placeholder(name, ty, position))
    }

    #[inline(never)]
    fn placeholder(&mut self, name: Name<'a>, ty: Type, position: Position) -> Value {
        let placeholder = self.function.create(Node::new(Opcode::Undefined, ty).at(position), &[]);
        self.placeholders.push((placeholder, name));
        *self.values.slot(name) = placeholder.into();
        placeholder
    }

    /// Whether the value has been used, and is still to be defined.
    pub(crate) fn is_placeholder(&self, value: Value) -> bool {
        self.function[value].opcode == Opcode::Undefined
            && self.placeholders.binary_search_by_key(&value, |&(placeholder, _)| placeholder).is_ok()
    }

    /// Names the newest instruction or parameter.
    #[inline(always)]
    pub(crate) fn define(&mut self, name: Name<'a>, value: Value, position: Position) -> Parsed<()> {
        match name {
            Name::Number(_) => self.function.set_value_name(value, name),
            Name::Text(_) => with_plain_name(name, |name| self.function.set_value_name(value, name)),
        }
        let slot = self.values.slot(name);
        let Some(earlier) = slot.expand() else {
            *slot = value.into();
            return Ok(());
        };
        self.fulfil(earlier, name, value, position)
    }

    #[inline(never)]
    fn fulfil(&mut self, earlier: Value, name: Name<'a>, value: Value, position: Position) -> Parsed<()> {
        if self.function[earlier].opcode != Opcode::Undefined {
            return fail(position, format!("`%{name}` is defined twice"));
        }
        if self.function[earlier].ty != self.function[value].ty {
            return fail(self.function[earlier].position, format!("`%{name}` is defined with another type than this"));
        }
        self.function.fulfil(earlier, value);
        Ok(())
    }

    #[inline]
    pub(crate) fn label(&mut self, name: Name<'a>, first_use: Position) -> Parsed<Label> {
        let slot = self.label_names.slot(name);
        let label =
            slot.expand().unwrap_or_else(|| self.labels.push(LabelData { name, first_use, block: None.into() }));
        *slot = label.into();
        limits::check(self.labels.len(), limits::BLOCKS, "the number of blocks", first_use)?;
        Ok(label)
    }

    pub(crate) fn block_of(&self, label: Label) -> Parsed<Block> {
        let LabelData { name, first_use, block } = self.labels[label];
        block.expand().map_or_else(|| fail(first_use, format!("there is no block named `{name}`")), Ok)
    }

    /// Makes `block` the one that is being read.
    pub(crate) fn begin_block(&mut self, block: Block, name: Name<'a>, position: Position) -> Parsed<()> {
        let label = self.label(name, position)?;
        if std::mem::replace(&mut self.labels[label].block, block.into()).is_some() {
            return fail(position, format!("there are two blocks named `{name}`"));
        }
        with_plain_name(name, |name| self.function.set_block_name(block, name));
        self.block = block;
        Ok(())
    }

    #[inline]
    pub(crate) fn is_terminated(&self) -> bool {
        self.function
            .instructions(self.block)
            .last()
            .is_some_and(|&last| self.function[last].is(Properties::TERMINATOR))
    }

    /// Edges are numbered in the order of these calls.
    pub(crate) fn add_edge(&mut self, target: Label, position: Position) -> Parsed<()> {
        self.edges.push((self.block, target));
        limits::check(self.edges.len(), limits::EDGES, "the number of edges", position)
    }

    /// Makes the edges, with no arguments yet, and checks that every name that was used is defined.
    pub(crate) fn connect(&mut self) -> Parsed<()> {
        for (from, label) in std::mem::take(&mut self.edges) {
            let target = self.block_of(label)?;
            self.function.add_edge(from, target, &[]);
        }
        match self.placeholders.iter().find(|(value, _)| self.function[*value].opcode == Opcode::Undefined) {
            Some(&(value, name)) => fail(self.function[value].position, format!("`%{name}` is not defined")),
            None => Ok(()),
        }
    }
}

#[inline]
fn with_plain_name(name: Name<'_>, set: impl FnOnce(Name<'_>)) {
    match name {
        Name::Text(text) if text.bytes().any(|byte| byte == b'\\') => set(Name::Text(&plain_name(text))),
        _ => set(name),
    }
}
