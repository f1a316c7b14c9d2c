//! Small questions about the CFG, and small changes to it.

use super::cursor::{Cursor, Values};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists};
use gpuc_cfg::reverse_post_order_into;
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Edge, Function};

/// Drops the unreachable blocks, and numbers the others in reverse post-order.
pub(crate) fn order_blocks(function: &mut Function) {
    let mut order = Buffer::new();
    reverse_post_order_into(&graph(function), &mut order);
    renumber(function, &order);
}

/// Renumbers the blocks to follow `order`, and drops those that it leaves out.
pub(crate) fn renumber(function: &mut Function, order: &[Block]) {
    if !function.blocks().eq(order.iter().copied()) {
        function.keep_blocks(order);
    }
}

/// Whether there is a cycle, given that the blocks are in reverse post-order.
pub(crate) fn has_back_edge(function: &Function) -> bool {
    let leads_back = |block| function.outgoing_edges(block).iter().any(|&edge| function.edge_target(edge) <= block);
    function.blocks().any(leads_back)
}

/// Puts a new block on an edge. Its jump passes the arguments.
pub(crate) fn split_edge(function: &mut Function, edge: Edge) -> Block {
    let (target, arguments) = (function.edge_target(edge), Values::from_slice(function.edge_arguments(edge)));
    let block = function.add_block();
    function.set_edge_target(edge, block);
    function.set_edge_arguments(edge, &[]);
    Cursor::new(function, block).jump(target, &arguments);
    block
}

/// The edges that lead to each block, with their sources.
pub(crate) struct IncomingEdges(Lists<(Block, Edge)>);

impl IncomingEdges {
    pub fn compute(function: &Function) -> Self {
        let edges_of = |from| {
            function
                .outgoing_edges(from)
                .iter()
                .rev()
                .map(move |&edge| (function.edge_target(edge).index(), (from, edge)))
        };
        Self(Lists::group(function.block_count(), (0..function.block_count()).rev().map(Block::new).flat_map(edges_of)))
    }

    #[inline]
    pub fn of(&self, block: Block) -> &[(Block, Edge)] {
        &self.0[block.index()]
    }
}
