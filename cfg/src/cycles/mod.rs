//! The nest of cycles, reducible or not, and an order of the blocks in which each cycle is an interval.
//!
//! An outermost cycle is a strongly connected component with at least one edge. Its header is the block that a
//! depth-first search reaches first, taking each block's last edge first, as LLVM does. Its children are the cycles
//! that remain when the header is taken out.

mod havlak;
mod layout;
mod natural;

pub use natural::NaturalLoops;

use crate::support::{Forest, NONE};
use crate::{Block, Cfg};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, Keys, entity_impl};
use gpuc_buffers::Buffer;
use std::ops::Range;

/// A cycle of a [`CycleNest`]. Cycles are numbered in the order of their headers, so a parent before its children.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cycle(u32);
entity_impl!(Cycle, "cycle");

/// The cycles of the reachable blocks, and an order of those blocks.
///
/// In the order, a cycle is contiguous and starts with its header. An edge points forward unless it goes to the header
/// of a cycle that holds its source. Taking each cycle as one block, a block is directly followed by all that it
/// dominates, so the arms of a branch are not interleaved. Where that leaves a choice, earlier edges come first.
#[derive(Clone, Debug)]
pub struct CycleNest {
    order: Buffer<Block>,
    /// By block; `NONE` if it is unreachable.
    positions: Buffer<u32>,
    innermost: Buffer<PackedOption<Cycle>>,
    intervals: Buffer<Range<u32>>,
    tree: Forest,
}

impl CycleNest {
    /// Takes O(edges × log blocks) time at worst.
    pub fn compute(cfg: &dyn Cfg) -> Self {
        layout::lay_out(cfg.block_count(), &havlak::collapse(cfg))
    }

    /// The reachable blocks, the entry first.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Whether a path leads from the entry to the block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block.index()] != NONE
    }

    /// The block's index in [`Self::order`]. An unreachable block's is past the end.
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// How many cycles there are, at all depths.
    #[inline]
    pub fn cycle_count(&self) -> usize {
        self.intervals.len()
    }

    /// Every cycle, each before its children.
    #[inline]
    pub fn cycles(&self) -> Keys<Cycle> {
        Keys::with_len(self.cycle_count())
    }

    /// The innermost cycle that holds the block.
    #[inline]
    pub fn cycle_of(&self, block: Block) -> Option<Cycle> {
        self.innermost[block.index()].expand()
    }

    /// The cycle whose header the block is. No two cycles share a header.
    #[inline]
    pub fn cycle_headed_by(&self, block: Block) -> Option<Cycle> {
        self.cycle_of(block).filter(|&cycle| self.header(cycle) == block)
    }

    /// The cycle's first block in the order.
    #[inline]
    pub fn header(&self, cycle: Cycle) -> Block {
        self.order[self.interval(cycle).start]
    }

    /// The innermost cycle round this one.
    #[inline]
    pub fn parent(&self, cycle: Cycle) -> Option<Cycle> {
        self.tree.parent(cycle.0).map(Cycle)
    }

    /// One for an outermost cycle.
    #[inline]
    pub fn depth(&self, cycle: Cycle) -> u32 {
        self.tree.depth(cycle.0) + 1
    }

    /// The positions of the cycle's blocks, those of its children included.
    #[inline]
    pub fn interval(&self, cycle: Cycle) -> Range<usize> {
        let interval = &self.intervals[cycle.index()];
        interval.start as usize..interval.end as usize
    }

    /// The cycle's blocks, those of its children included, in order.
    #[inline]
    pub fn blocks(&self, cycle: Cycle) -> &[Block] {
        &self.order[self.interval(cycle)]
    }

    /// Whether the block is in the cycle or in one of its children, in constant time.
    #[inline]
    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.interval(cycle).contains(&self.position(block))
    }

    /// The innermost cycle that holds both blocks, in logarithmic time.
    pub fn common_cycle(&self, first: Block, second: Block) -> Option<Cycle> {
        self.tree.lowest(self.cycle_of(first)?.0, |above| self.contains(Cycle(above), second)).map(Cycle)
    }

    /// The outermost cycle that holds `inside` but not `outside`, in logarithmic time.
    pub fn outermost_without(&self, inside: Block, outside: Block) -> Option<Cycle> {
        self.outermost_where(inside, |cycle| !self.contains(cycle, outside))
    }

    /// The outermost cycle round `block` that `accept` takes, in logarithmic time. It must take every cycle round
    /// `block` inside one that it takes.
    pub fn outermost_where(&self, block: Block, accept: impl Fn(Cycle) -> bool) -> Option<Cycle> {
        let innermost = self.cycle_of(block).filter(|&cycle| accept(cycle))?;
        Some(Cycle(self.tree.highest(innermost.0, |above| accept(Cycle(above)))))
    }

    /// The header, then the other blocks of the cycle that a reachable block outside it leads to. Reads every block of
    /// the cycle.
    pub fn entries(&self, cfg: &dyn Cfg, cycle: Cycle) -> impl Iterator<Item = Block> {
        let is_outside = move |&source: &Block| self.is_reachable(source) && !self.contains(cycle, source);
        let is_entry =
            move |&block: &Block| block == self.header(cycle) || cfg.edge_sources(block).iter().any(is_outside);
        self.blocks(cycle).iter().copied().filter(is_entry)
    }

    /// The source and target of each edge that leaves the cycle. Reads every block of the cycle.
    pub fn exit_edges(&self, cfg: &dyn Cfg, cycle: Cycle) -> impl Iterator<Item = (Block, Block)> {
        let edges = |&source: &Block| cfg.edge_targets(source).iter().map(move |&target| (source, target));
        self.blocks(cycle).iter().flat_map(edges).filter(move |&(_, target)| !self.contains(cycle, target))
    }

    /// The targets of [`Self::exit_edges`], each once, in order.
    pub fn exits(&self, cfg: &dyn Cfg, cycle: Cycle) -> Vec<Block> {
        let mut exits: Vec<Block> = self.exit_edges(cfg, cycle).map(|(_, target)| target).collect();
        exits.sort_unstable_by_key(|&exit| self.position(exit));
        exits.dedup();
        exits
    }

    /// Whether the header is the cycle's only entry. Its children may still have several.
    pub fn is_reducible(&self, cfg: &dyn Cfg, cycle: Cycle) -> bool {
        self.entries(cfg, cycle).nth(1).is_none()
    }
}
