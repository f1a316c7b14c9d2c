//! Which edits of the CFG keep the threads that meet at each convergent operation.
//!
//! Threads meet when they run a block in the same iteration of every cycle round it, so an edit is safe if the cycle
//! nest stays the same. Without an operation that can tell which threads meet, every edit is.

use crate::edit::instructions;
use gpuc_buffers::{Buffer, Table};
use gpuc_cfg::{Cfg, CycleNest};
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Edge, Function, Node, Opcode, Properties, Type};

pub(crate) enum Convergence {
    Unobserved,
    Reducible(Box<CycleNest>),
    /// The headers depend on the order in which a search takes the edges.
    Irreducible,
}

impl Convergence {
    pub fn of(function: &Function) -> Self {
        let may_observe =
            function.summary().has_any([Opcode::Call, Opcode::CallIndirect]) || function.summary().has_lane_operation();
        if !may_observe || !instructions(function).any(|instruction| observes_lanes(&function[instruction])) {
            return Self::Unobserved;
        }
        let graph = graph(function);
        let cycles = CycleNest::compute(&graph);
        let enters_at_header =
            |from: Block, to: Block| cycles.outermost_without(to, from).is_none_or(|cycle| cycles.header(cycle) == to);
        let is_reducible =
            cycles.order().iter().all(|&from| graph.edge_targets(from).iter().all(|&to| enters_at_header(from, to)));
        if is_reducible { Self::Reducible(Box::new(cycles)) } else { Self::Irreducible }
    }

    pub fn depends_on_edge_order(&self) -> bool {
        matches!(self, Self::Irreducible)
    }

    /// Keeps the folds that take no block out of a cycle that lanes can still go round. Each is a block with the one edge
    /// that it is to keep, and they are in the order of the blocks.
    pub fn keep_safe_folds(&self, function: &Function, folds: &mut Buffer<(Block, Edge)>) {
        match self {
            Self::Unobserved => {}
            Self::Irreducible => folds.clear(),
            Self::Reducible(cycles) => {
                // If no edge leaves the block's cycle, any one leads back to its header.
                let stays = |cycle, edge: &Edge| cycles.contains(cycle, function.edge_target(*edge));
                folds.retain(|&(block, _)| {
                    cycles
                        .cycle_of(block)
                        .is_none_or(|cycle| function.outgoing_edges(block).iter().all(|it| stays(cycle, it)))
                });
                let is_nested = |block| cycles.cycle_of(block).is_some_and(|cycle| cycles.parent(cycle).is_some());
                if folds.iter().any(|&(block, _)| is_nested(block)) && cuts_off_an_exit(function, cycles, folds) {
                    folds.retain(|&(block, _)| !is_nested(block));
                }
            }
        }
    }
}

/// Whether the folds leave an inner cycle without one of its ways on into the cycle round it.
fn cuts_off_an_exit(function: &Function, cycles: &CycleNest, folds: &[(Block, Edge)]) -> bool {
    let mut is_reached = Table::<Block, bool>::sized(function.block_count());
    let mut pending = Buffer::filled(function.entry(), 1);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block], true) {
            let fold = folds.binary_search_by_key(&block, |fold| fold.0);
            let edges = fold.map_or(function.outgoing_edges(block), |index| std::slice::from_ref(&folds[index].1));
            pending.extend(edges.iter().map(|&edge| function.edge_target(edge)));
        }
    }
    cycles.order().iter().filter(|&&block| !is_reached[block]).any(|&block| {
        let mut left = function
            .outgoing_edges(block)
            .iter()
            .filter_map(|&edge| cycles.outermost_without(block, function.edge_target(edge)));
        left.any(|cycle| cycles.parent(cycle).is_some() && is_reached[cycles.header(cycle)])
    })
}

/// Barriers and their kin give no result, and are only defined where all threads meet anyway.
fn observes_lanes(node: &Node) -> bool {
    node.opcode.is_call() || node.is(Properties::CONVERGENT) && node.ty != Type::VOID
}
