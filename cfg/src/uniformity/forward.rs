//! The forward graph: the blocks in order, with a latch after each cycle that takes its back edges.
//!
//! Every edge then points forward. A latch leads on to the exits of its cycle, since a lane that goes round will leave
//! by one of them. Those edges are not stored, for an edge may leave any number of cycles: like the edges out of any
//! other interval of nodes, they are found on demand.

use crate::support::{Lists, MaxTree, NONE};
use crate::{Block, Cfg, Cycle, CycleNest};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// The position of the block whose parameters take the arguments: for a latch, the header.
    pub position: u32,
    /// The cycle whose latch this is.
    pub latch_of: Option<Cycle>,
    /// The last of the edges to it, which are linked by [`Edge::previous`].
    pub last_edge: u32,
    /// The end of the longest interval from this node that can be entered only here, and holds whole cycles only as
    /// far as it holds their latches.
    region_end: u32,
    /// Whether no edge passes over it.
    pub is_cut: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub source: u32,
    pub target: u32,
    /// The edge before this one to the same target.
    pub previous: u32,
}

/// Nodes are named by their index, edges by their index among all edges sorted by source.
pub(super) struct ForwardGraph {
    pub nodes: Buffer<Node>,
    pub edges: Lists<Edge>,
    /// By position.
    block_nodes: Buffer<u32>,
    /// By cycle.
    latch_nodes: Buffer<u32>,
    /// For each edge, the source of the next edge to its target, or else that target. An edge is the last to its target
    /// out of an interval exactly if this lies beyond the interval.
    reaches: MaxTree,
}

impl ForwardGraph {
    pub fn new(cfg: &dyn Cfg, cycles: &CycleNest) -> Self {
        let (mut nodes, block_nodes, latch_nodes) = number_nodes(cycles);
        let mut edges = Lists::with_capacity(nodes.len(), 2 * nodes.len());
        let mut reaches = Buffer::with_capacity(2 * nodes.len());
        for source in 0..nodes.len() as u32 {
            let Node { position, latch_of, .. } = nodes[source as usize];
            let block = cycles.order()[position as usize];
            let targets = if latch_of.is_none() { cfg.edge_targets(block) } else { &[] };
            edges.push(targets.iter().map(|&target| {
                let target = arrival(cycles, &block_nodes, &latch_nodes, block, target);
                let previous = std::mem::replace(&mut nodes[target as usize].last_edge, reaches.len() as u32);
                if previous != NONE {
                    reaches[previous as usize] = source;
                }
                reaches.push(target);
                Edge { source, target, previous }
            }));
        }
        let mut graph = Self { nodes, edges, block_nodes, latch_nodes, reaches: MaxTree::new(reaches.into_iter()) };
        graph.find_regions_and_cuts();
        graph
    }

    fn find_regions_and_cuts(&mut self) {
        let mut first_sources = Buffer::filled(NONE, self.nodes.len());
        let mut open: Buffer<u32> = Buffer::with_capacity(self.nodes.len());
        let mut furthest = 0;
        for index in 0..self.nodes.len() {
            let node = &mut self.nodes[index];
            node.is_cut = furthest <= index as u32;
            let first =
                if node.latch_of.is_some() { self.block_nodes[node.position as usize] } else { first_sources[index] };
            while let Some(start) = open.pop_if(|start| *start > first) {
                self.nodes[start as usize].region_end = index as u32;
            }
            open.push(index as u32);
            for edge in &self.edges[index] {
                first_sources[edge.target as usize] = first_sources[edge.target as usize].min(edge.source);
                furthest = furthest.max(edge.target);
            }
        }
    }

    pub fn node_of(&self, cycles: &CycleNest, block: Block) -> u32 {
        self.block_nodes[cycles.position(block)]
    }

    /// The node at which lanes from `from` get to `to`: the latch, if `to` is a header that does not lie ahead.
    pub fn arrival(&self, cycles: &CycleNest, from: Block, to: Block) -> u32 {
        arrival(cycles, &self.block_nodes, &self.latch_nodes, from, to)
    }

    /// From the header to the latch, both included.
    pub fn cycle_nodes(&self, cycle: Cycle) -> Range<u32> {
        let latch = self.latch_nodes[cycle.index()];
        self.block_nodes[self.nodes[latch as usize].position as usize]..latch + 1
    }

    /// The nodes that lanes at this one cover as one group: its region, or for a latch its cycle.
    pub fn covered_from(&self, node: u32) -> Range<u32> {
        let Node { latch_of, region_end, .. } = self.nodes[node as usize];
        latch_of.map_or(node..region_end, |cycle| self.cycle_nodes(cycle))
    }

    pub fn edge(&self, edge: u32) -> Edge {
        self.edges.items()[edge as usize]
    }

    /// For each node beyond the interval that an edge from it leads to, the last such edge.
    pub fn edges_leaving(&self, nodes: Range<u32>) -> impl Iterator<Item = u32> {
        let mut edges = self.edges.span(nodes.start as usize..nodes.end as usize);
        std::iter::from_fn(move || self.reaches.next_at_least(&mut edges, nodes.end)).map(|edge| edge as u32)
    }
}

fn number_nodes(cycles: &CycleNest) -> (Buffer<Node>, Buffer<u32>, Buffer<u32>) {
    let count = cycles.order().len() + cycles.cycle_count();
    let node = |position: usize, latch_of| Node {
        position: position as u32,
        latch_of,
        last_edge: NONE,
        region_end: count as u32,
        is_cut: false,
    };
    let mut nodes = Buffer::with_capacity(count);
    let mut block_nodes = Buffer::with_capacity(cycles.order().len());
    let mut latch_nodes = Buffer::filled(NONE, cycles.cycle_count());
    for (position, &block) in cycles.order().iter().enumerate() {
        block_nodes.push(nodes.len() as u32);
        nodes.push(node(position, None));
        let enclosing = std::iter::successors(cycles.cycle_of(block), |&cycle| cycles.parent(cycle));
        for cycle in enclosing.take_while(|&cycle| cycles.interval(cycle).end == position + 1) {
            latch_nodes[cycle.index()] = nodes.len() as u32;
            nodes.push(node(cycles.interval(cycle).start, Some(cycle)));
        }
    }
    (nodes, block_nodes, latch_nodes)
}

fn arrival(cycles: &CycleNest, block_nodes: &[u32], latch_nodes: &[u32], from: Block, to: Block) -> u32 {
    match cycles.cycle_of(to) {
        Some(cycle) if cycles.position(to) <= cycles.position(from) => latch_nodes[cycle.index()],
        _ => block_nodes[cycles.position(to)],
    }
}
