//! Which registers the hints have given away, at each time.

use gpuc_buffers::Buffer;

use super::bundles::Shape;
use super::live_ranges::Span;
use super::view::{Time, View};
use crate::RegisterSet;

/// A bit for each register at each time.
pub(super) struct LiveMatrix {
    /// For each 64 steps, a word for each register.
    words: Buffer<u64>,
    stride: usize,
    capacity: usize,
    first_special: usize,
}

impl LiveMatrix {
    pub fn new(view: &View, capacity: usize) -> Self {
        let special = &view.description.special;
        let stride = capacity + special.len();
        let words = Buffer::filled(0, stride * (view.duration() as usize / 64 + 1));
        let mut matrix = Self { words, stride, capacity, first_special: special.start.into() };
        let mut block = |registers: RegisterSet, span: Span| {
            for register in registers.iter() {
                if matrix.column(register).is_some() {
                    matrix.reserve(register, span);
                }
            }
        };
        block(view.description.reserved, Span { start: 0, end: view.duration() });
        if view.function.has_clobbers() {
            for (time, step) in (0..).zip(&view.steps) {
                block(view.clobbered_beside_results(step), Span { start: time, end: time + 1 });
            }
        }
        matrix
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
    pub fn probe(&self, span: Span) -> impl Fn(usize) -> bool {
        let (row, bits) = self.rows(span).next().expect("a span is not empty");
        let words = &self.words[row..row + self.capacity];
        move |register| words.get(register).is_none_or(|word| word & bits == 0)
    }

    pub fn fits(&self, shape: &Shape, base: i32) -> bool {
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

    pub fn reserve(&mut self, register: usize, span: Span) {
        let column = self.column(register).expect("the plan keeps within its capacity");
        self.rows(span).for_each(|(row, bits)| self.words[row + column] |= bits);
    }
}
