//! What one register file sees of a function: its own operands, along a line of time.
//!
//! Time passes in layout order. Each block of the file's graph takes one step for its parameters,
//! and one for each instruction that has operands in the file.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::RegisterFile;
use super::allocation::Point;
use crate::loops::Loops;
use crate::{Block, Constraint, File, Function, Graph, Instruction, Operand, Properties, Register, Value};

/// The number of a step.
pub(super) type Time = u32;

/// An instruction, or the start of a block.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub point: Point,
    first_mention: u32,
    definition_count: u8,
    use_count: u8,
    /// Where the parts of its definitions start, where those of its uses do, and where they end.
    part_bounds: [u32; 3],
    pub properties: Properties,
}

impl Step {
    /// Its definitions, as indices of mentions.
    pub fn definitions(&self) -> Range<usize> {
        self.first_mention as usize..self.first_mention as usize + self.definition_count as usize
    }

    /// The values that it defines, as indices of parts.
    pub fn defined_parts(&self) -> Range<usize> {
        self.part_bounds[0] as usize..self.part_bounds[1] as usize
    }

    /// The values that it uses, as indices of parts.
    pub fn used_parts(&self) -> Range<usize> {
        self.part_bounds[1] as usize..self.part_bounds[2] as usize
    }

    /// Its uses, as indices of mentions.
    pub fn uses(&self) -> Range<usize> {
        self.definitions().end..self.definitions().end + self.use_count as usize
    }
}

/// An operand in this file.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    /// Its number in the function.
    pub operand: u32,
    first_part: u32,
    width: u8,
    /// A constraint that names a use counts only the uses in this file.
    pub constraint: Constraint,
}

impl Mention {
    pub fn width(&self) -> usize {
        self.width.into()
    }

    /// Its values, as indices of parts.
    pub fn parts(&self) -> Range<usize> {
        self.first_part as usize..self.first_part as usize + self.width()
    }
}

/// Where a value comes from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub time: Time,
    pub block: Block,
    /// Its bits, if it can be recomputed.
    pub constant: Option<u32>,
}

pub(super) struct View<'a> {
    pub function: &'a Function,
    pub file: File,
    pub description: &'a RegisterFile,
    pub graph: &'a Graph,
    pub loops: Loops,
    /// The blocks of the graph.
    pub blocks: Vec<Block>,
    /// When each block starts, and lastly when the function ends. Blocks outside the graph take no time.
    starts: Vec<Time>,
    pub steps: Vec<Step>,
    pub mentions: Vec<Mention>,
    pub parts: Vec<Value>,
    origins: Vec<Origin>,
}

impl<'a> View<'a> {
    pub fn new(function: &'a Function, file: File, description: &'a RegisterFile) -> Self {
        let (block_count, instruction_count) = (function.blocks().len(), function.instructions.items().len());
        let mut view = Self {
            function,
            file,
            description,
            graph: function.graph(file),
            loops: Loops::compute(function, file),
            blocks: Vec::with_capacity(block_count),
            starts: Vec::with_capacity(block_count + 1),
            steps: Vec::with_capacity(block_count + instruction_count),
            mentions: Vec::with_capacity(3 * instruction_count),
            parts: Vec::with_capacity(4 * instruction_count),
            origins: vec![Origin { time: 0, block: Block::new(0), constant: None }; function.value_count()],
        };
        for block in function.blocks() {
            view.starts.push(view.duration());
            if function.is_in_graph(block, file) {
                view.add_block(block);
            }
        }
        view.starts.push(view.duration());
        view
    }

    fn add_block(&mut self, block: Block) {
        self.blocks.push(block);
        for parameter in self.graph.parameters(block) {
            self.origins[parameter.index()] = Origin { time: self.duration(), block, constant: None };
        }
        let mut point = Point::entry(self.function, block);
        self.steps.push(self.empty_step(point));
        for instruction in self.function.instructions(block) {
            point = point.next();
            if instruction.contents.contains(self.file.into()) {
                self.add_instruction(block, point, instruction);
            }
        }
    }

    fn empty_step(&self, point: Point) -> Step {
        let (first_mention, part_bounds) = (self.mentions.len() as u32, [self.parts.len() as u32; 3]);
        Step { point, first_mention, definition_count: 0, use_count: 0, part_bounds, properties: Properties::empty() }
    }

    #[inline(always)]
    fn add_instruction(&mut self, block: Block, point: Point, instruction: &Instruction) {
        let mut step = self.empty_step(point);
        step.definition_count = self.add_mentions(instruction, instruction.definition_indices());
        step.part_bounds[1] = self.parts.len() as u32;
        step.use_count = self.add_mentions(instruction, instruction.use_indices());
        step.part_bounds[2] = self.parts.len() as u32;
        step.properties = instruction.operation.properties;
        let origin = Origin { time: self.duration(), block, constant: None };
        for value in &self.parts[step.defined_parts()] {
            self.origins[value.index()] = origin;
        }
        if instruction.has(Properties::RECOMPUTABLE) {
            self.function
                .constants(instruction)
                .for_each(|(value, bits)| self.origins[value.index()].constant = Some(bits));
        }
        self.steps.push(step);
    }

    /// Adds those of the operands with these `numbers` that are in the file, and says how many they are.
    #[inline(always)]
    fn add_mentions(&mut self, instruction: &Instruction, numbers: Range<usize>) -> u8 {
        let (function, first) = (self.function, self.mentions.len());
        for (number, operand) in (numbers.start..).zip(&function.operands[numbers]) {
            if function.file(operand) == Some(self.file) {
                self.add_mention(instruction, number, operand);
            }
        }
        (self.mentions.len() - first) as u8
    }

    #[inline(always)]
    fn add_mention(&mut self, instruction: &Instruction, number: usize, operand: &Operand) {
        let constraint = match operand.constraint() {
            Constraint::Tied(index) => self.renumber(instruction, index).map_or(Constraint::Any, Constraint::Tied),
            Constraint::Reusing(index) => {
                self.renumber(instruction, index).map_or(Constraint::Any, Constraint::Reusing)
            }
            other => other,
        };
        let (first_part, width) = (self.parts.len() as u32, operand.width() as u8);
        self.mentions.push(Mention { operand: number as u32, first_part, width, constraint });
        for &value in self.function.parts(operand) {
            self.parts.push(value);
        }
    }

    /// The index of a use among those in this file, if it is one of them.
    fn renumber(&self, instruction: &Instruction, index: u8) -> Option<u8> {
        let uses = &self.function.uses(instruction)[..=index.into()];
        let is_ours = |operand| self.function.file(operand) == Some(self.file);
        is_ours(&uses[usize::from(index)]).then(|| uses.iter().filter(|operand| is_ours(operand)).count() as u8 - 1)
    }

    /// The number of steps.
    pub fn duration(&self) -> Time {
        self.steps.len() as Time
    }

    /// The steps of `block`. The first defines its parameters.
    pub fn times(&self, block: Block) -> Range<Time> {
        self.starts[block.index()]..self.starts[block.index() + 1]
    }

    /// The blocks that start within `times`.
    pub fn blocks_starting(&self, times: Range<Time>) -> impl Iterator<Item = Block> {
        let first = self.blocks.partition_point(|&block| self.times(block).start < times.start);
        self.blocks[first..].iter().copied().take_while(move |&block| self.times(block).start < times.end)
    }

    pub fn origin(&self, value: Value) -> &Origin {
        &self.origins[value.index()]
    }

    /// The values of one mention.
    pub fn values(&self, mention: usize) -> &[Value] {
        &self.parts[self.mentions[mention].parts()]
    }

    /// The values that the instructions of `block` define or use.
    pub fn parts_of(&self, block: Block) -> &[Value] {
        let steps = self.steps_of(block);
        &self.parts[steps[0].defined_parts().start..steps[steps.len() - 1].used_parts().end]
    }

    /// The steps of `block`, which is in the graph.
    pub fn steps_of(&self, block: Block) -> &[Step] {
        let times = self.times(block);
        &self.steps[times.start as usize..times.end as usize]
    }

    /// Makes the uses of `step` that have the same values read the same registers, as far as their constraints allow.
    pub fn unify_uses(&self, step: &Step, registers: &mut [Register]) {
        let is_bound = |&mention: &usize| {
            let tie = Constraint::Tied((mention - step.uses().start) as u8);
            matches!(self.mentions[mention].constraint, Constraint::Pinned(_))
                || self.mentions[step.definitions()].iter().any(|definition| definition.constraint == tie)
        };
        for mention in step.uses().filter(|mention| !is_bound(mention)) {
            let mut equals = step.uses().filter(|&other| self.values(other) == self.values(mention));
            let leader = equals.clone().find(is_bound).or_else(|| equals.next()).unwrap_or(mention);
            registers[self.mentions[mention].operand as usize] = registers[self.mentions[leader].operand as usize];
        }
    }

    /// The values that `block` reads, each with the time of the reading. Its edges read at its end.
    pub fn reads(&self, block: Block) -> impl Iterator<Item = (Value, Time)> {
        let times = self.times(block);
        let passed = self.graph.passed_values(block).map(move |value| (value, times.end));
        let used = self.times(block).flat_map(move |time| {
            self.parts[self.steps[time as usize].used_parts()].iter().map(move |&value| (value, time))
        });
        used.chain(passed).filter(|(value, _)| !value.is_undefined())
    }
}
