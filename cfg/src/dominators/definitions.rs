//! Dominance between values and instructions.

use super::DominatorTree;
use crate::{Block, Cfg, Divergence, Inst, Ssa, SsaVisitor, Value};
use cranelift_entity::SecondaryMap;

/// A block, and a step in it: 0 for its parameters, then one for each instruction.
type Place = (Block, u32);

/// Where each value and each instruction is.
#[derive(Clone, Debug)]
pub struct Definitions {
    values: SecondaryMap<Value, Option<Place>>,
    instructions: SecondaryMap<Inst, Option<Place>>,
}

struct Recorder {
    definitions: Definitions,
    place: Place,
}

impl Definitions {
    /// Visits every block once.
    pub fn compute(cfg: &dyn Cfg, ssa: &dyn Ssa) -> Self {
        let definitions =
            Self { values: SecondaryMap::with_capacity(ssa.value_count()), instructions: SecondaryMap::new() };
        let mut recorder = Recorder { definitions, place: (cfg.entry(), 0) };
        for block in cfg.blocks() {
            recorder.place = (block, 0);
            ssa.visit_block(block, &mut recorder);
        }
        recorder.definitions
    }

    /// The block that defines the value. A constant has none.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.values[value].map(|(block, _)| block)
    }

    /// Whether the value is defined on every path to `user`, which may then use it. A constant always is. The arguments
    /// of an edge are used by its terminator.
    pub fn value_dominates(&self, tree: &DominatorTree, value: Value, user: Inst) -> bool {
        self.values[value].is_none_or(|definition| self.precedes(tree, definition, user))
    }

    /// Whether `first` runs before `second` on every path to `second`. No instruction dominates itself.
    pub fn instruction_dominates(&self, tree: &DominatorTree, first: Inst, second: Inst) -> bool {
        self.instructions[first].is_some_and(|place| self.precedes(tree, place, second))
    }

    fn precedes(&self, tree: &DominatorTree, (block, step): Place, later: Inst) -> bool {
        self.instructions[later].is_some_and(|(later_block, later_step)| {
            tree.dominates(block, later_block) && (block != later_block || step < later_step)
        })
    }
}

impl SsaVisitor for Recorder {
    fn parameter(&mut self, value: Value, _: Divergence) {
        self.definitions.values[value] = Some(self.place);
    }

    fn instruction(&mut self, instruction: Inst, results: &[Value], _: &[Value], _: Divergence) {
        self.place.1 += 1;
        self.definitions.instructions[instruction] = Some(self.place);
        results.iter().for_each(|&result| self.definitions.values[result] = Some(self.place));
    }

    fn terminator(&mut self, instruction: Inst, operands: &[Value], divergence: Divergence) {
        self.instruction(instruction, &[], operands, divergence);
    }

    fn edge(&mut self, _: &[Value]) {}
}
