//! Where the bits of each scalar of a value lie. Moving scalars about makes no code: they are shifted out of their
//! dwords only when something computes with them, so packed data that is only moved stays packed.

use super::{Builder, Term, Terms};
use crate::simplify::{HALVES, container, dword_count, low_mask};
use gpuc_frontend::ir::{Opcode, Type, Value};
use smallvec::SmallVec;

/// The bits of a legal value from `offset` on, as many as the scalar has that it stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Piece {
    pub value: Value,
    pub offset: u32,
}

pub(super) type Pieces = SmallVec<[Piece; 16]>;

impl From<Term<'_>> for Piece {
    #[inline]
    fn from(term: Term) -> Self {
        Self { value: term.value, offset: 0 }
    }
}

impl Piece {
    fn advanced(self, bits: u32) -> Self {
        Self { offset: self.offset + bits, ..self }
    }

    pub fn is_undefined(self, builder: &Builder) -> bool {
        builder.opcode(self.value) == Opcode::Undefined
    }

    /// What is undefined becomes zero, so that it is the same in every lane and at every use.
    #[inline(always)]
    pub fn read<'a>(self, builder: &'a Builder<'a>, ty: Type) -> Term<'a> {
        let whole = builder.term(self.value);
        let is_whole = self.offset == 0 && whole.ty == ty && whole.opcode() != Opcode::Undefined;
        Term { builder, ty, value: if is_whole { self.value } else { self.extract(builder, ty).value } }
    }

    #[inline(never)]
    fn extract<'a>(self, builder: &'a Builder<'a>, ty: Type) -> Term<'a> {
        let whole = builder.term(self.value);
        match ty {
            _ if whole.opcode() == Opcode::Undefined => whole.builder.constant(ty, 0),
            _ if self.offset == 0 && whole.ty == container(ty) => whole.seen_as(ty),
            Type::F32 if whole.ty.element() == ty && whole.ty.is_vector() && self.offset.is_multiple_of(32) => {
                whole.element(self.offset / 32)
            }
            Type::F16 if self.offset.is_multiple_of(16) => {
                whole.dword(self.offset / 32).bitcast(HALVES).element(self.offset / 16 % 2)
            }
            _ => Bits { builder: whole.builder, pieces: &[self], width: ty.bits() }.read(0, ty),
        }
    }
}

/// The scalars of a vector `ty` that lie side by side in one term.
pub(super) fn spread(whole: Term, ty: Type) -> impl Iterator<Item = Piece> + use<> {
    let first = Piece::from(whole);
    (0..ty.length()).map(move |index| first.advanced(index * ty.element_bits()))
}

/// The type of the one term that stands for all of a vector.
pub(super) fn carrier(ty: Type) -> Type {
    match dword_count(ty) {
        _ if !ty.is_vector() || ty == HALVES => ty,
        _ if ty.length() == 1 => ty.element(),
        count if count == 1 || !ty.bits().is_multiple_of(32) => Type::int(ty.bits()),
        count => if ty.element() == Type::F32 { Type::F32 } else { Type::I32 }.vector(count),
    }
}

/// A string of bits made of pieces of one width.
pub(super) struct Bits<'a, 'p> {
    pub builder: &'a Builder<'a>,
    pub pieces: &'p [Piece],
    pub width: u32,
}

/// Bits that come from one dword and go to one dword.
#[derive(Clone, Copy)]
struct Run {
    from: Piece,
    to: u32,
    length: u32,
}

impl<'a> Bits<'a, '_> {
    /// The same bits as the elements of another type.
    pub fn elements(&self, ty: Type) -> Pieces {
        let width = ty.element_bits();
        let element = |start: u32| self.slice(start, width).unwrap_or_else(|| self.read(start, ty.element()).into());
        (0..ty.length()).map(|index| element(index * width)).collect()
    }

    /// The piece for `count` bits from `start` on, if they already lie side by side.
    fn slice(&self, start: u32, count: u32) -> Option<Piece> {
        let pieces = &self.pieces[(start / self.width) as usize..(start + count).div_ceil(self.width) as usize];
        let is_adjacent = pieces.windows(2).all(|pair| pair[0].advanced(self.width) == pair[1]);
        is_adjacent.then(|| pieces[0].advanced(start % self.width))
    }

    /// The value of a scalar or a [`carrier`] type that lies from `start` on.
    pub fn read(&self, start: u32, ty: Type) -> Term<'a> {
        let builder = self.builder;
        if let Some(Piece { value, offset: 0 }) = self.slice(start, ty.bits())
            && builder.term(value).ty == ty
            && builder.opcode(value) != Opcode::Undefined
        {
            return builder.term(value);
        }
        if ty.is_vector() && ty.element_bits() == self.width {
            let pieces = &self.pieces[(start / self.width) as usize..][..ty.length() as usize];
            return builder
                .compose(ty, &pieces.iter().map(|piece| piece.read(builder, ty.element())).collect::<Terms>());
        }
        let dword = |index: u32| self.dword(start + 32 * index, (ty.bits() - 32 * index).min(32));
        builder.join(ty, (0..dword_count(ty)).map(dword))
    }

    /// `count` bits from `start` on, at the bottom of an `i32` whose other bits mean nothing.
    pub fn dword(&self, start: u32, count: u32) -> Term<'a> {
        let runs = self.runs(start, count);
        let source = |run: &Run| self.builder.term(run.from.value).dword(run.from.offset / 32);
        let placed = |run: &Run| match run.from.offset % 32 {
            from if from >= run.to => source(run) >> (from - run.to),
            from => source(run) << (run.to - from),
        };
        if let [low, high] = runs[..]
            && (low.length, high.length, low.from.offset % 16, high.from.offset % 16) == (16, 16, 0, 0)
            && placed(&low).known().unsigned_bits() > 16
        {
            return self
                .builder
                .compose(HALVES, &[low, high].map(|run| run.from.read(self.builder, Type::F16)))
                .dword(0);
        }
        let masked = |run: &Run| {
            let end = run.to + run.length;
            placed(run) & (low_mask(if end == count { 32 } else { end }) & !low_mask(run.to))
        };
        runs.iter().map(masked).reduce(|low, high| low | high).unwrap_or_else(|| self.builder.constant(Type::I32, 0))
    }

    fn runs(&self, start: u32, count: u32) -> SmallVec<[Run; 4]> {
        let (mut runs, mut to) = (SmallVec::<[Run; 4]>::new(), 0);
        while to < count {
            let within = (start + to) % self.width;
            let from = self.pieces[((start + to) / self.width) as usize].advanced(within);
            let length = (count - to).min(self.width - within).min(32 - from.offset % 32);
            match runs.last_mut() {
                _ if from.is_undefined(self.builder) => {}
                Some(last) if last.from.advanced(to - last.to) == from && from.offset / 32 == last.from.offset / 32 => {
                    last.length = to + length - last.to;
                }
                _ => runs.push(Run { from, to, length }),
            }
            to += length;
        }
        runs
    }
}
