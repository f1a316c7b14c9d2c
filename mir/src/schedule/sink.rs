//! Lowers the pressure of a block, by putting off each unit whose results take more room than its
//! operands until something needs it.
//!
//! An operand weighs nothing if it outlives the block anyway. One with several users is shared among
//! them. One with a single user weighs what its own unit's operands do, if that is put off too.
//!
//! The units that are not put off keep their order, unless the block would spill. Then, between two fixed
//! units, the one that takes the fewest new registers goes next. A tiled matrix product so comes to finish
//! with each tile that it has loaded before it loads another.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::pressure::Pressure;
use super::units::{Unit, UnitIndex, Units};
use crate::{File, Function, Value};

/// What a register of each file weighs.
const WEIGHTS: [f32; 2] = [0.5, 1.0];

/// Among how many units the next is chosen.
const CHOICES: usize = 64;
/// A unit that needs more units first is not chosen out of turn.
const MAX_CONE: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freedom {
    PutOff,
    /// Also choose among the units that are not put off.
    Choose,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    PutOff,
    /// In the queue, or not yet seen.
    Due,
    Emitted,
}

/// What is known of a value within the block at hand.
#[derive(Clone, Copy, Default)]
struct Local {
    users: u32,
    /// The users that have not been emitted.
    remaining: u32,
    /// If its unit is put off, what that unit's operands weigh for each unit of weight of its results.
    ratio: Option<f32>,
}

#[derive(Default)]
pub(super) struct Sinker {
    values: Vec<Local>,
    order: Vec<UnitIndex>,
    statuses: Vec<Status>,
    /// The units to choose among, in their old order.
    queue: VecDeque<UnitIndex>,
    /// For each file, how many more values are live than at the block's start: now, and at the most so far.
    live: [i32; 2],
    most: [i32; 2],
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
        let values = instructions.flat_map(|it| self.function.used_values(it));
        values.copied().filter(|&value| !value.is_undefined() && !self.outlives_block(value))
    }

    fn results(&self, unit: &Unit) -> impl Iterator<Item = Value> {
        let instructions = self.function.instructions.items()[unit.instructions()].iter();
        instructions.flat_map(|it| self.function.defined_values(it)).copied()
    }
}

impl Sinker {
    pub fn new(function: &Function) -> Self {
        Self { values: vec![Local::default(); function.value_count()], ..Self::default() }
    }

    /// A new order of the units, and for each file by how much the live values exceed those at the block's end
    /// at their most.
    pub fn order(&mut self, subject: Subject, freedom: Freedom) -> (&[UnitIndex], [i32; 2]) {
        let units = &subject.units.list;
        self.start(subject);
        let ceilings = subject.units.ceilings(subject.function);
        let mut waiting = BinaryHeap::new();
        for (index, unit) in (0..).zip(units) {
            if unit.is_fixed() {
                self.empty_queue(subject);
            }
            while let Some(&Reverse((_, due))) = waiting.peek().filter(|&&Reverse((ceiling, _))| ceiling <= index) {
                waiting.pop();
                self.emit(due, subject);
            }
            if self.puts_off(unit, subject) {
                self.statuses[index as usize] = Status::PutOff;
                waiting.push(Reverse((ceilings[index as usize], index)));
            } else if freedom == Freedom::Choose && !unit.is_fixed() {
                self.queue.push_back(index);
            } else {
                self.emit(index, subject);
            }
        }
        self.empty_queue(subject);
        std::iter::from_fn(|| waiting.pop()).for_each(|Reverse((_, due))| self.emit(due, subject));
        (&self.order, [0, 1].map(|file| self.most[file] - self.live[file]))
    }

    fn start(&mut self, subject: Subject) {
        for value in subject.units.list.iter().flat_map(|unit| subject.operands(unit)) {
            let local = &mut self.values[value.index()];
            local.remaining += 1;
            local.users = local.remaining;
        }
        self.order.clear();
        self.statuses.clear();
        self.statuses.resize(subject.units.list.len(), Status::Due);
        (self.live, self.most) = Default::default();
    }

    fn puts_off(&mut self, unit: &Unit, subject: Subject) -> bool {
        let burden = |value: Value| {
            let Local { users, ratio, .. } = self.values[value.index()];
            WEIGHTS[subject.file(value)] * if users == 1 { ratio.unwrap_or(1.0) } else { 1.0 / users as f32 }
        };
        let kept = subject.results(unit).map(|value| WEIGHTS[subject.file(value)]).sum::<f32>();
        let ratio = subject.operands(unit).map(burden).sum::<f32>() / kept;
        let ratio = Some(ratio).filter(|&ratio| ratio < 1.0 && !unit.is_fixed());
        subject.results(unit).for_each(|value| self.values[value.index()].ratio = ratio);
        ratio.is_some()
    }

    fn empty_queue(&mut self, subject: Subject) {
        while !self.queue.is_empty() {
            let mut best = (i32::MAX, 0);
            for (place, &unit) in self.queue.iter().enumerate().take(CHOICES) {
                best = best.min((self.growth(unit, subject).unwrap_or(i32::MAX), place));
                if best.0 <= 0 {
                    break;
                }
            }
            let unit = self.queue.remove(best.1).expect("the choice is in the queue");
            self.emit(unit, subject);
        }
    }

    /// About how many more vector values would be live after `root`, unless it needs a unit of the queue first.
    fn growth(&self, root: UnitIndex, subject: Subject) -> Option<i32> {
        let mut cone: SmallVec<[UnitIndex; MAX_CONE]> = smallvec![root];
        let mut visited = 0;
        while let Some(&unit) = cone.get(visited) {
            for &source in subject.units.sources(&subject.units.list[unit as usize]) {
                match self.statuses[source as usize] {
                    Status::Due => return None,
                    Status::PutOff if !cone.contains(&source) => (cone.len() < MAX_CONE).then(|| cone.push(source))?,
                    _ => {}
                }
            }
            visited += 1;
        }
        let is_vector = |value: &Value| subject.file(*value) == File::Vector as usize;
        let growth = |&unit: &UnitIndex| {
            let unit = &subject.units.list[unit as usize];
            let dying = subject.operands(unit).filter(|value| self.values[value.index()].remaining == 1);
            subject.results(unit).filter(is_vector).count() as i32 - dying.filter(is_vector).count() as i32
        };
        Some(cone.iter().map(growth).sum())
    }

    /// Emits `root`, after the units that it needs and that were put off.
    fn emit(&mut self, root: UnitIndex, subject: Subject) {
        let mut path: SmallVec<[(UnitIndex, usize); 16]> = smallvec![(root, 0)];
        while let Some((unit, visited)) = path.pop() {
            if self.statuses[unit as usize] == Status::Emitted {
                continue;
            }
            let sources = &subject.units.sources(&subject.units.list[unit as usize])[visited..];
            if let Some(index) = sources.iter().position(|&source| self.statuses[source as usize] != Status::Emitted) {
                path.push((unit, visited + index + 1));
                path.push((sources[index], 0));
            } else {
                self.statuses[unit as usize] = Status::Emitted;
                self.order.push(unit);
                self.count_live(&subject.units.list[unit as usize], subject);
            }
        }
    }

    fn count_live(&mut self, unit: &Unit, subject: Subject) {
        let is_used = |&value: &Value| self.values[value.index()].remaining > 0 || subject.outlives_block(value);
        subject.results(unit).filter(is_used).for_each(|value| self.live[subject.file(value)] += 1);
        for value in subject.operands(unit) {
            self.values[value.index()].remaining -= 1;
            self.live[subject.file(value)] -= i32::from(self.values[value.index()].remaining == 0);
        }
        self.most = [0, 1].map(|file| self.most[file].max(self.live[file]));
    }
}
