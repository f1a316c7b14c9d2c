//! Control dependence, read off the post-dominator tree.

use super::{IteratedFrontiers, PostDominatorTree};
use crate::support::DisjointSets;
use crate::{Block, Cfg};
use cranelift_entity::EntitySet;

/// A block depends on an edge if it post-dominates the edge's target, and does not strictly post-dominate its source:
/// the branch decides whether the block runs.
pub struct ControlDependence<'a> {
    tree: &'a PostDominatorTree,
    frontiers: IteratedFrontiers<'a>,
}

impl<'a> ControlDependence<'a> {
    /// Takes near-linear time and linear space, although the relation can be quadratic.
    pub fn new(tree: &'a PostDominatorTree) -> Self {
        Self { tree, frontiers: tree.frontiers() }
    }

    /// The blocks with an edge that `block` depends on, each once.
    pub fn controllers(&self, block: Block) -> impl Iterator<Item = Block> {
        self.frontiers.frontier(block)
    }

    /// The blocks that depend on an edge of one of `branches`, directly or through other branches, in near-linear time.
    pub fn controlled_by(&self, branches: impl IntoIterator<Item = Block>) -> EntitySet<Block> {
        let (mut controlled, mut pending) = (EntitySet::new(), Vec::from_iter(branches));
        // Each controlled block is merged into its parent, so that later climbs skip it.
        let mut uncontrolled = DisjointSets::new(self.tree.reversed.block_count());
        let PostDominatorTree { reversed, tree } = self.tree;
        while let Some(branch) = pending.pop() {
            for &target in reversed.edge_sources(branch).iter().filter(|&&target| tree.is_reachable(target)) {
                let mut block = Block::from_u32(uncontrolled.find(target.as_u32()));
                while let Some(parent) =
                    tree.immediate_dominator(block).filter(|_| tree.depth(block) >= tree.depth(branch))
                {
                    controlled.insert(block);
                    pending.push(block);
                    uncontrolled.merge_into(block.as_u32(), parent.as_u32());
                    block = Block::from_u32(uncontrolled.find(parent.as_u32()));
                }
            }
        }
        controlled
    }

    /// The blocks that depend on an edge from `from` to `to`, in the order in which they run.
    pub fn dependents(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        let end = self.tree.immediate_post_dominator(from);
        let start = self.tree.contains(to).then_some(to);
        std::iter::successors(start, |&block| self.tree.immediate_post_dominator(block))
            .take_while(move |&block| Some(block) != end)
    }
}
