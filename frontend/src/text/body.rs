//! A function while it is read: its names, and the uses of values and blocks that come before their definitions.

use super::{Parsed, fail, plain_name};
use crate::ir::{Block, Function, FunctionKind, Name, Node, Opcode, Properties, Type, Value};
use crate::{Position, limits};
use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// The name of a block, which may be further on in the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(u32);
entity_impl!(Label);

struct LabelData<'a> {
    name: Name<'a>,
    first_use: Position,
    block: PackedOption<Block>,
}

/// A map in which the numbers that compilers give to most values need no hashing.
struct NameMap<'a, T: ReservedValue> {
    numbered: Vec<PackedOption<T>>,
    others: FxHashMap<Name<'a>, PackedOption<T>>,
}

impl<'a, T: ReservedValue + Copy> NameMap<'a, T> {
    fn new(numbers: usize) -> Self {
        Self { numbered: vec![None.into(); numbers], others: FxHashMap::default() }
    }

    #[inline(always)]
    fn slot(&mut self, name: Name<'a>) -> &mut PackedOption<T> {
        match name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.other_slot(name),
        }
    }

    #[inline(never)]
    fn other_slot(&mut self, name: Name<'a>) -> &mut PackedOption<T> {
        self.others.entry(name).or_default()
    }
}

pub(crate) struct Body<'a> {
    pub(crate) function: Function,
    /// The block being read.
    pub(crate) block: Block,
    values: NameMap<'a, Value>,
    /// Values that were used before their definition. Each is `Undefined` until then.
    placeholders: Vec<(Value, Name<'a>)>,
    label_names: NameMap<'a, Label>,
    labels: PrimaryMap<Label, LabelData<'a>>,
    edges: Vec<(Block, Label)>,
}

impl Default for Body<'_> {
    fn default() -> Self {
        Self::new(Function::new("", FunctionKind::Subroutine), 0)
    }
}

impl<'a> Body<'a> {
    /// The length of the function's text tells how much room to make.
    pub(crate) fn new(mut function: Function, text_bytes: usize) -> Self {
        let expected = (text_bytes / 32).min(limits::VALUES);
        function.reserve(expected);
        Self {
            function,
            block: Block::new(0),
            values: NameMap::new(expected * 2),
            placeholders: Vec::new(),
            label_names: NameMap::new(expected * 2),
            labels: PrimaryMap::new(),
            edges: Vec::new(),
        }
    }

    /// The value of that name, if it has been defined or used.
    pub(crate) fn known_value(&mut self, name: Name<'a>) -> Option<Value> {
        self.values.slot(name).expand()
    }

    /// The caller checks the type: it is only what a value that is not known yet will have to have.
    #[inline]
    pub(crate) fn value(&mut self, name: Name<'a>, ty: Type, position: Position) -> Value {
        let slot = self.values.slot(name);
        slot.expand().unwrap_or_else(|| {
            let placeholder = self.function.create(Node::new(Opcode::Undefined, ty).at(position), &[]);
            self.placeholders.push((placeholder, name));
            *slot = placeholder.into();
            placeholder
        })
    }

    /// Names the newest instruction or parameter.
    #[inline]
    pub(crate) fn define(&mut self, name: Name<'a>, value: Value, position: Position) -> Parsed<()> {
        with_plain_name(name, |name| self.function.set_value_name(value, name));
        let slot = self.values.slot(name);
        let Some(earlier) = slot.expand() else {
            *slot = value.into();
            return Ok(());
        };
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
    pub(crate) fn label(&mut self, name: Name<'a>, first_use: Position) -> Label {
        let slot = self.label_names.slot(name);
        let label =
            slot.expand().unwrap_or_else(|| self.labels.push(LabelData { name, first_use, block: None.into() }));
        *slot = label.into();
        label
    }

    pub(crate) fn block_of(&self, label: Label) -> Parsed<Block> {
        let LabelData { name, first_use, block } = self.labels[label];
        block.expand().map_or_else(|| fail(first_use, format!("there is no block named `{name}`")), Ok)
    }

    /// Makes `block` the one that is being read.
    pub(crate) fn begin_block(&mut self, block: Block, name: Name<'a>, position: Position) -> Parsed<()> {
        if block.index() >= limits::BLOCKS {
            return Err(limits::exceeded(position, "the number of blocks", limits::BLOCKS).into());
        }
        let label = self.label(name, position);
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
    pub(crate) fn add_edge(&mut self, target: Label) {
        self.edges.push((self.block, target));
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
