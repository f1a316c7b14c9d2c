//! The parameters of a loop that move by a constant step, and how often a loop runs that tests one of them.

use super::Shape;
use crate::optimize::is_word;
use crate::optimize::ranges::{Range, Ranges};
use crate::simplify::sign_extend;
use gpuc_frontend::ir::{Block, Edge, Function, IntCondition, IntCondition::*, Opcode, Value};

/// Only so many of a header's parameters are searched, to bound the cost.
const MOST_PARAMETERS: usize = 1024;

#[derive(Clone, Copy)]
pub(in crate::optimize) struct Induction {
    pub start: Value,
    pub step: i128,
}

impl Shape<'_> {
    /// What a parameter of the header starts as, and what it is in the next iteration.
    pub fn arguments(self, function: &Function, parameter: Value) -> Option<[Value; 2]> {
        let edges = [self.entrance()?.1, self.latch()?.1];
        let index = function.parameters(self.header()).iter().take(MOST_PARAMETERS).position(|&it| it == parameter)?;
        Some(edges.map(|edge| function.edge_arguments(edge)[index]))
    }

    pub fn induction(self, function: &Function, parameter: Value) -> Option<Induction> {
        let [start, next] = self.arguments(function, parameter)?;
        let (base, step) = split_constant(function, next);
        (base == parameter && step != 0).then_some(Induction { start, step })
    }
}

/// An integer as another plus a constant.
fn split_constant(function: &Function, value: Value) -> (Value, i128) {
    let (node, operands) = (&function[value], function.operands(value));
    if matches!(node.opcode, Opcode::Add | Opcode::Sub)
        && is_word(node.ty)
        && let Some(bits) = function.constant_bits(operands[1])
    {
        let bits = if node.opcode == Opcode::Sub { bits.wrapping_neg() } else { bits };
        return (operands[0], sign_extend(bits, node.ty.bits()).into());
    }
    (value, 0)
}

/// The test at the end of a loop: it goes round again while `tested condition bound` holds.
#[derive(Clone, Copy)]
pub(in crate::optimize) struct Counter {
    pub parameter: Value,
    pub induction: Induction,
    /// The parameter plus `offset`.
    pub tested: Value,
    pub offset: i128,
    /// It is `Ne`, or an order that the step moves against.
    pub condition: IntCondition,
    bound: Value,
    pub exit: Edge,
}

impl Counter {
    pub fn of(function: &Function, shape: Shape) -> Option<Self> {
        let (latch, back) = shape.latch()?;
        let exit = shape.exits_of(function, latch).next()?;
        let test = function.operands(function.terminator(latch))[0];
        let (Opcode::ICmp, &[x, y]) = (function[test].opcode, function.operands(test)) else { return None };
        let mut condition = function[test].int_condition();
        if function.outgoing_edges(latch)[0] != back {
            condition = condition.inverted();
        }
        let (tested, condition, bound) =
            if shape.defines(function, y) { (y, condition.swapped(), x) } else { (x, condition, y) };
        let (parameter, offset) = split_constant(function, tested);
        let induction = shape.induction(function, parameter).filter(|_| !shape.defines(function, bound))?;
        let ends = match condition {
            Eq => false,
            Ne => true,
            Ult | Ule | Slt | Sle => induction.step > 0,
            Ugt | Uge | Sgt | Sge => induction.step < 0,
        };
        ends.then_some(Self { parameter, induction, tested, offset, condition, bound, exit })
    }

    /// The bound as it is now, which closing another loop may have replaced.
    pub fn bound(&self, function: &Function, latch: Block) -> Value {
        let compared = function.operands(function.operands(function.terminator(latch))[0]);
        compared[usize::from(compared[0] == self.tested)]
    }

    /// How many iterations a thread starts if it takes no other exit. It is unknown if the counter may wrap.
    pub fn trips(&self, function: &Function, ranges: &mut Ranges) -> Option<Range> {
        let (bits, step) = (function[self.tested].ty.bits(), self.induction.step);
        let mut first = ranges.of(function, self.induction.start).plus(Range::only(self.offset));
        let (mut bound, mut all) = (ranges.of(function, self.bound), Range::signed(bits));
        if first.low == first.high {
            first = Range::only(sign_extend(first.low as u64, bits).into());
        }
        if !all.contains(first) {
            return None;
        } else if self.condition == Ne {
            let distance = ((bound.low - first.low) * step.signum()).rem_euclid(1 << bits);
            let is_met = first.low == first.high && bound.low == bound.high && distance % step == 0;
            return is_met.then(|| Range::only(distance / step.abs() + 1));
        } else if !self.condition.is_signed() {
            (first, bound, all) = (first.as_unsigned(bits), bound.as_unsigned(bits), Range::unsigned(bits));
        }
        if step < 0 {
            [first, bound, all] = [first, bound, all].map(|range| range.times(Range::only(-1)));
        }
        let (step, end) = (step.abs(), bound.plus(Range::only(matches!(self.condition, Ule | Sle | Uge | Sge).into())));
        let passes = |first: i128, end: i128| ((end - first).max(0) + step - 1) / step;
        let last =
            if first.low == first.high { first.low + passes(first.low, end.high) * step } else { end.high - 1 + step };
        (last <= all.high)
            .then(|| Range { low: passes(first.high, end.low) + 1, high: passes(first.low, end.high) + 1 })
    }
}
