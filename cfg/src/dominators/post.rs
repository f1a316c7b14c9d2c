//! Post-dominators, which are the dominators of the reversed graph from a virtual exit.

use super::{DominatorTree, IteratedFrontiers};
use crate::order::extend_post_order;
use crate::{Block, Cfg, Graph, Reversed};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

/// A post-dominates B if every path from B to the virtual exit passes A. The blocks with an edge to the virtual exit
/// are the tree's *exits*.
#[derive(Clone, Debug)]
pub struct PostDominatorTree {
    /// Its entry is the virtual exit, numbered after the blocks.
    pub(super) reversed: Graph,
    pub(super) tree: DominatorTree,
}

impl PostDominatorTree {
    /// The tree that holds every block, whether or not the entry reaches it.
    ///
    /// Each strongly connected component that no edge leaves gives one exit: its block with the highest number. So a
    /// block without edges is an exit, and an endless loop has one. The rule does not depend on the order of edges.
    pub fn compute(cfg: &dyn Cfg) -> Self {
        Self::compute_precise(cfg, &find_exits(cfg))
    }

    /// The tree whose exits are `returns`. It leaves out the blocks that reach none of them.
    pub fn compute_precise(cfg: &dyn Cfg, returns: &[Block]) -> Self {
        let exit = Block::new(cfg.block_count());
        let sources = |block| if block == exit { returns } else { cfg.edge_sources(block) };
        let reversed = Graph::new(cfg.block_count() + 1, exit, |block| sources(block).iter().copied());
        Self { tree: DominatorTree::compute(&reversed), reversed }
    }

    /// The blocks with an edge to the virtual exit.
    pub fn exits(&self) -> &[Block] {
        self.reversed.edge_targets(self.reversed.entry())
    }

    /// Whether the block is in the tree.
    pub fn contains(&self, block: Block) -> bool {
        self.tree.is_reachable(block)
    }

    /// The block's parent, unless that is the virtual exit or the block is not in the tree.
    pub fn immediate_post_dominator(&self, block: Block) -> Option<Block> {
        self.real(self.tree.immediate_dominator(block))
    }

    /// Whether every path from `block` to the virtual exit passes `dominator`, in constant time. A block in the tree
    /// post-dominates itself.
    pub fn post_dominates(&self, dominator: Block, block: Block) -> bool {
        self.tree.dominates(dominator, block)
    }

    /// The first block that post-dominates both, unless only the virtual exit does.
    pub fn nearest_common_post_dominator(&self, first: Block, second: Block) -> Option<Block> {
        self.real(self.tree.nearest_common_dominator(first, second))
    }

    /// The blocks whose immediate post-dominator this one is.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        self.tree.children(block)
    }

    /// The blocks of the tree, each directly followed by all that it post-dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.tree.preorder()[1..]
    }

    /// Finds reverse frontiers. To prune them, give the blocks where a variable is live on exit.
    pub fn frontiers(&self) -> IteratedFrontiers<'_> {
        IteratedFrontiers::new(&self.reversed, &self.tree)
    }

    fn real(&self, block: Option<Block>) -> Option<Block> {
        block.filter(|&block| block != self.reversed.entry())
    }
}

/// The highest block of each component that no edge leaves, sorted.
pub(super) fn find_exits(cfg: &dyn Cfg) -> Buffer<Block> {
    let (count, backward) = (cfg.block_count(), Reversed::new(cfg, cfg.entry()));
    let mut exits: Buffer<Block> = cfg.blocks().filter(|&block| cfg.edge_targets(block).is_empty()).collect();
    let (mut reaches_exit, mut scratch) = (Buffer::filled(false, count), Buffer::new());
    for &exit in &exits {
        extend_post_order(&backward, exit, &mut reaches_exit, &mut scratch);
    }
    // As in Kosaraju's algorithm, the last block that a backward search finishes is in a component that none leaves.
    let (mut seen, mut endless) = (reaches_exit.clone(), Buffer::new());
    for block in cfg.blocks() {
        extend_post_order(&backward, block, &mut seen, &mut endless);
    }
    let mut is_in_component = Buffer::filled(false, count);
    for &block in endless.iter().rev() {
        if !reaches_exit[block.index()] {
            scratch.clear();
            extend_post_order(cfg, block, &mut is_in_component, &mut scratch);
            exits.extend(scratch.iter().max());
            extend_post_order(&backward, block, &mut reaches_exit, &mut scratch);
        }
    }
    exits.sort_unstable();
    exits
}
