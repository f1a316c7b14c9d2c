//! Writes the copies of a closed loop that a [`Plan`] asks for. What is left of the original becomes unreachable.
//!
//! All threads run an iteration in the same copy, and the exits are shared, so the same threads meet. The exception is
//! [`Plan::WithRemainder`], where a thread with fewer iterations left moves on to the original loop before the others.

use super::close::add_parameters_like;
use super::copy::Copier;
use super::{Counter, Shape};
use crate::edit::{Cursor, Values};
use gpuc_frontend::ir::{Block, Edge, Function, IntCondition, Opcode, Unrolling, Value};

#[derive(Clone, Copy)]
pub(super) enum Plan {
    /// So many copies and no loop.
    Whole { counter: Counter, trips: u64 },
    /// A loop of `factor` copies with one test, followed by `rest` copies.
    Counted { counter: Counter, factor: u64, rest: u64 },
    /// A loop of `factor` copies while there are as many iterations left, followed by the original, whose only exit
    /// must be the counter's.
    WithRemainder { counter: Counter, factor: u64 },
    /// A loop of `factor` copies, each with its test.
    Tested { factor: u64 },
}

impl Plan {
    pub fn copies(self) -> u64 {
        match self {
            Self::Whole { trips, .. } => trips,
            Self::Counted { factor, rest, .. } => factor + rest,
            Self::WithRemainder { factor, .. } | Self::Tested { factor } => factor,
        }
    }
}

pub(super) fn unroll(function: &mut Function, copier: &mut Copier, shape: Shape, preheader: Block, plan: Plan) {
    let (latch, back) = shape.latch().expect("a loop with a plan has a latch");
    let start = Values::from_slice(function.edge_arguments(function.outgoing_edges(preheader)[0]));
    function.set_outgoing_edges(preheader, &[]);
    let (cursor, _) = Cursor::reopen(function, preheader);
    let mut writer = Writer { cursor, copier, shape, latch, back };
    match plan {
        Plan::Whole { counter, trips } => writer.finish(&counter, start, trips),
        Plan::Counted { counter, factor, rest } => writer.counted(&counter, &start, factor, rest),
        Plan::WithRemainder { counter, factor } => writer.with_remainder(&counter, &start, factor),
        Plan::Tested { factor } => writer.tested(&start, factor),
    }
}

struct Writer<'a> {
    cursor: Cursor<'a>,
    copier: &'a mut Copier,
    shape: Shape<'a>,
    latch: Block,
    back: Edge,
}

impl Writer<'_> {
    /// Writes iterations with no test between them, and gives the arguments of the next.
    fn iterations(&mut self, mut arguments: Values, count: u64) -> Values {
        for _ in 0..count {
            self.copier.copy(&mut self.cursor, self.shape.blocks(), &arguments);
            arguments = self.copier.arguments(self.cursor.function, self.back);
        }
        arguments
    }

    /// Writes the last iterations, and leaves.
    fn finish(&mut self, counter: &Counter, arguments: Values, count: u64) {
        self.iterations(arguments, count);
        let results = self.copier.arguments(self.cursor.function, counter.exit);
        self.cursor.jump(self.cursor.function.edge_target(counter.exit), &results);
    }

    fn add_header(&mut self) -> (Block, Values) {
        let block = self.cursor.function.add_block();
        (block, add_parameters_like(self.cursor.function, block, self.shape.header()))
    }

    /// Ends the new loop, which is not to be unrolled again, and goes on after it.
    fn repeat_while(&mut self, condition: Value, header: Block, arguments: &[Value]) {
        let latch = self.cursor.block;
        self.cursor.repeat_while(condition, header, arguments);
        self.mark_unrolled(latch);
    }

    fn mark_unrolled(&mut self, latch: Block) {
        let terminator = self.cursor.function.terminator(latch);
        self.cursor.function[terminator].set_unrolling(Unrolling::Never);
    }

    /// `value + steps * step`.
    fn stepped(&mut self, counter: &Counter, value: Value, steps: i128) -> Value {
        self.cursor.binary_constant(Opcode::Add, value, (steps * counter.induction.step) as u64)
    }

    fn counted(&mut self, counter: &Counter, start: &[Value], factor: u64, rest: u64) {
        let limit = self.stepped(counter, counter.bound(self.cursor.function, self.latch), -i128::from(rest));
        let (header, parameters) = self.add_header();
        self.cursor.jump(header, start);
        self.cursor.block = header;
        let next = self.iterations(parameters, factor);
        let again = self.cursor.compare(counter.condition, self.copier.value(counter.tested), limit);
        self.repeat_while(again, header, &next);
        self.finish(counter, next, rest);
    }

    /// Whether a test of `value`, and the `more` tests after it, will all pass.
    fn will_pass(&mut self, counter: &Counter, value: Value, more: u64) -> Value {
        let bound = counter.bound(self.cursor.function, self.latch);
        if counter.condition == IntCondition::Ne {
            let [from, to] = if counter.induction.step > 0 { [value, bound] } else { [bound, value] };
            let (distance, span) =
                (self.cursor.binary(Opcode::Sub, to, from), counter.induction.step.unsigned_abs() as u64 * more);
            return self.cursor.compare_constant(IntCondition::Ugt, distance, span);
        }
        let limit = self.stepped(counter, bound, -i128::from(more));
        self.cursor.compare(counter.condition, value, limit)
    }

    fn with_remainder(&mut self, counter: &Counter, start: &Values, factor: u64) {
        let (original, function) = (self.shape.header(), &*self.cursor.function);
        let place = function.parameters(original).iter().position(|&parameter| parameter == counter.parameter);
        let first = start[place.expect("a counter is a parameter of its header")];
        let first = self.cursor.binary_constant(Opcode::Add, first, counter.offset as u64);
        let mut enters = self.will_pass(counter, first, factor - 2);
        if counter.condition != IntCondition::Ne {
            // Neither limit has wrapped if the further one lies before the bound.
            let bound = counter.bound(self.cursor.function, self.latch);
            let limit = self.stepped(counter, bound, 1 - i128::from(factor));
            let is_before = self.cursor.compare(counter.condition, limit, bound);
            enters = self.cursor.binary(Opcode::And, enters, is_before);
        }
        let ((header, parameters), (remainder, carried)) = (self.add_header(), self.add_header());
        self.cursor.branch(enters, (header, start), (remainder, start));
        self.cursor.block = header;
        let next = self.iterations(parameters, factor);
        let again = self.will_pass(counter, self.copier.value(counter.tested), factor - 1);
        self.repeat_while(again, header, &next);
        self.leave_or_go_to(remainder, Unrolling::Unspecified);
        Cursor::new(self.cursor.function, remainder).jump(original, &carried);
        self.mark_unrolled(self.latch);
    }

    fn tested(&mut self, start: &[Value], factor: u64) {
        let (header, mut parameters) = self.add_header();
        self.cursor.jump(header, start);
        self.cursor.block = header;
        for _ in 1..factor {
            self.iterations(parameters, 1);
            let next;
            (next, parameters) = self.add_header();
            self.leave_or_go_to(next, Unrolling::Unspecified);
            self.cursor.block = next;
        }
        self.iterations(parameters, 1);
        self.leave_or_go_to(header, Unrolling::Never);
    }

    /// Copies the latch's terminator, with another target for its back edge.
    fn leave_or_go_to(&mut self, target: Block, hint: Unrolling) {
        let terminator = self.copier.copy_terminator(&mut self.cursor, self.latch);
        let function = &mut *self.cursor.function;
        function[terminator].set_unrolling(hint);
        let place = function.outgoing_edges(self.latch).iter().position(|&edge| edge == self.back);
        function.set_edge_target(function.outgoing_edges(self.cursor.block)[place.expect("it is the latch's")], target);
    }
}
