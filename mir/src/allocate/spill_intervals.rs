//! When values are out of the registers, as one assignment found, for the sake of a better second one.
//!
//! A plan that reserves a register for every live value cannot fit an overfull file, and tuples without hints shuffle
//! each other about. A plan that leaves the spill intervals out mostly does fit.

use gpuc_buffers::Buffer;

use super::assign::{Assignment, NextUses};
use super::live_ranges::Span;
use super::view::View;
use crate::Value;

/// `value` is in no register during `span`.
#[derive(Clone, Copy)]
pub(super) struct SpillInterval {
    pub value: Value,
    pub span: Span,
}

/// In order of their starts. Each lasts until its value's next use, or its reload if that is earlier.
pub(super) fn find(view: &View, assignment: &Assignment) -> Buffer<SpillInterval> {
    let next_uses = NextUses::compute(view);
    let interval = |&(value, start): &(Value, _)| {
        let used = next_uses.after(value, start).map_or(view.duration(), |time| time - 1);
        let end = assignment.history.next_arrival(value, start).map_or(used, |arrival| arrival.min(used));
        (start < end).then_some(SpillInterval { value, span: Span { start, end } })
    };
    let mut spill_intervals: Buffer<_> = assignment.evictions.iter().filter_map(interval).collect();
    spill_intervals.sort_by_key(|interval| (interval.span.start, interval.value));
    spill_intervals
}
