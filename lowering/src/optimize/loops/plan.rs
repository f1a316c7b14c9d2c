//! Decides which loops are unrolled, and how far.
//!
//! A loop disappears if its trip count is constant and its copies are small, or if that makes the indices of a private
//! array constant. Otherwise an innermost loop that loads is unrolled until enough loads are in flight to share a
//! wait. A hint comes before these rules, and the kernel's budget of growth before a hint.

use super::body::{Body, Variations};
use super::close::{MOST_EXITS, close};
use super::copy::Copier;
use super::unroll::{Plan, unroll};
use super::{Counter, Loops, Shape};
use crate::optimize::assumptions::Assumed;
use crate::optimize::ranges::{Range, Ranges};
use gpuc_buffers::Table;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::analysis::{self, Analyses};
use gpuc_frontend::ir::{Function, Module, Node, Opcode, Unrolling, Value};
use std::cell::LazyCell;

/// The most by which unrolling may grow a kernel, in units of [`Body::size`].
const MOST_GROWTH: u64 = 20_000;

/// What the copies of a loop may [cost](Body::cost) if it disappears, if that gives a private array constant indices,
/// and if it stays. These and the next were tuned on tinygrad's reductions, products and convolutions.
const MOST_WHOLE: u64 = 320;
const MOST_WHOLE_FOR_ARRAY: u64 = 4000;
const MOST_PARTIAL: u64 = 400;

/// The most dwords that the copies of a loop load, which take registers until they are used, and the most copies.
const MOST_LOADED: u64 = 64;
const MOST_FACTOR: u64 = 64;
/// A remainder loop waits once for each iteration, so it is kept short.
const MOST_FACTOR_WITH_REMAINDER: u64 = 8;

pub(in crate::optimize) struct Unroller<'a> {
    module: &'a Module,
    assumed: &'a Assumed,
    budget: u64,
    refusals: Vec<Diagnostic>,
}

impl<'a> Unroller<'a> {
    pub fn new(module: &'a Module, assumed: &'a Assumed) -> Self {
        Self { module, assumed, budget: MOST_GROWTH, refusals: Vec::new() }
    }

    /// One round. Tells whether it changed a loop.
    pub fn unroll(&mut self, function: &mut Function, analyses: &mut Analyses, loops: &Loops) -> bool {
        self.refusals.clear();
        if loops.is_empty() {
            return false;
        }
        let (flow, mut ranges, mut variations) =
            (analyses.of(function), Ranges::new(loops, self.assumed), Table::new());
        let chosen = {
            let uniformity = LazyCell::new(|| analysis::uniformity(function, &flow.graph, flow.cycles()));
            let is_fragile = LazyCell::new(|| loops.has_fragile_cycle(function));
            let is_divergent = &|value| uniformity.is_divergent(value);
            loops.choose(|shape| {
                let counter = Counter::of(function, shape);
                let trips = counter.and_then(|counter| counter.trips(function, &mut ranges));
                let trips =
                    trips.filter(|trips| trips.low == trips.high).and_then(|Range { low, .. }| low.try_into().ok());
                self.plan(&Candidate { function, shape, counter, trips, is_divergent }, &mut variations, || *is_fragile)
            })
        };
        if chosen.is_empty() {
            return false;
        }
        let shapes: Vec<_> = chosen.iter().map(|&(shape, _)| shape).collect();
        let preheaders = close(function, flow.dominators(), &shapes);
        let mut copier = Copier::new(function);
        for ((shape, plan), preheader) in chosen.into_iter().zip(preheaders) {
            unroll(function, &mut copier, shape, preheader, plan);
        }
        true
    }

    /// One for each loop of the input that still asks. Those that the last round did not get to lie too far out.
    pub fn into_refusals(mut self, function: &Function, loops: &Loops) -> Vec<Diagnostic> {
        let hinted = loops.all().filter_map(|shape| shape.hinted_terminator(function)).map(|value| &function[value]);
        self.refusals.extend(hinted.filter(|node| node.unrolling().is_request()).map(|node| refusal(node, TOO_DEEP)));
        self.refusals.sort_by_key(|refusal| refusal.position.offset());
        self.refusals.dedup_by_key(|refusal| refusal.position.offset());
        self.refusals
    }

    fn plan(
        &mut self,
        candidate: &Candidate,
        variations: &mut Variations,
        is_fragile: impl Fn() -> bool,
    ) -> Option<Plan> {
        let Candidate { function, shape, .. } = *candidate;
        let hinted = shape.hinted_terminator(function);
        let hint = hinted.map_or(Unrolling::Unspecified, |terminator| function[terminator].unrolling());
        let is_asked = hint.is_request();
        let may_have_remainder = hint == Unrolling::Unspecified && candidate.counter.is_some();
        let is_forbidden = matches!(hint, Unrolling::Never | Unrolling::By(..2));
        if is_forbidden || !(is_asked || may_have_remainder || candidate.trips.is_some()) {
            return None;
        }
        let planned = candidate.check(is_fragile).and_then(|()| {
            let body = Body::measure(self.module, function, shape, variations);
            let plan = if is_asked {
                Some(candidate.as_asked(hint, &body, self.budget)?)
            } else {
                candidate.by_rule(&body, may_have_remainder)
            };
            let growth = plan.map_or(0, Plan::copies).saturating_mul(body.size);
            self.budget = self.budget.checked_sub(growth).ok_or("its copies would make the kernel too large")?;
            Ok(plan)
        });
        if let (Err(reason), Some(terminator), true) = (planned, hinted, is_asked) {
            self.refusals.push(refusal(&function[terminator], reason));
        }
        planned.ok().flatten()
    }
}

impl Shape<'_> {
    /// The terminator that holds the loop's hint, if it has one.
    pub(super) fn hinted_terminator(self, function: &Function) -> Option<Value> {
        let is_own = |latch| self.loops.innermost(latch).is_some_and(|inner| inner.cycle == self.cycle);
        let mut terminators =
            self.back_edges().iter().filter(|edge| is_own(edge.0)).map(|edge| function.terminator(edge.0));
        terminators.find(|&terminator| function[terminator].unrolling() != Unrolling::Unspecified)
    }
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    function: &'a Function,
    shape: Shape<'a>,
    counter: Option<Counter>,
    /// If it is the same constant for all threads.
    trips: Option<u64>,
    is_divergent: &'a dyn Fn(Value) -> bool,
}

type Refusal = &'static str;

const TOO_DEEP: Refusal = "the loops inside it nest too deeply";

fn refusal(terminator: &Node, reason: Refusal) -> Diagnostic {
    Diagnostic::new(terminator.position, format!("this loop is not unrolled, because {reason}"))
}

impl Candidate<'_> {
    fn check(&self, is_fragile: impl Fn() -> bool) -> Result<(), Refusal> {
        let shape = self.shape;
        Err(match () {
            () if !shape.data.is_reducible => "it can be entered at more than one block",
            () if !shape.can_change() => TOO_DEEP,
            () if shape.latch().is_none() => "more than one edge leads back to its start",
            () if shape.exit_count(self.function) > MOST_EXITS => "it has too many exits",
            () if is_fragile() => "the kernel has an irreducible cycle, so other lanes might meet at a lane operation",
            () => return Ok(()),
        })
    }

    /// The counter, if the tests of it may be dropped. Were its exit to leave the enclosing loop too, the last copy
    /// would no longer be a part of that, and threads of different iterations would meet there.
    fn droppable_counter(&self) -> Option<Counter> {
        let stays = |counter: &Counter| {
            self.shape.parent().is_none_or(|parent| parent.contains(self.function.edge_target(counter.exit)))
        };
        let summary = self.function.summary();
        self.counter.filter(|counter| {
            stays(counter) || !(summary.has_lane_operation() || summary.has_any([Opcode::Call, Opcode::CallIndirect]))
        })
    }

    fn as_asked(&self, hint: Unrolling, body: &Body, budget: u64) -> Result<Plan, Refusal> {
        let counted = self.droppable_counter().zip(self.trips);
        let factor = match (hint, counted) {
            (Unrolling::Whole, Some((counter, trips))) => return Ok(Plan::Whole { counter, trips }),
            (Unrolling::Whole, None) if self.trips.is_none() => return Err("its trip count is not a known constant"),
            (Unrolling::Whole, None) => return Err("it leaves the loop round it too, so other lanes might meet"),
            (Unrolling::By(factor), _) => factor.into(),
            (_, Some((_, trips))) if trips.saturating_mul(body.size) <= budget / 4 => trips,
            _ => worthwhile_factor(body).clamp(2, MOST_FACTOR_WITH_REMAINDER),
        };
        Ok(match counted {
            Some((counter, trips)) if trips < 2 * factor => Plan::Whole { counter, trips },
            Some((counter, trips)) => Plan::Counted { counter, factor, rest: trips % factor },
            None => self.with_remainder(factor).unwrap_or(Plan::Tested { factor }),
        })
    }

    fn by_rule(&self, body: &Body, may_have_remainder: bool) -> Option<Plan> {
        let (counter, most) = (self.droppable_counter()?, worthwhile_factor(body));
        let is_partial = self.shape.is_innermost() && body.loaded > 0 && !body.has_effect && most >= 2;
        let Some(trips) = self.trips else {
            let factor = 1 << most.clamp(1, MOST_FACTOR_WITH_REMAINDER).ilog2();
            return if is_partial && may_have_remainder { self.with_remainder(factor) } else { None };
        };
        let limit = match () {
            () if body.indexes_array => MOST_WHOLE_FOR_ARRAY,
            () if self.shape.is_innermost() => MOST_WHOLE,
            () => 0,
        };
        // A short loop that would go round only twice is not worth keeping either.
        if trips == 1
            || trips.saturating_mul(body.cost.max(1)) <= limit
            || is_partial && trips <= most.max(2 * most.min(8))
        {
            return Some(Plan::Whole { counter, trips });
        }
        // Neighbouring accesses merge best in fours, and a factor that leaves no rest needs less code.
        let most = most.min(trips / 2);
        let exact = |multiple: u64| (most / 2 + 1..=most).rev().find(|it| trips % it == 0 && it % multiple == 0);
        let factor = exact(8).or_else(|| exact(4)).or_else(|| exact(1)).unwrap_or(1 << most.max(1).ilog2());
        (is_partial && factor >= 2).then_some(Plan::Counted { counter, factor, rest: trips % factor })
    }

    /// Not if lanes have different counts: they would part, and miss each other at a convergent operation.
    fn with_remainder(&self, factor: u64) -> Option<Plan> {
        let (function, counter) = (self.function, self.droppable_counter()?);
        let test = function.operands(function.terminator(self.shape.latch()?.0))[0];
        let span = counter.induction.step.abs() * i128::from(factor);
        let fits = span <= Range::signed(function[counter.tested].ty.bits()).high;
        (fits && self.shape.exit_count(function) == 1 && !(self.is_divergent)(test))
            .then_some(Plan::WithRemainder { counter, factor })
    }
}

/// The most copies of a body that are worth having in a loop.
fn worthwhile_factor(body: &Body) -> u64 {
    (MOST_PARTIAL / body.cost.max(1)).min(MOST_LOADED / body.loaded.max(1)).min(MOST_FACTOR)
}
