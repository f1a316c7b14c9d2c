//! Finds an order with less pressure, from the end of a block to its start.
//!
//! A node whose results take more room than its operands is lazy: it goes right before the first node that needs it.
//! An operand weighs nothing if it outlives the block anyway. One with several readers is shared among them. One with a
//! single reader weighs what its own node's operands do, if that is lazy too and no store or barrier holds it back.
//!
//! The other nodes keep their order, or else the one that makes the fewest values live goes next. A tiled matrix
//! product so comes to finish with each tile that it has loaded before it loads another.

use gpuc_buffers::Buffer;

use super::graph::{Graph, NONE, Node, NodeIndex};
use super::model::Pipe;
use super::pressure::Counts;

/// Among how many nodes the next is chosen. The largest tiles of Triton's products have 64 accumulators.
const CHOICES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Freedom {
    /// The nodes that are not lazy may change their order.
    pub chooses: bool,
    /// Loads of slow memory may go later. A front end that pipelined a loop put them where they are.
    pub sinks_loads: bool,
}

struct Relief<'a> {
    graph: &'a Graph<'a>,
    freedom: Freedom,
    /// For each node, what its operands weigh for each unit of weight of its results, up to 1. It is lazy below that.
    ratios: Buffer<f32>,
    /// For each lazy node, the longest chain of lazy nodes that ends in it.
    heights: Buffer<u32>,
    /// For each node, the first that must follow it, and the first such that is fixed.
    followers: Buffer<(NodeIndex, NodeIndex)>,
    /// For each node, how many of its edges within its region lead to nodes that are not placed.
    successors: Buffer<u32>,
    is_placed: Buffer<bool>,
    /// For each local value, whether a placed node reads it.
    is_live: Buffer<bool>,
    /// The lazy nodes that can be placed.
    lazy: Buffer<NodeIndex>,
    /// The others, in order, from `frontier` on. Only those are looked at.
    choices: Buffer<NodeIndex>,
    frontier: NodeIndex,
}

fn weigh(counts: Counts) -> f32 {
    (counts.vectors + counts.lower) as f32 + 0.5 * counts.scalars as f32
}

pub(super) fn relieve(graph: &Graph, freedom: Freedom) -> Buffer<NodeIndex> {
    let count = graph.nodes.len();
    let mut relief = Relief {
        graph,
        freedom,
        ratios: Buffer::with_capacity(count),
        heights: Buffer::with_capacity(count),
        followers: Buffer::filled((NONE, NONE), count),
        successors: Buffer::filled(0, count),
        is_placed: Buffer::filled(false, count),
        is_live: Buffer::filled(false, graph.locals.len()),
        lazy: Buffer::new(),
        choices: Buffer::new(),
        frontier: 0,
    };
    for edge in graph.edges.iter().rev() {
        let (first, first_fixed) = &mut relief.followers[edge.from as usize];
        *first = edge.to;
        *first_fixed = if graph.nodes[edge.to as usize].is_fixed() { edge.to } else { *first_fixed };
    }
    graph.nodes.iter().for_each(|node| relief.find_ratio(node));
    let mut order = Buffer::with_capacity(count);
    for region in graph.regions().rev() {
        let end = count - order.len();
        relief.order_region((end - region.len()) as NodeIndex, region, &mut order);
    }
    order.reverse();
    order
}

impl Relief<'_> {
    fn stays(&self, node: &Node) -> bool {
        node.cost.pipe == Pipe::Memory && !self.freedom.sinks_loads
    }

    fn find_ratio(&mut self, node: &Node) {
        let (needed, _) = self.followers[self.ratios.len()];
        let burden = |&index: &u32| {
            let local = &self.graph.locals[index as usize];
            let can_come_along = |_: &&f32| self.followers[local.definer as usize].1 >= needed;
            let own = self.ratios.get(local.definer as usize).filter(can_come_along).copied().unwrap_or(1.0);
            weigh(local.weight) * if local.readers == 1 { own } else { 1.0 / local.readers as f32 }
        };
        let ratio = self.graph.operands(node).iter().map(burden).sum::<f32>() / weigh(node.results);
        let is_lazy = ratio < 1.0 && !node.is_fixed() && !self.stays(node);
        self.ratios.push(if is_lazy { ratio } else { 1.0 });
        let below = self.graph.edges_to(node).iter().map(|edge| self.heights[edge.from as usize]).max();
        self.heights.push(if is_lazy { below.unwrap_or(0) + 1 } else { 0 });
    }

    fn is_lazy(&self, index: NodeIndex) -> bool {
        self.ratios[index as usize] < 1.0
    }

    fn order_region(&mut self, first: NodeIndex, region: &[Node], order: &mut Vec<NodeIndex>) {
        let graph = self.graph;
        let inner_edges = |node| graph.edges_to(node).iter().filter(|edge| edge.from >= first);
        region.iter().flat_map(inner_edges).for_each(|edge| self.successors[edge.from as usize] += 1);
        self.frontier = first + region.len() as NodeIndex;
        for index in first..self.frontier {
            if self.is_lazy(index) && self.successors[index as usize] == 0 {
                self.lazy.push(index);
            }
        }
        while let Some(index) = self.lazy.pop().or_else(|| self.choose(first)) {
            let node = &graph.nodes[index as usize];
            order.push(index);
            self.is_placed[index as usize] = true;
            graph.operands(node).iter().for_each(|&local| self.is_live[local as usize] = true);
            let lazy_before = self.lazy.len();
            for edge in inner_edges(node) {
                self.successors[edge.from as usize] -= 1;
                match self.successors[edge.from as usize] {
                    0 if self.is_lazy(edge.from) => self.lazy.push(edge.from),
                    0 if edge.from >= self.frontier => {
                        let place = self.choices.partition_point(|&other| other > edge.from);
                        self.choices.insert(place, edge.from);
                    }
                    _ => {}
                }
            }
            // The longest chain runs first, while the other operands take no room yet (Sethi and Ullman, 1970).
            self.lazy[lazy_before..]
                .sort_unstable_by_key(|&lazy| (std::cmp::Reverse(self.heights[lazy as usize]), lazy));
        }
    }

    /// The next node that is not lazy, in a region that starts at `first`.
    fn choose(&mut self, first: NodeIndex) -> Option<NodeIndex> {
        let wanted = if self.freedom.chooses { CHOICES } else { 1 };
        while self.choices.len() < wanted && self.frontier > first {
            self.frontier -= 1;
            let index = self.frontier as usize;
            if !self.is_placed[index] && !self.is_lazy(self.frontier) && self.successors[index] == 0 {
                self.choices.push(self.frontier);
            }
        }
        let mut best = (f32::MAX, 0);
        for (place, &index) in self.choices.iter().enumerate().take(wanted).filter(|_| wanted > 1) {
            let node = &self.graph.nodes[index as usize];
            let growth = if place > 0 && self.stays(node) { f32::MAX } else { self.growth(node) };
            best = if growth < best.0 { (growth, place) } else { best };
            if best.0 <= 0.0 {
                break;
            }
        }
        (!self.choices.is_empty()).then(|| self.choices.remove(best.1))
    }

    /// About how much more would be live before `node`, and the lazy nodes that only it needs, than after it.
    fn growth(&self, node: &Node) -> f32 {
        let weight = |&index: &u32| {
            let local = &self.graph.locals[index as usize];
            let can_come_along = |_: &&f32| {
                let (_, fixed) = self.followers[local.definer as usize];
                local.readers == 1 && self.is_placed.get(fixed as usize).is_none_or(|&is_placed| is_placed)
            };
            let own = self.ratios.get(local.definer as usize).filter(can_come_along).copied().unwrap_or(1.0);
            if self.is_live[index as usize] { 0.0 } else { weigh(local.weight) * own }
        };
        self.graph.operands(node).iter().map(weight).sum::<f32>() - weigh(node.results)
    }
}
