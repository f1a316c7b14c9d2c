//! The cycle nest of one CFG, seen as intervals of the layout.

use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use gpuc_cfg::{Cycle, CycleNest};

use crate::{Block, Edge, File, Function, Graph};

/// The blocks of a cycle: `header..=last`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub header: Block,
    pub last: Block,
}

/// A CFG without a back edge needs no nest.
pub(crate) struct Cycles(Option<CycleNest>);

fn extent(nest: &CycleNest, cycle: Cycle) -> Extent {
    let blocks = nest.blocks(cycle);
    Extent { header: blocks[0], last: blocks[blocks.len() - 1] }
}

impl Cycles {
    pub fn compute(function: &Function, file: File) -> Self {
        let graph = function.cfg_of(file);
        Self(graph.edges().any(|edge| graph.target(edge) <= graph.source(edge)).then(|| function.cycles_of(file)))
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Extent> {
        self.0.as_ref().and_then(|nest| Some(extent(nest, nest.cycle_of(block)?)))
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.0.as_ref().and_then(|nest| Some(nest.depth(nest.cycle_of(block)?))).unwrap_or(0)
    }

    /// As [`CycleNest::outermost_where`].
    pub fn outermost(&self, block: Block, accept: impl Fn(Extent) -> bool) -> Option<Extent> {
        let nest = self.0.as_ref()?;
        nest.outermost_where(block, |cycle| accept(extent(nest, cycle))).map(|cycle| extent(nest, cycle))
    }

    /// The last block in which a value defined in `definition` may be live for the sake of a use in `user`.
    pub fn reach(&self, definition: Block, user: Block) -> Block {
        self.outermost(user, |cycle| cycle.header > definition).map_or(user, |cycle| cycle.last)
    }

    /// The numbers of the blocks that the wave may run while lanes wait on the thread edge `edge`.
    pub fn waiting_span(&self, graph: &Graph, edge: Edge) -> RangeInclusive<usize> {
        let (source, target) = (graph.source(edge), graph.target(edge));
        let left = self.outermost(source, |cycle| target < cycle.header || cycle.last < target);
        let first = left.map_or(source.index() + 1, |cycle| cycle.header.index());
        let repeated = self.innermost(target).filter(|_| target <= source);
        first..=repeated.map_or_else(|| target.index() - 1, |cycle| cycle.last.index())
    }
}
