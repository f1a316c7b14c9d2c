//! The parts of an arithmetic instruction: which row computes each, and which bits go in and come out.
//!
//! An instruction with several results is several parts. `v_pk_add_f16` is `add` on the low halves and `add` on the
//! high ones, and `s_and_saveexec_b64` is `and` into exec and `mov` from it.

use super::Place;
use crate::alu::{Format, Row};
use crate::wave::Width;

/// One run of a row.
pub(crate) struct Part {
    pub row: &'static Row,
    pub format: Format,
    pub parameter: u32,
    pub sources: Vec<Source>,
    pub destination: Destination,
    /// Where a vector instruction's carries go.
    pub carries: Place,
    /// The result goes to exec as well.
    pub sets_exec: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub place: Place,
    pub format: Format,
    /// Where the value starts in the operand.
    pub shift: u32,
    /// How many bits from there on are taken, and how they are extended.
    pub field: Format,
    /// The bits that `abs` clears, and then those that `neg` flips.
    pub clear: u64,
    pub flip: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Destination {
    pub place: Place,
    pub format: Format,
    pub shift: u32,
    pub width: u32,
    pub rest: Rest,
    pub clamp: bool,
    pub scale: f64,
    /// The result is rounded to `f32` before it is narrowed further.
    pub via_single: bool,
}

/// What becomes of the rest of a dword when a part of it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rest {
    Zeroed,
    SignExtended,
    Kept,
}

impl Source {
    pub(super) fn new(place: Place, format: Format) -> Self {
        Self { place, format, shift: 0, field: Format::B64, clear: 0, flip: 0 }
    }

    /// The registers that the value reaches into.
    pub fn width(&self) -> Width {
        Width::holding(self.shift + self.format.width().min(self.field.width()))
    }

    /// The value's bits, before `abs` and `neg`.
    #[inline]
    pub fn select(&self, operand: u64) -> u64 {
        self.format.extend(self.field.extend(operand >> self.shift))
    }

    pub(super) fn with_sign(self, abs: bool, neg: bool) -> Self {
        let sign = 1 << (self.format.width() - 1);
        Self { clear: if abs { sign } else { 0 }, flip: if neg { sign } else { 0 }, ..self }
    }

    /// Element `index` of a pair.
    pub(super) fn element(self, index: bool) -> Self {
        match (self.format.width(), self.place) {
            (32, Place::Register(_)) => Self { place: self.place.plus(index.into()), shift: 0, ..self },
            (width, _) => Self { shift: width * u32::from(index), ..self },
        }
    }
}

impl Destination {
    /// Element `index` of a tuple of values of `format`.
    pub(super) fn element(self, format: Format, index: u32) -> Self {
        let (width, start) = (format.width(), format.width() * index);
        Self { place: self.place.plus(start as usize / 32), format, shift: start % 32, width, rest: Rest::Kept, ..self }
    }
}
