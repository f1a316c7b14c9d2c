//! Dominance frontiers, found on demand.
//!
//! The frontier of A holds each block that A does not strictly dominate, and that an edge from A's subtree leads to.
//! Stored as sets, frontiers take quadratic space, and a walk over the subtree takes linear time for each variable.
//! Instead the edges are sorted by the tree's preorder, which makes a subtree a range of them, and each gets a key that
//! is large when the edge is the last of that range to reach a frontier block. A [`MaxTree`] then finds each frontier
//! block in logarithmic time.

use super::DominatorTree;
use crate::support::{Lists, MaxTree};
use crate::{Block, Cfg};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use std::ops::Range;

/// Finds frontiers and iterated frontiers. Make one for a function and ask it about each variable: an answer costs
/// time in proportion to the edges that lead to it, whatever the size of the function.
pub struct IteratedFrontiers<'a> {
    tree: &'a DominatorTree,
    /// The targets of the edges that are not tree edges, by the source's place in the preorder.
    targets: Lists<Block>,
    /// An edge leads to the frontier of a block above its source if its key is at least that block's height.
    heights: MaxTree,
    stamps: Buffer<Stamps>,
    query: u32,
    pending: Buffer<Block>,
    found: Buffer<Block>,
    /// The edges that this query has followed, with their keys.
    followed: Buffer<(usize, u32)>,
}

/// The last queries that did these things to a block.
#[derive(Clone, Copy, Default)]
struct Stamps {
    found: u32,
    queued: u32,
}

/// Depth upside down, so that the shallowest block has the largest key.
fn height(tree: &DominatorTree, block: Block) -> u32 {
    u32::MAX - tree.depth(block)
}

impl<'a> IteratedFrontiers<'a> {
    /// Takes linear time. `tree` must be that of `cfg`.
    pub fn new(cfg: &dyn Cfg, tree: &'a DominatorTree) -> Self {
        let mut targets = Lists::with_capacity(tree.preorder().len(), tree.preorder().len());
        for &source in tree.preorder() {
            let leaves_subtree = |target: &Block| tree.immediate_dominator(*target) != Some(source);
            targets.push(cfg.edge_targets(source).iter().copied().filter(leaves_subtree));
        }
        let heights = MaxTree::new(edge_keys(cfg, tree, &targets).into_iter());
        let stamps = Buffer::filled(Stamps::default(), cfg.block_count());
        let (pending, found, followed) = Default::default();
        Self { tree, targets, heights, stamps, query: 0, pending, found, followed }
    }

    /// The blocks that `block` does not strictly dominate although it dominates one of their predecessors.
    pub fn frontier(&self, block: Block) -> impl Iterator<Item = Block> {
        let (mut edges, bound) = (edges_below(self.tree, &self.targets, block), height(self.tree, block));
        std::iter::from_fn(move || self.heights.next_at_least(&mut edges, bound)).map(|edge| self.targets.items()[edge])
    }

    /// The iterated frontier of `definitions`: the blocks that need a parameter for a variable assigned in those.
    pub fn compute(&mut self, definitions: impl IntoIterator<Item = Block>) -> &[Block] {
        self.compute_pruned(definitions, |_| true)
    }

    /// The part of the iterated frontier where the variable is live on entry.
    pub fn compute_pruned(
        &mut self,
        definitions: impl IntoIterator<Item = Block>,
        mut is_live_in: impl FnMut(Block) -> bool,
    ) -> &[Block] {
        self.query += 1;
        let is_first = |stamp: &mut u32| std::mem::replace(stamp, self.query) != self.query;
        self.found.clear();
        self.pending.extend(definitions.into_iter().filter(|block| is_first(&mut self.stamps[block.index()].queued)));
        while let Some(block) = self.pending.pop() {
            let mut edges = edges_below(self.tree, &self.targets, block);
            while let Some(edge) = self.heights.next_at_least(&mut edges, height(self.tree, block)) {
                // In a nest, each header's frontier has all the headers round it. So an edge is followed only once.
                self.followed.push((edge, self.heights.replace(edge, 0)));
                let join = self.targets.items()[edge];
                let Stamps { found, queued } = &mut self.stamps[join.index()];
                if is_first(found) && is_live_in(join) {
                    self.found.push(join);
                    self.pending.extend(is_first(queued).then_some(join));
                }
            }
        }
        self.followed.drain(..).for_each(|(edge, key)| _ = self.heights.replace(edge, key));
        &self.found
    }
}

/// An edge counts for the dominators of its source that are no higher than its target, and that do not also dominate
/// the source of the next edge to that target.
fn edge_keys(cfg: &dyn Cfg, tree: &DominatorTree, targets: &Lists<Block>) -> Buffer<u32> {
    let mut keys = Buffer::filled(0, targets.items().len());
    let mut last_edges = Buffer::filled(None, cfg.block_count());
    for (edge, (place, target)) in targets.pairs().enumerate() {
        let source = tree.preorder()[place];
        keys[edge] = height(tree, target);
        if let Some((earlier, earlier_source)) = last_edges[target.index()].replace((edge, source)) {
            let common = tree.nearest_common_dominator(earlier_source, source).expect("both are reachable");
            keys[earlier] = keys[earlier].min(height(tree, common) - 1);
        }
    }
    keys
}

/// The edges from the subtree of `block`.
fn edges_below(tree: &DominatorTree, targets: &Lists<Block>, block: Block) -> Range<usize> {
    if tree.is_reachable(block) { targets.span(tree.span(block)) } else { 0..0 }
}
