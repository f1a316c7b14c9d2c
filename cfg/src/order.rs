//! Depth-first orders of the reachable blocks.

use crate::{Block, Cfg};
use cranelift_entity::EntityRef;

/// The reachable blocks, each after those that a depth-first search first finds through it.
pub fn post_order(cfg: &dyn Cfg) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.block_count());
    extend_post_order(cfg, cfg.entry(), &mut vec![false; cfg.block_count()], &mut order);
    order
}

/// The reachable blocks, in an order in which only edges that close a cycle point backward.
pub fn reverse_post_order(cfg: &dyn Cfg) -> Vec<Block> {
    let mut order = post_order(cfg);
    order.reverse();
    order
}

/// Appends the blocks that `start` reaches through blocks not yet `seen`.
pub(crate) fn extend_post_order(cfg: &dyn Cfg, start: Block, seen: &mut [bool], order: &mut Vec<Block>) {
    if std::mem::replace(&mut seen[start.index()], true) {
        return;
    }
    let mut path = vec![(start, cfg.edge_targets(start).iter())];
    while let Some((block, targets)) = path.last_mut() {
        // Taking the last edge first leaves the first edge's target in front once the order is reversed.
        if let Some(&target) = targets.rfind(|target| !seen[target.index()]) {
            seen[target.index()] = true;
            path.push((target, cfg.edge_targets(target).iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
}
