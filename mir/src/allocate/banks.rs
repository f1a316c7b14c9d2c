//! Which values are as well off in the upper bank: those that, in their hottest code, only operands that may be there
//! touch. An accumulator that the loop of a matrix product carries is one, though arithmetic reads it afterwards.

use gpuc_buffers::{Buffer, Table};

use super::bundles::Bundles;
use super::live_ranges::LiveRanges;
use super::view::View;
use crate::{Constraint, Value};

/// For the operands of a value that may be in the upper bank, and for the others: one more than their greatest loop
/// depth.
#[derive(Clone, Copy, Default)]
struct Depths {
    anywhere: u32,
    lower: u32,
    /// It is added to in place, in a kernel whose values outnumber the lower bank.
    accumulates: bool,
}

impl Depths {
    fn suit_upper(self) -> bool {
        // Outside loops, a move for each use costs less than spills would.
        self.anywhere > self.lower || self.accumulates && self.lower == 1
    }
}

pub(super) struct Banks {
    values: Table<Value, Depths>,
    bundles: Buffer<Depths>,
}

impl Banks {
    /// `None` if the lower bank has room for all, with an eighth to spare for the gaps between tuples.
    pub fn compute(view: &View, ranges: &LiveRanges, bundles: &Bundles) -> Option<Self> {
        if 8 * ranges.pressure <= 7 * view.description.lower_end(usize::MAX) {
            return None;
        }
        let values = Table::sized(view.function.value_count());
        let mut banks = Self { values, bundles: Buffer::filled(Depths::default(), bundles.shapes.len()) };
        let is_overfull = ranges.pressure > view.description.lower_end(usize::MAX);
        for &block in &view.blocks {
            let (depth, steps) = (view.cycles.depth(block) + 1, view.steps_of(block));
            for operand in &view.operands[steps[0].definitions().start..steps[steps.len() - 1].uses().end] {
                for &value in &view.parts[operand.parts()] {
                    let depths = match bundles.of_value(value) {
                        Some(placement) => &mut banks.bundles[placement.bundle as usize],
                        None => &mut banks.values[value],
                    };
                    depths.accumulates |=
                        is_overfull && operand.may_be_upper && matches!(operand.constraint, Constraint::Tied(_));
                    let deepest = if operand.may_be_upper { &mut depths.anywhere } else { &mut depths.lower };
                    *deepest = depth.max(*deepest);
                }
            }
        }
        Some(banks)
    }

    pub fn bundle_suits_upper(&self, bundle: u32) -> bool {
        self.bundles[bundle as usize].suit_upper()
    }

    /// For a value outside the bundles.
    pub fn value_suits_upper(&self, value: Value) -> bool {
        self.values[value].suit_upper()
    }
}
