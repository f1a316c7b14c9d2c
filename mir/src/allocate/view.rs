//! What one register file sees of a function: its own operands, along a line of time.
//!
//! Time passes in layout order. Each block of the file's graph takes one step for its parameters,
//! and one for each instruction that has operands in the file.

use std::ops::Range;

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};

use super::RegisterFile;
use super::allocation::Point;
use crate::analysis::{Cycles, Liveness};
use crate::{
    Analyses, Block, ClobberId, Constraint, File, Function, Graph, Instruction, Operand, Properties, Register,
    RegisterSet, Value,
};

/// The number of a step.
pub(super) type Time = u32;

/// An instruction, or the start of a block.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub point: Point,
    first_operand: u32,
    definition_count: u8,
    use_count: u8,
    /// Where the parts of its definitions start, where those of its uses do, and where they end.
    part_bounds: [u32; 3],
    pub properties: Properties,
    /// `NONE` unless it clobbers registers of this file.
    pub clobbers: ClobberId,
}

impl Step {
    /// Its definitions, as indices of operands.
    pub fn definitions(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.definition_count as usize
    }

    /// The values that it defines, as indices of parts.
    pub fn defined_parts(&self) -> Range<usize> {
        self.part_bounds[0] as usize..self.part_bounds[1] as usize
    }

    /// The values that it uses, as indices of parts.
    pub fn used_parts(&self) -> Range<usize> {
        self.part_bounds[1] as usize..self.part_bounds[2] as usize
    }

    /// Its uses, as indices of operands.
    pub fn uses(&self) -> Range<usize> {
        self.definitions().end..self.definitions().end + self.use_count as usize
    }
}

/// An operand in this file.
#[derive(Clone, Copy)]
pub(super) struct FileOperand {
    /// Its number in the function.
    pub number: u32,
    first_part: u32,
    width: u8,
    /// A constraint that names a use counts only the uses in this file.
    pub constraint: Constraint,
    pub may_be_upper: bool,
}

impl FileOperand {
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
pub(super) struct Definition {
    pub time: Time,
    pub block: Block,
    /// Its bits, if it can be recomputed.
    pub constant: Option<u32>,
}

impl Default for Definition {
    fn default() -> Self {
        Self { time: 0, block: Block::new(0), constant: None }
    }
}

pub(super) struct View<'a> {
    pub function: &'a Function,
    pub file: File,
    pub description: &'a RegisterFile,
    pub graph: &'a Graph,
    pub cycles: &'a Cycles,
    pub liveness: &'a Liveness,
    /// The blocks of the graph.
    pub blocks: Buffer<Block>,
    /// When each block starts, and lastly when the function ends. Blocks outside the graph take no time.
    starts: Buffer<Time>,
    pub steps: Buffer<Step>,
    pub operands: Buffer<FileOperand>,
    pub parts: Buffer<Value>,
    definitions: Table<Value, Definition>,
}

impl<'a> View<'a> {
    pub fn new(function: &'a Function, analyses: &'a Analyses, file: File, description: &'a RegisterFile) -> Self {
        let (block_count, instruction_count) = (function.blocks().len(), function.instruction_count());
        let mut view = Self {
            function,
            file,
            description,
            graph: function.cfg_of(file),
            cycles: analyses.cycles(file),
            liveness: analyses.liveness(file),
            blocks: Buffer::with_capacity(block_count),
            starts: Buffer::with_capacity(block_count + 1),
            steps: Buffer::with_capacity(block_count + instruction_count),
            operands: Buffer::with_capacity(3 * instruction_count),
            parts: Buffer::with_capacity(4 * instruction_count),
            definitions: Table::sized(function.value_count()),
        };
        for block in function.blocks() {
            let start = view.duration();
            view.starts.push(start);
            if function.is_in_cfg_of(block, file) {
                view.add_block(block);
            }
        }
        let end = view.duration();
        view.starts.push(end);
        view
    }

    fn add_block(&mut self, block: Block) {
        self.blocks.push(block);
        for &parameter in self.graph.parameters(block) {
            self.definitions[parameter] = Definition { time: self.duration(), block, constant: None };
        }
        let mut point = Point::entry(self.function, block);
        let start = self.empty_step(point);
        self.steps.push(start);
        for instruction in self.function.instructions(block) {
            point = point.next();
            if instruction.contents.contains(self.file.into()) || self.clobbers_of(instruction) != ClobberId::NONE {
                self.add_instruction(block, point, instruction);
            }
        }
    }

    #[inline]
    fn clobbers_of(&self, instruction: &Instruction) -> ClobberId {
        let id = instruction.operation.clobbers;
        if id == ClobberId::NONE || self.function.clobbered(id, self.file).is_empty() { ClobberId::NONE } else { id }
    }

    /// The registers that `step` destroys.
    pub fn clobbered(&self, step: &Step) -> RegisterSet {
        self.function.clobbered(step.clobbers, self.file)
    }

    /// Those of them that no result of `step` is pinned to.
    pub fn clobbered_beside_results(&self, step: &Step) -> RegisterSet {
        let unpin = |set: RegisterSet, result: &FileOperand| match result.constraint {
            Constraint::Pinned(first) => set - (usize::from(first)..usize::from(first) + result.width()).into(),
            _ => set,
        };
        self.operands[step.definitions()].iter().fold(self.clobbered(step), unpin)
    }

    fn empty_step(&self, point: Point) -> Step {
        let (first_operand, part_bounds) = (self.operands.len() as u32, [self.parts.len() as u32; 3]);
        Step {
            point,
            first_operand,
            definition_count: 0,
            use_count: 0,
            part_bounds,
            properties: Properties::empty(),
            clobbers: ClobberId::NONE,
        }
    }

    #[inline(always)]
    fn add_instruction(&mut self, block: Block, point: Point, instruction: &Instruction) {
        let mut step = self.empty_step(point);
        step.definition_count = self.add_operands(instruction, instruction.definition_indices());
        step.part_bounds[1] = self.parts.len() as u32;
        step.use_count = self.add_operands(instruction, instruction.use_indices());
        step.part_bounds[2] = self.parts.len() as u32;
        step.properties = instruction.operation.properties;
        step.clobbers = self.clobbers_of(instruction);
        let upper = self.description.upper_operands(&instruction.operation);
        if upper != 0 {
            let first = instruction.definition_indices().start as u32;
            for operand in &mut self.operands[step.definitions().start..] {
                operand.may_be_upper = upper.checked_shr(operand.number - first).is_some_and(|bits| bits & 1 != 0);
            }
        }
        let defined = Definition { time: self.duration(), block, constant: None };
        for &value in &self.parts[step.defined_parts()] {
            self.definitions[value] = defined;
        }
        if instruction.has(Properties::RECOMPUTABLE) {
            self.function
                .constants(instruction)
                .for_each(|(value, bits)| self.definitions[value].constant = Some(bits));
        }
        self.steps.push(step);
    }

    /// Adds those of the operands with these `numbers` that are in the file, and says how many they are.
    #[inline(always)]
    fn add_operands(&mut self, instruction: &Instruction, numbers: Range<usize>) -> u8 {
        let (function, first) = (self.function, self.operands.len());
        for (number, operand) in (numbers.start..).zip(&function.operands[numbers]) {
            if function.file(operand) == Some(self.file) {
                self.add_operand(instruction, number, operand);
            }
        }
        (self.operands.len() - first) as u8
    }

    #[inline(always)]
    fn add_operand(&mut self, instruction: &Instruction, number: usize, operand: &Operand) {
        let constraint = match operand.constraint() {
            Constraint::Tied(index) => self.renumber(instruction, index).map_or(Constraint::Any, Constraint::Tied),
            Constraint::Reusing(index) => {
                self.renumber(instruction, index).map_or(Constraint::Any, Constraint::Reusing)
            }
            other => other,
        };
        let (first_part, width) = (self.parts.len() as u32, operand.width() as u8);
        self.operands.push(FileOperand { number: number as u32, first_part, width, constraint, may_be_upper: false });
        match self.function.parts(operand) {
            &[only] => self.parts.push(only),
            parts => self.parts.extend_from_slice(parts),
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

    pub fn definition_of(&self, value: Value) -> &Definition {
        &self.definitions[value]
    }

    /// The values of one operand.
    pub fn values(&self, operand: usize) -> &[Value] {
        &self.parts[self.operands[operand].parts()]
    }

    /// The steps of `block`, which is in the graph.
    pub fn steps_of(&self, block: Block) -> &[Step] {
        let times = self.times(block);
        &self.steps[times.start as usize..times.end as usize]
    }

    /// Makes the scalar uses of `step` that have the same values read the same registers, as far as their constraints
    /// allow.
    pub fn unify_uses(&self, step: &Step, registers: &mut [Register]) {
        if self.file == File::Vector {
            return;
        }
        let is_bound = |&operand: &usize| {
            let tie = Constraint::Tied((operand - step.uses().start) as u8);
            matches!(self.operands[operand].constraint, Constraint::Pinned(_))
                || self.operands[step.definitions()].iter().any(|definition| definition.constraint == tie)
        };
        for operand in step.uses().filter(|operand| !is_bound(operand)) {
            let mut equals = step.uses().filter(|&other| self.values(other) == self.values(operand));
            let leader = equals.clone().find(is_bound).or_else(|| equals.next()).unwrap_or(operand);
            registers[self.operands[operand].number as usize] = registers[self.operands[leader].number as usize];
        }
    }

    /// For each value, when an operand that may be in the upper bank last reads it, or else 0.
    pub fn last_upper_uses(&self) -> Table<Value, Time> {
        let mut times = Table::<Value, Time>::new();
        for (time, step) in (0..).zip(&self.steps) {
            let uses = self.operands[step.uses()].iter().filter(|operand| operand.may_be_upper);
            uses.flat_map(|operand| &self.parts[operand.parts()]).for_each(|&value| times[value] = time);
        }
        times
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
