//! Finds the cycles, inner ones first, and collapses each into one node.
//!
//! This is Havlak's algorithm ("Nesting of reducible and irreducible loops", 1997) with Ramalingam's repair of its
//! quadratic case ("Identifying loops in almost linear time", 1999): an edge stays hidden until the search leaves the
//! common ancestor of its ends, so an edge that enters many cycles is still looked at once.

use crate::support::{Chains, DisjointSets, NONE};
use crate::{Block, Cfg};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

/// The graph without its back edges, as one acyclic graph for the top level and one for the inside of each cycle.
///
/// Nodes are the blocks, by their own numbers, and after them the cycles.
pub(super) struct Collapsed {
    pub root: u32,
    /// The header of each cycle.
    pub headers: Buffer<Block>,
    /// The edges that are not back edges, with each end raised to the level that holds both. Those of one block are
    /// listed last first.
    pub edges: Buffer<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Visit {
    /// In preorder; `NONE` until the search arrives.
    number: u32,
    is_on_path: bool,
    /// The cycle that the block heads, or else the block itself.
    node: u32,
    /// The header of the cycle that took the block in.
    taken_by: u32,
}

struct Search {
    visits: Buffer<Visit>,
    /// Each block's set is that of the outermost cycle found round it so far, and its header stands for the set.
    sets: DisjointSets,
    /// The sources of the back edges to each block.
    latches: Chains<u32>,
    /// The edges whose ends have each block as their nearest common ancestor.
    hidden: Chains<u32>,
    /// The edges into each set that are no longer hidden, and not yet inside a cycle.
    incoming: Chains<u32>,
    members: Buffer<u32>,
    headers: Buffer<Block>,
    /// Between blocks at first, and between nodes once they are raised.
    edges: Buffer<(u32, u32)>,
}

pub(super) fn collapse(cfg: &dyn Cfg) -> Collapsed {
    let count = cfg.block_count();
    let mut search = Search {
        visits: (0..count as u32).map(|node| Visit { number: NONE, is_on_path: false, node, taken_by: NONE }).collect(),
        sets: DisjointSets::new(count),
        latches: Chains::new(count, 0),
        hidden: Chains::new(count, 2 * count),
        incoming: Chains::new(count, 2 * count),
        members: Buffer::new(),
        headers: Buffer::new(),
        edges: Buffer::with_capacity(2 * count),
    };
    search.run(cfg);
    for block in 0..count as u32 {
        while search.raise_edge_into(block).is_some() {}
    }
    Collapsed { root: search.visits[cfg.entry().index()].node, headers: search.headers, edges: search.edges }
}

impl Search {
    fn run(&mut self, cfg: &dyn Cfg) {
        let mut numbers = 0..;
        let mut enter = |visits: &mut [Visit], block: Block| {
            let number = numbers.next().expect("the range has no end");
            visits[block.index()] = Visit { number, is_on_path: true, ..visits[block.index()] };
            (block.as_u32(), number, 0..cfg.edge_targets(block).len())
        };
        let mut path = Buffer::from_iter([enter(&mut self.visits, cfg.entry())]);
        while let Some((block, _, edges)) = path.last_mut() {
            let block = *block;
            let Some(target) = edges.next_back().map(|edge| cfg.edge_targets(Block::from_u32(block))[edge]) else {
                path.pop();
                self.leave(block);
                continue;
            };
            let visit = self.visits[target.index()];
            if visit.is_on_path {
                self.latches.push(target.as_u32(), block);
                continue;
            }
            let ancestor = if visit.number == NONE {
                path.push(enter(&mut self.visits, target));
                block
            } else {
                path[path.partition_point(|&(_, number, _)| number < visit.number) - 1].0
            };
            self.hidden.push(ancestor, self.edges.len() as u32);
            self.edges.push((block, target.as_u32()));
        }
    }

    fn leave(&mut self, block: u32) {
        self.visits[block as usize].is_on_path = false;
        while let Some(edge) = self.hidden.pop(block) {
            self.incoming.push(self.sets.find(self.edges[edge as usize].1), edge);
        }
        if self.latches.iter(block).next().is_some() {
            self.collapse_cycle(block);
        }
    }

    /// Walks back from the latches to the header.
    fn collapse_cycle(&mut self, header: u32) {
        while let Some(latch) = self.latches.pop(header) {
            let set = self.sets.find(latch);
            self.take_in(set, header);
        }
        let mut next = 0;
        while let Some(&member) = self.members.get(next) {
            while let Some(source) = self.raise_edge_into(member) {
                self.take_in(source, header);
            }
            next += 1;
        }
        for member in self.members.drain(..) {
            self.sets.merge_into(member, header);
        }
        self.visits[header as usize].node = (self.visits.len() + self.headers.len()) as u32;
        self.headers.push(Block::from_u32(header));
    }

    fn take_in(&mut self, set: u32, header: u32) {
        if set != header && std::mem::replace(&mut self.visits[set as usize].taken_by, header) != header {
            self.members.push(set);
        }
    }

    /// Raises one more edge into `set` to the current level, and gives the set of its source.
    fn raise_edge_into(&mut self, set: u32) -> Option<u32> {
        let edge = &mut self.edges[self.incoming.pop(set)? as usize];
        let source = self.sets.find(edge.0);
        *edge = (self.visits[source as usize].node, self.visits[set as usize].node);
        Some(source)
    }
}
