//! Uniformity against its definition, with a whole walk of an explicit forward graph for each branch.

use crate::graphs::{EdgesToEntry, for_random_graphs, graph};
use crate::program::Program;
use cranelift_entity::EntityRef;
use fastrand::Rng;
use gpuc_cfg::{Block, Cause, Cfg, Cycle, CycleNest, Divergence, Graph, Ssa, Uniformity, Value};
use std::collections::{BTreeMap, BTreeSet};

/// A node of the forward graph: a position, then 0 for its block, or a number that grows outward for a latch after it.
type Node = (usize, u32);
type Edge = (Block, usize);

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Edge(usize),
    Join(Node),
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Divergent {
    values: BTreeSet<Value>,
    branches: BTreeSet<Block>,
    exits: BTreeSet<Cycle>,
}

struct Definition<'a> {
    graph: &'a Graph,
    nest: &'a CycleNest,
    program: &'a Program,
    homes: BTreeMap<Value, Block>,
    found: Divergent,
}

impl<'a> Definition<'a> {
    fn solve(graph: &'a Graph, nest: &'a CycleNest, program: &'a Program) -> Self {
        let mut definition = Self { graph, nest, program, homes: program.homes(), found: Divergent::default() };
        loop {
            let before = definition.found.clone();
            nest.order().iter().for_each(|&block| definition.visit(block));
            if definition.found == before {
                return definition;
            }
        }
    }

    /// The cycles with a divergent exit that hold the value and not the user, the outermost first.
    fn cycles_left(&self, value: Value, user: Block) -> impl Iterator<Item = Cycle> {
        let home = self.homes.get(&value).copied();
        let is_left = move |&cycle: &Cycle| {
            home.is_some_and(|home| self.nest.contains(cycle, home)) && !self.nest.contains(cycle, user)
        };
        self.found.exits.iter().copied().filter(is_left)
    }

    fn any_divergent(&self, values: &[Value], user: Block) -> bool {
        values.iter().any(|&value| self.found.values.contains(&value) || self.cycles_left(value, user).next().is_some())
    }

    fn visit(&mut self, block: Block) {
        let (code, targets) = (&self.program[block], self.graph.edge_targets(block));
        for step in &code.steps {
            let inherits = step.divergence == Divergence::Inherited && self.any_divergent(&step.operands, block);
            self.found.values.extend((inherits || step.divergence == Divergence::Source).then_some(step.result));
        }
        for (&target, arguments) in targets.iter().zip(&code.arguments) {
            for (&parameter, &argument) in self.program[target].parameters.iter().zip(arguments) {
                self.found.values.extend(self.any_divergent(&[argument], target).then_some(parameter));
            }
        }
        if targets.len() > 1 && self.any_divergent(&code.condition, block) && self.found.branches.insert(block) {
            self.spread_labels(block);
        }
    }

    fn target(&self, (from, index): Edge) -> Block {
        self.graph.edge_targets(from)[index]
    }

    fn node(&self, edge: Edge) -> Node {
        let to = self.target(edge);
        match self.nest.cycle_headed_by(to).filter(|&cycle| self.nest.contains(cycle, edge.0)) {
            Some(cycle) => (self.nest.interval(cycle).end - 1, u32::MAX - self.nest.depth(cycle)),
            None => (self.nest.position(to), 0),
        }
    }

    fn edges(&self, block: Block) -> impl Iterator<Item = Edge> + use<> {
        (0..self.graph.edge_targets(block).len()).map(move |index| (block, index))
    }

    fn spread_labels(&mut self, branch: Block) {
        let mut pending: BTreeMap<Node, Vec<(Edge, Label)>> = BTreeMap::new();
        for edge in self.edges(branch) {
            pending.entry(self.node(edge)).or_default().push((edge, Label::Edge(edge.1)));
        }
        while let Some((node, arrivals)) = pending.pop_first() {
            let (first, mut label) = arrivals[0];
            let block = self.target(first);
            if arrivals.iter().any(|arrival| arrival.1 != label) {
                label = Label::Join(node);
                for (index, &parameter) in self.program[block].parameters.iter().enumerate() {
                    let argument = |(from, edge): Edge| self.program[from].arguments[edge][index];
                    let differs = arrivals.iter().any(|arrival| argument(arrival.0) != argument(first));
                    self.found.values.extend(differs.then_some(parameter));
                }
            }
            let mut onward: Vec<Edge> = self.edges(block).collect();
            if let Some(cycle) = self.nest.cycle_of(block).filter(|_| node.1 > 0) {
                let left_apart =
                    |&((from, _), other): &(Edge, Label)| other != label && self.nest.contains(cycle, from);
                self.found.exits.extend(pending.values().flatten().any(left_apart).then_some(cycle));
                onward = self.nest.blocks(cycle).iter().flat_map(|&inside| self.edges(inside)).collect();
                onward.retain(|&edge| !self.nest.contains(cycle, self.target(edge)));
            }
            onward.into_iter().for_each(|edge| pending.entry(self.node(edge)).or_default().push((edge, label)));
        }
    }
}

fn analyse(graph: &Graph, nest: &CycleNest, program: &Program) -> (Uniformity, Divergent) {
    let uniformity = Uniformity::compute(graph, program, nest);
    let found = Divergent {
        values: (0..program.value_count()).map(Value::new).filter(|&value| uniformity.is_divergent(value)).collect(),
        branches: graph.blocks().filter(|&block| uniformity.is_divergent_branch(block)).collect(),
        exits: nest.cycles().filter(|&cycle| uniformity.has_divergent_exit(cycle)).collect(),
    };
    (uniformity, found)
}

/// How many steps lead from a cause to a source, unless there are more than `limit`.
fn steps_to_source(uniformity: &Uniformity, cause: Cause, limit: usize) -> Option<usize> {
    let earlier = |cause: &Cause| match *cause {
        Cause::Operand(value) => uniformity.cause(value),
        Cause::Join(branch) => uniformity.branch_cause(branch),
        Cause::Temporal { cycle, .. } => uniformity.branch_cause(uniformity.exit_cause(cycle)?),
        _ => None,
    };
    std::iter::successors(Some(cause), earlier).take(limit).position(|cause| cause == Cause::Source)
}

#[test]
fn uniformity_is_exactly_its_definition() {
    for_random_graphs(20_000, EdgesToEntry::Allowed, |graph, rng| {
        let (nest, program) = (CycleNest::compute(graph), Program::random(graph, rng));
        let (uniformity, found) = analyse(graph, &nest, &program);
        assert!(uniformity.is_exact());
        let definition = Definition::solve(graph, &nest, &program);
        assert_eq!(found, definition.found, "{program:?}");
        for (&value, user) in definition.homes.keys().zip(nest.order().iter().copied().cycle()) {
            let expected = definition.cycles_left(value, user).next();
            assert_eq!(uniformity.temporal_cycle(&nest, value, user), expected);
            assert_eq!(uniformity.is_temporally_divergent(&nest, value, user), expected.is_some());
            let limit = 2 * program.value_count();
            assert!(uniformity.cause(value).is_none_or(|cause| steps_to_source(&uniformity, cause, limit).is_some()));
        }
    });
}

/// Each block leads to the next, and most also to a far one.
fn tangle(rng: &mut Rng, count: usize, backward_percent: u32) -> Graph {
    let mut edges: Vec<_> = (1..count).map(|to| (to - 1, to)).collect();
    for from in 1..count - 1 {
        let far = if rng.u32(0..100) < backward_percent {
            from.saturating_sub(rng.usize(0..8)).max(1)
        } else {
            from + rng.usize(1..200)
        };
        edges.extend((far / 1500 == from / 1500 && far < count).then_some((from, far)));
    }
    graph(count, &edges)
}

#[test]
fn a_tangle_that_uses_up_the_steps_loses_no_divergence() {
    let mut is_ever_coarser = false;
    for seed in 0..2 {
        let mut rng = Rng::with_seed(seed);
        let graph = tangle(&mut rng, 1700, 10 * seed as u32);
        let (nest, program) = (CycleNest::compute(&graph), Program::random(&graph, &mut rng));
        let ((uniformity, found), expected) =
            (analyse(&graph, &nest, &program), Definition::solve(&graph, &nest, &program).found);
        assert!(found.values.is_superset(&expected.values) && found.branches.is_superset(&expected.branches));
        assert!(found.exits.is_superset(&expected.exits));
        assert!(found == expected || !uniformity.is_exact());
        is_ever_coarser |= found != expected;
    }
    assert!(is_ever_coarser, "no graph was large enough to be flooded");
}

#[test]
fn an_inner_trip_count_is_judged_relative_to_the_outer_loop() {
    let graph = graph(5, &[(0, 1), (1, 2), (2, 2), (2, 3), (3, 1), (3, 4)]);
    let (nest, [entry, outer, inner, latch]) = (CycleNest::compute(&graph), [0, 1, 2, 3].map(Block::new));
    let exits_apart = |is_triangular: bool| {
        let mut program = Program::new();
        let lane = program.add_step(entry, &[], Divergence::Source);
        let [row, column] = [outer, inner].map(|header| program.add_parameter(header));
        let next_column = program.add_step(inner, &[column], Divergence::Inherited);
        let next_row = program.add_step(latch, &[row], Divergence::Inherited);
        program.blocks[inner].condition = vec![next_column, if is_triangular { row } else { lane }];
        for (block, argument) in
            [(entry, Value::new(0)), (outer, Value::new(0)), (inner, next_column), (latch, next_row)]
        {
            program.blocks[block].arguments = vec![vec![argument], vec![]];
            program.blocks[block].arguments.truncate(graph.edge_targets(block).len());
        }
        let within = Uniformity::compute_within(&graph, &program, &nest, nest.cycle_of(outer).unwrap());
        [Uniformity::compute(&graph, &program, &nest), within]
            .map(|found| found.has_divergent_exit(nest.cycle_of(inner).unwrap()))
    };
    assert_eq!(exits_apart(true), [false, true]);
    assert_eq!(exits_apart(false), [true, false]);
}
