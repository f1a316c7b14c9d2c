//! Spill slots, shared by values that are never live together.
//!
//! The values in one column of a bundle have one slot, so an edge that passes a spilled value to a
//! spilled parameter needs no move. Neighbouring columns have neighbouring slots, so that a target can
//! move a tuple with one access.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gpuc_buffers::{Buffer, HashMap};
use smallvec::SmallVec;

use super::allocation::Edits;
use super::assign::Assignment;
use super::live_ranges::{LiveRanges, Span};
use super::{Edit, Location};
use crate::{Operand, Value};

pub(super) struct Slots {
    of_values: HashMap<Value, u32>,
    packed: u32,
    spares: u32,
}

impl Slots {
    /// Gives each stored value a slot, and puts it into `edits` in place of the value's number.
    pub fn pack(ranges: &LiveRanges, assignment: &Assignment, edits: &mut Edits) -> Self {
        let mut slots = Self { of_values: HashMap::default(), packed: 0, spares: 0 };
        let mut slot_runs = slot_runs(ranges, assignment);
        slot_runs.sort_by_key(|run| run.span.start);
        // For each width, the runs of slots that have it, by when they become free.
        let mut runs = [const { BinaryHeap::new() }; Operand::MAX_WIDTH + 1];
        for &SlotRun { span, width, ref values } in &slot_runs {
            let runs = &mut runs[width as usize];
            let is_reused = runs.peek().is_some_and(|&Reverse((end, _))| end <= span.start);
            let reused = if is_reused { runs.pop() } else { None };
            let first = reused.map_or(slots.packed, |Reverse((_, first))| first);
            slots.packed += if is_reused { 0 } else { width };
            runs.push(Reverse((span.end, first)));
            slots.of_values.extend(values.iter().map(|&(value, offset)| (value, first + offset)));
        }
        slots.rename(edits);
        slots
    }

    fn rename(&self, edits: &mut Edits) {
        for (_, edit) in edits.trailing.iter_mut().chain(&mut edits.leading) {
            if let Edit::Move { to: Location::Slot(slot), .. } | Edit::Move { from: Location::Slot(slot), .. } = edit {
                *slot = self.of_values[&Value::from_u32(*slot)];
            }
        }
    }

    /// The slot of `value`, if it is stored.
    pub fn of(&self, value: Value) -> Option<Location> {
        self.of_values.get(&value).copied().map(Location::Slot)
    }

    /// A slot that no value has, for use within one run of edits.
    pub fn spare(&mut self, index: u32) -> Location {
        self.spares = self.spares.max(index + 1);
        Location::Slot(self.packed + index)
    }

    pub fn count(&self) -> u32 {
        self.packed + self.spares
    }
}

/// The stored values of one bundle, each with its place in a run of slots.
struct SlotRun {
    span: Span,
    width: u32,
    values: SmallVec<[(Value, u32); 4]>,
}

fn slot_runs(ranges: &LiveRanges, assignment: &Assignment) -> Buffer<SlotRun> {
    let placement = |value| assignment.bundles.of_value(value).map(|placement| (placement.bundle, placement.column));
    let mut placed: Buffer<_> = assignment.stored.iter().map(|&value| (placement(value), value)).collect();
    placed.sort_unstable();
    let run = |members: &[(Option<(u32, i32)>, Value)]| {
        let columns = (0..).zip(members.chunk_by(|left, right| left.0 == right.0));
        let values: SmallVec<[_; 4]> =
            columns.flat_map(|(offset, column)| column.iter().map(move |it| (it.1, offset))).collect();
        let spans = values.iter().flat_map(|&(value, _)| ranges.spans(value)).copied();
        let span = spans.reduce(|hull, it| Span { start: hull.start.min(it.start), end: hull.end.max(it.end) })?;
        Some(SlotRun { span, width: values.last()?.1 + 1, values })
    };
    placed
        .chunk_by(|left, right| left.0.zip(right.0).is_some_and(|(left, right)| left.0 == right.0))
        .filter_map(run)
        .collect()
}
