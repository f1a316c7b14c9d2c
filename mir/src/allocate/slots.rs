//! Spill slots, shared by values that are never live together.
//!
//! The values in one column of a group have one slot, so an edge that passes a spilled value to a
//! spilled parameter needs no move.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::allocation::Edits;
use super::assign::Assignment;
use super::liveness::{Liveness, Span};
use super::{Edit, Location};
use crate::Value;

pub(super) struct Slots {
    of_values: FxHashMap<Value, u32>,
    packed: u32,
    spares: u32,
}

impl Slots {
    /// Gives each stored value a slot, and puts it into `edits` in place of the value's number.
    pub fn pack(liveness: &Liveness, assignment: &Assignment, edits: &mut Edits) -> Self {
        let mut slots = Self { of_values: FxHashMap::default(), packed: 0, spares: 0 };
        let mut columns = FxHashMap::default();
        let mut tenancies: Vec<(Span, Vec<Value>)> = Vec::new();
        for &value in &assignment.stored {
            let spans = liveness.spans(value);
            let span = Span { start: spans[0].start, end: spans[spans.len() - 1].end };
            let new = tenancies.len();
            let index = assignment.groups.of_value(value).map_or(new, |seat| *columns.entry(seat).or_insert(new));
            if index == new {
                tenancies.push((span, Vec::new()));
            }
            let (hull, values) = &mut tenancies[index];
            *hull = Span { start: hull.start.min(span.start), end: hull.end.max(span.end) };
            values.push(value);
        }
        tenancies.sort_by_key(|(span, _)| span.start);
        let mut ends = BinaryHeap::new();
        for (span, values) in tenancies {
            let is_reused = ends.peek().is_some_and(|&Reverse((end, _))| end <= span.start);
            let reused = if is_reused { ends.pop() } else { None };
            let slot = reused.map_or(slots.packed, |Reverse((_, slot))| slot);
            slots.packed += u32::from(!is_reused);
            ends.push(Reverse((span.end, slot)));
            slots.of_values.extend(values.into_iter().map(|value| (value, slot)));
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
