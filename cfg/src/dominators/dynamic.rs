//! Dominators or post-dominators that follow changes to the graph.

use super::incremental::IncrementalTree;
use super::post::find_exits;
use crate::{Block, Cfg, Graph, Update};
use cranelift_entity::EntityRef;
use std::collections::{BTreeMap, BTreeSet};

/// For post-dominators the graph is kept reversed, with the virtual exit first so that blocks can be added at the end.
const VIRTUAL_EXIT: usize = 0;

/// A dominator or post-dominator tree that is updated instead of computed again. It keeps its own copy of the graph.
///
/// Its answers are always those of a [`DominatorTree`](crate::DominatorTree) or a
/// [`PostDominatorTree`](crate::PostDominatorTree) of the updated graph. Queries take `&mut self` because they first
/// apply what was deferred.
#[derive(Clone)]
pub struct DynamicDominators {
    tree: IncrementalTree,
    /// `None` for dominators.
    exits: Option<Exits>,
    /// How many more edges join each pair of blocks than the tree knows of.
    deferred: BTreeMap<(Block, Block), isize>,
    block_count: usize,
}

/// The targets of the virtual exit's edges in the reversed graph.
#[derive(Clone, Default)]
struct Exits {
    nodes: BTreeSet<Block>,
    /// Whether one of them stands for an endless loop.
    any_endless: bool,
}

impl DynamicDominators {
    /// The dominators of a graph.
    pub fn new(cfg: &dyn Cfg) -> Self {
        Self::with_edges_of(cfg, IncrementalTree::new(cfg.block_count(), cfg.entry()), None)
    }

    /// The post-dominators of a graph. Read "post-dominate" for "dominate" in each method.
    pub fn new_post(cfg: &dyn Cfg) -> Self {
        Self::with_edges_of(cfg, IncrementalTree::new(1, Block::new(VIRTUAL_EXIT)), Some(Exits::default()))
    }

    fn with_edges_of(cfg: &dyn Cfg, tree: IncrementalTree, exits: Option<Exits>) -> Self {
        let mut dominators = Self { tree, exits, deferred: BTreeMap::new(), block_count: cfg.block_count() };
        let edges =
            cfg.blocks().flat_map(|from| cfg.edge_targets(from).iter().map(move |&to| Update::Insert(from, to)));
        dominators.apply(&edges.collect::<Vec<_>>());
        dominators
    }

    /// Updates the tree now.
    ///
    /// # Panics
    /// If more edges between two blocks are deleted than there were.
    pub fn apply(&mut self, updates: &[Update]) {
        self.defer(updates);
        self.flush();
    }

    /// Keeps the updates until the next query or [`Self::apply`]. Those that undo each other then cost nothing.
    pub fn defer(&mut self, updates: &[Update]) {
        for &update in updates {
            *self.deferred.entry(update.ends()).or_default() +=
                if matches!(update, Update::Insert(..)) { 1 } else { -1 };
            self.block_count = self.block_count.max(update.block_count());
        }
    }

    /// The block's parent in the tree. The entry, unreachable blocks and children of the virtual exit have none.
    pub fn immediate_dominator(&mut self, block: Block) -> Option<Block> {
        self.flush();
        self.tree.parent(self.node(block))?.index().checked_sub(self.shift()).map(Block::new)
    }

    /// Whether `dominator` is `block` or above it in the tree. It takes a step for each level between them.
    pub fn dominates(&mut self, dominator: Block, block: Block) -> bool {
        self.flush();
        self.tree.dominates(self.node(dominator), self.node(block))
    }

    fn shift(&self) -> usize {
        usize::from(self.exits.is_some())
    }

    fn node(&self, block: Block) -> Block {
        Block::new(block.index() + self.shift())
    }

    fn flush(&mut self) {
        let known_nodes = self.tree.block_count();
        if self.deferred.is_empty() && (self.exits.is_none() || known_nodes > self.block_count) {
            return;
        }
        let mut updates = Vec::new();
        for ((from, to), change) in std::mem::take(&mut self.deferred) {
            let (from, to) = if self.exits.is_some() { (self.node(to), self.node(from)) } else { (from, to) };
            let update = if change > 0 { Update::Insert(from, to) } else { Update::Delete(from, to) };
            updates.extend(std::iter::repeat_n(update, change.unsigned_abs()));
        }
        apply_insertions_first(&mut self.tree, &mut updates);
        if let Some(exits) = &mut self.exits {
            let new_nodes = (known_nodes..=self.block_count).map(Block::new);
            exits.update(
                &mut self.tree,
                self.block_count,
                updates.iter().map(|update| update.ends().1).chain(new_nodes),
            );
        }
    }
}

/// That way no block is lost and found again in the course of one batch.
fn apply_insertions_first(tree: &mut IncrementalTree, updates: &mut [Update]) {
    updates.sort_by_key(|update| matches!(update, Update::Delete(..)));
    tree.apply(updates);
}

impl Exits {
    /// `changed` are the nodes whose outgoing edges, in the client's direction, may have changed. The whole graph is
    /// searched only while it has an endless loop.
    fn update(&mut self, tree: &mut IncrementalTree, block_count: usize, changed: impl Iterator<Item = Block>) {
        let has_no_edges = |tree: &IncrementalTree, node| real_targets(tree, node).next().is_none();
        if !self.any_endless {
            let wanted = changed.map(|node| (node, has_no_edges(tree, node))).collect();
            self.set(tree, wanted);
            if tree.reachable_count() > block_count {
                return;
            }
        }
        let graph = Graph::new(block_count + 1, tree.entry(), |node| real_targets(tree, node));
        let found = find_exits(&graph).split_off(VIRTUAL_EXIT + 1);
        self.any_endless = found.iter().any(|&node| !has_no_edges(tree, node));
        let dropped = self.nodes.iter().map(|&node| (node, found.binary_search(&node).is_ok()));
        let wanted = dropped.chain(found.iter().map(|&node| (node, true))).collect();
        self.set(tree, wanted);
    }

    fn set(&mut self, tree: &mut IncrementalTree, wanted: Vec<(Block, bool)>) {
        let root = tree.entry();
        let change = |(node, is_exit)| match is_exit {
            true => self.nodes.insert(node).then_some(Update::Insert(root, node)),
            false => self.nodes.remove(&node).then_some(Update::Delete(root, node)),
        };
        apply_insertions_first(tree, &mut wanted.into_iter().filter_map(change).collect::<Vec<_>>());
    }
}

/// A node's edge targets in the client's direction.
fn real_targets(reversed: &IncrementalTree, node: Block) -> impl Iterator<Item = Block> {
    reversed.edge_sources(node).iter().copied().filter(|target| target.index() != VIRTUAL_EXIT)
}
