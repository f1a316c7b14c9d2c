//! The IR as the analyses of [`gpuc_cfg`] see it.

mod control_flow;
mod edits;
mod labels;
mod ssa;
mod variables;
mod warnings;

pub use control_flow::{Analyses, ControlFlow};
pub use edits::edit_edges;
pub use labels::{block_label, value_label};
pub use ssa::{SsaView, divergence};
pub use variables::{map_uses, resolve_variables};
pub use warnings::warnings;

use crate::ir::Function;
use gpuc_cfg::{CycleNest, Graph, Uniformity};

/// A snapshot of the CFG of a function that has a body. A block's edge targets follow its outgoing edges.
pub fn graph(function: &Function) -> Graph {
    Graph::new(function.block_count(), function.entry(), |block| {
        function.outgoing_edges(block).iter().map(|&edge| function.edge_target(edge))
    })
}

/// The divergent values and branches of a function, for waves of up to 64 lanes.
pub fn uniformity(function: &Function, graph: &Graph, cycles: &CycleNest) -> Uniformity {
    Uniformity::compute(graph, &SsaView(function), cycles)
}
