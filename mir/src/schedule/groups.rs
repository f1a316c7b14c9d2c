//! Follows the directives that ask for groups, or for interleaving.
//!
//! Each group takes the first instructions of its kinds that no other has. The members of a pipeline are put in order,
//! each after what it depends on, and edges then keep them so.

use gpuc_buffers::Buffer;

use super::graph::{Edge, Graph, NONE, NodeIndex};
use super::model::{Directive, Kinds};

/// What [`arrange`] gives.
pub(super) struct Arrangement {
    pub order: Buffer<NodeIndex>,
    /// They point forward in that order.
    pub edges: Buffer<Edge>,
}

struct Arranger<'a> {
    graph: &'a Graph<'a>,
    arrangement: Arrangement,
    is_placed: Buffer<bool>,
    /// The end of the region.
    end: NodeIndex,
    /// For each kind, the first node of the region that might be of that kind and not placed.
    cursors: [NodeIndex; u8::BITS as usize],
    path: Buffer<(NodeIndex, usize)>,
}

/// `None` if the block has no such directive.
pub(super) fn arrange(graph: &Graph) -> Option<Arrangement> {
    graph.directives.iter().find(|(_, directive)| !matches!(directive, Directive::Barrier(_)))?;
    let arrangement = Arrangement { order: Buffer::new(), edges: Buffer::new() };
    let is_placed = Buffer::filled(false, graph.nodes.len());
    let mut arranger = Arranger { graph, arrangement, is_placed, end: 0, cursors: [0; _], path: Buffer::new() };
    let mut directives = &graph.directives[..];
    for region in graph.regions() {
        let first = arranger.end;
        (arranger.end, arranger.cursors) = (first + region.len() as NodeIndex, [first; _]);
        let own;
        (own, directives) = directives.split_at(directives.partition_point(|&(node, _)| node < arranger.end));
        arranger.place_groups(own);
        if let Some(kinds) =
            own.iter().find_map(|it| if let Directive::Interleave(kinds) = it.1 { Some(kinds) } else { None })
        {
            let count = |kinds| region.iter().filter(|node| node.cost.kinds.intersects(kinds)).count();
            arranger.interleave(kinds, count(kinds), count(Kinds::MATRIX));
        }
        (first..arranger.end).for_each(|node| arranger.place(node));
    }
    Some(arranger.arrangement)
}

impl Arranger<'_> {
    fn place_groups(&mut self, directives: &[(NodeIndex, Directive)]) {
        let mut groups: Buffer<_> = directives
            .iter()
            .filter_map(|&(node, directive)| match directive {
                Directive::Group { kinds, size, pipeline } => Some((pipeline, node, kinds, size)),
                _ => None,
            })
            .collect();
        groups.sort_by_key(|&(pipeline, ..)| pipeline);
        for pipeline in groups.chunk_by(|first, second| first.0 == second.0) {
            let mut last = NONE;
            pipeline.iter().for_each(|&(_, end, kinds, size)| self.place_group(kinds, size.into(), end, &mut last));
        }
    }

    /// Each matrix instruction follows its share of the `others`, and one share is always ahead.
    fn interleave(&mut self, kinds: Kinds, others: usize, matrices: usize) {
        let (share, mut last) = (others.div_ceil(matrices.max(1)), NONE);
        for round in 0..matrices {
            self.place_group(kinds, if round == 0 { 2 * share } else { share }, self.end, &mut last);
            self.place_group(Kinds::MATRIX, 1, self.end, &mut last);
        }
    }

    /// Places up to `size` nodes from before `end`, each after the `last`.
    fn place_group(&mut self, kinds: Kinds, size: usize, end: NodeIndex, last: &mut NodeIndex) {
        for _ in 0..size {
            let Some(node) = kinds.iter().map(|kind| self.first_of(kind)).min().filter(|&node| node < end) else {
                return;
            };
            self.place(node);
            self.arrangement.edges.extend((*last != NONE).then_some(Edge { from: *last, to: node, latency: 0 }));
            *last = node;
        }
    }

    fn first_of(&mut self, kind: Kinds) -> NodeIndex {
        let cursor = &mut self.cursors[kind.bits().trailing_zeros() as usize];
        let suits = |node: usize| !self.is_placed[node] && self.graph.nodes[node].cost.kinds.contains(kind);
        *cursor = (*cursor..self.end).find(|&node| suits(node as usize)).unwrap_or(self.end);
        *cursor
    }

    /// Places `root` after all that it depends on, unless it has a place.
    fn place(&mut self, root: NodeIndex) {
        self.path.push((root, 0));
        while let Some((node, visited)) = self.path.pop() {
            let edges = &self.graph.edges_to(&self.graph.nodes[node as usize])[visited..];
            if let Some(index) = edges.iter().position(|edge| !self.is_placed[edge.from as usize]) {
                self.path.extend([(node, visited + index + 1), (edges[index].from, 0)]);
            } else if !std::mem::replace(&mut self.is_placed[node as usize], true) {
                self.arrangement.order.push(node);
            }
        }
    }
}
