//! Issues loads early.
//!
//! Units are emitted in their old order, except that a load is pulled forward, with the arithmetic
//! that its address still needs, as soon as that would wait for nothing that the old order does not
//! wait for by then, and the registers allow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::pressure::Pressure;
use super::units::{Unit, UnitIndex, Units};
use crate::{File, Function, Properties};

/// How many units a load may move past. The workgroup's memory answers sooner.
const WINDOW: UnitIndex = 768;
const LOCAL_WINDOW: UnitIndex = 48;
/// The most units that one load takes along.
const MAX_CONE: usize = 48;
/// How many units go by before a load that lacked registers is tried again.
const PATIENCE: UnitIndex = 4;

/// Loads that may go now, if the registers allow.
#[derive(Default)]
struct Queue {
    loads: BinaryHeap<Reverse<UnitIndex>>,
    next_try: UnitIndex,
}

#[derive(Default)]
pub(super) struct Hoister {
    budgets: [i32; 2],
    /// For each unit, how far the old order must have come before the unit can run without a new wait.
    ready: Vec<UnitIndex>,
    /// The loads, each with the unit before which it may first go, the earliest last.
    releases: Vec<(UnitIndex, UnitIndex)>,
    is_emitted: Vec<bool>,
    cone: Vec<UnitIndex>,
    order: Vec<UnitIndex>,
}

impl Hoister {
    pub fn new(budgets: [i32; 2]) -> Self {
        Self { budgets, ..Self::default() }
    }

    /// The new order of `units`.
    pub fn order(&mut self, function: &Function, units: &Units, pressure: &mut Pressure) -> &[UnitIndex] {
        self.find_releases(units);
        self.order.clear();
        self.order.reserve(units.list.len());
        self.is_emitted.clear();
        self.is_emitted.resize(units.list.len(), false);
        // Loads from the workgroup's memory get the registers that the slower ones leave.
        let mut queues = [Queue::default(), Queue::default()];
        for cursor in 0..units.list.len() as UnitIndex {
            while let Some((_, load)) = self.releases.pop_if(|&mut (release, _)| release <= cursor) {
                let queue = &mut queues[usize::from(units.list[load as usize].properties.contains(Properties::LOCAL))];
                queue.loads.push(Reverse(load));
                queue.next_try = cursor;
            }
            for queue in &mut queues {
                while let Some(&Reverse(load)) = queue.loads.peek().filter(|_| cursor >= queue.next_try) {
                    if load == cursor {
                        self.emit(cursor);
                    }
                    if load <= cursor || self.pull(load, cursor, function, units, pressure) {
                        queue.loads.pop();
                    } else {
                        queue.next_try = cursor + PATIENCE;
                    }
                }
            }
            self.emit(cursor);
        }
        &self.order
    }

    fn emit(&mut self, unit: UnitIndex) {
        if !std::mem::replace(&mut self.is_emitted[unit as usize], true) {
            self.order.push(unit);
        }
    }

    fn find_releases(&mut self, units: &Units) {
        const UNUSED: UnitIndex = UnitIndex::MAX;
        self.ready.clear();
        self.ready.reserve(units.list.len());
        for (index, unit) in (0..).zip(&units.list) {
            let mut ready = unit.floor;
            for &source in units.sources(unit) {
                // The old order waits for a load at its first user.
                let source = &mut self.ready[source as usize];
                *source = (*source).min(index);
                ready = ready.max(*source);
            }
            if unit.loads() && !unit.is_fixed() {
                let window = if unit.properties.contains(Properties::LOCAL) { LOCAL_WINDOW } else { WINDOW };
                self.releases.push((ready.max(index.saturating_sub(window)), index));
            }
            self.ready.push(match (unit.loads(), unit.is_fixed()) {
                (true, _) => UNUSED,
                (false, true) => index + 1,
                (false, false) => ready,
            });
        }
        self.releases.sort_unstable_by_key(|&release| Reverse(release));
    }

    /// Emits `load` and what it still needs before the unit `cursor`, if the registers allow. A load that needs
    /// too much is given up.
    fn pull(
        &mut self,
        load: UnitIndex,
        cursor: UnitIndex,
        function: &Function,
        units: &Units,
        pressure: &mut Pressure,
    ) -> bool {
        if !self.find_cone(load, units) {
            return true;
        }
        let passed =
            units.list[cursor as usize].start.saturating_sub(1) as usize..units.list[load as usize].start as usize;
        let extra = self.results_of_cone(function, units, pressure);
        let fits = |file: File| {
            let index = file as usize;
            extra[index] == 0 || pressure.most(file, passed.clone()) + extra[index] <= self.budgets[index]
        };
        if !(fits(File::Scalar) && fits(File::Vector)) {
            return false;
        }
        for (live, extra) in pressure.live.iter_mut().zip(extra).filter(|&(_, extra)| extra > 0) {
            live[passed.clone()].iter_mut().for_each(|count| *count += extra);
        }
        self.cone.iter().for_each(|&unit| self.is_emitted[unit as usize] = true);
        self.order.extend(&self.cone);
        true
    }

    /// Collects `load` and the units not yet emitted that it depends on, in order, unless they are too many.
    fn find_cone(&mut self, load: UnitIndex, units: &Units) -> bool {
        self.cone.clear();
        self.cone.push(load);
        let mut visited = 0;
        while let Some(&unit) = self.cone.get(visited).filter(|_| self.cone.len() <= MAX_CONE) {
            for &source in units.sources(&units.list[unit as usize]) {
                if !self.is_emitted[source as usize] && !self.cone.contains(&source) {
                    self.cone.push(source);
                }
            }
            visited += 1;
        }
        self.cone.sort_unstable();
        self.cone.len() <= MAX_CONE
    }

    /// For each file, how many values of the cone outlive it.
    fn results_of_cone(&self, function: &Function, units: &Units, pressure: &Pressure) -> [i32; 2] {
        let mut results = [0; 2];
        let instructions = |unit: &Unit| &function.instructions.items()[unit.instructions()];
        for instruction in self.cone.iter().flat_map(|&unit| instructions(&units.list[unit as usize])) {
            for &value in function.defined_values(instruction) {
                let last_user = units.at(pressure.end(value)).filter(|_| !instruction.has(Properties::LOAD));
                let dies_inside = last_user.is_some_and(|unit| self.cone.contains(&unit));
                results[function.class(value).file() as usize] += i32::from(!dies_inside);
            }
        }
        results
    }
}
