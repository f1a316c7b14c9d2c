//! A graph and its dominator tree, kept in step one edge at a time.
//!
//! This is the depth-based search of Georgiadis, Italiano, Laura and Santaroni ("An experimental study of dynamic
//! dominators", 2012). An insertion visits the blocks that it moves and those under them. A deletion computes again
//! the smallest subtree that it can change.

use super::DominatorTree;
use crate::support::NONE;
use crate::{Block, Cfg, Graph, Update};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::collections::{BinaryHeap, HashMap, HashSet};

#[derive(Clone, Default)]
struct Node {
    targets: Vec<Block>,
    sources: Vec<Block>,
    /// `None` if the block is unreachable.
    depth: Option<u32>,
    parent: Option<Block>,
    /// The block's index among its parent's children.
    slot: usize,
    children: Vec<Block>,
}

#[derive(Clone)]
pub(super) struct IncrementalTree {
    entry: Block,
    block_count: usize,
    reachable_count: usize,
    nodes: SecondaryMap<Block, Node>,
}

impl Cfg for IncrementalTree {
    fn block_count(&self) -> usize {
        self.block_count
    }

    fn entry(&self) -> Block {
        self.entry
    }

    fn edge_targets(&self, from: Block) -> &[Block] {
        &self.nodes[from].targets
    }

    fn edge_sources(&self, to: Block) -> &[Block] {
        &self.nodes[to].sources
    }
}

impl IncrementalTree {
    /// A graph without edges.
    pub fn new(block_count: usize, entry: Block) -> Self {
        let mut tree = Self { entry, block_count, reachable_count: 1, nodes: SecondaryMap::with_capacity(block_count) };
        tree.nodes[entry].depth = Some(0);
        tree
    }

    pub fn reachable_count(&self) -> usize {
        self.reachable_count
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].depth.is_some()
    }

    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let mut ancestors =
            std::iter::successors(self.is_reachable(block).then_some(block), |&below| self.parent(below));
        ancestors.find(|&above| self.depth(above) <= self.depth(dominator)) == Some(dominator)
    }

    /// Applies the updates one by one, or, if they are many, computes the tree again once.
    pub fn apply(&mut self, updates: &[Update]) {
        const BLOCKS_PER_UPDATE: usize = 32;
        if updates.len() > 4 + self.block_count / BLOCKS_PER_UPDATE {
            updates.iter().for_each(|&update| self.change_edge(update));
            return self.rebuild_below(self.entry);
        }
        for &update in updates {
            self.change_edge(update);
            match update {
                Update::Insert(from, to) if self.is_reachable(from) => self.insert(from, to),
                Update::Delete(from, to) if self.is_reachable(from) => self.delete(from, to),
                _ => {}
            }
        }
    }

    fn change_edge(&mut self, update: Update) {
        let (from, to) = update.ends();
        update.apply_to(&mut self.nodes[from].targets, to);
        update.apply_to(&mut self.nodes[to].sources, from);
        self.block_count = self.block_count.max(update.block_count());
    }

    fn insert(&mut self, from: Block, to: Block) {
        if self.is_reachable(to) {
            return self.insert_between_reachable(from, to);
        }
        self.attach(to, from);
        for (from, to) in self.grow_below(to) {
            self.insert_between_reachable(from, to);
        }
    }

    /// The edge moves under the common dominator of its ends each deeper block that `to` reaches without passing a
    /// block shallower than that one.
    fn insert_between_reachable(&mut self, from: Block, to: Block) {
        let top = self.common_dominator(from, to);
        let can_move = |block| self.depth(block) > self.depth(top) + 1;
        let mut deepest_first: BinaryHeap<_> = can_move(to).then_some((self.depth(to), to)).into_iter().collect();
        let (mut seen, mut moved, mut pending) = (HashSet::from([to]), Vec::new(), Vec::new());
        while let Some((depth, block)) = deepest_first.pop() {
            moved.push(block);
            pending.push(block);
            while let Some(source) = pending.pop() {
                for &target in
                    self.edge_targets(source).iter().filter(|&&target| can_move(target) && seen.insert(target))
                {
                    if self.depth(target) > depth {
                        pending.push(target);
                    } else {
                        deepest_first.push((self.depth(target), target));
                    }
                }
            }
        }
        moved.iter().for_each(|&block| self.attach(block, top));
        for block in moved.into_iter().flat_map(|block| self.descendants(block)).collect::<Vec<_>>() {
            self.nodes[block].depth = self.parent(block).map(|parent| self.depth(parent) + 1);
        }
    }

    fn delete(&mut self, from: Block, to: Block) {
        if self.edge_targets(from).contains(&to) || self.dominates(to, from) {
            return;
        }
        let parent = self.parent(to).expect("the entry dominates every block");
        let is_other_way_in = |&source: &Block| self.is_reachable(source) && !self.dominates(to, source);
        if parent != from || self.edge_sources(to).iter().any(is_other_way_in) {
            return self.rebuild_below(parent);
        }
        // All under `to` is lost, and with it the edges that leave it.
        let lost: Vec<Block> = self.descendants(to).into_iter().chain([to]).collect();
        let beyond = lost.iter().flat_map(|&block| self.edge_targets(block));
        let affected = beyond.filter(|&&target| self.depth(target) <= self.depth(to) && !self.dominates(target, to));
        match affected.filter_map(|&target| self.parent(target)).min_by_key(|&parent| self.depth(parent)) {
            Some(top) => self.rebuild_below(top),
            None => lost.into_iter().for_each(|block| self.detach(block)),
        }
    }

    fn rebuild_below(&mut self, top: Block) {
        self.descendants(top).into_iter().for_each(|block| self.detach(block));
        self.grow_below(top);
    }

    /// Adds the blocks outside the tree that `top` reaches, and gives their edges to the blocks inside it.
    fn grow_below(&mut self, top: Block) -> Vec<(Block, Block)> {
        let (mut found, mut numbers) = (vec![top], HashMap::from([(top, Block::new(0))]));
        let (mut inner_edges, mut outer_edges) = (Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(&source) = found.get(next) {
            for &target in self.edge_targets(source) {
                if self.is_reachable(target) {
                    outer_edges.push((source, target));
                    continue;
                }
                let number = *numbers.entry(target).or_insert_with(|| {
                    found.push(target);
                    Block::new(found.len() - 1)
                });
                inner_edges.push((Block::new(next), number));
            }
            next += 1;
        }
        let tree = DominatorTree::compute(&Graph::from_edges(found.len(), Block::new(0), &inner_edges));
        for &number in tree.preorder() {
            if let Some(parent) = tree.immediate_dominator(number) {
                self.attach(found[number.index()], found[parent.index()]);
            }
        }
        outer_edges
    }

    fn attach(&mut self, block: Block, parent: Block) {
        self.detach(block);
        let (slot, depth) = (self.nodes[parent].children.len(), self.depth(parent) + 1);
        self.nodes[parent].children.push(block);
        let node = &mut self.nodes[block];
        (node.parent, node.slot, node.depth) = (Some(parent), slot, Some(depth));
        self.reachable_count += 1;
    }

    fn detach(&mut self, block: Block) {
        let Some(parent) = self.nodes[block].parent.take() else { return };
        let slot = self.nodes[block].slot;
        self.nodes[parent].children.swap_remove(slot);
        if let Some(&sibling) = self.nodes[parent].children.get(slot) {
            self.nodes[sibling].slot = slot;
        }
        self.nodes[block].depth = None;
        self.reachable_count -= 1;
    }

    /// Parents before their children, without `top`.
    fn descendants(&self, top: Block) -> Vec<Block> {
        let mut found = self.nodes[top].children.clone();
        let mut next = 0;
        while let Some(&block) = found.get(next) {
            found.extend(&self.nodes[block].children);
            next += 1;
        }
        found
    }

    fn common_dominator(&self, mut first: Block, mut second: Block) -> Block {
        while first != second {
            let deeper = if self.depth(first) > self.depth(second) { &mut first } else { &mut second };
            *deeper = self.parent(*deeper).expect("both blocks are reachable");
        }
        first
    }

    fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth.unwrap_or(NONE)
    }
}
