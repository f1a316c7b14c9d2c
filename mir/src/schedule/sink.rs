//! Lowers the pressure of a block, by putting off each unit whose results take more room than its
//! operands until something needs it.
//!
//! An operand weighs nothing if it outlives the block anyway. One with several users is shared among
//! them. One with a single user weighs what its own unit's operands do, if that is put off too.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::pressure::Pressure;
use super::units::{Unit, UnitIndex, Units};
use crate::{Function, Value};

/// What a register of each file weighs.
const WEIGHTS: [f32; 2] = [0.5, 1.0];

/// What is known of a value within the block at hand.
#[derive(Clone, Copy, Default)]
struct Local {
    users: u32,
    /// If its unit is put off, what that unit's operands weigh for each unit of weight of its results.
    ratio: Option<f32>,
}

pub(super) struct Sinker {
    values: Vec<Local>,
    order: Vec<UnitIndex>,
    is_emitted: Vec<bool>,
}

/// A block that is divided into units.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub function: &'a Function,
    pub units: &'a Units,
    pub pressure: &'a Pressure,
}

impl Subject<'_> {
    fn outlives_block(&self, value: Value) -> bool {
        self.units.at(self.pressure.end(value)).is_none()
    }

    fn file(&self, value: Value) -> usize {
        self.function.class(value).file() as usize
    }

    /// The values that `unit` reads and that die in the block.
    fn operands(&self, unit: &Unit) -> impl Iterator<Item = Value> {
        let instructions = self.function.instructions.items()[unit.instructions()].iter();
        let values = instructions.flat_map(|it| self.function.uses(it)).flat_map(|it| self.function.parts(it));
        values.copied().filter(|&value| !value.is_undefined() && !self.outlives_block(value))
    }

    fn results(&self, unit: &Unit) -> impl Iterator<Item = Value> {
        let instructions = self.function.instructions.items()[unit.instructions()].iter();
        instructions.flat_map(|it| self.function.definitions(it)).flat_map(|it| self.function.parts(it)).copied()
    }
}

impl Sinker {
    pub fn new(function: &Function) -> Self {
        Self { values: vec![Local::default(); function.value_count()], order: Vec::new(), is_emitted: Vec::new() }
    }

    /// A new order of the units, and for each file by how much the live values exceed those at the block's end
    /// at their most.
    pub fn order(&mut self, subject: Subject) -> (&[UnitIndex], [i32; 2]) {
        let units = &subject.units.list;
        units.iter().for_each(|unit| subject.operands(unit).for_each(|value| self.values[value.index()].users += 1));
        self.order.clear();
        self.is_emitted.clear();
        self.is_emitted.resize(units.len(), false);
        let ceilings = subject.units.ceilings(subject.function);
        let mut waiting = BinaryHeap::new();
        for (index, unit) in (0..).zip(units) {
            while let Some(&Reverse((_, due))) = waiting.peek().filter(|&&Reverse((ceiling, _))| ceiling <= index) {
                waiting.pop();
                self.emit(due, subject.units);
            }
            if self.puts_off(unit, subject) {
                waiting.push(Reverse((ceilings[index as usize], index)));
            } else {
                self.emit(index, subject.units);
            }
        }
        std::iter::from_fn(|| waiting.pop()).for_each(|Reverse((_, due))| self.emit(due, subject.units));
        let rise = self.measure(subject);
        (&self.order, rise)
    }

    fn puts_off(&mut self, unit: &Unit, subject: Subject) -> bool {
        let burden = |value: Value| {
            let Local { users, ratio } = self.values[value.index()];
            WEIGHTS[subject.file(value)] * if users == 1 { ratio.unwrap_or(1.0) } else { 1.0 / users as f32 }
        };
        let kept = subject.results(unit).map(|value| WEIGHTS[subject.file(value)]).sum::<f32>();
        let ratio = subject.operands(unit).map(burden).sum::<f32>() / kept;
        let ratio = Some(ratio).filter(|&ratio| ratio < 1.0 && !unit.is_fixed());
        subject.results(unit).for_each(|value| self.values[value.index()].ratio = ratio);
        ratio.is_some()
    }

    /// Emits `root`, after the units that it needs and that were put off.
    fn emit(&mut self, root: UnitIndex, units: &Units) {
        let mut path = smallvec::SmallVec::<[(UnitIndex, usize); 16]>::from_slice(&[(root, 0)]);
        while let Some((unit, visited)) = path.pop() {
            if self.is_emitted[unit as usize] {
                continue;
            }
            let sources = &units.sources(&units.list[unit as usize])[visited..];
            if let Some(index) = sources.iter().position(|&source| !self.is_emitted[source as usize]) {
                path.push((unit, visited + index + 1));
                path.push((sources[index], 0));
            } else {
                self.is_emitted[unit as usize] = true;
                self.order.push(unit);
            }
        }
    }

    /// Runs the new order, which uses up the counts of users.
    fn measure(&mut self, subject: Subject) -> [i32; 2] {
        let (mut live, mut most) = ([0; 2], [0; 2]);
        for unit in self.order.iter().map(|&index| &subject.units.list[index as usize]) {
            let is_used = |value: Value| subject.outlives_block(value) || self.values[value.index()].users > 0;
            subject.results(unit).filter(|&value| is_used(value)).for_each(|value| live[subject.file(value)] += 1);
            for value in subject.operands(unit) {
                self.values[value.index()].users -= 1;
                live[subject.file(value)] -= i32::from(self.values[value.index()].users == 0);
            }
            most = [most[0].max(live[0]), most[1].max(live[1])];
        }
        [most[0] - live[0], most[1] - live[1]]
    }
}
