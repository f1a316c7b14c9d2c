//! When values are out of the registers, as one assignment found, for the sake of a better second one.
//!
//! A plan that books every live value cannot fit an overfull file, and tuples without homes shuffle
//! each other about. A plan that leaves the absences out mostly does fit.

use super::assign::{Assignment, NextUses};
use super::liveness::Span;
use super::view::View;
use crate::Value;

/// `value` is in no register during `span`.
#[derive(Clone, Copy)]
pub(super) struct Absence {
    pub value: Value,
    pub span: Span,
}

/// In order of their starts. Each lasts until its value's next use, or its reload if that is earlier.
pub(super) fn find(view: &View, assignment: &Assignment) -> Vec<Absence> {
    let next_uses = NextUses::compute(view);
    let absence = |&(value, start): &(Value, _)| {
        let used = next_uses.after(value, start).map_or(view.duration(), |time| time - 1);
        let end = assignment.history.next_arrival(value, start).map_or(used, |arrival| arrival.min(used));
        (start < end).then_some(Absence { value, span: Span { start, end } })
    };
    let mut absences: Vec<_> = assignment.departures.iter().filter_map(absence).collect();
    absences.sort_by_key(|absence| (absence.span.start, absence.value));
    absences
}
