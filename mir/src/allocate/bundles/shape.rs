//! The registers that a bundle takes through time, relative to its column 0.

use std::ops::Range;

use smallvec::SmallVec;

use crate::allocate::live_ranges::Span;
use crate::{Constraint, Operand};

/// Bounds the cost of one merge. Ranges that touch count as one, so long chains stay far below it.
const MAX_PIECES: usize = 512;

/// A column is taken during a span.
#[derive(Clone, Copy, Debug)]
pub(in crate::allocate) struct Piece {
    pub column: i32,
    pub span: Span,
}

/// The register at which column 0 should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::allocate) struct Preference {
    pub base: i32,
    pub is_pinned: bool,
}

impl Preference {
    pub fn of(constraint: Constraint) -> Option<Self> {
        match constraint {
            Constraint::Pinned(register) => Some(Self { base: register.into(), is_pinned: true }),
            Constraint::Preferred(register) => Some(Self { base: register.into(), is_pinned: false }),
            _ => None,
        }
    }

    /// The same preference, for a bundle in which our column 0 is column `shift`.
    fn shifted(self, shift: i32) -> Self {
        Self { base: self.base - shift, ..self }
    }
}

pub(in crate::allocate) struct Shape {
    /// Disjoint, and sorted by column and then by time.
    pub pieces: SmallVec<[Piece; 4]>,
    pub columns: Range<i32>,
    /// The register of column `aligned_column` is a multiple of this.
    alignment: i32,
    aligned_column: i32,
    pub preference: Option<Preference>,
    /// How many bundles were merged into this one, itself included.
    pub members: u32,
}

impl Shape {
    pub fn new(width: usize, alignment: usize, preference: Option<Preference>) -> Self {
        let (columns, alignment) = (0..width as i32, alignment as i32);
        Self { pieces: SmallVec::new(), columns, alignment, aligned_column: 0, preference, members: 1 }
    }

    /// Adds a piece that sorts after all the others.
    pub fn push(&mut self, piece: Piece) {
        self.pieces.push(piece);
    }

    /// Adds `piece`, unless something is in its way.
    pub fn reserve(&mut self, piece: Piece) {
        if self.is_free(piece.column, piece.span) {
            self.pieces.insert(self.position(piece.column, piece.span), piece);
        }
    }

    /// Frees `hole`, if it lies within one piece.
    pub fn cut(&mut self, hole: Piece) {
        let position = self.position(hole.column, hole.span);
        let covers =
            |it: &&Piece| it.column == hole.column && it.span.start <= hole.span.start && hole.span.end <= it.span.end;
        if let Some(&Piece { column, span }) = self.pieces.get(position).filter(covers) {
            let rest = [Span { end: hole.span.start, ..span }, Span { start: hole.span.end, ..span }];
            self.pieces.remove(position);
            self.pieces.insert_many(
                position,
                rest.into_iter().filter(|it| it.start < it.end).map(|span| Piece { column, span }),
            );
        }
    }

    fn position(&self, column: i32, span: Span) -> usize {
        self.pieces.partition_point(|piece| (piece.column, piece.span.end) <= (column, span.start))
    }

    pub fn is_free(&self, column: i32, span: Span) -> bool {
        self.pieces
            .get(self.position(column, span))
            .is_none_or(|next| next.column > column || next.span.start >= span.end)
    }

    pub fn is_aligned(&self, base: i32) -> bool {
        (base + self.aligned_column) & (self.alignment - 1) == 0
    }

    /// The places for column 0 that are aligned, and keep the bundle within `registers`.
    pub fn bases(&self, registers: Range<usize>) -> impl Iterator<Item = i32> + use<> {
        let lowest = registers.start as i32 - self.columns.start
            + ((self.columns.start - self.aligned_column) & (self.alignment - 1));
        let (alignment, end) = (self.alignment, registers.end as i32 - self.columns.end + 1);
        (0..(end - lowest + alignment - 1) >> alignment.trailing_zeros()).map(move |index| lowest + index * alignment)
    }

    /// Whether the demands of `other`, with its column 0 at our column `shift`, are ours already.
    pub fn implies(&self, other: &Self, shift: i32) -> bool {
        self.alignment >= other.alignment
            && self.agrees_on_alignment(other, shift)
            && other.preference.is_none_or(|preference| self.preference == Some(preference.shifted(shift)))
    }

    fn agrees_on_alignment(&self, other: &Self, shift: i32) -> bool {
        (self.aligned_column - other.aligned_column - shift) & (self.alignment.min(other.alignment) - 1) == 0
    }

    /// Takes in `other`, with its column 0 at our column `shift`, if the two fit together.
    pub fn absorb(&mut self, other: &mut Self, shift: i32, scratch: &mut Vec<Piece>) -> bool {
        let columns =
            self.columns.start.min(other.columns.start + shift)..self.columns.end.max(other.columns.end + shift);
        let other_preference = other.preference.map(|preference| preference.shifted(shift));
        let pin = |preference: Option<Preference>| preference.filter(|preference| preference.is_pinned);
        let preference = pin(self.preference).or(pin(other_preference)).or(self.preference).or(other_preference);
        let keeps_pin = |pinned: Preference| {
            preference == Some(pinned)
                && pinned.base + columns.start >= 0
                && self.is_aligned(pinned.base)
                && other.is_aligned(pinned.base + shift)
        };
        let fits = columns.len() <= Operand::MAX_WIDTH
            && self.pieces.len() + other.pieces.len() <= MAX_PIECES
            && self.agrees_on_alignment(other, shift)
            && pin(self.preference).is_none_or(keeps_pin)
            && pin(other_preference).is_none_or(keeps_pin)
            && interleave(&self.pieces, &other.pieces, shift, scratch);
        if fits {
            self.pieces.clear();
            self.pieces.extend_from_slice(scratch);
            other.pieces = SmallVec::new();
            if other.alignment > self.alignment {
                (self.alignment, self.aligned_column) = (other.alignment, other.aligned_column + shift);
            }
            (self.columns, self.preference) = (columns, preference);
            self.members += other.members;
        }
        fits
    }
}

/// Merges two sorted lists into `merged`, unless they overlap.
fn interleave(ours: &[Piece], theirs: &[Piece], shift: i32, merged: &mut Vec<Piece>) -> bool {
    merged.clear();
    let mut ours = ours.iter().copied().peekable();
    let mut append = |piece: Piece| match merged.last_mut() {
        Some(last) if last.column == piece.column && last.span.end >= piece.span.start => {
            std::mem::replace(&mut last.span.end, piece.span.end) == piece.span.start
        }
        _ => {
            merged.push(piece);
            true
        }
    };
    for piece in theirs.iter().map(|piece| Piece { column: piece.column + shift, ..*piece }) {
        while let Some(earlier) = ours.next_if(|it| (it.column, it.span.start) < (piece.column, piece.span.start)) {
            if !append(earlier) {
                return false;
            }
        }
        if !append(piece) {
            return false;
        }
    }
    ours.all(append)
}
