//! The dependences within one block.
//!
//! A node is one instruction, or the run from the writer of a physical register to its last reader. So no physical
//! register is live between nodes, and any node may go between any two others. Nothing moves across a boundary, so the
//! nodes on its two sides need no edges for that.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::{Buffer, Table};
use smallvec::SmallVec;

use super::model::{Cost, Directive, Kinds, Model, Pipe};
use super::ordering::Ordering;
use super::pressure::{Counts, Pressure};
use crate::data::Contents;
use crate::{
    Block, ClobberId, Constraint, File, Function, Instruction, Opcode, Operand, Physical, Properties, UpperBank, Value,
};

/// The place of a node in the block's present order.
pub(super) type NodeIndex = u32;

pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Node {
    /// Within the block.
    pub instructions: Range<u32>,
    /// Those of all its instructions.
    pub properties: Properties,
    pub cost: Cost,
    pub is_boundary: bool,
    /// In [`Graph::operands`]: the values that it reads and that die in the block, each once.
    operands: Range<u32>,
    /// In [`Graph::edges`]: those that end here.
    edges: Range<u32>,
    /// Its results that are live after it.
    pub results: Counts,
}

impl Node {
    /// Whether it keeps its order with all others that do.
    pub fn is_fixed(&self) -> bool {
        self.properties.intersects(Properties::KEPT)
    }

    pub fn loads(&self) -> bool {
        self.properties.contains(Properties::LOAD) && !self.is_fixed()
    }
}

/// `to` issues at least `latency` cycles after `from`.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: NodeIndex,
    pub to: NodeIndex,
    pub latency: u16,
}

/// A value that the block defines or reads.
#[derive(Clone, Copy)]
pub(super) struct Local {
    value: Value,
    pub weight: Counts,
    pub definer: NodeIndex,
    pub readers: u32,
    outlives: bool,
    /// In [`Graph::reads`].
    last_read: u32,
    /// The node of that read.
    last_reader: NodeIndex,
}

pub(super) struct Graph<'a> {
    model: &'a dyn Model,
    /// Set once it matters which values need the lower bank.
    pub upper_bank: Option<UpperBank>,
    pub nodes: Buffer<Node>,
    pub edges: Buffer<Edge>,
    pub locals: Buffer<Local>,
    pub directives: Buffer<(NodeIndex, Directive)>,
    /// The values that are live at the block's start.
    pub at_start: Counts,
    /// Those of all nodes.
    pub kinds: Kinds,
    is_in_loop: bool,
    operands: Buffer<u32>,
    /// Each node that reads a value, with the read of that value before it.
    reads: Buffer<(NodeIndex, u32)>,
    /// Each value's index in `locals`, if that is where it is.
    indices: Table<Value, u32>,
    /// For each value that an edge passes, the parameter that takes it.
    parameters: Table<Value, PackedOption<Value>>,
    ordering: Ordering,
}

impl<'a> Graph<'a> {
    pub fn new(function: &Function, model: &'a dyn Model) -> Self {
        let (nodes, edges, locals, directives, operands, reads, parameters, ordering) = Default::default();
        let (indices, at_start, kinds) = (Table::sized(function.value_count()), Counts::default(), Kinds::empty());
        let upper_bank = None;
        Self {
            model,
            upper_bank,
            nodes,
            edges,
            locals,
            directives,
            at_start,
            kinds,
            is_in_loop: false,
            operands,
            reads,
            indices,
            parameters,
            ordering,
        }
    }

    /// The values that `node` reads and that die in the block, as indices of `locals`.
    #[inline]
    pub fn operands(&self, node: &Node) -> &[u32] {
        &self.operands[node.operands.start as usize..node.operands.end as usize]
    }

    /// The edges that end at `node`, but for those of groups.
    #[inline]
    pub fn edges_to(&self, node: &Node) -> &[Edge] {
        &self.edges[node.edges.start as usize..node.edges.end as usize]
    }

    /// The runs of nodes within which the order may change. A boundary is one by itself.
    pub fn regions(&self) -> impl DoubleEndedIterator<Item = &[Node]> {
        self.nodes.chunk_by(|first, second| !first.is_boundary && !second.is_boundary)
    }

    /// Fills `live` with the values that are live after each node of `order`, and gives the most.
    pub fn measure(&self, order: &[NodeIndex], live: &mut Buffer<Counts>) -> Counts {
        let mut unread: Buffer<u32> = self.locals.iter().map(|local| local.readers).collect();
        let (mut now, mut peak) = (self.at_start, self.at_start);
        live.clear();
        live.extend(order.iter().map(|&index| {
            let node = &self.nodes[index as usize];
            now += node.results;
            for &local in self.operands(node) {
                unread[local as usize] -= 1;
                if unread[local as usize] == 0 {
                    now -= self.locals[local as usize].weight;
                }
            }
            peak = peak.max(now);
            now
        }));
        peak
    }

    pub fn build(&mut self, function: &Function, block: Block, pressure: &Pressure) {
        let instructions = function.instructions(block);
        self.edges.clear();
        self.locals.clear();
        self.directives.clear();
        self.operands.clear();
        self.reads.clear();
        self.ordering.clear();
        (self.kinds, self.is_in_loop) = (Kinds::empty(), pressure.blocks[block].is_in_loop);
        self.find_nodes(function, instructions);
        for graph in &function.graphs {
            for &(parameter, argument) in graph.outgoing(block).iter().flat_map(|&edge| graph.arguments(edge)) {
                argument.value().into_iter().for_each(|value| self.parameters[value] = parameter.into());
            }
        }
        for index in 0..self.nodes.len() {
            self.link(function, instructions, index as NodeIndex, pressure);
        }
        self.count_values(pressure.blocks[block].at_end);
    }

    fn find_nodes(&mut self, function: &Function, instructions: &[Instruction]) {
        self.nodes.clear();
        let mut accesses = PhysicalAccesses::default();
        for (position, instruction) in (0..).zip(instructions) {
            let operation = &instruction.operation;
            let mut is_boundary = instruction.has(Properties::TERMINATOR | Properties::CHANGES_MODE)
                || operation.opcode == Opcode::INPUTS
                || operation.clobbers != ClobberId::NONE
                || Directive::of(operation) == Some(Directive::Barrier(Kinds::empty()));
            let mut start = position;
            if instruction.contents.contains(Contents::PHYSICAL) {
                let (writer, definitions) =
                    (accesses.read(function.uses(instruction), position), function.definitions(instruction));
                is_boundary |= accesses.write(definitions, position);
                // What an instruction with effects writes may be read in a later block.
                is_boundary |=
                    instruction.has(Properties::EFFECTS) && definitions.iter().any(|it| it.as_physical().is_some());
                while let Some(node) = self.nodes.pop_if(|node| node.instructions.end > writer) {
                    (start, is_boundary) = (node.instructions.start, is_boundary || node.is_boundary);
                }
            }
            self.nodes.push(Node { instructions: start..position + 1, is_boundary, ..Node::default() });
        }
    }

    fn link(&mut self, function: &Function, instructions: &[Instruction], index: NodeIndex, pressure: &Pressure) {
        let (first_operand, first_edge) = (self.operands.len() as u32, self.edges.len() as u32);
        let positions = self.nodes[index as usize].instructions.clone();
        let (mut properties, mut total) = (Properties::empty(), Cost::default());
        for instruction in &instructions[positions.start as usize..positions.end as usize] {
            let directive = Directive::of(&instruction.operation);
            let has_code =
                directive.is_none() && ![Opcode::INPUTS, Opcode::COPY].contains(&instruction.operation.opcode);
            let cost = if has_code { self.model.cost(&instruction.operation) } else { Cost::default() };
            self.link_values(function, instruction, index, &cost, &pressure.outlives[instruction.value_indices()]);
            self.ordering.pass(instruction, &cost, index, &mut self.edges);
            self.directives.extend(directive.map(|directive| (index, directive)));
            properties |= instruction.operation.properties;
            total = followed_by(total, cost);
        }
        self.kinds |= total.kinds;
        let node = &mut self.nodes[index as usize];
        (node.properties, node.cost) = (properties, total);
        (node.operands, node.edges) = (first_operand..self.operands.len() as u32, first_edge..self.edges.len() as u32);
    }

    #[inline]
    fn find(&self, value: Value) -> Option<usize> {
        let index = self.indices[value] as usize;
        self.locals.get(index).is_some_and(|local| local.value == value).then_some(index)
    }

    #[inline]
    fn add(&mut self, value: Value, file: File, definer: NodeIndex, outlives: bool) -> usize {
        let weight = Counts::one(file);
        self.indices[value] = self.locals.len() as u32;
        self.locals.push(Local { value, weight, definer, readers: 0, outlives, last_read: NONE, last_reader: NONE });
        self.locals.len() - 1
    }

    /// `outlives` has an entry for each value of the instruction.
    #[inline]
    fn link_values(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        node: NodeIndex,
        cost: &Cost,
        outlives: &[bool],
    ) {
        let (defined, used) = (function.defined_values(instruction), function.used_values(instruction));
        let (of_defined, of_used) = outlives.split_at(defined.len());
        let (tied, is_matrix) = (tied_values(function, instruction), cost.kinds.contains(Kinds::MATRIX));
        for (place, (&value, &outlives)) in used.iter().zip(of_used).enumerate() {
            if value.is_undefined() {
                continue;
            }
            let index =
                self.find(value).unwrap_or_else(|| self.add(value, function.class(value).file(), NONE, outlives));
            let (is_tied, is_vector) = (tied.contains(&place), self.locals[index].weight.vectors != 0);
            if is_tied {
                self.follow_readers(index, node);
            }
            self.read(index, node, |source| match (is_matrix, is_tied) {
                (true, true) => source.chain_latency,
                (false, _) if is_vector => source.latency,
                _ => source.slow_latency,
            });
        }
        for (&value, &outlives) in defined.iter().zip(of_defined) {
            self.add(value, function.class(value).file(), node, outlives);
            if outlives && let Some(parameter) = self.parameters[value].expand().and_then(|it| self.find(it)) {
                self.follow_readers(parameter, node);
            }
        }
        if let Some(bank) = self.upper_bank {
            self.note_lower_values(function, instruction, (bank.operands)(&instruction.operation));
        }
    }

    /// `upper` has a bit for each operand that may be in the upper bank.
    #[inline(never)]
    fn note_lower_values(&mut self, function: &Function, instruction: &Instruction, upper: u32) {
        let operands = function.definitions(instruction).iter().chain(function.uses(instruction)).enumerate();
        for (_, operand) in
            operands.filter(|(number, it)| function.file(it) == Some(File::Vector) && upper >> number.min(&31) & 1 == 0)
        {
            for &value in function.parts(operand).iter().filter(|it| !it.is_undefined()) {
                let local = &mut self.locals[self.indices[value] as usize];
                // Outside loops, what comes from another block can wait in the upper bank until it is read.
                local.weight.lower |= i32::from(self.is_in_loop || local.definer != NONE);
            }
        }
    }

    #[inline]
    fn read(&mut self, index: usize, node: NodeIndex, latency: impl Fn(&Cost) -> u16) {
        let local = &mut self.locals[index];
        if local.definer == node || std::mem::replace(&mut local.last_reader, node) == node {
            return;
        }
        local.readers += 1;
        self.reads.push((node, local.last_read));
        local.last_read = self.reads.len() as u32 - 1;
        if !local.outlives {
            self.operands.push(index as u32);
        }
        if let Some(source) = self.nodes.get(local.definer as usize) {
            connect(&mut self.edges, local.definer, node, latency(&source.cost));
        }
    }

    /// `node` would like the register of a value, for a tied result or for a loop's next value of a parameter. It would
    /// need a copy if it passed the value's earlier readers.
    fn follow_readers(&mut self, index: usize, node: NodeIndex) {
        let mut read = std::mem::replace(&mut self.locals[index].last_read, NONE);
        while let Some(&(reader, earlier)) = self.reads.get(read as usize) {
            connect(&mut self.edges, reader, node, 0);
            read = earlier;
        }
    }

    fn count_values(&mut self, at_end: Counts) {
        self.at_start = at_end;
        for local in self.locals.iter().filter(|local| local.outlives || local.readers > 0) {
            match (self.nodes.get_mut(local.definer as usize), local.outlives) {
                (Some(node), outlives) => {
                    node.results += local.weight;
                    self.at_start -= if outlives { Counts { lower: 0, ..local.weight } } else { Counts::default() };
                }
                (None, true) => self.at_start.lower += local.weight.lower,
                (None, false) => self.at_start += local.weight,
            }
        }
    }
}

/// Where, among the values that `instruction` uses, those are that its result is tied to.
#[inline]
fn tied_values(function: &Function, instruction: &Instruction) -> Range<usize> {
    let Some(Constraint::Tied(at)) = function.definitions(instruction).first().map(Operand::constraint) else {
        return 0..0;
    };
    let (before, rest) = function.uses(instruction).split_at(at.into());
    let start = before.iter().map(Operand::width).sum();
    start..start + rest[0].width()
}

/// Adds an edge, unless it is a loop or repeats the last.
#[inline]
pub(super) fn connect(edges: &mut Vec<Edge>, from: NodeIndex, to: NodeIndex, latency: u16) {
    match edges.last_mut() {
        _ if from == to => {}
        Some(last) if (last.from, last.to) == (from, to) => last.latency = last.latency.max(latency),
        _ => edges.push(Edge { from, to, latency }),
    }
}

/// The cost of two instructions as one node.
#[inline]
fn followed_by(first: Cost, second: Cost) -> Cost {
    if first.issue == 0 {
        return second;
    }
    let latency = first.latency.max(first.issue.saturating_add(second.slow_latency.max(second.latency)));
    Cost {
        kinds: first.kinds | second.kinds,
        pipe: if first.pipe == Pipe::Scalar { second.pipe } else { first.pipe },
        issue: first.issue.saturating_add(second.issue),
        busy: first.busy.saturating_add(second.busy),
        latency,
        slow_latency: latency,
        chain_latency: latency,
        drains_loads: first.drains_loads || second.drains_loads,
    }
}

struct PhysicalAccess {
    register: Physical,
    position: u32,
    writes: bool,
}

/// For each physical register, its last writer, or if it has none in the block yet, its first reader.
#[derive(Default)]
struct PhysicalAccesses(SmallVec<[PhysicalAccess; 4]>);

impl PhysicalAccesses {
    /// Gives the earliest writer of the registers among `uses`, or else `position`.
    fn read(&mut self, uses: &[Operand], position: u32) -> u32 {
        let mut earliest = position;
        for register in uses.iter().filter_map(Operand::as_physical) {
            match self.0.iter().find(|access| access.register == register) {
                Some(access) if access.writes => earliest = earliest.min(access.position),
                Some(_) => {}
                None => self.0.push(PhysicalAccess { register, position, writes: false }),
            }
        }
        earliest
    }

    /// Says whether `definitions` replace a value from before the block that was read.
    fn write(&mut self, definitions: &[Operand], position: u32) -> bool {
        let mut replaces_input = false;
        for register in definitions.iter().filter_map(Operand::as_physical) {
            if let Some(index) = self.0.iter().position(|access| access.register == register) {
                replaces_input |= !self.0.swap_remove(index).writes;
            }
            self.0.push(PhysicalAccess { register, position, writes: true });
        }
        replaces_input
    }
}
