//! Bundles: values that need no copies if they keep fixed distances in the register file.
//!
//! Tuples put values side by side, while ties and edges put them in one column. Affinities are granted
//! in order of the cost of the copy that they save, as long as no column holds two values at once.
//! Where a part of a tuple cannot join, the bundle keeps its column free for a copy.
//!
//! ```text
//! (%a, %b) = load      column   0    1
//! %c = add %a, 1                %a   %b
//! store (%c, %b)                %c   %b
//! ```

mod coalesce;
mod shape;

use gpuc_buffers::{Buffer, Table};

pub(super) use self::coalesce::coalesce;
pub(super) use self::shape::{Piece, Preference, Shape};
use crate::Value;

/// A column of a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Placement {
    pub bundle: u32,
    pub column: i32,
}

impl Default for Placement {
    fn default() -> Self {
        Self::NONE
    }
}

impl Placement {
    const NONE: Self = Self { bundle: u32::MAX, column: 0 };

    fn shifted(self, columns: i32) -> Self {
        Self { column: self.column + columns, ..self }
    }
}

pub(super) struct Bundles {
    pub shapes: Buffer<Shape>,
    /// For each bundle, where its column 0 has gone: to itself unless it was merged into another.
    parents: Buffer<Placement>,
    values: Table<Value, Placement>,
    /// For each operand that may need a copy, the placement of its first part.
    operands: Buffer<Placement>,
}

impl Bundles {
    /// The placement of `value`, if it is in a bundle.
    #[inline]
    pub fn of_value(&self, value: Value) -> Option<Placement> {
        self.resolve(self.values[value])
    }

    /// Where the first part of `operand` should be, if that is not simply where its value is.
    pub fn of_operand(&self, operand: usize) -> Option<Placement> {
        self.resolve(self.operands[operand])
    }

    /// The bundles that were not merged into others.
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.parents).filter(|(bundle, parent)| parent.bundle == *bundle).map(|(bundle, _)| bundle)
    }

    #[inline]
    fn resolve(&self, mut placement: Placement) -> Option<Placement> {
        loop {
            let parent = *self.parents.get(placement.bundle as usize)?;
            if parent.bundle == placement.bundle {
                return Some(placement);
            }
            placement = parent.shifted(placement.column);
        }
    }

    fn root(&self, placement: Placement) -> Placement {
        self.resolve(placement).expect("the placement is in a bundle")
    }

    fn add(&mut self, shape: Shape) -> Placement {
        let placement = Placement { bundle: self.shapes.len() as u32, column: 0 };
        self.shapes.push(shape);
        self.parents.push(placement);
        placement
    }

    fn shape(&self, placement: Placement) -> &Shape {
        &self.shapes[placement.bundle as usize]
    }
}
