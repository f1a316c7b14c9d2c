//! The dominator tree and its queries.

use super::semi_nca::{Numbered, immediate_dominators};
use crate::support::NONE;
use crate::{Block, Cfg};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use std::ops::Range;

/// The dominators of the reachable blocks. An unreachable block neither dominates nor is dominated.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    numbered: Numbered,
    preorder: Buffer<Block>,
    /// For each block, the part of `preorder` that it dominates.
    spans: Buffer<Range<u32>>,
}

impl DominatorTree {
    /// Takes O(edges × log blocks) time at worst.
    pub fn compute(cfg: &dyn Cfg) -> Self {
        // The algorithm does so little for each block that two virtual calls would add a sixth to its time.
        match cfg.as_graph() {
            Some(graph) => Self::compute_monomorphised(graph),
            None => Self::compute_monomorphised(cfg),
        }
    }

    /// [`Self::compute`], compiled again for one type of graph, so that a benchmark can price the virtual calls.
    #[doc(hidden)]
    #[inline]
    pub fn compute_monomorphised<G: Cfg + ?Sized>(cfg: &G) -> Self {
        Self::lay_out(immediate_dominators(cfg))
    }

    fn lay_out(numbered: Numbered) -> Self {
        let Numbered { numbers, blocks, tree } = &numbered;
        let mut sizes = Buffer::filled(1u32, blocks.len());
        for number in (0..blocks.len()).rev() {
            if let Some(parent) = tree.parent(number as u32) {
                sizes[parent as usize] += sizes[number];
            }
        }
        let mut preorder = blocks.clone();
        let mut spans = Buffer::filled(NONE..NONE, numbers.len());
        // A span starts with its own block alone and grows as the children are placed.
        for (number, &block) in blocks.iter().enumerate() {
            let start = tree.parent(number as u32).map_or(0, |parent| {
                let end = &mut spans[blocks[parent as usize].index()].end;
                std::mem::replace(end, *end + sizes[number])
            });
            spans[block.index()] = start..start + 1;
            preorder[start as usize] = block;
        }
        Self { numbered, preorder, spans }
    }

    /// Whether a path leads from the entry to the block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.number(block).is_some()
    }

    /// The block's parent in the tree. The entry and unreachable blocks have none.
    #[inline]
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.numbered.tree.parent(self.number(block)?).map(|parent| self.numbered.blocks[parent as usize])
    }

    /// Whether every path from the entry to `block` passes `dominator`, in constant time. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.spans[dominator.index()].contains(&self.spans[block.index()].start)
    }

    /// Whether `dominator` dominates `block` and is another block.
    #[inline]
    pub fn strictly_dominates(&self, dominator: Block, block: Block) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// The deepest block that dominates both, in logarithmic time. There is none if either is unreachable.
    pub fn nearest_common_dominator(&self, first: Block, second: Block) -> Option<Block> {
        let block = |number: u32| self.numbered.blocks[number as usize];
        self.numbered.tree.lowest(self.number(first)?, |above| self.dominates(block(above), second)).map(block)
    }

    /// How many blocks strictly dominate this one.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.number(block).map_or(0, |number| self.numbered.tree.depth(number))
    }

    /// The reachable blocks, each directly followed by all that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The blocks that this one dominates, in preorder, so itself first.
    #[inline]
    pub fn subtree(&self, block: Block) -> &[Block] {
        let span = &self.spans[block.index()];
        self.preorder.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// The blocks whose immediate dominator this one is.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.spans[child.index()].len()..];
            Some(child)
        })
    }

    /// Where [`Self::subtree`] lies in [`Self::preorder`].
    #[inline]
    pub(crate) fn span(&self, block: Block) -> Range<usize> {
        let span = &self.spans[block.index()];
        span.start as usize..span.end as usize
    }

    #[inline]
    fn number(&self, block: Block) -> Option<u32> {
        Some(self.numbered.numbers[block.index()]).filter(|&number| number != NONE)
    }
}
