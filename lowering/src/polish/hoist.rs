//! Moves computations that are the same in every iteration of a loop in front of it.
//!
//! The front end has done this for what it could see. Legalization exposes more: the reciprocal of a divisor, or
//! half of an address. Each instruction moves once, to before the outermost loop that it does not depend on.

use crate::edit::{Cursor, IncomingEdges, can_speculate, has_back_edge, order_blocks, split_edge};
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_buffers::Buffer;
use gpuc_cfg::{Cycle, CycleNest};
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Block, Edge, Function, Value};

/// The most loops that one instruction leaves, which keeps deep nests linear.
const MOST_LEVELS: usize = 4;

/// Needs the blocks in reverse post-order, and keeps them so.
pub(super) fn hoist_invariants(function: &mut Function, analyses: &mut Analyses) {
    if !has_back_edge(function) {
        return;
    }
    let flow = analyses.of(function);
    let (cycles, tree) = (flow.cycles(), flow.dominators());
    let incoming = IncomingEdges::compute(function);
    let mut hoister =
        Hoister { cycles, entrances: SecondaryMap::new(), homes: Buffer::filled(None, function.value_count()) };
    for cycle in cycles.cycles() {
        // A cycle with a second entry reaches its header from a block that the header does not dominate.
        let header = cycles.header(cycle);
        let mut entering = incoming.of(header).iter().filter(|&&(from, _)| !tree.dominates(header, from));
        hoister.entrances[cycle] = entering.next().copied().filter(|_| entering.next().is_none());
    }
    let mut hoisted: SecondaryMap<Cycle, Buffer<Value>> = SecondaryMap::new();
    for block in function.blocks().filter(|&block| cycles.cycle_of(block).is_some()) {
        for &instruction in function.instructions(block) {
            if let Some(cycle) = hoister.outermost_to_leave(function, instruction, block) {
                hoister.homes[instruction.index()] = Some(cycle);
                hoisted[cycle].push(instruction);
            }
        }
        function.retain_instructions(block, |instruction| hoister.homes[instruction.index()].is_none());
    }
    let block_count = function.block_count();
    for (cycle, instructions) in hoisted.iter().filter(|(_, instructions)| !instructions.is_empty()) {
        place_on_edge(function, hoister.entrances[cycle].expect("only a loop with one entrance is left"), instructions);
    }
    if function.block_count() != block_count {
        order_blocks(function);
    }
}

struct Hoister<'a> {
    cycles: &'a CycleNest,
    /// The only edge into each cycle that has just one, with its source.
    entrances: SecondaryMap<Cycle, Option<(Block, Edge)>>,
    /// The cycle in front of which each hoisted instruction goes.
    homes: Buffer<Option<Cycle>>,
}

impl Hoister<'_> {
    fn outermost_to_leave(&self, function: &Function, instruction: Value, block: Block) -> Option<Cycle> {
        if !can_speculate(&function[instruction]) {
            return None;
        }
        let can_leave = |&cycle: &Cycle| {
            function.operands(instruction).iter().all(|&operand| !self.is_inside(function, operand, cycle))
                && self.entrances[cycle].is_some()
        };
        let enclosing = std::iter::successors(self.cycles.cycle_of(block), |&cycle| self.cycles.parent(cycle));
        enclosing.take(MOST_LEVELS).take_while(can_leave).last()
    }

    #[inline]
    fn is_inside(&self, function: &Function, value: Value, cycle: Cycle) -> bool {
        match self.homes[value.index()] {
            Some(home) => home != cycle && self.cycles.contains(cycle, self.cycles.header(home)),
            None => function.block_of(value).is_some_and(|block| self.cycles.contains(cycle, block)),
        }
    }
}

fn place_on_edge(function: &mut Function, (from, edge): (Block, Edge), instructions: &[Value]) {
    let block = if function.outgoing_edges(from).len() == 1 { from } else { split_edge(function, edge) };
    let (mut cursor, jump) = Cursor::reopen(function, block);
    instructions.iter().chain([&jump]).for_each(|&instruction| cursor.keep(instruction));
}
