//! Finds the loops, which are the cycles with one entry, and chooses those that a round of a step works on.
//!
//! A round changes loops of which none holds another, so that the analyses it started with stay good for all of them.

mod body;
mod close;
mod copy;
mod counter;
mod hoist;
mod plan;
mod rotate;
mod unroll;

pub(super) use counter::Counter;
pub(super) use hoist::hoist;
pub(super) use plan::Unroller;
pub(super) use rotate::rotate;

use crate::edit::{Convergence, IncomingEdges, has_back_edge};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::Cycle;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Block, Edge, Function, Value};
use std::ops::Range;

/// A loop with more levels of loops inside it is left alone, which keeps the cost of deep nests linear.
const MOST_HEIGHT: u32 = 5;

#[derive(Default)]
pub(super) struct Loops {
    /// One for each cycle, so each comes before those inside it.
    loops: Buffer<LoopData>,
    /// The back edges, and then the entering edges, of each loop, with their sources.
    edges: Buffer<(Block, Edge)>,
    /// The cycle nest's order of the blocks, and each one's position in it and innermost loop.
    order: Buffer<Block>,
    places: Buffer<(usize, Option<Cycle>)>,
}

#[derive(Clone)]
struct LoopData {
    parent: Option<Cycle>,
    positions: Range<usize>,
    back_edges: Range<usize>,
    entering_edges: Range<usize>,
    is_reducible: bool,
    height: u32,
}

/// One loop, with what can be asked about its blocks and edges.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    loops: &'a Loops,
    data: &'a LoopData,
    pub cycle: Cycle,
}

impl Loops {
    /// Needs the blocks in reverse post-order.
    pub fn find(function: &Function, analyses: &mut Analyses) -> Self {
        if !has_back_edge(function) {
            return Self::default();
        }
        let (flow, incoming) = (analyses.of(function), IncomingEdges::compute(function));
        let cycles = flow.cycles();
        let order = cycles.order().iter().copied().collect();
        let places = function.blocks().map(|block| (cycles.position(block), cycles.cycle_of(block))).collect();
        let (mut loops, mut edges) = (Buffer::new(), Buffer::<(Block, Edge)>::new());
        for cycle in cycles.cycles() {
            let header = cycles.header(cycle);
            let [back_edges, entering_edges] = [true, false].map(|is_inside| {
                let start = edges.len();
                edges.extend(incoming.of(header).iter().filter(|edge| cycles.contains(cycle, edge.0) == is_inside));
                start..edges.len()
            });
            let is_reducible = edges[back_edges.clone()].iter().all(|edge| flow.dominators().dominates(header, edge.0));
            let (parent, positions) = (cycles.parent(cycle), cycles.interval(cycle));
            loops.push(LoopData { parent, positions, back_edges, entering_edges, is_reducible, height: 0 });
        }
        for index in (0..loops.len()).rev() {
            if let LoopData { parent: Some(parent), height, .. } = loops[index] {
                loops[parent.index()].height = loops[parent.index()].height.max(height + 1);
            }
        }
        Self { loops, edges, order, places }
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// An optimiser moves the test of nearly every loop to its end.
    pub fn are_mostly_tested_first(&self, function: &Function) -> bool {
        2 * self.all().filter(|&shape| rotate::is_tested_first(function, shape)).count() > self.loops.len()
    }

    fn shape(&self, cycle: Cycle) -> Shape<'_> {
        Shape { loops: self, data: &self.loops[cycle.index()], cycle }
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = Shape<'_>> {
        (0..self.loops.len()).map(|index| self.shape(Cycle::new(index)))
    }

    /// The innermost cycle round a block, which need not be a loop.
    pub fn innermost(&self, block: Block) -> Option<Shape<'_>> {
        Some(self.shape(self.places.get(block.index())?.1?))
    }

    pub fn headed_by(&self, block: Block) -> Option<Shape<'_>> {
        self.innermost(block).filter(|shape| shape.header() == block)
    }

    /// Whether a change to the CFG could give a cycle another header, and so let other threads meet.
    fn has_fragile_cycle(&self, function: &Function) -> bool {
        self.loops.iter().any(|data| !data.is_reducible) && Convergence::of(function).depends_on_edge_order()
    }

    /// The innermost loops for which `plan` has something.
    fn choose<'a, T>(&'a self, mut plan: impl FnMut(Shape<'a>) -> Option<T>) -> Vec<(Shape<'a>, T)> {
        let (mut chosen, mut holds_chosen) = (Vec::new(), Buffer::filled(false, self.loops.len()));
        for shape in self.all().rev() {
            let mut is_busy = holds_chosen[shape.cycle.index()];
            if !is_busy && let Some(work) = plan(shape) {
                chosen.push((shape, work));
                is_busy = true;
            }
            if let Some(parent) = shape.data.parent {
                holds_chosen[parent.index()] |= is_busy;
            }
        }
        chosen
    }
}

impl<'a> Shape<'a> {
    pub fn header(self) -> Block {
        self.blocks()[0]
    }

    /// The header first, and each block after those that dominate it.
    pub fn blocks(self) -> &'a [Block] {
        &self.loops.order[self.data.positions.clone()]
    }

    /// A block that has been added since the loops were found is in none.
    #[inline]
    pub fn contains(self, block: Block) -> bool {
        self.loops.places.get(block.index()).is_some_and(|(position, _)| self.data.positions.contains(position))
    }

    #[inline]
    pub fn defines(self, function: &Function, value: Value) -> bool {
        function.block_of(value).is_some_and(|block| self.contains(block))
    }

    fn instructions(self, function: &Function) -> impl Iterator<Item = Value> + Clone {
        self.blocks().iter().flat_map(|&block| function.instructions(block).iter().copied())
    }

    fn parent(self) -> Option<Self> {
        self.data.parent.map(|parent| self.loops.shape(parent))
    }

    fn is_innermost(self) -> bool {
        self.data.height == 0
    }

    fn can_change(self) -> bool {
        self.data.is_reducible && self.data.height <= MOST_HEIGHT
    }

    fn back_edges(self) -> &'a [(Block, Edge)] {
        &self.loops.edges[self.data.back_edges.clone()]
    }

    fn entering_edges(self) -> &'a [(Block, Edge)] {
        &self.loops.edges[self.data.entering_edges.clone()]
    }

    /// The only back edge of a loop, if it comes from no inner one. Its source is the last block.
    pub fn latch(self) -> Option<(Block, Edge)> {
        let &[(latch, edge)] = self.back_edges() else { return None };
        (self.data.is_reducible && self.loops.places[latch.index()].1 == Some(self.cycle)).then_some((latch, edge))
    }

    /// The only edge into a loop.
    pub fn entrance(self) -> Option<(Block, Edge)> {
        let &[entrance] = self.entering_edges() else { return None };
        self.data.is_reducible.then_some(entrance)
    }

    /// A block's edges that leave the loop.
    fn exits_of(self, function: &Function, block: Block) -> impl Iterator<Item = Edge> {
        function.outgoing_edges(block).iter().copied().filter(move |&edge| !self.contains(function.edge_target(edge)))
    }

    fn exit_count(self, function: &Function) -> usize {
        self.blocks().iter().map(|&block| self.exits_of(function, block).count()).sum()
    }
}
