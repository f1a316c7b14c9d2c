//! Orders the blocks: a topological sort of each level of the collapsed graph that is also a preorder of that level's
//! dominator tree.
//!
//! The nodes that are open form a path of that tree. When the last predecessor of a node is placed, its immediate
//! dominator is the deepest open node that was placed no later than its first predecessor, and it waits there.

use super::havlak::Collapsed;
use super::{Cycle, CycleNest};
use crate::Block;
use crate::support::{Chains, Forest, Lists, NONE};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

struct Layout<'a> {
    block_count: usize,
    headers: &'a [Block],
    targets: Lists<u32>,
    /// For each node, how many of its edges have a source that is not placed yet, and when the first was placed.
    waiting: Buffer<(u32, u32)>,
    /// The nodes that can be placed, at their immediate dominators.
    ready: Chains<u32>,
    /// Each open node, and when it was placed.
    open: Buffer<(u32, u32)>,
    clock: u32,
    current: Option<Cycle>,
    nest: CycleNest,
}

pub(super) fn lay_out(block_count: usize, collapsed: &Collapsed) -> CycleNest {
    let Collapsed { root, headers, edges } = collapsed;
    let node_count = block_count + headers.len();
    let mut waiting = Buffer::filled((0, NONE), node_count);
    edges.iter().for_each(|&(_, target)| waiting[target as usize].0 += 1);
    let mut layout = Layout {
        block_count,
        headers,
        targets: Lists::group(node_count, edges.iter().map(|&(source, target)| (source as usize, target))),
        waiting,
        ready: Chains::new(node_count, node_count),
        open: Buffer::with_capacity(node_count),
        clock: 0,
        current: None,
        nest: CycleNest {
            order: Buffer::with_capacity(block_count),
            positions: Buffer::filled(NONE, block_count),
            innermost: Buffer::filled(None.into(), block_count),
            intervals: Buffer::with_capacity(headers.len()),
            tree: Forest::with_capacity(headers.len()),
        },
    };
    layout.place(*root);
    while let Some(&(node, _)) = layout.open.last() {
        match layout.ready.pop(node) {
            Some(next) => layout.place(next),
            None => layout.close(node),
        }
    }
    layout.nest
}

impl Layout<'_> {
    fn place(&mut self, node: u32) {
        self.open_node(node);
        let position = self.nest.order.len() as u32;
        let mut block = Block::from_u32(node);
        if let Some(cycle) = block.index().checked_sub(self.block_count) {
            self.nest.tree.push(self.current.map(Cycle::as_u32));
            self.current = Some(Cycle::new(self.nest.intervals.len()));
            self.nest.intervals.push(position..position);
            block = self.headers[cycle];
            self.open_node(block.as_u32());
        }
        self.nest.positions[block.index()] = position;
        self.nest.innermost[block.index()] = self.current.into();
        self.nest.order.push(block);
    }

    fn open_node(&mut self, node: u32) {
        self.clock += 1;
        self.open.push((node, self.clock));
        for &target in &self.targets[node as usize] {
            let (missing, since) = &mut self.waiting[target as usize];
            (*missing, *since) = (*missing - 1, self.clock.min(*since));
            if *missing == 0 && *since == self.clock {
                self.ready.push(node, target);
            } else if *missing == 0 {
                let (dominator, _) = self.open[self.open.partition_point(|(_, placed)| placed <= since) - 1];
                self.ready.push(dominator, target);
            }
        }
    }

    fn close(&mut self, node: u32) {
        self.open.pop();
        // A header dominates the inside of its cycle, so the two end together.
        if let Some(cycle) = self.current.filter(|&cycle| self.nest.header(cycle).as_u32() == node) {
            self.nest.intervals[cycle.index()].end = self.nest.order.len() as u32;
            self.current = self.nest.parent(cycle);
        }
    }
}
