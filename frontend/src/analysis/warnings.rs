//! Warnings about what is legal and nearly always a mistake.

use crate::Diagnostic;
use crate::ir::{AtomicOperation, Block, Function, Intrinsic, Module, Opcode, Value};
use gpuc_cfg::{Cfg, ControlDependence, CycleNest, Graph, PostDominatorTree, Uniformity};
use rustc_hash::FxHashMap;

const DIVERGENT_BARRIER: &str = "this barrier is under a divergent branch, so some threads of the workgroup may not \
                                 reach it; `gpuc explain` shows why the branch is divergent";
const DIVERGENT_LANE: &str = "the number of the lane may differ between lanes, and the result is then undefined; \
                              `ds.bpermute` lets each lane choose its own";
const SPIN_LOCK: &str = "this lock is released after the loop that takes it, so the lane that holds it waits for ever \
                         for the others of its wave; release it inside the loop, or let one lane take it";

/// The likely mistakes of a function, in the order of its text. The analyses must be those of the function.
pub fn warnings(
    module: &Module,
    function: &Function,
    graph: &Graph,
    cycles: &CycleNest,
    uniformity: &Uniformity,
) -> Vec<Diagnostic> {
    use Intrinsic::{Barrier, ReadLane, WriteLane};
    let summary = function.summary();
    if !summary.has_any([Barrier, ReadLane, WriteLane]) && !summary.has_any([Opcode::CmpXchg, Opcode::AtomicRmw]) {
        return Vec::new();
    }
    let search = Search { module, function, graph, cycles, uniformity };
    let (mut barriers, mut locks, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for (block, instruction) in search.instructions() {
        match function[instruction].opcode {
            Opcode::Intrinsic(Intrinsic::Barrier) => barriers.push((block, instruction)),
            Opcode::Intrinsic(Intrinsic::ReadLane | Intrinsic::WriteLane) => {
                let is_divergent = uniformity.is_divergent_use(cycles, function.operands(instruction)[1], block);
                found.extend(is_divergent.then_some((instruction, DIVERGENT_LANE)));
            }
            Opcode::CmpXchg | Opcode::AtomicRmw if search.takes_lock(block, instruction) => {
                locks.push((block, instruction))
            }
            _ => {}
        }
    }
    found.extend(search.under_divergent_branches(barriers).map(|barrier| (barrier, DIVERGENT_BARRIER)));
    found.extend(search.released_too_late(locks).map(|lock| (lock, SPIN_LOCK)));
    let mut warnings: Vec<_> =
        found.into_iter().map(|(at, text)| Diagnostic::new(function[at].position, text)).collect();
    warnings.sort_by_key(|warning| warning.position.offset());
    warnings.dedup();
    warnings
}

struct Search<'a> {
    module: &'a Module,
    function: &'a Function,
    graph: &'a Graph,
    cycles: &'a CycleNest,
    uniformity: &'a Uniformity,
}

impl Search<'_> {
    fn instructions(&self) -> impl Iterator<Item = (Block, Value)> {
        let of_block = |&block: &Block| self.function.instructions(block).iter().map(move |&value| (block, value));
        self.cycles.order().iter().flat_map(of_block)
    }

    /// A path that never returns, such as that of a failed assertion, does not count as passing an instruction by.
    fn under_divergent_branches(&self, mut candidates: Vec<(Block, Value)>) -> impl Iterator<Item = Value> {
        let blocks = || self.cycles.order().iter().copied();
        if !candidates.is_empty() {
            let traps = |block| self.function.instructions(block).iter().any(|&value| self.is_trap(value));
            let targets = |block| if traps(block) { &[] } else { self.graph.edge_targets(block) }.iter().copied();
            let graph = Graph::new(self.graph.block_count(), self.graph.entry(), targets);
            let returns = |&block: &Block| {
                self.function[self.function.terminator(block)].opcode == Opcode::Return && !traps(block)
            };
            let tree = PostDominatorTree::compute_precise(&graph, &blocks().filter(returns).collect::<Vec<_>>());
            let is_controlled = ControlDependence::new(&tree)
                .controlled_by(blocks().filter(|&block| self.uniformity.is_divergent_branch(block)));
            candidates.retain(|&(block, _)| is_controlled.contains(block));
        }
        candidates.into_iter().map(|(_, instruction)| instruction)
    }

    /// Triton's assertions trap in inline assembly, and then branch on as if they had not.
    fn is_trap(&self, instruction: Value) -> bool {
        let statement = match self.function[instruction].opcode {
            Opcode::Trap => return true,
            Opcode::Assembly => Some(self.function[instruction].immediate),
            Opcode::Intrinsic(Intrinsic::AssemblyEffect | Intrinsic::AssemblyAccess) => {
                self.function.constant_bits(self.function.operands(instruction)[0])
            }
            _ => None,
        };
        let assembly = statement.and_then(|number| self.module.assembly(number));
        assembly.is_some_and(|assembly| assembly.code.split_whitespace().eq(["s_trap", "2"]))
    }

    /// Whether all lanes try to swap a constant into one address, in a loop that they leave one by one.
    fn takes_lock(&self, block: Block, instruction: Value) -> bool {
        let (node, operands) = (&self.function[instruction], self.function.operands(instruction));
        (node.opcode == Opcode::CmpXchg || node.access().operation == AtomicOperation::Xchg)
            && operands[1..].iter().all(|&value| self.function.constant_bits(value).is_some())
            && !self.uniformity.is_divergent_use(self.cycles, operands[0], block)
            && self.cycles.cycle_of(block).is_some_and(|cycle| self.uniformity.has_divergent_exit(cycle))
    }

    /// A lock under another divergent branch is left alone: that is how a kernel picks one lane to take it.
    fn released_too_late(&self, mut locks: Vec<(Block, Value)>) -> impl Iterator<Item = Value> {
        if !locks.is_empty() {
            let next_writes = self.next_writes();
            let tree = PostDominatorTree::compute(self.graph);
            locks.retain(|&(block, lock)| {
                let cycle = self.cycles.cycle_of(block).expect("a lock is taken in a loop");
                tree.post_dominates(block, self.function.entry())
                    && next_writes.get(&lock).is_some_and(|&release| !self.cycles.contains(cycle, release))
            });
        }
        locks.into_iter().map(|(_, instruction)| instruction)
    }

    /// For each write, the block of the next write in the order to the same address.
    fn next_writes(&self) -> FxHashMap<Value, Block> {
        let mut last_writes = FxHashMap::default();
        let writes = |&(_, value): &(Block, Value)| {
            matches!(self.function[value].opcode, Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg)
        };
        let link = |(block, write)| Some((last_writes.insert(self.function.operands(write)[0], write)?, block));
        self.instructions().filter(writes).filter_map(link).collect()
    }
}
