//! Phis become parameters, and their entries the arguments of edges.

use super::Importer;
use crate::Position;
use crate::ir::{Block, Edge, Function, Node, Type, Value};
use crate::text::{Label, Parsed, fail};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

#[derive(Default)]
pub(super) struct Phis {
    list: Buffer<Phi>,
    entries: Buffer<(Value, Label)>,
    /// Constant expressions in phis have no place of their own, and go to the start of the entry.
    pub(super) prelude: Buffer<Value>,
}

struct Phi {
    block: Block,
    position: Position,
    entries: std::ops::Range<usize>,
}

impl Phis {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.entries.clear();
        self.prelude.clear();
    }
}

impl Importer<'_> {
    pub fn begin_phi(&mut self) -> Parsed<()> {
        let (function, block) = (&self.body.function, self.body.block);
        if block == function.entry() || !function.instructions(block).is_empty() {
            return fail(self.position, "a phi must be at the start of a block other than the entry");
        }
        self.state.in_phi = true;
        Ok(())
    }

    #[inline]
    pub fn add_phi_entry(&mut self, value: Value, source: Label) -> Parsed<()> {
        self.phis.entries.push((value, source));
        self.body.count_operands(1, self.position)
    }

    pub fn end_phi(&mut self, ty: Type) -> Value {
        let (block, position) = (self.body.block, self.position);
        let first = self.phis.list.last().map_or(0, |phi| phi.entries.end);
        self.state.in_phi = false;
        self.phis.list.push(Phi { block, position, entries: first..self.phis.entries.len() });
        let parameter = self.body.function.add_parameter(block, ty);
        self.body.function[parameter].position = position;
        parameter
    }

    pub(super) fn pass_phi_entries(&mut self) -> Parsed<()> {
        if self.phis.list.is_empty() {
            return Ok(());
        }
        let incoming = incoming_edges(&self.body.function);
        // For each block, the last phi that had an entry for it, and the entry's value.
        let mut offered = Buffer::filled((usize::MAX, Value::new(0)), self.body.function.block_count());
        let (mut arguments, mut rest) = (Buffer::new(), &incoming[..]);
        for phis in self.phis.list.chunk_by(|a, b| a.block == b.block) {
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
                for &(value, label) in &self.phis.entries[phi.entries.clone()] {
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

    pub(super) fn emit_in_entry(&mut self, node: Node) -> Value {
        let instruction = self.body.function.create(node.at(self.position), &[]);
        self.phis.prelude.push(instruction);
        instruction
    }

    pub(super) fn place_prelude(&mut self) {
        if !self.phis.prelude.is_empty() {
            let function = &mut self.body.function;
            let instructions = function.take_instructions(function.entry());
            for &instruction in self.phis.prelude.iter().chain(&instructions) {
                function.place(function.entry(), instruction);
            }
        }
    }
}

/// The target, source and handle of each edge that leads to parameters, by target.
fn incoming_edges(function: &Function) -> Buffer<(Block, Block, Edge)> {
    let mut edges = Buffer::with_capacity(function.edge_count());
    for source in function.blocks() {
        let outgoing = function.outgoing_edges(source).iter().map(|&edge| (function.edge_target(edge), source, edge));
        edges.extend(outgoing.filter(|&(target, ..)| !function.parameters(target).is_empty()));
    }
    edges.sort_unstable_by_key(|&(target, ..)| target);
    edges
}
