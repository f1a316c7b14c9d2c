//! Depth-first orders of the reachable blocks.

use crate::{Block, Cfg};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

/// The reachable blocks, each after those that a depth-first search first finds through it.
pub fn post_order(cfg: &dyn Cfg) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.block_count());
    extend_post_order(cfg, cfg.entry(), &mut Buffer::filled(false, cfg.block_count()), &mut order);
    order
}

/// The reachable blocks, in an order in which only edges that close a cycle point backward.
pub fn reverse_post_order(cfg: &dyn Cfg) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.block_count());
    reverse_post_order_into(cfg, &mut order);
    order
}

/// As [`reverse_post_order`], in place of what a vector held.
pub fn reverse_post_order_into(cfg: &dyn Cfg, order: &mut Vec<Block>) {
    order.clear();
    extend_post_order(cfg, cfg.entry(), &mut Buffer::filled(false, cfg.block_count()), order);
    order.reverse();
}

/// Appends the blocks that `start` reaches through blocks not yet `seen`.
pub(crate) fn extend_post_order(cfg: &dyn Cfg, start: Block, seen: &mut [bool], order: &mut Vec<Block>) {
    if std::mem::replace(&mut seen[start.index()], true) {
        return;
    }
    // Each block on the path, with the number of its edges that are still to be taken.
    let mut path = Buffer::filled((start, cfg.edge_targets(start).len()), 1);
    while let Some((block, left)) = path.last_mut() {
        let targets = &cfg.edge_targets(*block)[..*left];
        // Taking the last edge first leaves the first edge's target in front once the order is reversed.
        if let Some(index) = targets.iter().rposition(|target| !seen[target.index()]) {
            (*left, seen[targets[index].index()]) = (index, true);
            path.push((targets[index], cfg.edge_targets(targets[index]).len()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
}
