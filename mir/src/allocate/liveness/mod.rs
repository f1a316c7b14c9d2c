//! When each value is live, as ranges of time.
//!
//! A value occupies a register at time `t` if it must still be there after step `t`. So a range
//! starts at the definition and ends at the last use, whose results may take the same register.

mod boundaries;

use cranelift_entity::EntityRef;
use gpuc_buffers::Lists;

use self::boundaries::Boundaries;
use super::view::{Step, Time, View};
use crate::{Block, Constraint, Value};

/// The times `start..end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: Time,
    pub end: Time,
}

#[derive(Clone, Copy, Default)]
struct Place {
    first: u32,
    count: u32,
}

pub(super) struct Liveness {
    /// For each value, where its ranges lie in `spans`.
    places: Vec<Place>,
    spans: Vec<Span>,
    /// For each part of a mention, whether its value is dead after the step.
    pub dies: Vec<bool>,
    /// For each block, the values live at its start that were not at the end of the block laid out before it.
    pub resumed: Lists<Value>,
    /// For each block, the values whose range ends with it.
    pub suspended: Lists<Value>,
    /// The most values live at once, those that can be recomputed aside.
    pub pressure: usize,
}

impl Liveness {
    pub fn compute(view: &View) -> Self {
        let block_count = view.function.blocks().len();
        let Boundaries { resumed, suspended } = Boundaries::compute(view);
        let mut walk = Walk {
            view,
            ends: vec![CLOSED; view.function.value_count()],
            places: vec![Place::default(); view.function.value_count()],
            spans: Vec::with_capacity(view.parts.len() / 2),
            earlier_spans: Vec::new(),
            dies: vec![false; view.parts.len()],
            suspended: Vec::new(),
            live: 0,
            pressure: 0,
        };
        for &block in view.blocks.iter().rev() {
            walk.block(block, &resumed[block.index()], &suspended[block.index()]);
        }
        walk.gather_spans();
        Self {
            places: walk.places,
            spans: walk.spans,
            dies: walk.dies,
            resumed,
            suspended: Lists::group(block_count, walk.suspended.iter().map(|&(block, value)| (block.index(), value))),
            pressure: walk.pressure,
        }
    }

    /// The ranges of `value` in rising order. An unused parameter has none.
    #[inline]
    pub fn spans(&self, value: Value) -> &[Span] {
        let Place { first, count } = self.places[value.index()];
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
    ends: Vec<Time>,
    places: Vec<Place>,
    /// The last range of each value.
    spans: Vec<Span>,
    earlier_spans: Vec<(Value, Span)>,
    dies: Vec<bool>,
    suspended: Vec<(Block, Value)>,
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
            self.dies[part] = self.ends[value.index()] == time;
        }
        for early in view.mentions[step.definitions()].iter().filter(|mention| mention.constraint == Constraint::Early)
        {
            self.pressure = self.pressure.max(self.live + early.width());
        }
    }

    /// Brings together the ranges of each value that has several.
    fn gather_spans(&mut self) {
        self.earlier_spans
            .sort_unstable_by_key(|&(value, span)| u64::from(value.as_u32()) << 32 | u64::from(span.start));
        for earlier in self.earlier_spans.chunk_by(|left, right| left.0 == right.0) {
            let place = &mut self.places[earlier[0].0.index()];
            let last = self.spans[place.first as usize];
            *place = Place { first: self.spans.len() as u32, count: earlier.len() as u32 + 1 };
            self.spans.extend(earlier.iter().map(|&(_, span)| span).chain([last]));
        }
    }

    /// Begins a range that ends at `end`, unless the value is live already.
    #[inline]
    fn open(&mut self, value: Value, end: Time) -> bool {
        let opens = self.ends[value.index()] == CLOSED && !value.is_undefined();
        if opens {
            self.ends[value.index()] = end;
            self.live += usize::from(self.view.origin(value).constant.is_none());
        }
        opens
    }

    #[inline]
    fn close(&mut self, value: Value, start: Time) {
        let end = std::mem::replace(&mut self.ends[value.index()], CLOSED);
        if end != CLOSED {
            let place = &mut self.places[value.index()];
            if place.count == 0 {
                *place = Place { first: self.spans.len() as u32, count: 1 };
                self.spans.push(Span { start, end });
            } else {
                self.earlier_spans.push((value, Span { start, end }));
            }
            self.live -= usize::from(self.view.origin(value).constant.is_none());
        }
    }
}
