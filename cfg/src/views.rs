//! Graphs that are seen through another without copying it. Each is a [`Cfg`], so they stack.

use crate::{Block, Cfg};
use cranelift_entity::EntityRef;
use std::collections::HashMap;

/// A change of one edge, from the first block to the second. It may name blocks that the graph does not have yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// Adds an edge after the others of its source, beside any that already join the two blocks.
    Insert(Block, Block),
    /// Removes the last of the edges that join the two blocks.
    Delete(Block, Block),
}

impl Update {
    pub(crate) fn ends(self) -> (Block, Block) {
        let (Self::Insert(from, to) | Self::Delete(from, to)) = self;
        (from, to)
    }

    /// How many blocks a graph needs to hold both ends.
    pub(crate) fn block_count(self) -> usize {
        let (from, to) = self.ends();
        from.max(to).index() + 1
    }

    /// Changes the source's list of targets, or the target's list of sources.
    pub(crate) fn apply_to(self, list: &mut Vec<Block>, other_end: Block) {
        match self {
            Self::Insert(..) => list.push(other_end),
            Self::Delete(from, to) => {
                let found = list.iter().rposition(|&block| block == other_end);
                list.remove(found.unwrap_or_else(|| panic!("there is no edge from {from} to {to} to delete")));
            }
        }
    }
}

/// A graph as it will be after some updates. It stores the edges of the changed blocks alone.
pub struct Updated<'a> {
    base: &'a dyn Cfg,
    block_count: usize,
    targets: HashMap<Block, Vec<Block>>,
    sources: HashMap<Block, Vec<Block>>,
}

impl<'a> Updated<'a> {
    /// Applies the updates in order.
    ///
    /// # Panics
    /// If one deletes an edge that is not there.
    pub fn new(base: &'a dyn Cfg, updates: &[Update]) -> Self {
        let mut view = Self { base, block_count: base.block_count(), targets: HashMap::new(), sources: HashMap::new() };
        for &update in updates {
            let (from, to) = update.ends();
            let (targets, sources) = (view.base_list(from, Cfg::edge_targets), view.base_list(to, Cfg::edge_sources));
            update.apply_to(view.targets.entry(from).or_insert_with(|| targets.to_vec()), to);
            update.apply_to(view.sources.entry(to).or_insert_with(|| sources.to_vec()), from);
            view.block_count = view.block_count.max(update.block_count());
        }
        view
    }

    fn base_list(&self, block: Block, list: fn(&'a dyn Cfg, Block) -> &'a [Block]) -> &'a [Block] {
        if block.index() < self.base.block_count() { list(self.base, block) } else { &[] }
    }
}

impl Cfg for Updated<'_> {
    fn block_count(&self) -> usize {
        self.block_count
    }

    fn entry(&self) -> Block {
        self.base.entry()
    }

    fn edge_targets(&self, from: Block) -> &[Block] {
        self.targets.get(&from).map_or_else(|| self.base_list(from, Cfg::edge_targets), Vec::as_slice)
    }

    fn edge_sources(&self, to: Block) -> &[Block] {
        self.sources.get(&to).map_or_else(|| self.base_list(to, Cfg::edge_sources), Vec::as_slice)
    }
}

/// A graph with every edge turned round.
#[derive(Clone, Copy)]
pub struct Reversed<'a> {
    base: &'a dyn Cfg,
    entry: Block,
}

impl<'a> Reversed<'a> {
    /// `entry` is where walks of the view start, such as the one exit of `base`.
    pub fn new(base: &'a dyn Cfg, entry: Block) -> Self {
        Self { base, entry }
    }
}

impl Cfg for Reversed<'_> {
    fn block_count(&self) -> usize {
        self.base.block_count()
    }

    fn entry(&self) -> Block {
        self.entry
    }

    fn edge_targets(&self, from: Block) -> &[Block] {
        self.base.edge_sources(from)
    }

    fn edge_sources(&self, to: Block) -> &[Block] {
        self.base.edge_targets(to)
    }
}
