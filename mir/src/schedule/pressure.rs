//! A cheap upper bound on the values that are live at each instruction.
//!
//! A value counts from its definition to its last use in the layout, or to the end of a loop that
//! uses it again.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use crate::analysis::Cycles;
use crate::{Block, File, Function, Value};

/// The index of an instruction among all those of the function.
pub(super) type Position = u32;

pub(super) struct Pressure {
    /// For each file, the values live after each instruction.
    pub live: [Vec<i32>; 2],
    /// For each value, the first instruction after which it is dead.
    ends: Vec<Position>,
}

impl Pressure {
    pub fn estimate(function: &Function) -> Self {
        let count = function.instruction_count();
        let mut walk = Walk {
            function,
            cycles: [File::Scalar, File::Vector].map(|file| Cycles::compute(function, file)),
            blocks: vec![None.into(); function.value_count()],
            ends: vec![0; function.value_count()],
            changes: [vec![0; count + 1], vec![0; count + 1]],
        };
        function.blocks().for_each(|block| walk.block(block));
        let Walk { blocks, ends, mut changes, .. } = walk;
        for (index, &end) in ends.iter().enumerate().filter(|&(index, _)| blocks[index].is_some()) {
            changes[function.class(Value::new(index)).file() as usize][end as usize] -= 1;
        }
        for counts in &mut changes {
            let mut live = 0;
            for count in counts {
                live += *count;
                *count = live;
            }
        }
        Self { live: changes, ends }
    }

    /// Follows a change in the order of the instructions of `block`.
    pub fn refresh(&mut self, function: &Function, block: Block) {
        const UNSEEN: Position = Position::MAX;
        let (positions, instructions) = (function.instructions.range(block.index()), function.instructions(block));
        let defined = |instruction| function.defined_values(instruction).iter();
        let used = |instruction| function.used_values(instruction).iter().filter(|value| !value.is_undefined());
        for value in instructions.iter().flat_map(|it| defined(it).chain(used(it))) {
            if positions.contains(&(self.ends[value.index()] as usize)) {
                self.ends[value.index()] = UNSEEN;
            }
        }
        let mut live = [0, 1].map(|file| self.live[file][positions.end - 1]);
        for (position, instruction) in positions.zip(instructions).rev() {
            [self.live[0][position], self.live[1][position]] = live;
            let mut ends_here = |value: &Value| {
                let end = &mut self.ends[value.index()];
                (*end == UNSEEN).then(|| *end = position as Position).is_some()
            };
            for value in defined(instruction) {
                live[function.class(*value).file() as usize] -= i32::from(!ends_here(value));
            }
            for value in used(instruction) {
                live[function.class(*value).file() as usize] += i32::from(ends_here(value));
            }
        }
    }

    pub fn peak(&self, file: File) -> i32 {
        self.most(file, 0..self.live[file as usize].len())
    }

    pub fn most(&self, file: File, positions: Range<usize>) -> i32 {
        self.live[file as usize][positions].iter().fold(0, |most, &count| most.max(count))
    }

    pub fn end(&self, value: Value) -> Position {
        self.ends[value.index()]
    }
}

struct Walk<'a> {
    function: &'a Function,
    cycles: [Cycles; 2],
    /// The block of each value's definition.
    blocks: Vec<PackedOption<Block>>,
    ends: Vec<Position>,
    changes: [Vec<i32>; 2],
}

impl Walk<'_> {
    fn block(&mut self, block: Block) {
        let function = self.function;
        let positions = function.instructions.range(block.index());
        for &parameter in function.graphs.iter().flat_map(|graph| graph.parameters(block)) {
            self.define(parameter, block, positions.start);
        }
        for (position, instruction) in positions.clone().zip(function.instructions(block)) {
            function.used_values(instruction).iter().for_each(|&value| self.read(value, block, position));
            function.defined_values(instruction).iter().for_each(|&value| self.define(value, block, position));
        }
        for graph in &function.graphs {
            graph.passed_values(block).for_each(|value| self.read(value, block, positions.end));
        }
    }

    #[inline]
    fn define(&mut self, value: Value, block: Block, position: usize) {
        (self.blocks[value.index()], self.ends[value.index()]) = (block.into(), position as Position);
        self.changes[self.function.class(value).file() as usize][position] += 1;
    }

    #[inline(always)]
    fn read(&mut self, value: Value, block: Block, mut position: usize) {
        let Some(definition) = self.blocks[value.index()].expand() else { return };
        if definition != block && self.ends[value.index()] as usize <= position {
            let cycles = &self.cycles[self.function.class(value).file() as usize];
            if let Some(cycle) = cycles.outermost(block, |cycle| cycle.header > definition) {
                position = self.function.instructions.range(cycle.last.index()).end;
            }
        }
        self.ends[value.index()] = self.ends[value.index()].max(position as Position);
    }
}
