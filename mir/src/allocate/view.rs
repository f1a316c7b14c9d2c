//! What one register file sees of a function: its own operands, along a line of time.
//!
//! Time passes in layout order. Each block of the file's graph takes one step for its parameters,
//! and one for each instruction that has operands in the file.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::RegisterFile;
use super::allocation::Point;
use crate::loops::Loops;
use crate::{Block, Constraint, File, Function, Graph, Instruction, Properties, Value};

/// The number of a step.
pub(super) type Time = u32;

/// An instruction, or the start of a block.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub point: Point,
    first_mention: u32,
    definition_count: u8,
    use_count: u8,
    pub writes_inactive_lanes: bool,
}

impl Step {
    /// Its definitions, as indices of mentions.
    pub fn definitions(&self) -> Range<usize> {
        self.first_mention as usize..self.first_mention as usize + self.definition_count as usize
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
        let first_mention = self.mentions.len() as u32;
        self.steps.push(Step { point, first_mention, definition_count: 0, use_count: 0, writes_inactive_lanes: false });
        for instruction in self.function.instructions(block) {
            point = point.next();
            self.add_instruction(block, point, instruction);
        }
    }

    fn add_instruction(&mut self, block: Block, point: Point, instruction: &Instruction) {
        let (first_mention, first_part) = (self.mentions.len() as u32, self.parts.len());
        let definition_count = self.add_mentions(instruction, instruction.definition_indices());
        if definition_count > 0 {
            let origin = Origin { time: self.duration(), block, constant: None };
            self.parts[first_part..].iter().for_each(|value| self.origins[value.index()] = origin);
            for (value, bits) in self.function.constants(instruction) {
                self.origins[value.index()].constant = Some(bits);
            }
        }
        let use_count = self.add_mentions(instruction, instruction.use_indices());
        if definition_count > 0 || use_count > 0 {
            let writes_inactive_lanes = instruction.has(Properties::WRITES_INACTIVE_LANES);
            self.steps.push(Step { point, first_mention, definition_count, use_count, writes_inactive_lanes });
        }
    }

    #[inline(always)]
    fn add_mentions(&mut self, instruction: &Instruction, operands: Range<usize>) -> u8 {
        let function = self.function;
        let mut count = 0;
        for (operand, number) in function.operands[operands.clone()].iter().zip(operands) {
            if function.file(operand) != Some(self.file) {
                continue;
            }
            let constraint = match operand.constraint() {
                Constraint::Tied(index) => self.renumber(instruction, index).map_or(Constraint::Any, Constraint::Tied),
                Constraint::Reusing(index) => {
                    self.renumber(instruction, index).map_or(Constraint::Any, Constraint::Reusing)
                }
                other => other,
            };
            let (first_part, width) = (self.parts.len() as u32, operand.width() as u8);
            self.mentions.push(Mention { operand: number as u32, first_part, width, constraint });
            match function.parts(operand) {
                &[single] => self.parts.push(single),
                parts => self.parts.extend_from_slice(parts),
            }
            count += 1;
        }
        count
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

    /// The parts of consecutive mentions.
    pub fn parts_of(&self, mentions: Range<usize>) -> Range<usize> {
        let start = |index| self.mentions.get(index).map_or(self.parts.len(), |next: &Mention| next.parts().start);
        start(mentions.start)..start(mentions.end)
    }

    /// The values that `block` reads, each with the time of the reading. Its edges read at its end.
    pub fn reads(&self, block: Block) -> impl Iterator<Item = (Value, Time)> {
        let times = self.times(block);
        let passed = self.graph.passed_values(block).map(move |value| (value, times.end));
        let used = self.times(block).flat_map(move |time| {
            self.parts[self.parts_of(self.steps[time as usize].uses())].iter().map(move |&value| (value, time))
        });
        used.chain(passed).filter(|(value, _)| !value.is_undefined())
    }
}
