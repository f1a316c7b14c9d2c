//! Names the values of one file, and says between which blocks each matters.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};
use rustc_hash::FxHashMap;

use super::facts::Name;
use crate::analysis::Cycles;
use crate::{Argument, Block, File, Function, Value};

/// It matters on entry to the blocks after `first`, up to `last`.
#[derive(Clone, Copy)]
struct Life {
    first: Block,
    last: Block,
    subject: Argument,
}

pub(super) struct Lives {
    /// By name.
    lives: Buffer<Life>,
    values: Table<Value, Name>,
    /// What the edges of each block pass.
    constants: FxHashMap<(Block, u32), Name>,
}

impl Lives {
    pub fn compute(function: &Function, file: File, cycles: &Cycles) -> Self {
        let (graph, entry) = (function.cfg_of(file), Block::new(0));
        let unused = |index| Life { first: entry, last: entry, subject: Argument::Value(Value::new(index)) };
        let mut lives: Buffer<Life> = (0..function.value_count()).map(unused).collect();
        for block in function.blocks() {
            let instructions = function.instructions(block).iter();
            for value in instructions.clone().flat_map(|it| function.defined_values(it)).chain(graph.parameters(block))
            {
                (lives[value.index()].first, lives[value.index()].last) = (block, block);
            }
            for value in instructions.flat_map(|it| function.used_values(it)).copied().chain(graph.passed_values(block))
            {
                let life = &mut lives[value.index()];
                life.last = life.last.max(cycles.reach(life.first, block));
            }
            let passed = graph.outgoing(block).iter().flat_map(|&edge| graph.arguments(edge)).map(|pair| pair.1);
            lives.extend(passed.filter(|it| it.value().is_none()).map(|subject| Life {
                first: block,
                last: block,
                subject,
            }));
        }
        lives.sort_by_key(|life| life.last);
        let (mut values, mut constants) = (Table::sized(function.value_count()), FxHashMap::default());
        for (name, life) in (0..).zip(&lives) {
            match life.subject {
                Argument::Value(value) => values[value] = name,
                Argument::Constant(bits) => _ = constants.insert((life.first, bits), name),
            }
        }
        Self { lives, values, constants }
    }

    pub fn count(&self) -> usize {
        self.lives.len()
    }

    pub fn of_value(&self, value: Value) -> Name {
        self.values[value]
    }

    /// Of what an edge from `source` passes.
    pub fn of_argument(&self, source: Block, argument: Argument) -> Name {
        match argument {
            Argument::Value(value) => self.values[value],
            Argument::Constant(bits) => self.constants[&(source, bits)],
        }
    }

    /// The names before this one have ended when `block` starts.
    pub fn first_at(&self, block: Block) -> Name {
        self.lives.partition_point(|life| life.last < block) as Name
    }

    pub fn starts_before(&self, name: Name, block: Block) -> bool {
        self.lives[name as usize].first < block
    }
}
