//! The interface that every analysis reads, and a flat graph that implements it.

use crate::Block;
use crate::support::Lists;
use cranelift_entity::{EntityRef, Keys};

/// A control-flow graph.
///
/// Blocks are numbered `0..block_count()`. Both lists have one entry for each edge, so a block may repeat.
pub trait Cfg {
    /// How many blocks there are, reachable or not: at least one.
    fn block_count(&self) -> usize;

    /// Where execution starts. Edges may lead to it.
    fn entry(&self) -> Block;

    /// The target of each edge out of a block, in the order of its terminator.
    fn edge_targets(&self, from: Block) -> &[Block];

    /// The source of each edge into a block.
    fn edge_sources(&self, to: Block) -> &[Block];

    /// Every block, by number.
    fn blocks(&self) -> Keys<Block> {
        Keys::with_len(self.block_count())
    }

    /// A [`Graph`] with the same edges, if there is one at hand. The dominators then read it without virtual calls.
    fn as_graph(&self) -> Option<&Graph> {
        None
    }
}

/// A snapshot of a CFG, for clients that store no predecessors. Edge sources are listed in order of block number.
#[derive(Clone, Debug)]
pub struct Graph {
    entry: Block,
    targets: Lists<Block>,
    sources: Lists<Block>,
}

impl Graph {
    /// Asks once for the edge targets of each block.
    ///
    /// # Panics
    /// If a target is not below `block_count`.
    pub fn new<Targets: IntoIterator<Item = Block>>(
        block_count: usize,
        entry: Block,
        mut edge_targets: impl FnMut(Block) -> Targets,
    ) -> Self {
        let mut targets = Lists::with_capacity(block_count, 2 * block_count);
        for block in Keys::with_len(block_count) {
            targets.push(edge_targets(block));
        }
        Self::with_sources(entry, targets)
    }

    /// Takes `(source, target)` pairs. The edges of one source keep their order.
    ///
    /// # Panics
    /// If a block is not below `block_count`.
    pub fn from_edges(block_count: usize, entry: Block, edges: &[(Block, Block)]) -> Self {
        Self::with_sources(entry, Lists::group(block_count, edges.iter().map(|&(from, to)| (from.index(), to))))
    }

    fn with_sources(entry: Block, targets: Lists<Block>) -> Self {
        let reversed = targets.pairs().map(|(from, to)| (to.index(), Block::new(from)));
        Self { entry, sources: Lists::group(targets.count(), reversed), targets }
    }

    /// How many edges there are, counting each of several parallel ones.
    pub fn edge_count(&self) -> usize {
        self.targets.items().len()
    }
}

impl Cfg for Graph {
    #[inline]
    fn block_count(&self) -> usize {
        self.targets.count()
    }

    #[inline]
    fn entry(&self) -> Block {
        self.entry
    }

    #[inline]
    fn edge_targets(&self, from: Block) -> &[Block] {
        &self.targets[from.index()]
    }

    #[inline]
    fn edge_sources(&self, to: Block) -> &[Block] {
        &self.sources[to.index()]
    }

    fn as_graph(&self) -> Option<&Graph> {
        Some(self)
    }
}
