//! Which edits of the CFG keep the threads that meet at each convergent operation.
//!
//! Threads meet when they run a block in the same iteration of every cycle round it, so an edit is safe if the cycle
//! nest stays the same. Without an operation that can tell which threads meet, every edit is.

use crate::edit::instructions;
use gpuc_cfg::{Cfg, CycleNest};
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Function, Node, Opcode, Properties, Type};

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

    /// Whether all but one of a block's edges may go. If none leaves the block's cycle, any one leads back to its
    /// header, so no block drops out of a cycle that lanes can still go round.
    pub fn survives_dropping_edges(&self, function: &Function, block: Block) -> bool {
        match self {
            Self::Unobserved => true,
            Self::Reducible(cycles) => cycles.cycle_of(block).is_none_or(|cycle| {
                function.outgoing_edges(block).iter().all(|&edge| cycles.contains(cycle, function.edge_target(edge)))
            }),
            Self::Irreducible => false,
        }
    }
}

/// Barriers and their kin give no result, and are only defined where all threads meet anyway.
fn observes_lanes(node: &Node) -> bool {
    node.opcode.is_call() || node.is(Properties::CONVERGENT) && node.ty != Type::VOID
}
