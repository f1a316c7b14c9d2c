//! Follows the lanes that one divergent branch parts, to find where they meet and which cycles they leave apart.
//!
//! Each edge of the branch starts a label, and labels move through the forward graph in order (after Rosemann, Moll and
//! Hack, "An abstract interpretation for SPMD divergence on reducible control flow graphs", 2021). A node that two
//! labels reach is a join, and starts a label of its own. A cycle has a divergent exit if its latch has one label and
//! an exit got another from inside the cycle.
//!
//! A label crosses a single-entry region in one step, and the walk ends when one label is left, so a branch of a
//! structured function takes a few steps however much it encloses. Walks in a tangle of long edges can be as long as
//! the function, so steps are rationed. A walk that runs out *floods* the nodes up to the next cut: each is taken to
//! be a join, and each latch to have a divergent exit. That is safe, and later walks stop at flooded nodes.

use super::forward::ForwardGraph;
use crate::Cycle;
use crate::support::{DisjointSets, NONE};
use gpuc_buffers::{Buffer, Reused};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The steps that a function starts with: enough that one of a few hundred blocks is never flooded.
const BASE_STEPS: usize = 1 << 18;
/// The steps that each edge of the function adds.
const STEPS_PER_EDGE: usize = 2;
/// The steps that each divergent branch adds.
const STEPS_PER_BRANCH: usize = 16;

/// What a walk finds.
#[derive(Clone, Copy)]
pub(super) enum Finding {
    /// Lanes from these two edges may run their common target together.
    Meeting(u32, u32),
    DivergentExit(Cycle),
}

/// The state of a node in the current walk.
#[derive(Clone, Copy)]
struct Mark {
    /// `NONE` if the walk has not got here. A label is named after the edge of the branch that it started at, or,
    /// numbered after all edges, its join.
    label: u32,
    is_join: bool,
    first_edge: u32,
    /// The label that arrived last, and one more than the node that it came from.
    latest: (u32, u32),
    /// One more than the last node from which any other label came.
    other_until: u32,
}

const UNREACHED: Mark = Mark { label: NONE, is_join: false, first_edge: NONE, latest: (NONE, 0), other_until: 0 };

pub(super) struct JoinFinder {
    marks: Buffer<Mark>,
    is_flooded: Buffer<bool>,
    pending: Reused<BinaryHeap<Reverse<u32>>>,
    /// How many pending nodes hold each label.
    holders: Buffer<u32>,
    live_labels: usize,
    /// Each stands for an edge, and for all earlier edges to its target whose source is at least the given node.
    arrivals: Buffer<(u32, u32)>,
    /// Runs of edges to one target that are known to meet. The earliest stands for the run.
    runs: DisjointSets,
    steps_left: usize,
}

impl JoinFinder {
    pub fn new(graph: &ForwardGraph) -> Self {
        let (nodes, edges) = (graph.nodes.len(), graph.edges.items().len());
        Self {
            marks: Buffer::filled(UNREACHED, nodes),
            is_flooded: Buffer::filled(false, nodes),
            pending: Reused::new(),
            holders: Buffer::filled(0, edges + nodes),
            live_labels: 0,
            arrivals: Buffer::new(),
            runs: DisjointSets::new(edges),
            steps_left: BASE_STEPS + STEPS_PER_EDGE * edges,
        }
    }

    pub fn has_flooded(&self) -> bool {
        self.is_flooded.contains(&true)
    }

    pub fn walk(&mut self, graph: &ForwardGraph, branch: u32, findings: &mut Buffer<Finding>) {
        self.steps_left += STEPS_PER_BRANCH;
        for edge in graph.edges.span(branch as usize..branch as usize + 1) {
            self.arrive(graph, edge as u32, edge as u32, branch, branch);
        }
        while self.live_labels > 1 {
            let Reverse(node) = self.pending.pop().expect("a live label has a holder");
            let label = self.marks[node as usize].label;
            self.release(label);
            if self.is_flooded[node as usize] {
                break;
            }
            if self.advance(graph, node, label, findings).is_none() {
                self.flood(graph, node, findings);
                break;
            }
        }
        self.report_meetings(graph, findings);
        self.reset(graph);
    }

    /// Moves a label across all that it covers from `node`. Fails when the steps run out.
    fn advance(&mut self, graph: &ForwardGraph, node: u32, label: u32, findings: &mut Buffer<Finding>) -> Option<()> {
        let covered = graph.covered_from(node);
        let latch_of = graph.nodes[node as usize].latch_of;
        let mut exits_apart = false;
        for edge in graph.edges_leaving(covered.clone()) {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let from = graph.edge(edge).source.max(node);
            exits_apart |= self.arrive(graph, edge, label, covered.start, from).other_until > covered.start;
        }
        findings.extend(latch_of.filter(|_| exits_apart).map(Finding::DivergentExit));
        Some(())
    }

    /// Takes a label from node `from` to the target of `edge`, on behalf of all sources from `first_source` on.
    fn arrive(&mut self, graph: &ForwardGraph, edge: u32, label: u32, first_source: u32, from: u32) -> Mark {
        let target = graph.edge(edge).target;
        self.arrivals.push((edge, first_source));
        let mut mark = self.marks[target as usize];
        if mark.label == NONE {
            (mark.label, mark.first_edge) = (label, edge);
            self.hold(label);
            self.pending.push(Reverse(target));
        } else if mark.label != label && !mark.is_join {
            self.release(mark.label);
            (mark.label, mark.is_join) = (graph.edges.items().len() as u32 + target, true);
            self.hold(mark.label);
        }
        if mark.latest.0 != label {
            mark.other_until = mark.latest.1;
        }
        mark.latest = (label, from + 1);
        self.marks[target as usize] = mark;
        mark
    }

    fn hold(&mut self, label: u32) {
        self.live_labels += usize::from(self.holders[label as usize] == 0);
        self.holders[label as usize] += 1;
    }

    fn release(&mut self, label: u32) {
        self.holders[label as usize] -= 1;
        self.live_labels -= usize::from(self.holders[label as usize] == 0);
    }

    fn flood(&mut self, graph: &ForwardGraph, start: u32, findings: &mut Buffer<Finding>) {
        for (index, node) in graph.nodes.iter().enumerate().skip(start as usize) {
            if std::mem::replace(&mut self.is_flooded[index], true) {
                break;
            }
            self.merge_run(graph, node.last_edge, 0, findings);
            findings.extend(node.latch_of.map(Finding::DivergentExit));
            if graph.nodes.get(index + 1).is_some_and(|next| next.is_cut) {
                self.merge_run(graph, graph.nodes[index + 1].last_edge, 0, findings);
                break;
            }
        }
    }

    fn report_meetings(&mut self, graph: &ForwardGraph, findings: &mut Buffer<Finding>) {
        for index in 0..self.arrivals.len() {
            let (edge, first_source) = self.arrivals[index];
            let mark = self.marks[graph.edge(edge).target as usize];
            if mark.is_join {
                self.merge_run(graph, edge, first_source, findings);
                if self.runs.find(edge) != self.runs.find(mark.first_edge) {
                    findings.push(Finding::Meeting(mark.first_edge, edge));
                }
            }
        }
    }

    /// Reports that `edge` meets the earlier edges to its target from `first_source` on, unless that is known.
    fn merge_run(&mut self, graph: &ForwardGraph, edge: u32, first_source: u32, findings: &mut Buffer<Finding>) {
        let mut earliest = self.runs.find(edge);
        loop {
            let previous = graph.edge(earliest).previous;
            if previous == NONE || graph.edge(previous).source < first_source {
                return;
            }
            findings.push(Finding::Meeting(previous, earliest));
            self.runs.merge_into(earliest, previous);
            earliest = self.runs.find(previous);
        }
    }

    fn reset(&mut self, graph: &ForwardGraph) {
        for Reverse(node) in self.pending.drain() {
            self.holders[self.marks[node as usize].label as usize] = 0;
        }
        self.live_labels = 0;
        for (edge, _) in self.arrivals.drain(..) {
            self.marks[graph.edge(edge).target as usize] = UNREACHED;
        }
    }
}
