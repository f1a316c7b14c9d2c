//! Homes for the values that are hard to place when they come: groups, and values that live long.
//!
//! They are packed into a calendar of registers by time, widest first, each at the lowest place that
//! is free whenever it is live. What does not fit has no home. Short-lived values fill the gaps later.

use cranelift_entity::EntityRef;

use super::groups::{Groups, Piece, Seat, Shape};
use super::liveness::{Liveness, Span};
use super::view::{Time, View};
use crate::Value;

/// A value that lives for at most this many steps is left for the assignment to place.
const SHORT: Time = 24;

const NO_HOME: i16 = i16::MIN;

pub(super) struct Plan {
    pub groups: Groups,
    pub calendar: Calendar,
    /// The number of registers that the plan may use.
    pub capacity: usize,
    /// For each group, the register of its column 0.
    bases: Vec<i16>,
    /// The register of each value outside the groups.
    homes: Vec<i16>,
}

#[derive(Clone, Copy)]
enum Tenant {
    Group(u32),
    Single(Value),
}

impl Plan {
    pub fn compute(view: &View, liveness: &Liveness, groups: Groups) -> Self {
        let capacity = view.description.capacity_for(liveness.pressure);
        let mut plan = Self {
            calendar: Calendar::new(view, capacity),
            capacity,
            bases: vec![NO_HOME; groups.shapes.len()],
            homes: vec![NO_HOME; view.function.value_count()],
            groups,
        };
        plan.grant_wishes(view);
        for (_, tenant) in plan.tenants(view, liveness) {
            match tenant {
                Tenant::Group(group) => plan.house_group(group),
                Tenant::Single(value) => plan.house_single(value, liveness.spans(value)),
            }
        }
        plan
    }

    /// Houses the groups that ask for a register: pinned ones first, then the short-lived, so that many get it.
    fn grant_wishes(&mut self, view: &View) {
        let wishing = self.groups.roots().filter_map(|group| {
            let shape = &self.groups.shapes[group as usize];
            let length = || shape.pieces.iter().map(|piece| u64::from(piece.span.end - piece.span.start)).sum::<u64>();
            shape.wish.map(|wish| (if wish.is_pinned { 0 } else { length() }, group, wish.base))
        });
        let mut wishing: Vec<_> = wishing.collect();
        wishing.sort_by_key(|&(rank, ..)| rank);
        for (_, group, base) in wishing {
            let shape = &self.groups.shapes[group as usize];
            let exists = usize::try_from(base + shape.columns.start)
                .is_ok_and(|first| view.description.contains(self.capacity, first, shape.columns.len()));
            if exists && shape.is_aligned(base) && self.calendar.fits(shape, base) {
                self.settle(group, base);
            }
        }
    }

    /// Those still to house, in order: by width, with constants last, and then by time.
    fn tenants(&self, view: &View, liveness: &Liveness) -> Vec<(u64, Tenant)> {
        let rank = |width: usize, start: Time| u64::from(!(width as u32)) << 32 | u64::from(start);
        let groups = self.groups.roots().filter(|&group| self.bases[group as usize] == NO_HOME).map(|group| {
            let shape = &self.groups.shapes[group as usize];
            let start = shape.pieces.iter().map(|piece| piece.span.start).min().unwrap_or(0);
            (rank(shape.columns.len(), start), Tenant::Group(group))
        });
        let singles = (0..self.homes.len()).map(Value::new).filter_map(|value| {
            let (first, later) = liveness.spans(value).split_first()?;
            let is_long = !later.is_empty() || first.end - first.start > SHORT;
            (is_long && self.groups.of_value(value).is_none())
                .then(|| (rank(view.origin(value).constant.is_none().into(), first.start), Tenant::Single(value)))
        });
        let mut tenants = Vec::with_capacity(view.steps.len());
        tenants.extend(groups);
        tenants.extend(singles);
        tenants.sort_by_key(|&(rank, _)| rank);
        tenants
    }

    fn house_group(&mut self, group: u32) {
        let shape = &self.groups.shapes[group as usize];
        let Some(&Piece { column, span }) = shape.pieces.first() else { return };
        let probe = self.calendar.probe(span);
        let fits = |&base: &i32| probe((base + column) as usize) && self.calendar.fits(shape, base);
        let found = shape.bases(self.capacity).find(fits);
        drop(probe);
        if let Some(base) = found {
            self.settle(group, base);
        }
    }

    fn settle(&mut self, group: u32, base: i32) {
        self.bases[group as usize] = base as i16;
        for piece in &self.groups.shapes[group as usize].pieces {
            self.calendar.book((base + piece.column) as usize, piece.span);
        }
    }

    fn house_single(&mut self, value: Value, spans: &[Span]) {
        let probe = self.calendar.probe(spans[0]);
        let fits =
            |&register: &usize| probe(register) && spans.iter().all(|&span| self.calendar.is_free(register, span));
        let found = (0..self.capacity).find(fits);
        drop(probe);
        if let Some(register) = found {
            self.homes[value.index()] = register as i16;
            spans.iter().for_each(|&span| self.calendar.book(register, span));
        }
    }

    /// The register planned for `value`.
    #[inline]
    pub fn home(&self, value: Value) -> Option<usize> {
        match self.groups.of_value(value) {
            Some(seat) => self.register(seat),
            None => usize::try_from(self.homes[value.index()]).ok(),
        }
    }

    /// The register planned for `seat`.
    #[inline]
    pub fn register(&self, seat: Seat) -> Option<usize> {
        usize::try_from(i32::from(self.bases[seat.group as usize]) + seat.column).ok()
    }

    /// Moves the home of the group of `value`, so that its members to come follow it to `register`.
    pub fn follow(&mut self, value: Value, register: usize) {
        if let Some(seat) = self.groups.of_value(value) {
            self.bases[seat.group as usize] = (register as i32 - seat.column) as i16;
        }
    }
}

/// A bit for each register at each time: whether the plan has given it away.
pub(super) struct Calendar {
    /// For each 64 steps, a word for each register.
    words: Vec<u64>,
    stride: usize,
    capacity: usize,
    first_special: usize,
}

impl Calendar {
    fn new(view: &View, capacity: usize) -> Self {
        let special = &view.description.special;
        let stride = capacity + special.len();
        let words = vec![0; stride * (view.duration() as usize / 64 + 1)];
        Self { words, stride, capacity, first_special: special.start.into() }
    }

    /// The place of `register` in a row. Registers that the plan could not use have none.
    fn column(&self, register: usize) -> Option<usize> {
        if register < self.capacity {
            return Some(register);
        }
        register.checked_sub(self.first_special).map(|offset| self.capacity + offset).filter(|&it| it < self.stride)
    }

    /// Where each row that `span` touches starts, with the bits of the span in it.
    fn rows(&self, span: Span) -> impl Iterator<Item = (usize, u64)> + use<> {
        let (first, last, stride) = (span.start / 64, (span.end - 1) / 64, self.stride);
        (first..last + 1).map(move |row| {
            let from = if row == first { u64::MAX << (span.start % 64) } else { u64::MAX };
            let to = if row == last { u64::MAX >> (63 - (span.end - 1) % 64) } else { u64::MAX };
            (row as usize * stride, from & to)
        })
    }

    /// A quick test that rules out most of the ordinary registers that are taken during `span`.
    fn probe(&self, span: Span) -> impl Fn(usize) -> bool {
        let (row, bits) = self.rows(span).next().expect("a span is not empty");
        let words = &self.words[row..row + self.capacity];
        move |register| words[register] & bits == 0
    }

    fn fits(&self, shape: &Shape, base: i32) -> bool {
        shape.pieces.iter().all(|piece| self.is_free((base + piece.column) as usize, piece.span))
    }

    #[inline]
    pub fn is_free(&self, register: usize, span: Span) -> bool {
        let Some(column) = self.column(register) else { return true };
        let (row, offset) = (span.start as usize / 64 * self.stride, span.start % 64);
        if offset + (span.end - span.start) < 64 {
            return self.words[row + column] >> offset & ((1 << (span.end - span.start)) - 1) == 0;
        }
        self.rows(span).all(|(row, bits)| self.words[row + column] & bits == 0)
    }

    /// The first time in `span` at which `register` is taken, else the span's end.
    pub fn free_until(&self, register: usize, span: Span) -> Time {
        let taken = |column: usize| {
            self.rows(span).find_map(|(row, bits)| {
                let taken = self.words[row + column] & bits;
                (taken != 0).then(|| (row / self.stride) as Time * 64 + taken.trailing_zeros())
            })
        };
        self.column(register).and_then(taken).unwrap_or(span.end)
    }

    fn book(&mut self, register: usize, span: Span) {
        let column = self.column(register).expect("the plan keeps within its capacity");
        self.rows(span).for_each(|(row, bits)| self.words[row + column] |= bits);
    }
}
