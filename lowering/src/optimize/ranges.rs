//! The least and the greatest value of an integer, read as signed, worked out on demand.
//!
//! A range holds unless the value is poison, since it trusts `nsw`. So it may decide only what poison would make
//! undefined anyway: an address that is accessed, or a branch.

use super::assumptions::Assumed;
use super::loops::{Counter, Loops};
use crate::simplify::{greatest_workitem_id, sign_extend};
use gpuc_buffers::HashMap;
use gpuc_frontend::ir::{Flags, Function, Intrinsic, Opcode, Opcode::*, Value};

/// How many operations deep a range is looked for.
const MOST_DEPTH: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn only(number: i128) -> Self {
        Self { low: number, high: number }
    }

    pub fn signed(bits: u32) -> Self {
        Self { low: -1 << (bits - 1), high: (1 << (bits - 1)) - 1 }
    }

    pub fn unsigned(bits: u32) -> Self {
        Self { low: 0, high: (1 << bits) - 1 }
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The same values of so many bits, read as unsigned.
    pub fn as_unsigned(self, bits: u32) -> Self {
        match (self.low >= 0, self.high < 0) {
            (true, _) => self,
            (_, true) => self.plus(Self::only(1 << bits)),
            _ => Self::unsigned(bits),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low.saturating_add(other.low), high: self.high.saturating_add(other.high) }
    }

    pub fn times(self, other: Self) -> Self {
        let by = |end: i128| Self::only(end.saturating_mul(other.low)).or(Self::only(end.saturating_mul(other.high)));
        by(self.low).or(by(self.high))
    }

    fn or(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// What lies in both. If nothing does, the value is always poison, and any range will do.
    pub fn and(self, other: Self) -> Self {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        if both.low <= both.high { both } else { other }
    }
}

pub(super) struct Ranges<'a> {
    loops: &'a Loops,
    assumed: &'a Assumed,
    known: HashMap<Value, Range>,
    depth: u32,
}

impl<'a> Ranges<'a> {
    pub fn new(loops: &'a Loops, assumed: &'a Assumed) -> Self {
        Self { loops, assumed, known: HashMap::new(), depth: 0 }
    }

    /// Of a scalar integer of at most 64 bits.
    pub fn of(&mut self, function: &Function, value: Value) -> Range {
        let (node, all) = (&function[value], Range::signed(function[value].ty.bits()));
        if node.opcode == Constant {
            return Range::only(sign_extend(node.immediate, node.ty.bits()).into());
        } else if let Some(&range) = self.known.get(&value) {
            return range;
        } else if self.depth == MOST_DEPTH {
            return all;
        }
        self.depth += 1;
        let is_promised = node.flags.contains(Flags::NO_SIGNED_WRAP) && node.opcode != Trunc;
        let range = self.unwrapped(function, value).filter(|&range| is_promised || all.contains(range));
        let range = range.map_or(all, |range| range.and(all));
        let range = self.assumed.get(&value).map_or(range, |&assumed| range.and(assumed));
        self.depth -= 1;
        self.known.insert(value, range);
        range
    }

    /// Whether an operation gives what it would on integers of any size.
    pub fn never_wraps(&mut self, function: &Function, value: Value) -> bool {
        self.unwrapped(function, value).is_some_and(|range| Range::signed(function[value].ty.bits()).contains(range))
    }

    /// The range of an operation on integers of any size.
    fn unwrapped(&mut self, function: &Function, value: Value) -> Option<Range> {
        let (node, operands) = (&function[value], function.operands(value));
        let mut operand = |index: usize| {
            let ty = function[operands[index]].ty;
            (ty.bits() <= 64).then(|| self.of(function, operands[index]))
        };
        let bits = node.ty.bits();
        let amount = || function.constant_bits(operands[1]).filter(|&amount| amount < bits.into());
        let up_to = |high: i128| Range { low: 0, high };
        let id = |axis: usize| up_to(greatest_workitem_id(function, axis).into());
        Some(match node.opcode {
            Add => operand(0)?.plus(operand(1)?),
            Sub => operand(0)?.plus(operand(1)?.times(Range::only(-1))),
            Mul => operand(0)?.times(operand(1)?),
            Shl => operand(0)?.times(Range::only(1 << amount()?)),
            AShr | LShr => {
                let x = if node.opcode == LShr { operand(0)?.as_unsigned(bits) } else { operand(0)? };
                Range { low: x.low >> amount()?, high: x.high >> amount()? }
            }
            And | UMin => up_to(operand(0)?.as_unsigned(bits).high.min(operand(1)?.as_unsigned(bits).high)),
            Or | Xor => {
                let highest = operand(0)?.as_unsigned(bits).high.max(operand(1)?.as_unsigned(bits).high);
                Range::unsigned(i128::BITS - highest.leading_zeros())
            }
            UDiv => up_to(operand(0)?.as_unsigned(bits).high / operand(1)?.as_unsigned(bits).low.max(1)),
            URem => up_to((operand(1)?.as_unsigned(bits).high - 1).max(0)),
            SDiv | SRem => {
                let (x, y) = (operand(0)?, operand(1).filter(|y| y.low > 0 && y.low == y.high)?.low);
                if node.opcode == SDiv {
                    Range { low: x.low / y, high: x.high / y }
                } else {
                    Range { low: x.low.clamp(1 - y, 0), high: x.high.clamp(0, y - 1) }
                }
            }
            SMin | SMax => {
                let (x, y, pick) = (operand(0)?, operand(1)?, if node.opcode == SMin { i128::min } else { i128::max });
                Range { low: pick(x.low, y.low), high: pick(x.high, y.high) }
            }
            Select => operand(1)?.or(operand(2)?),
            SExt | Trunc | Opcode::Intrinsic(Intrinsic::ReadFirstLane) => operand(0)?,
            ZExt => operand(0)?.as_unsigned(function[operands[0]].ty.bits()),
            Opcode::Intrinsic(Intrinsic::WorkitemIdX) => id(0),
            Opcode::Intrinsic(Intrinsic::WorkitemIdY) => id(1),
            Opcode::Intrinsic(Intrinsic::WorkitemIdZ) => id(2),
            Parameter => return self.of_parameter(function, value),
            _ => return None,
        })
    }

    fn of_parameter(&mut self, function: &Function, parameter: Value) -> Option<Range> {
        let shape = self.loops.headed_by(function.block_of(parameter)?)?;
        let induction = shape.induction(function, parameter)?;
        let (start, all) = (self.of(function, induction.start), Range::signed(function[parameter].ty.bits()));
        let trips = Counter::of(function, shape).and_then(|counter| counter.trips(function, self));
        let moved =
            |trips: Range| start.plus(Range { low: 0, high: trips.high - 1 }.times(Range::only(induction.step)));
        // Failing that, a step of a power of two keeps the low bits of a start that has none.
        let keeps_zeros = (induction.step as u128).is_power_of_two() && start == Range::only(0);
        let aligned = keeps_zeros.then(|| Range { high: all.high + 1 - induction.step, ..all });
        trips.map(moved).filter(|&range| all.contains(range)).or(aligned)
    }
}
