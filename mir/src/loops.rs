//! The cycles of one graph, as the intervals of the layout that its back edges span.

use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;

use crate::{Block, Edge, File, Function, Graph};

/// The blocks `header..=last`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub header: Block,
    pub last: Block,
    /// 1 for an outermost loop.
    pub depth: u32,
    parent: Option<u32>,
    /// An ancestor, spaced as in Myers's applicative random-access stack, for searches in logarithmic time.
    skip: u32,
}

/// The loops of a graph. They nest properly.
pub(crate) struct Loops {
    loops: Vec<Loop>,
    /// For each block. It is empty if there are no loops.
    innermost: Vec<Option<u32>>,
}

impl Loops {
    pub fn compute(function: &Function, file: File) -> Self {
        let mut nest = Self { loops: Vec::new(), innermost: Vec::new() };
        let mut intervals = intervals(function, function.graph(file));
        if intervals.is_empty() {
            return nest;
        }
        nest.innermost.reserve(function.blocks().len());
        let mut current = None;
        for block in function.blocks() {
            while let Some(ended) = current.map(|index| nest.at(index)).filter(|open| open.last < block) {
                current = ended.parent;
            }
            if let Some((header, last)) = intervals.pop_if(|(header, _)| *header == block) {
                current = Some(nest.push(header, last, current));
            }
            nest.innermost.push(current);
        }
        nest
    }

    fn at(&self, index: u32) -> &Loop {
        &self.loops[index as usize]
    }

    fn push(&mut self, header: Block, last: Block, parent: Option<u32>) -> u32 {
        let index = self.loops.len() as u32;
        let (depth, skip) = parent.map_or((1, index), |parent| {
            let near = self.at(parent);
            let far = self.at(near.skip);
            let even = near.depth - far.depth == far.depth - self.at(far.skip).depth;
            (near.depth + 1, if even { far.skip } else { parent })
        });
        self.loops.push(Loop { header, last, depth, parent, skip });
        index
    }

    pub fn innermost(&self, block: Block) -> Option<&Loop> {
        self.innermost.get(block.index())?.map(|index| self.at(index))
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |innermost| innermost.depth)
    }

    /// The outermost loop round `block` that `accept` takes. It must take every loop inside one that it takes.
    pub fn outermost(&self, block: Block, accept: impl Fn(&Loop) -> bool) -> Option<&Loop> {
        let mut found = self.innermost(block).filter(|innermost| accept(innermost))?;
        while let Some(parent) = found.parent.map(|index| self.at(index)).filter(|parent| accept(parent)) {
            found = Some(self.at(found.skip)).filter(|far| accept(far)).unwrap_or(parent);
        }
        Some(found)
    }

    /// The last block in which a value defined in `definition` may be live for the sake of a use in `user`.
    pub fn reach(&self, definition: Block, user: Block) -> Block {
        self.outermost(user, |round| round.header > definition).map_or(user, |round| round.last)
    }

    /// The numbers of the blocks that the wave may run while lanes wait on the thread edge `edge`.
    pub fn waiting_span(&self, graph: &Graph, edge: Edge) -> RangeInclusive<usize> {
        let (source, target) = (graph.source(edge), graph.target(edge));
        let left = self.outermost(source, |round| target < round.header || round.last < target);
        let first = left.map_or(source.index() + 1, |round| round.header.index());
        let repeated = self.innermost(target).filter(|_| target <= source);
        first..=repeated.map_or_else(|| target.index() - 1, |round| round.last.index())
    }
}

/// Each header with the last block of its loop, the last header first.
fn intervals(function: &Function, graph: &Graph) -> Vec<(Block, Block)> {
    let mut intervals = Vec::new();
    let mut outermost: Vec<(Block, Block)> = Vec::new();
    for header in function.blocks().rev() {
        let latest = graph.incoming(header).iter().map(|&edge| graph.source(edge)).max();
        if let Some(mut last) = latest.filter(|&source| source >= header) {
            while let Some((_, inner_last)) = outermost.pop_if(|(inner, _)| *inner <= last) {
                last = last.max(inner_last);
            }
            outermost.push((header, last));
            intervals.push((header, last));
        }
    }
    intervals
}
