//! Spreads divergence until nothing changes. Operands go first and breadth first, which keeps chains of causes short.

use super::flow::Flow;
use super::forward::ForwardGraph;
use super::joins::{Finding, JoinFinder};
use super::{Cause, Uniformity};
use crate::support::{Forest, Lists, MaxTree};
use crate::{Block, Cfg, Cycle, CycleNest, Value};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Reused};
use std::collections::VecDeque;

struct Solver<'a> {
    cycles: &'a CycleNest,
    flow: Flow,
    causes: Buffer<Option<Cause>>,
    exit_causes: Buffer<Option<Block>>,
    /// What is divergent and has not been followed yet.
    values: Reused<VecDeque<u32>>,
    branches: Buffer<Block>,
    /// Made when the first divergent exit is found.
    escapes: Option<Escapes>,
    is_exact: bool,
}

/// The uses that lie outside the innermost cycle of their value.
struct Escapes {
    /// Value and user, by the node that defines the value.
    uses: Lists<(Value, u32)>,
    /// The node of each use that is not yet known to be divergent.
    nodes: MaxTree,
}

pub(super) fn solve(cfg: &dyn Cfg, cycles: &CycleNest, flow: Flow) -> Uniformity {
    let mut solver = Solver {
        cycles,
        causes: Buffer::filled(None, flow.homes.len() + cfg.block_count()),
        exit_causes: Buffer::filled(None, cycles.cycle_count()),
        values: Reused::new(),
        branches: Buffer::new(),
        escapes: None,
        is_exact: true,
        flow,
    };
    for source in std::mem::take(&mut solver.flow.sources) {
        solver.mark(source, Cause::Source);
    }
    solver.follow_values();
    // Without parameters and cycles, a branch has nothing to make divergent.
    let has_joins = cycles.cycle_count() > 0 || !solver.flow.arguments.items().is_empty();
    if has_joins && !solver.branches.is_empty() {
        solver.follow_branches(&ForwardGraph::new(cfg, cycles));
    }
    solver.finish()
}

impl Solver<'_> {
    #[inline]
    fn mark(&mut self, user: u32, cause: Cause) {
        if self.causes[user as usize].is_none() {
            self.causes[user as usize] = Some(cause);
            match self.flow.as_branch(user) {
                Some(block) => self.branches.push(block),
                None => self.values.push_back(user),
            }
        }
    }

    fn follow_values(&mut self) {
        while let Some(value) = self.values.pop_front() {
            while let Some(user) = self.flow.users.pop(value) {
                self.mark(user, Cause::Operand(Value::from_u32(value)));
            }
        }
    }

    fn follow_branches(&mut self, graph: &ForwardGraph) {
        let mut finder = JoinFinder::new(graph);
        let mut findings = Buffer::new();
        while let Some(branch) = self.branches.pop() {
            finder.walk(graph, graph.node_of(self.cycles, branch), &mut findings);
            for finding in findings.drain(..) {
                match finding {
                    Finding::Meeting(first, second) => self.compare_arguments(graph, first, second, branch),
                    Finding::DivergentExit(cycle) => self.mark_exit(graph, cycle, branch),
                }
            }
            self.follow_values();
        }
        self.is_exact = !finder.has_flooded();
    }

    fn compare_arguments(&mut self, graph: &ForwardGraph, first: u32, second: u32, branch: Block) {
        let position = graph.nodes[graph.edge(first).target as usize].position as usize;
        for index in 0..self.flow.parameters[position].len() {
            let argument = |edge: u32| self.flow.arguments[edge as usize][index];
            if let Some(parameter) = self.flow.parameters[position][index]
                && argument(first) != argument(second)
            {
                self.mark(parameter.as_u32(), Cause::Join(branch));
            }
        }
    }

    fn mark_exit(&mut self, graph: &ForwardGraph, cycle: Cycle, branch: Block) {
        if self.exit_causes[cycle.index()].is_some() {
            return;
        }
        self.exit_causes[cycle.index()] = Some(branch);
        let mut escapes = self.escapes.take().unwrap_or_else(|| Escapes::new(graph, self.cycles, &self.flow));
        let inside = graph.cycle_nodes(cycle);
        let mut candidates = escapes.uses.span(inside.start as usize..inside.end as usize);
        while let Some(index) = escapes.nodes.next_at_least(&mut candidates, inside.end) {
            escapes.nodes.remove(index);
            let (value, user) = escapes.uses.items()[index];
            self.mark(user, Cause::Temporal { value, cycle });
        }
        self.escapes = Some(escapes);
    }

    fn finish(self) -> Uniformity {
        let Self { cycles, flow: Flow { homes, .. }, causes, exit_causes, is_exact, .. } = self;
        let mut divergent_cycles: Buffer<Option<Cycle>> = Buffer::with_capacity(cycles.cycle_count());
        let mut divergent_nest = Forest::with_capacity(cycles.cycle_count());
        for cycle in cycles.cycles() {
            let above = cycles.parent(cycle).and_then(|parent| divergent_cycles[parent.index()]);
            divergent_cycles.push(exit_causes[cycle.index()].map(|_| cycle).or(above));
            divergent_nest.push(above.map(Cycle::as_u32));
        }
        Uniformity { value_count: homes.len(), causes, homes, exit_causes, divergent_cycles, divergent_nest, is_exact }
    }
}

impl Escapes {
    fn new(graph: &ForwardGraph, cycles: &CycleNest, flow: &Flow) -> Self {
        let mut found = Buffer::new();
        for (value, home) in flow.homes.iter().enumerate() {
            let Some((home, cycle)) = home.expand().and_then(|home| Some((home, cycles.cycle_of(home)?))) else {
                continue;
            };
            let outside = flow.users.iter(value as u32).filter(|&user| !cycles.contains(cycle, flow.block_of(user)));
            found.extend(outside.map(|user| (graph.node_of(cycles, home) as usize, (Value::new(value), user))));
        }
        let uses = Lists::group(graph.nodes.len(), found.into_iter());
        let node =
            |&(value, user): &(Value, u32)| graph.arrival(cycles, flow.block_of(value.as_u32()), flow.block_of(user));
        Self { nodes: MaxTree::new(uses.items().iter().map(node)), uses }
    }
}
