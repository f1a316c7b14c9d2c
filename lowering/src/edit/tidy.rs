//! Cleans up the CFG: folds branches that decide nothing, drops unreachable blocks and trivial parameters, bypasses
//! empty blocks and merges straight chains. Afterwards the blocks are numbered in reverse post-order, and the two
//! edges of a branch have different targets.
//!
//! Only a block with one incoming edge is ever bypassed or merged. Such a block heads no cycle, and the other blocks
//! are searched in the same order without it, so the cycle nest stays what it was. Each step is linear.

use super::convergence::Convergence;
use super::cursor::{Cursor, Edges, Values};
use super::graph::{IncomingEdges, order_blocks, renumber};
use super::replacements::Replacements;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Edge, Function, Opcode, Type, Value};

/// A round can expose work for another, but rarely does, and a limit keeps the cost linear.
const MOST_ROUNDS: usize = 4;

/// Tells whether any edge went, which may leave dead code.
pub(crate) fn tidy(function: &mut Function) -> bool {
    if function.block_count() == 1 {
        return false;
    }
    let count_edges =
        |function: &Function| function.blocks().map(|block| function.outgoing_edges(block).len()).sum::<usize>();
    let edges_before = count_edges(function);
    for _ in 0..MOST_ROUNDS {
        fold_constant_branches(function);
        order_blocks(function);
        let incoming = IncomingEdges::compute(function);
        let edge_counts = function.blocks().map(|block| incoming.of(block).len() as u32).collect();
        let mut round = Round { function, edge_counts, replacements: Replacements::default() };
        round.drop_trivial_parameters(&incoming);
        round.function.blocks().rev().for_each(|block| round.shorten_edges(block));
        let kept: Buffer<_> = round.function.blocks().filter(|&block| round.merge_chain(block)).collect();
        let Round { replacements, .. } = round;
        renumber(function, &kept);
        if replacements.is_empty() {
            break;
        }
        replacements.apply(function);
    }
    count_edges(function) != edges_before
}

/// Drops the parameters of a block that `keep` refuses, with their arguments.
pub(crate) fn retain_parameters(
    function: &mut Function,
    block: Block,
    incoming: &IncomingEdges,
    keep: impl Fn(Value) -> bool,
) {
    if function.parameters(block).iter().all(|&parameter| keep(parameter)) {
        return;
    }
    let parameters = Values::from_slice(function.parameters(block));
    let kept = |values: &[Value]| -> Values {
        values.iter().zip(&parameters).filter(|&(_, &parameter)| keep(parameter)).map(|(&value, _)| value).collect()
    };
    function.set_parameters(block, &kept(&parameters));
    for &(_, edge) in incoming.of(block) {
        function.set_edge_arguments(edge, &kept(function.edge_arguments(edge)));
    }
}

fn fold_constant_branches(function: &mut Function) {
    let mut folds: Buffer<_> =
        function.blocks().filter_map(|block| Some((block, only_edge_taken(function, block)?))).collect();
    if !folds.is_empty() {
        Convergence::of(function).keep_safe_folds(function, &mut folds);
        folds.iter().for_each(|&(block, edge)| jump_along(function, block, edge));
    }
}

pub(crate) fn only_edge_taken(function: &Function, block: Block) -> Option<Edge> {
    let edges = function.outgoing_edges(block);
    if edges.len() < 2 {
        return None;
    }
    let terminator = function.terminator(block);
    let (&tested, cases) = function.operands(terminator).split_first()?;
    if function[tested].opcode == Opcode::Undefined {
        return Some(edges[0]);
    }
    let bits = function.constant_bits(tested).filter(|_| function[tested].ty.bits() <= 64)?;
    Some(match function[terminator].opcode {
        Opcode::Branch => edges[usize::from(bits == 0)],
        _ => edges[cases.iter().position(|&case| case == tested).map_or(0, |case| case + 1)],
    })
}

/// Turns a block's terminator into a jump along one of its edges.
pub(crate) fn jump_along(function: &mut Function, block: Block, edge: Edge) {
    let terminator = function.terminator(block);
    function.set_opcode(terminator, Opcode::Jump);
    function.set_operands(terminator, &[]);
    function.set_outgoing_edges(block, &[edge]);
}

/// Turns a branch whose edges have one target into a jump, with selects for the arguments that differ.
fn merge_parallel_edges(function: &mut Function, block: Block, [yes, no]: [Edge; 2]) {
    let (mut cursor, branch) = Cursor::reopen(function, block);
    let [condition] = cursor.operands(branch);
    for index in 0..cursor.function.edge_arguments(yes).len() {
        let [yes_value, no_value] = [yes, no].map(|edge| cursor.function.edge_arguments(edge)[index]);
        cursor.function.edge_arguments_mut(yes)[index] = choose(&mut cursor, condition, yes_value, no_value);
    }
    cursor.keep(branch);
    jump_along(function, block, yes);
}

fn choose(cursor: &mut Cursor, condition: Value, yes: Value, no: Value) -> Value {
    let function = &*cursor.function;
    let truth = |value| function.constant_bits(value).filter(|_| function[value].ty == Type::I1);
    match (truth(yes), truth(no)) {
        _ if function[yes].opcode == Opcode::Undefined => no,
        _ if function[no].opcode == Opcode::Undefined => yes,
        (Some(1), Some(0)) => condition,
        _ => cursor.select(condition, yes, no),
    }
}

struct Round<'f> {
    function: &'f mut Function,
    /// How many edges lead to each block. It is 0 for a block that is gone.
    edge_counts: Buffer<u32>,
    replacements: Replacements,
}

impl Round<'_> {
    /// A parameter is trivial if all of its arguments are one value, or the parameter itself.
    fn drop_trivial_parameters(&mut self, incoming: &IncomingEdges) {
        let mut trivial = Buffer::new();
        for block in self.function.blocks().skip(1) {
            trivial.clear();
            for (index, &parameter) in self.function.parameters(block).iter().enumerate() {
                let arguments = incoming.of(block).iter().map(|&(_, edge)| self.function.edge_arguments(edge)[index]);
                let mut others =
                    arguments.map(|value| self.replacements.resolve(value)).filter(|&value| value != parameter);
                let first = others.next().expect("the first edge to reach a block cannot pass it its own parameter");
                if others.all(|value| value == first) {
                    self.replacements.insert(parameter, first);
                    trivial.push(parameter);
                }
            }
            trivial.sort_unstable();
            retain_parameters(self.function, block, incoming, |parameter| trivial.binary_search(&parameter).is_err());
        }
    }

    /// Leads a block's edges past empty blocks, and folds its branch if that leaves it only one place to go.
    fn shorten_edges(&mut self, block: Block) {
        for index in 0..self.function.outgoing_edges(block).len() {
            self.bypass_empty_blocks(self.function.outgoing_edges(block)[index]);
        }
        let (Opcode::Branch, &[yes, no]) = (self.terminator(block), self.function.outgoing_edges(block)) else {
            return;
        };
        let [yes_target, no_target] = [yes, no].map(|edge| self.function.edge_target(edge));
        let dropped = if yes_target == no_target {
            merge_parallel_edges(self.function, block, [yes, no]);
            no_target
        } else if self.holds_only(no_target, Opcode::Unreachable) {
            jump_along(self.function, block, yes);
            no_target
        } else if self.holds_only(yes_target, Opcode::Unreachable) {
            jump_along(self.function, block, no);
            yes_target
        } else {
            return;
        };
        self.edge_counts[dropped.index()] -= 1;
        self.bypass_empty_blocks(self.function.outgoing_edges(block)[0]);
    }

    fn bypass_empty_blocks(&mut self, edge: Edge) {
        loop {
            let target = self.function.edge_target(edge);
            let is_empty = matches!(self.function.instructions(target), &[only] if self.function[only].is_plain_jump());
            if self.edge_counts[target.index()] != 1 || !is_empty {
                return;
            }
            self.dissolve_target(edge);
            let onward = self.function.outgoing_edges(target)[0];
            self.function.set_edge_target(edge, self.function.edge_target(onward));
            self.function.set_edge_arguments(edge, &Values::from_slice(self.function.edge_arguments(onward)));
        }
    }

    /// Pulls into a block those that only it jumps to. False if the block is itself gone.
    fn merge_chain(&mut self, block: Block) -> bool {
        if self.edge_counts[block.index()] == 0 && block != self.function.entry() {
            return false;
        }
        let mut merged = false;
        while let (Opcode::Jump, &[edge]) = (self.terminator(block), self.function.outgoing_edges(block))
            && let target = self.function.edge_target(edge)
            && self.edge_counts[target.index()] == 1
        {
            self.dissolve_target(edge);
            for instruction in self.function.take_instructions(target) {
                self.function.place(block, instruction);
            }
            self.function.set_outgoing_edges(block, &Edges::from_slice(self.function.outgoing_edges(target)));
            merged = true;
        }
        if merged {
            let last = self.function.terminator(block);
            for instruction in self.function.take_instructions(block) {
                if instruction == last || self.function[instruction].opcode != Opcode::Jump {
                    self.function.place(block, instruction);
                }
            }
        }
        true
    }

    /// Gives up the block that only `edge` leads to. Its parameters become the edge's arguments.
    fn dissolve_target(&mut self, edge: Edge) {
        let target = self.function.edge_target(edge);
        for (&parameter, &argument) in self.function.parameters(target).iter().zip(self.function.edge_arguments(edge)) {
            self.replacements.insert(parameter, argument);
        }
        self.edge_counts[target.index()] = 0;
    }

    fn terminator(&self, block: Block) -> Opcode {
        self.function[self.function.terminator(block)].opcode
    }

    fn holds_only(&self, block: Block, opcode: Opcode) -> bool {
        matches!(self.function.instructions(block), &[only] if self.function[only].opcode == opcode)
    }
}
