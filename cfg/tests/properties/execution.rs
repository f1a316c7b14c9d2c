//! Uniformity against execution. Each thread runs alone, and threads are converged where they run the same block in
//! the same iteration of every cycle round it.

use crate::graphs::{EdgesToEntry, for_random_graphs};
use crate::program::Program;
use cranelift_entity::EntityRef;
use gpuc_cfg::{Block, Cfg, Cycle, CycleNest, Divergence, Graph, Uniformity, Value};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

const THREADS: u64 = 8;
const BLOCKS_RUN: usize = 40;

/// The iteration of each cycle round a block, the outermost first.
type Iterations = Vec<(Cycle, u32)>;

/// Something that all threads must agree on wherever they are converged.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Value(Block, Value),
    Branch(Block),
    /// The iteration in which the cycle is left.
    Exit(Cycle),
}

fn hash(input: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}

struct Wave<'a> {
    graph: &'a Graph,
    nest: CycleNest,
    program: Program,
    uniformity: Uniformity,
    seen: BTreeMap<(Claim, Iterations), u64>,
}

impl Wave<'_> {
    fn agree(&mut self, claim: Claim, iterations: &[(Cycle, u32)], outcome: u64) {
        let key = (claim, iterations.to_vec());
        assert!(self.seen.get(&key).is_none_or(|&earlier| earlier == outcome), "{key:?} in {:?}", self.program);
        self.seen.insert(key, outcome);
    }

    fn run(&mut self, thread: u64) {
        let mut values: Vec<u64> = (0..self.program.value_count as u64).collect();
        let (mut block, mut iterations) = (self.graph.entry(), Iterations::new());
        self.enter(block, &mut iterations);
        for _ in 0..BLOCKS_RUN {
            let code = self.program[block].clone();
            let read = |values: &[u64], operands: &[Value]| {
                hash(operands.iter().map(|value| values[value.index()]).collect::<Vec<_>>())
            };
            let now = hash((block, &iterations));
            for step in &code.steps {
                values[step.result.index()] = match step.divergence {
                    Divergence::Source => hash((now, thread)),
                    Divergence::Never => now,
                    _ => hash((now, read(&values, &step.operands))),
                };
            }
            let used = code.steps.iter().flat_map(|step| step.operands.iter().chain([&step.result]));
            for &value in used.chain(&code.parameters).chain(&code.condition).chain(code.arguments.iter().flatten()) {
                if !self.uniformity.is_divergent_use(&self.nest, value, block) {
                    self.agree(Claim::Value(block, value), &iterations, values[value.index()]);
                }
            }
            let targets = self.graph.edge_targets(block);
            let Some(edge) = (hash((now, read(&values, &code.condition))) as usize).checked_rem(targets.len()) else {
                return;
            };
            if !self.uniformity.is_divergent_branch(block) {
                self.agree(Claim::Branch(block), &iterations, edge as u64);
            }
            block = targets[edge];
            let arguments: Vec<u64> = code.arguments[edge].iter().map(|argument| values[argument.index()]).collect();
            self.program[block]
                .parameters
                .iter()
                .zip(arguments)
                .for_each(|(parameter, bits)| values[parameter.index()] = bits);
            self.enter(block, &mut iterations);
        }
    }

    fn enter(&mut self, block: Block, iterations: &mut Iterations) {
        while let Some((cycle, count)) = iterations.pop_if(|(cycle, _)| !self.nest.contains(*cycle, block)) {
            if !self.uniformity.has_divergent_exit(cycle) {
                self.agree(Claim::Exit(cycle), iterations, count.into());
            }
        }
        if let Some((_, count)) = iterations.last_mut().filter(|(cycle, _)| self.nest.header(*cycle) == block) {
            *count += 1;
        }
        let round = self.nest.cycles().filter(|&cycle| self.nest.contains(cycle, block));
        iterations.extend(round.skip(iterations.len()).map(|cycle| (cycle, 0)));
    }
}

#[test]
fn converged_threads_agree_on_all_that_is_called_uniform() {
    for_random_graphs(6000, EdgesToEntry::Allowed, |graph, rng| {
        let (nest, program) = (CycleNest::compute(graph), Program::random(graph, rng));
        let uniformity = Uniformity::compute(graph, &program, &nest);
        let mut wave = Wave { graph, nest, program, uniformity, seen: BTreeMap::new() };
        (0..THREADS).for_each(|thread| wave.run(thread));
    });
}
