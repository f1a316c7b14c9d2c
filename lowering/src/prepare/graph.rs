//! The little that the clean-up passes need to know of the CFG.

use cranelift_entity::EntityRef;
use gpuc_cfg::reverse_post_order;
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Edge, Function};

/// Drops the unreachable blocks, and numbers the others in reverse post-order.
pub(crate) fn order_blocks(function: &mut Function) {
    renumber(function, &reverse_post_order(&graph(function)));
}

/// Renumbers the blocks to follow `order`, and drops those that it leaves out.
pub(crate) fn renumber(function: &mut Function, order: &[Block]) {
    if !function.blocks().eq(order.iter().copied()) {
        function.keep_blocks(order);
    }
}

/// The edges that lead to each block, with their sources.
pub(crate) struct IncomingEdges {
    starts: Vec<u32>,
    edges: Vec<(Block, Edge)>,
}

impl IncomingEdges {
    pub fn compute(function: &Function) -> Self {
        let all =
            || function.blocks().flat_map(|from| function.outgoing_edges(from).iter().map(move |&edge| (from, edge)));
        let mut starts = vec![0; function.block_count() + 1];
        all().for_each(|(_, edge)| starts[function.edge_target(edge).index()] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut edges = vec![(function.entry(), Edge::new(0)); total as usize];
        all().for_each(|(from, edge)| {
            let start = &mut starts[function.edge_target(edge).index()];
            *start -= 1;
            edges[*start as usize] = (from, edge);
        });
        Self { starts, edges }
    }

    #[inline]
    pub fn of(&self, block: Block) -> &[(Block, Edge)] {
        &self.edges[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}
