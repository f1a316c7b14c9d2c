//! Affinity groups: values that need no copies if they keep fixed distances in the register file.
//!
//! Tuples put values side by side, while ties and edges put them in one column. Wishes are granted
//! in order of the cost of the copy that they save, as long as no column holds two values at once.
//! Where a part of a tuple cannot join, the group keeps its column free for a copy.
//!
//! ```text
//! (%a, %b) = load      column   0    1
//! %c = add %a, 1                %a   %b
//! store (%c, %b)                %c   %b
//! ```

mod grouper;
mod shape;

use cranelift_entity::EntityRef;

pub(super) use self::grouper::group;
pub(super) use self::shape::{Piece, Shape, Wish};
use crate::Value;

/// A column of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Seat {
    pub group: u32,
    pub column: i32,
}

impl Seat {
    const NONE: Self = Self { group: u32::MAX, column: 0 };

    fn shifted(self, columns: i32) -> Self {
        Self { column: self.column + columns, ..self }
    }
}

pub(super) struct Groups {
    pub shapes: Vec<Shape>,
    /// For each group, where its column 0 has gone: to itself unless it was merged into another.
    parents: Vec<Seat>,
    values: Vec<Seat>,
    /// For each mention that may need a copy, the seat of its first part.
    mentions: Vec<Seat>,
}

impl Groups {
    /// The seat of `value`, if it is in a group.
    #[inline]
    pub fn of_value(&self, value: Value) -> Option<Seat> {
        self.resolve(self.values[value.index()])
    }

    /// Where the first part of `mention` should be, if that is not simply where its value is.
    pub fn of_mention(&self, mention: usize) -> Option<Seat> {
        self.resolve(self.mentions[mention])
    }

    /// The groups that were not merged into others.
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.parents).filter(|(group, parent)| parent.group == *group).map(|(group, _)| group)
    }

    #[inline]
    fn resolve(&self, mut seat: Seat) -> Option<Seat> {
        loop {
            let parent = *self.parents.get(seat.group as usize)?;
            if parent.group == seat.group {
                return Some(seat);
            }
            seat = parent.shifted(seat.column);
        }
    }

    fn root(&self, seat: Seat) -> Seat {
        self.resolve(seat).expect("the seat is in a group")
    }

    fn add(&mut self, shape: Shape) -> Seat {
        let seat = Seat { group: self.shapes.len() as u32, column: 0 };
        self.shapes.push(shape);
        self.parents.push(seat);
        seat
    }

    fn shape(&self, seat: Seat) -> &Shape {
        &self.shapes[seat.group as usize]
    }
}
