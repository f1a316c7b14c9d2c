//! A block as units that move whole, and what each of them has to follow.
//!
//! A unit is one instruction, or the run from the writer of a physical register to its last reader.
//! So no physical register is live between units, and any unit may go between any two others. The block's
//! opening keeps its order: the kernel's inputs, and all up to a write of a physical register whose value
//! from before the block was read.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::pressure::{Position, Pressure};
use crate::data::Contents;
use crate::{Block, Function, Instruction, Opcode, Operand, Physical, Properties, Value};

/// The index of a unit in its block.
pub(super) type UnitIndex = u32;

const NONE: u32 = u32::MAX;

const FIXED: Properties =
    Properties::EFFECTS.union(Properties::STORE).union(Properties::BARRIER).union(Properties::TERMINATOR);

#[derive(Clone)]
pub(super) struct Unit {
    pub start: Position,
    pub end: Position,
    /// Those of all its instructions.
    pub properties: Properties,
    /// How many units must keep their place before it: for the order of memory, or so that a
    /// loop's next value can take the register of the last.
    pub floor: UnitIndex,
    sources: Range<u32>,
}

impl Unit {
    pub fn instructions(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_fixed(&self) -> bool {
        self.properties.intersects(FIXED)
    }

    pub fn loads(&self) -> bool {
        self.properties.contains(Properties::LOAD)
    }
}

/// An instruction reads or writes a physical register.
struct Event {
    register: Physical,
    position: Position,
    writes: bool,
}

/// For each physical register, its last writer, or if it has none in the block yet, its first reader.
#[derive(Default)]
struct Events(SmallVec<[Event; 4]>);

impl Events {
    /// Gives the earliest writer of the registers among `uses`, or else `position`.
    fn read(&mut self, uses: &[Operand], position: Position) -> Position {
        let mut earliest = position;
        for register in uses.iter().filter_map(Operand::as_physical) {
            match self.0.iter().find(|event| event.register == register) {
                Some(event) if event.writes => earliest = earliest.min(event.position),
                Some(_) => {}
                None => self.0.push(Event { register, position, writes: false }),
            }
        }
        earliest
    }

    /// Says whether `definitions` replace a value from before the block that was read.
    fn write(&mut self, definitions: &[Operand], position: Position) -> bool {
        let mut replaces_input = false;
        for register in definitions.iter().filter_map(Operand::as_physical) {
            if let Some(index) = self.0.iter().position(|event| event.register == register) {
                replaces_input |= !self.0.swap_remove(index).writes;
            }
            self.0.push(Event { register, position, writes: true });
        }
        replaces_input
    }
}

pub(super) struct Units {
    pub list: Vec<Unit>,
    sources: Vec<UnitIndex>,
    /// The unit of each instruction of the block.
    of_instructions: Vec<UnitIndex>,
    /// The instruction that defined each value, in the blocks divided so far.
    definers: Vec<Position>,
}

impl Units {
    pub fn new(function: &Function) -> Self {
        let longest = function.blocks().map(|block| function.instructions(block).len()).max().unwrap_or(0);
        Self {
            list: Vec::with_capacity(longest),
            sources: Vec::with_capacity(2 * longest),
            of_instructions: Vec::with_capacity(longest),
            definers: vec![NONE; function.value_count()],
        }
    }

    /// The units whose results `unit` reads.
    pub fn sources(&self, unit: &Unit) -> &[UnitIndex] {
        &self.sources[unit.sources.start as usize..unit.sources.end as usize]
    }

    /// The unit of the instruction at `position`, if that has been divided with this block.
    pub fn at(&self, position: Position) -> Option<UnitIndex> {
        self.of_instructions.get(position.checked_sub(self.list[0].start)? as usize).copied()
    }

    /// Divides the first `length` instructions of `block`, and any more that are in a unit with them.
    pub fn divide(&mut self, function: &Function, block: Block, length: usize, pressure: &Pressure) {
        let opening = self.find_runs(function, block);
        let end = self.list[0].start + length as Position;
        self.list.truncate(self.list.partition_point(|unit| unit.start < end));
        self.sources.clear();
        self.of_instructions.clear();
        let mut stores = Stores::default();
        let opening = self.list.partition_point(|unit| unit.start < opening) as UnitIndex;
        for index in 0..self.list.len() as UnitIndex {
            let first_source = self.sources.len() as u32;
            let positions = self.list[index as usize].instructions();
            let (mut properties, mut floor) =
                if index < opening { (Properties::EFFECTS, index) } else { (Properties::empty(), opening) };
            for (position, instruction) in positions.clone().zip(&function.instructions.items()[positions]) {
                self.link(function, instruction, position as Position, index);
                properties |= instruction.operation.properties;
                floor = floor.max(stores.pass(instruction, index));
            }
            let unit = &mut self.list[index as usize];
            (unit.properties, unit.floor, unit.sources) = (properties, floor, first_source..self.sources.len() as u32);
        }
        self.keep_carried_values_apart(function, block, pressure);
    }

    /// For each unit, the first later one that it must not pass: a change to what it loads, or the terminator.
    pub fn ceilings(&self, function: &Function) -> Vec<UnitIndex> {
        let count = self.list.len() as UnitIndex;
        let terminators = self.list.last().is_some_and(|last| last.properties.contains(Properties::TERMINATOR)).into();
        // With the block turned round, a ceiling is a floor.
        let mut stores = Stores::default();
        let ceiling = |(mirrored, unit): (UnitIndex, &Unit)| {
            let instructions = function.instructions.items()[unit.instructions()].iter().rev();
            count - instructions.map(|it| stores.pass(it, mirrored)).fold(terminators, UnitIndex::max)
        };
        let mut ceilings: Vec<_> = (0..).zip(self.list.iter().rev()).map(ceiling).collect();
        ceilings.reverse();
        ceilings
    }

    /// Lists the units, and gives the end of the block's opening.
    fn find_runs(&mut self, function: &Function, block: Block) -> Position {
        self.list.clear();
        let (mut opening, mut events) = (0, Events::default());
        for (position, instruction) in function.instructions.range(block.index()).zip(function.instructions(block)) {
            let position = position as Position;
            let mut start = position;
            if instruction.operation.opcode == Opcode::INPUTS
                || instruction.has(Properties::CHANGES_MODE)
                || instruction.operation.clobbers != crate::ClobberId::NONE
            {
                opening = position + 1;
            }
            if instruction.contents.contains(Contents::PHYSICAL) {
                let writer = events.read(function.uses(instruction), position);
                if events.write(function.definitions(instruction), position) {
                    opening = position + 1;
                }
                while let Some(unit) = self.list.pop_if(|unit| unit.end > writer) {
                    start = unit.start;
                }
            }
            self.list.push(Unit { start, end: position + 1, properties: Properties::empty(), floor: 0, sources: 0..0 });
        }
        opening
    }

    fn definer(&self, value: Value) -> Option<UnitIndex> {
        self.at(self.definers[value.index()])
    }

    fn link(&mut self, function: &Function, instruction: &Instruction, position: Position, unit: UnitIndex) {
        let mut previous = unit;
        for &value in function.used_values(instruction) {
            if let Some(source) = self.definer(value).filter(|&source| source != unit && source != previous) {
                self.sources.push(source);
                previous = source;
            }
        }
        function.defined_values(instruction).iter().for_each(|value| self.definers[value.index()] = position);
        self.of_instructions.push(unit);
    }

    /// An argument that is defined while its parameter is live needs a copy.
    fn keep_carried_values_apart(&mut self, function: &Function, block: Block, pressure: &Pressure) {
        for graph in &function.graphs {
            for &(parameter, argument) in graph.outgoing(block).iter().flat_map(|&edge| graph.arguments(edge)) {
                let definer = argument.value().and_then(|value| self.definer(value));
                if let (Some(definer), Some(last_user)) = (definer, self.at(pressure.end(parameter)))
                    && last_user < definer
                {
                    let floor = &mut self.list[definer as usize].floor;
                    *floor = (*floor).max(last_user + 1);
                }
            }
        }
    }
}

const SPACES: [Properties; 3] = [Properties::GLOBAL, Properties::LOCAL, Properties::PRIVATE];
/// Alias classes that are equal modulo this are taken to overlap.
const CLASSES: usize = 8;

/// For each address space and alias class, one more than the last unit that may have changed it.
#[derive(Default)]
struct Stores {
    by_class: [[UnitIndex; CLASSES]; SPACES.len()],
}

impl Stores {
    /// Notes what `instruction` may change, and gives the floor of what it loads.
    #[inline]
    fn pass(&mut self, instruction: &Instruction, unit: UnitIndex) -> UnitIndex {
        if instruction.has(FIXED | Properties::LOAD) { self.pass_effect(instruction, unit) } else { 0 }
    }

    fn pass_effect(&mut self, instruction: &Instruction, unit: UnitIndex) -> UnitIndex {
        let is_access = instruction.has(Properties::LOAD | Properties::STORE) && !instruction.has(Properties::BARRIER);
        let class = usize::from(instruction.operation.alias_class);
        let classes = if is_access && class != 0 { class % CLASSES..class % CLASSES + 1 } else { 0..CLASSES };
        let mut floor = 0;
        for (space, last) in SPACES.into_iter().zip(&mut self.by_class) {
            if instruction.has(space) || !is_access {
                floor = last[classes.clone()].iter().copied().fold(floor, UnitIndex::max);
                if instruction.has(FIXED) {
                    last[classes.clone()].fill(unit + 1);
                }
            }
        }
        floor
    }
}
