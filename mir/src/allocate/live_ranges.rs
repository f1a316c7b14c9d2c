//! When each value is live, as ranges of time.
//!
//! A value occupies a register at time `t` if it must still be there after step `t`. So a range
//! starts at the definition and ends at the last use, whose results may take the same register.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};

use super::view::{Step, Time, View};
use crate::analysis::Liveness;
use crate::{Block, Constraint, Value};

/// The times `start..end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: Time,
    pub end: Time,
}

#[derive(Clone, Copy, Default)]
struct SpanList {
    first: u32,
    count: u32,
}

pub(super) struct LiveRanges {
    /// For each value, where its ranges lie in `spans`.
    lists: Table<Value, SpanList>,
    spans: Buffer<Span>,
    /// For each part of an operand, whether its value is dead after the step.
    pub dies: Buffer<bool>,
    /// For each block, the values whose range ends with it.
    pub suspended: Lists<Value>,
    /// The most values live at once, those that can be recomputed aside.
    pub pressure: usize,
    /// The values that have several ranges.
    pub with_gaps: Buffer<Value>,
}

impl LiveRanges {
    pub fn compute(view: &View) -> Self {
        let block_count = view.function.blocks().len();
        let Liveness { resumed, suspended } = view.liveness;
        let mut walk = Walk {
            view,
            ends: Table::sized(view.function.value_count()),
            lists: Table::sized(view.function.value_count()),
            spans: Buffer::with_capacity(view.parts.len() / 2),
            earlier_spans: Buffer::new(),
            dies: Buffer::filled(false, view.parts.len()),
            suspended: Buffer::new(),
            live: 0,
            pressure: 0,
        };
        for &block in view.blocks.iter().rev() {
            walk.block(block, &resumed[block.index()], &suspended[block.index()]);
        }
        walk.gather_spans();
        Self {
            lists: walk.lists,
            spans: walk.spans,
            dies: walk.dies,
            suspended: Lists::group(block_count, walk.suspended.iter().map(|&(block, value)| (block.index(), value))),
            pressure: walk.pressure,
            with_gaps: walk.earlier_spans.chunk_by(|left, right| left.0 == right.0).map(|spans| spans[0].0).collect(),
        }
    }

    /// The ranges of `value` in rising order. An unused parameter has none.
    #[inline]
    pub fn spans(&self, value: Value) -> &[Span] {
        let SpanList { first, count } = self.lists[value];
        &self.spans[first as usize..(first + count) as usize]
    }

    /// The ranges of `value` that end after `time`.
    #[inline]
    pub fn spans_after(&self, value: Value, time: Time) -> &[Span] {
        let spans = self.spans(value);
        if spans.first().is_none_or(|first| first.end > time) {
            return spans;
        }
        &spans[spans.partition_point(|span| span.end <= time)..]
    }

    pub fn is_live(&self, value: Value, time: Time) -> bool {
        self.spans_after(value, time).first().is_some_and(|span| span.start <= time)
    }
}

/// No range ends at time 0.
const CLOSED: Time = 0;

/// One walk backward through time.
struct Walk<'a> {
    view: &'a View<'a>,
    /// For each value that is live here, the end of its range.
    ends: Table<Value, Time>,
    lists: Table<Value, SpanList>,
    /// The last range of each value.
    spans: Buffer<Span>,
    earlier_spans: Buffer<(Value, Span)>,
    dies: Buffer<bool>,
    suspended: Buffer<(Block, Value)>,
    live: usize,
    pressure: usize,
}

impl Walk<'_> {
    fn block(&mut self, block: Block, resumed: &[Value], suspended: &[Value]) {
        let view = self.view;
        let times = view.times(block);
        for value in suspended.iter().copied().chain(view.graph.passed_values(block)) {
            if self.open(value, times.end) {
                self.suspended.push((block, value));
            }
        }
        for time in (times.start + 1..times.end).rev() {
            self.step(time, &view.steps[time as usize]);
        }
        self.pressure = self.pressure.max(self.live);
        for &value in view.graph.parameters(block).iter().chain(resumed) {
            self.close(value, times.start);
        }
    }

    fn step(&mut self, time: Time, step: &Step) {
        let view = self.view;
        let (definitions, uses) = (step.defined_parts(), step.used_parts());
        for part in definitions.clone() {
            self.dies[part] = self.open(view.parts[part], time + 1);
        }
        self.pressure = self.pressure.max(self.live);
        definitions.for_each(|part| self.close(view.parts[part], time));
        for part in uses {
            let value = view.parts[part];
            self.open(value, time);
            self.dies[part] = self.ends[value] == time;
        }
        for early in view.operands[step.definitions()].iter().filter(|operand| operand.constraint == Constraint::Early)
        {
            self.pressure = self.pressure.max(self.live + early.width());
        }
    }

    /// Brings together the ranges of each value that has several.
    fn gather_spans(&mut self) {
        self.earlier_spans.sort_unstable_by_key(|&(value, span)| (value, span.start));
        for earlier in self.earlier_spans.chunk_by(|left, right| left.0 == right.0) {
            let list = &mut self.lists[earlier[0].0];
            let last = self.spans[list.first as usize];
            *list = SpanList { first: self.spans.len() as u32, count: earlier.len() as u32 + 1 };
            self.spans.extend(earlier.iter().map(|&(_, span)| span).chain([last]));
        }
    }

    /// Begins a range that ends at `end`, unless the value is live already.
    #[inline]
    fn open(&mut self, value: Value, end: Time) -> bool {
        let opens = self.ends[value] == CLOSED && !value.is_undefined();
        if opens {
            self.ends[value] = end;
            self.live += usize::from(self.view.definition_of(value).constant.is_none());
        }
        opens
    }

    #[inline]
    fn close(&mut self, value: Value, start: Time) {
        let end = std::mem::replace(&mut self.ends[value], CLOSED);
        if end != CLOSED {
            let list = &mut self.lists[value];
            if list.count == 0 {
                *list = SpanList { first: self.spans.len() as u32, count: 1 };
                self.spans.push(Span { start, end });
            } else {
                self.earlier_spans.push((value, Span { start, end }));
            }
            self.live -= usize::from(self.view.definition_of(value).constant.is_none());
        }
    }
}
