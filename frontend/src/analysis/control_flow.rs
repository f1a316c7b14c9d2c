//! The analyses of a CFG, kept from pass to pass until an edge changes.

use super::graph;
use crate::ir::Function;
use gpuc_cfg::{Cfg, CycleNest, DominatorTree, Graph};
use std::cell::OnceCell;

/// Goes with a function through its passes, also into a pass that writes a new one.
#[derive(Default)]
pub struct Analyses(Option<ControlFlow>);

impl Analyses {
    /// Compares the edges with those of the last call, so that nothing has to say what it changed.
    pub fn of(&mut self, function: &Function) -> &ControlFlow {
        self.0.take_if(|kept| !kept.describes(function));
        self.0.get_or_insert_with(|| ControlFlow::new(function))
    }
}

/// A snapshot of a function's CFG. Each analysis runs when it is first asked for.
pub struct ControlFlow {
    pub graph: Graph,
    dominators: OnceCell<DominatorTree>,
    cycles: OnceCell<CycleNest>,
}

impl ControlFlow {
    pub fn new(function: &Function) -> Self {
        Self { graph: graph(function), dominators: OnceCell::new(), cycles: OnceCell::new() }
    }

    pub fn dominators(&self) -> &DominatorTree {
        self.dominators.get_or_init(|| DominatorTree::compute(&self.graph))
    }

    pub fn cycles(&self) -> &CycleNest {
        self.cycles.get_or_init(|| CycleNest::compute(&self.graph))
    }

    fn describes(&self, function: &Function) -> bool {
        let targets = |block| function.outgoing_edges(block).iter().map(|&edge| function.edge_target(edge));
        self.graph.block_count() == function.block_count()
            && function.blocks().all(|block| targets(block).eq(self.graph.edge_targets(block).iter().copied()))
    }
}
