//! A function's signature and blocks. Phis become parameters, and their entries the arguments of edges.

use super::{Reader, unsupported};
use crate::Position;
use crate::ir::{Block, Denormals, Edge, Flags, Function, FunctionId, FunctionKind, Name, Type, Value};
use crate::text::{Cursor, Label, Parsed, fail};
use cranelift_entity::EntityRef;

/// What holds for one function.
#[derive(Default)]
pub(super) struct State {
    /// What the attributes promise of every float operation.
    pub(super) float_flags: Flags,
    pub(super) f32_denormals: Option<Denormals>,
    pub(super) coarse_grained: bool,
    /// The name of the next value or block that the text does not name.
    next_number: u32,
    /// Constant expressions in phis have no place of their own, and go to the start of the entry.
    pub(super) in_phi: bool,
    pub(super) prelude: Vec<Value>,
    phis: Vec<Phi>,
    phi_entries: Vec<(Value, Label)>,
}

struct Phi {
    block: Block,
    position: Position,
    entries: std::ops::Range<usize>,
}

impl<'a> Reader<'a> {
    pub(super) fn function(&mut self, id: FunctionId, start: Cursor<'a>, bytes: usize) -> Parsed<()> {
        let function = &mut self.module.functions[id];
        self.body.begin(Function::new(function.name.clone(), function.kind), bytes);
        self.state = State::default();
        self.cursor = start;
        self.signature()?;
        self.blocks()?;
        self.body.connect()?;
        self.pass_phi_entries()?;
        self.place_prelude();
        self.body.finish(&mut self.module.functions[id]);
        Ok(())
    }

    fn signature(&mut self) -> Parsed<()> {
        self.body.function.position = self.cursor.position();
        let exposure = self.function_prefix()?;
        self.body.function.result = self.ty()?;
        if self.cursor.peek() != b'@' {
            return self.cursor.expected("the function's name");
        }
        self.cursor.identifier(1)?;
        self.cursor.expect(b'(')?;
        let entry = self.body.function.entry();
        while self.cursor.next_item(b')', self.body.function.arguments.len())? {
            let position = self.cursor.position();
            if self.cursor.eat_word("...") {
                return unsupported(position, "a function with a variable number of arguments");
            }
            let mut argument = self.argument()?;
            argument.uniform &= self.body.function.kind == FunctionKind::Subroutine;
            let parameter = self.body.function.add_parameter(entry, argument.ty);
            self.body.function[parameter].position = position;
            self.body.function.arguments.push(argument);
            let name = if self.cursor.peek() == b'%' { Some(self.cursor.name(1)?) } else { None };
            let name = self.name_or_number(name);
            self.body.define(name, parameter, position)?;
            self.body.check_size(position)?;
        }
        self.body.function.attributes.linkage = exposure.linkage();
        self.function_attributes()?;
        let function = &mut self.body.function;
        let attributes = &mut function.attributes;
        attributes.f32_denormals = self.state.f32_denormals.unwrap_or(attributes.other_denormals);
        if function.kind == FunctionKind::Kernel {
            attributes.internal = exposure.is_local;
            return Ok(());
        }
        (attributes.linkage, attributes.unused_services) = Default::default();
        if exposure.is_replaceable {
            self.refuse(self.body.function.position, "a call to a weak function, which another object may replace,")?;
        }
        Ok(())
    }

    #[inline]
    fn name_or_number(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or(Name::Number(self.state.next_number));
        if let Name::Number(number) = name {
            self.state.next_number = number.wrapping_add(1);
        }
        name
    }

    fn blocks(&mut self) -> Parsed<()> {
        let mut block = self.body.function.entry();
        loop {
            let start = self.cursor;
            let label = self.cursor.name(0).ok().filter(|_| self.cursor.eat(b':'));
            if label.is_none() {
                self.cursor = start;
            }
            let name = self.name_or_number(label);
            self.body.begin_block(block, name, start.position())?;
            while !self.body.is_terminated() {
                self.statement()?;
            }
            while self.cursor.eat_word("uselistorder") {
                self.cursor.skip_line();
            }
            if self.cursor.eat(b'}') {
                return Ok(());
            }
            block = self.body.function.add_block();
        }
    }

    fn statement(&mut self) -> Parsed<()> {
        self.position = self.cursor.position();
        self.body.check_size(self.position)?;
        let mut name = None;
        if self.cursor.peek() == b'%' {
            name = Some(self.cursor.name(1)?);
            self.cursor.expect(b'=')?;
        }
        match self.instruction()? {
            Some(value) if self.body.function[value].ty != Type::VOID => {
                let name = self.name_or_number(name);
                self.body.define(name, value, self.position)
            }
            Some(_) if name.is_some() => fail(self.position, "this instruction has no result to name"),
            None if name.is_some() => {
                self.name_or_number(name);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn label(&mut self) -> Parsed<Label> {
        let position = self.cursor.position();
        if self.cursor.peek() != b'%' {
            return self.cursor.expected("the name of a block");
        }
        let name = self.cursor.name(1)?;
        self.body.label(name, position)
    }

    pub(super) fn phi(&mut self) -> Parsed<Value> {
        let (block, position, ty) = (self.body.block, self.position, self.ty()?);
        if block == self.body.function.entry() || !self.body.function.instructions(block).is_empty() {
            return fail(position, "a phi must be at the start of a block other than the entry");
        }
        let first = self.state.phi_entries.len();
        self.state.in_phi = true;
        while self.cursor.eat(b'[') {
            let value = self.operand(ty)?;
            self.cursor.expect(b',')?;
            let label = self.label()?;
            self.cursor.expect(b']')?;
            self.state.phi_entries.push((value, label));
            self.body.count_operands(1, position)?;
            self.eat_comma_before_operand();
        }
        self.state.in_phi = false;
        self.state.phis.push(Phi { block, position, entries: first..self.state.phi_entries.len() });
        let parameter = self.body.function.add_parameter(block, ty);
        self.body.function[parameter].position = position;
        Ok(parameter)
    }

    fn pass_phi_entries(&mut self) -> Parsed<()> {
        if self.state.phis.is_empty() {
            return Ok(());
        }
        let incoming = incoming_edges(&self.body.function);
        // For each block, the last phi that had an entry for it, and the entry's value.
        let mut offered = vec![(usize::MAX, Value::new(0)); self.body.function.block_count()];
        let (mut arguments, mut rest) = (Vec::new(), &incoming[..]);
        for phis in self.state.phis.chunk_by(|a, b| a.block == b.block) {
            let block = phis[0].block;
            rest = &rest[rest.iter().take_while(|(target, ..)| *target < block).count()..];
            let edges = &rest[..rest.iter().take_while(|(target, ..)| *target == block).count()];
            if let Some(phi) = phis.iter().find(|phi| phi.entries.len() != edges.len()) {
                let (entries, edges) = (phi.entries.len(), edges.len());
                return fail(
                    phi.position,
                    format!("this phi has {entries} entries, but {edges} edges lead to its block"),
                );
            }
            arguments.resize(edges.len() * phis.len(), Value::new(0));
            for (column, phi) in phis.iter().enumerate() {
                for &(value, label) in &self.state.phi_entries[phi.entries.clone()] {
                    let earlier =
                        std::mem::replace(&mut offered[self.body.block_of(label)?.index()], (phi.entries.start, value));
                    // Each spelling of a compound constant or an expression is a value of its own.
                    let is_unique = |value| {
                        self.body.function.value_name(value).is_some()
                            || self.body.function.constant_bits(value).is_some()
                    };
                    if earlier.0 == phi.entries.start && earlier.1 != value && is_unique(value) {
                        return fail(phi.position, "this phi has two values for one block");
                    }
                }
                for (row, &(_, source, _)) in edges.iter().enumerate() {
                    let (owner, value) = offered[source.index()];
                    if owner != phi.entries.start {
                        let name = self.body.function.block_name(source).expect("every block that is read has a name");
                        return fail(phi.position, format!("this phi has no entry for `%{name}`"));
                    }
                    arguments[row * phis.len() + column] = value;
                }
            }
            for (&(.., edge), row) in edges.iter().zip(arguments.chunks(phis.len())) {
                self.body.function.set_edge_arguments(edge, row);
            }
        }
        Ok(())
    }

    fn place_prelude(&mut self) {
        if !self.state.prelude.is_empty() {
            let function = &mut self.body.function;
            let instructions = function.take_instructions(function.entry());
            for &instruction in self.state.prelude.iter().chain(&instructions) {
                function.place(function.entry(), instruction);
            }
        }
    }
}

/// The target, source and handle of each edge that leads to parameters, by target.
fn incoming_edges(function: &Function) -> Vec<(Block, Block, Edge)> {
    let mut edges = Vec::with_capacity(function.edge_count());
    for source in function.blocks() {
        let outgoing = function.outgoing_edges(source).iter().map(|&edge| (function.edge_target(edge), source, edge));
        edges.extend(outgoing.filter(|&(target, ..)| !function.parameters(target).is_empty()));
    }
    edges.sort_unstable_by_key(|&(target, ..)| target);
    edges
}
