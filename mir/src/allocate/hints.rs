//! Hints for the values that are hard to place when they come: bundles, and values that live long.
//!
//! They are packed into a matrix of registers by time, widest first, each at the lowest place that
//! is free whenever it is live. What does not fit has no hint. Short-lived values fill the gaps later.

use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};

use super::banks::Banks;
use super::bundles::{Bundles, Piece, Placement};
use super::live_matrix::LiveMatrix;
use super::live_ranges::{LiveRanges, Span};
use super::view::{Time, View};
use crate::{Register, Value};

/// A value that lives for at most this many steps is left for the assignment to place. Tuned on the workloads' moves.
const SHORT: Time = 24;

const NO_HINT: i16 = i16::MIN;

/// Registers are plentiful where the live values take at most one in so many. Single values then need no hint, since
/// the assignment finds a free register for each as it comes. Up to a half, no workload needs more moves for it.
const PLENTY: usize = 2;

pub(super) struct Hints {
    pub bundles: Bundles,
    pub matrix: LiveMatrix,
    /// The number of registers that the hints may use.
    pub capacity: usize,
    /// For each bundle, the register of its column 0.
    bases: Buffer<i16>,
    /// The register of each value outside the bundles.
    singles: Table<Value, Option<Register>>,
    /// Whether all that needs a hint has one.
    is_complete: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Candidate {
    Bundle(u32),
    Single(Value),
}

impl Hints {
    pub fn compute(view: &View, ranges: &LiveRanges, bundles: Bundles) -> Self {
        let mut hints = Self::within(view, ranges, bundles, view.description.capacity_for(ranges.pressure));
        // What lives across a call needs a register that the call preserves, or it is moved there and back each time.
        while view.function.has_clobbers()
            && !hints.is_complete
            && let Some(next) = view.description.next_capacity(hints.capacity)
            && view.description.lower_end(next) == next
        {
            hints = Self::within(view, ranges, hints.bundles, next);
        }
        hints
    }

    pub fn within(view: &View, ranges: &LiveRanges, bundles: Bundles, capacity: usize) -> Self {
        let mut hints = Self {
            matrix: LiveMatrix::new(view, capacity),
            capacity,
            bases: Buffer::filled(NO_HINT, bundles.shapes.len()),
            singles: Table::new(),
            is_complete: true,
            bundles,
        };
        hints.place_preferences(view);
        let lower = 0..view.description.lower_end(capacity);
        let upper = lower.end..capacity;
        let banks = (!upper.is_empty()).then(|| Banks::compute(view, ranges, &hints.bundles)).flatten();
        for (_, candidate) in hints.candidates(view, ranges) {
            let suits_upper = banks.as_ref().is_some_and(|banks| match candidate {
                Candidate::Bundle(bundle) => banks.bundle_suits_upper(bundle),
                Candidate::Single(value) => banks.value_suits_upper(value),
            });
            let mut place = |bank: &Range<usize>| match candidate {
                Candidate::Bundle(bundle) => hints.place_bundle(bundle, bank.clone()),
                Candidate::Single(value) => hints.place_single(value, ranges.spans(value), bank.clone()),
            };
            let is_placed = suits_upper && place(&upper) || place(&lower);
            let is_constant =
                matches!(candidate, Candidate::Single(value) if view.definition_of(value).constant.is_some());
            hints.is_complete &= is_placed || is_constant;
        }
        hints
    }

    /// Places the bundles that ask for a register: pinned ones first, and the short-lived early, so that many get it.
    fn place_preferences(&mut self, view: &View) {
        let preferring = self.bundles.roots().filter_map(|bundle| {
            let shape = &self.bundles.shapes[bundle as usize];
            let length = || shape.pieces.iter().map(|piece| u64::from(piece.span.end - piece.span.start)).sum::<u64>();
            shape.preference.map(|preference| ((!preference.is_pinned, length()), bundle, preference.base))
        });
        let mut preferring: Buffer<_> = preferring.collect();
        preferring.sort_unstable();
        for (_, bundle, base) in preferring {
            let shape = &self.bundles.shapes[bundle as usize];
            let exists = usize::try_from(base + shape.columns.start)
                .is_ok_and(|first| view.description.contains(self.capacity, first, shape.columns.len()));
            if exists && shape.is_aligned(base) && self.matrix.fits(shape, base) {
                self.settle(bundle, base);
            }
        }
    }

    /// Those still to place, in order: by width, with constants last, and then by time.
    fn candidates(&self, view: &View, ranges: &LiveRanges) -> Buffer<((Reverse<u32>, Time), Candidate)> {
        let unplaced = self.bundles.roots().filter(|&bundle| self.bases[bundle as usize] == NO_HINT);
        let bundles = unplaced.map(|bundle| {
            let shape = &self.bundles.shapes[bundle as usize];
            let start = shape.pieces.iter().map(|piece| piece.span.start).min().unwrap_or(0);
            ((Reverse(shape.columns.len() as u32), start), Candidate::Bundle(bundle))
        });
        let mut candidates: Buffer<_> = bundles.collect();
        let is_plentiful = PLENTY * ranges.pressure <= self.capacity && !view.function.has_clobbers();
        let single = |value: Value| {
            let (first, later) = ranges.spans(value).split_first()?;
            let is_long = !later.is_empty() || first.end - first.start > SHORT;
            let rank = (Reverse(view.definition_of(value).constant.is_none().into()), first.start);
            (is_long && self.bundles.of_value(value).is_none()).then_some((rank, Candidate::Single(value)))
        };
        // A value with a gap in its life needs its register kept for it in any case.
        if is_plentiful {
            candidates.extend(ranges.with_gaps.iter().copied().filter_map(single));
        } else {
            candidates.extend((0..view.function.value_count()).map(Value::new).filter_map(single));
        }
        candidates.sort_unstable();
        candidates
    }

    fn place_bundle(&mut self, bundle: u32, bank: Range<usize>) -> bool {
        let shape = &self.bundles.shapes[bundle as usize];
        let Some(&Piece { column, span }) = shape.pieces.first() else { return true };
        let probe = self.matrix.probe(span);
        let fits = |&base: &i32| probe((base + column) as usize) && self.matrix.fits(shape, base);
        let found = shape.bases(bank).find(fits);
        drop(probe);
        found.inspect(|&base| self.settle(bundle, base)).is_some()
    }

    fn settle(&mut self, bundle: u32, base: i32) {
        self.bases[bundle as usize] = base as i16;
        for piece in &self.bundles.shapes[bundle as usize].pieces {
            self.matrix.reserve((base + piece.column) as usize, piece.span);
        }
    }

    fn place_single(&mut self, value: Value, spans: &[Span], mut bank: Range<usize>) -> bool {
        let probe = self.matrix.probe(spans[0]);
        let fits = |&register: &usize| probe(register) && spans.iter().all(|&span| self.matrix.is_free(register, span));
        let found = bank.find(fits);
        drop(probe);
        if let Some(register) = found {
            self.singles[value] = Some(register as Register);
            spans.iter().for_each(|&span| self.matrix.reserve(register, span));
        }
        found.is_some()
    }

    /// The register planned for `value`.
    #[inline]
    pub fn of(&self, value: Value) -> Option<usize> {
        match self.bundles.of_value(value) {
            Some(placement) => self.register(placement),
            None => self.singles[value].map(usize::from),
        }
    }

    /// The register planned for `placement`.
    #[inline]
    pub fn register(&self, placement: Placement) -> Option<usize> {
        usize::try_from(i32::from(self.bases[placement.bundle as usize]) + placement.column).ok()
    }

    /// Moves the hint of the bundle of `value`, so that its members to come follow it to `register`.
    pub fn follow(&mut self, value: Value, register: usize) {
        if let Some(placement) = self.bundles.of_value(value) {
            self.bases[placement.bundle as usize] = (register as i32 - placement.column) as i16;
        }
    }
}
