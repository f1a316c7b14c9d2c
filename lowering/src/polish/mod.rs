//! Improves legal IR where legalization has exposed something to gain, and adds the loops that divergent buffer
//! resources need.

mod anchors;
mod dwords;
mod footprint;
mod hoist;
mod merge;
mod narrow;
mod sink;
mod waterfall;

use crate::prepare::dead_code::remove_dead_code;
use crate::prepare::tidy::tidy;
use gpuc_cfg::{CycleNest, DominatorTree};
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Function, Node, Opcode, Properties};

/// Keeps all that [`prepare`](crate::prepare::prepare) guarantees, and the IR legal.
pub fn polish(function: &mut Function) {
    // Legalization leaves no dead code, and most kernels gain none here.
    if tidy(function) | anchors::anchor_addresses(function) | merge::merge_accesses(function) {
        remove_dead_code(function);
    }
    if let Some(shape) = Shape::if_cyclic(function) {
        sink::sink_to_uses(function, &shape);
        hoist::hoist_invariants(function, &shape);
    }
    waterfall::insert_waterfalls(function);
}

/// What moving instructions past loops needs to know of the CFG.
struct Shape {
    cycles: CycleNest,
    tree: DominatorTree,
}

impl Shape {
    /// Needs the blocks in reverse post-order.
    fn if_cyclic(function: &Function) -> Option<Self> {
        let leads_back = |block| function.outgoing_edges(block).iter().any(|&edge| function.edge_target(edge) <= block);
        let graph = function.blocks().any(leads_back).then(|| graph(function))?;
        Some(Self { cycles: CycleNest::compute(&graph), tree: DominatorTree::compute(&graph) })
    }
}

/// Whether an instruction gives the same wherever it runs, and may run where the program would not run it.
fn can_move(node: &Node) -> bool {
    use Properties as Is;
    !node.is(Is::TERMINATOR | Is::READS | Is::WRITES | Is::EFFECT | Is::CONVERGENT | Is::MAY_FAULT)
        && node.opcode != Opcode::Alloca
}
