//! Chooses a window of registers for each operand of an instruction that needs moves.
//!
//! Whatever the windows, moves can make them right, so the choice is only a matter of cost. If
//! cheap windows leave no room for the last operands, all are packed tightly instead.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;

use super::{Assigner, NOTHING};
use crate::allocate::bundles::Placement;
use crate::allocate::live_ranges::Span;
use crate::allocate::view::Step;
use crate::data::register_set::RegisterSet;
use crate::{Constraint, Value};

// Costs, in eighths of a move. All but the first were tuned on the moves and spills of the workloads.
const MOVE: u32 = 8;
/// For each part of a bundle's definition that is not at its hint. It usually costs a move later.
const AWAY: u32 = 12;
/// For a register that the plan wants soon.
const RESERVED: u32 = 7;
/// Divided by the distance to its next use, for taking the register of a value in an overfull file.
const URGENT: u64 = 2048;
/// For a reload that has to stay inside its loop.
const REPEATED: u32 = 3;
/// For a wide bundle in an overfull file that does not keep to its [grid](grid_for).
const OFF_GRID: u32 = 4 * MOVE;

/// The registers that an instruction's operands have claimed.
#[derive(Default)]
pub(super) struct Windows {
    pub read: RegisterSet,
    pub written: RegisterSet,
    pub clobbered: RegisterSet,
    early: RegisterSet,
    /// The registers that must hold a value when the instruction starts.
    filled: RegisterSet,
    pub wanted: SmallVec<[(usize, Value); 16]>,
}

impl Windows {
    pub fn wanted_in(&self, register: usize) -> Option<Value> {
        let find = || self.wanted.iter().find(|wanted| wanted.0 == register).map(|wanted| wanted.1);
        if self.filled.contains(register) { find() } else { None }
    }
}

/// An operand to place, or a use together with the definition that is tied to it.
#[derive(Clone, Copy)]
struct Request {
    read: Option<usize>,
    written: Option<usize>,
    width: usize,
    pin: Option<usize>,
    is_early: bool,
    may_be_upper: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Cheap,
    Tight,
}

impl Assigner<'_> {
    pub(super) fn choose_windows(&mut self, step: &Step) -> Windows {
        let requests = self.requests(step);
        loop {
            let windows = self.try_windows(step, &requests, Manner::Cheap);
            if let Some(windows) = windows.or_else(|| self.try_windows(step, &requests, Manner::Tight)) {
                return windows;
            }
            assert!(self.grow(), "the operands of one instruction fit in the file");
        }
    }

    /// The hardest first. Plain definitions come last, since they may overlap the uses.
    fn requests(&self, step: &Step) -> SmallVec<[Request; 8]> {
        let request = |index: usize, read, written| {
            let operand = &self.view.operands[index];
            let pin = if let Constraint::Pinned(register) = operand.constraint { Some(register.into()) } else { None };
            Request {
                read,
                written,
                width: operand.width(),
                pin,
                is_early: operand.constraint == Constraint::Early,
                may_be_upper: operand.may_be_upper,
            }
        };
        let mut requests: SmallVec<[Request; 8]> = step.uses().map(|index| request(index, Some(index), None)).collect();
        for index in step.definitions() {
            match self.view.operands[index].constraint {
                Constraint::Tied(source) => {
                    let request = &mut requests[usize::from(source)];
                    request.written = Some(index);
                    request.may_be_upper &= self.view.operands[index].may_be_upper;
                }
                _ => requests.push(request(index, None, Some(index))),
            }
        }
        requests.sort_by_key(|it| (it.pin.is_none(), it.read.is_none() && !it.is_early, Reverse(it.width)));
        requests
    }

    fn try_windows(&mut self, step: &Step, requests: &[Request], manner: Manner) -> Option<Windows> {
        let mut windows = Windows { clobbered: self.view.clobbered(step), ..Windows::default() };
        for request in requests {
            let first = match (request.pin, manner) {
                (Some(pin), _) => {
                    while !self.is_window(pin, request.width) {
                        assert!(self.grow(), "a pinned operand is aligned and within the file");
                    }
                    pin
                }
                (None, Manner::Cheap) => self.cheapest_window(request, &windows)?,
                (None, Manner::Tight) => self.all_windows(request).find(|&it| self.allows(request, it, &windows))?,
            };
            self.claim(request, first, &mut windows);
        }
        Some(windows)
    }

    fn all_windows(&self, request: &Request) -> impl Iterator<Item = usize> + use<> {
        let (description, operand) = (self.view.description, request.written.or(request.read));
        let takes_upper =
            request.may_be_upper && operand.is_some_and(|it| self.is_bound_for_upper(self.view.values(it)[0]));
        let starts = |first: usize, end: usize| {
            (first..(end + 1).saturating_sub(request.width)).step_by(description.alignment(request.width))
        };
        let lower_end = description.lower_end(self.capacity);
        starts(lower_end, if takes_upper { self.capacity } else { 0 }).chain(starts(0, lower_end))
    }

    /// The defined values that a request reads, each with its register in the window at `first`.
    fn placed_values(&self, request: &Request, first: usize) -> impl Iterator<Item = (usize, Value)> {
        let values = request.read.map_or(&[][..], |operand| self.view.values(operand));
        (first..).zip(values.iter().copied()).filter(|(_, value)| !value.is_undefined())
    }

    fn allows(&self, request: &Request, first: usize, windows: &Windows) -> bool {
        let window = first..first + request.width;
        let agrees = |(register, value)| windows.wanted_in(register).is_none_or(|wanted| wanted == value);
        self.is_window(first, request.width)
            && (request.may_be_upper || !self.view.description.is_upper(first))
            && !(windows.clobbered.overlaps(window.clone())
                || request.written.is_some() && windows.written.overlaps(window.clone())
                || request.is_early && windows.read.overlaps(window.clone())
                || request.read.is_some() && windows.early.overlaps(window))
            && self.placed_values(request, first).all(agrees)
    }

    fn claim(&mut self, request: &Request, first: usize, windows: &mut Windows) {
        let window = RegisterSet::from(first..first + request.width);
        if let Some(operand) = request.read {
            self.set_assigned(operand, first);
            windows.read |= window;
        }
        if let Some(operand) = request.written {
            self.set_assigned(operand, first);
            windows.written |= window;
        }
        if request.is_early {
            windows.early |= window;
        }
        for (register, value) in self.placed_values(request, first) {
            if !windows.filled.contains(register) {
                windows.filled.insert(register);
                windows.wanted.push((register, value));
            }
        }
    }

    fn cheapest_window(&self, request: &Request, windows: &Windows) -> Option<usize> {
        let hint = self.hint_of(request).filter(|&hint| self.is_window(hint, request.width));
        let claimed = |value| windows.wanted.iter().find(|wanted| wanted.1 == value).map(|wanted| wanted.0);
        let near = |(offset, value)| self.register_of(value).or_else(|| claimed(value))?.checked_sub(offset);
        let in_place = self.placed_values(request, 0).find_map(near);
        let likely = in_place.filter(|&first| self.is_window(first, request.width)).into_iter().chain(hint);
        let priced = |first| (self.cost(request, first, hint, windows), first);
        let allowed = |&first: &usize| self.allows(request, first, windows);
        let best = likely.filter(allowed).map(priced).min_by_key(|&(cost, _)| cost);
        // Any other window needs a copy of every part, so a free one that costs just that is as good as they get.
        let leaving = request.written.map_or(0, |it| self.least_cost_of_leaving(self.view.values(it), hint));
        let floor = MOVE * self.placed_values(request, 0).count() as u32 + leaving;
        let is_free = |&first: &usize| !self.taken.overlaps(first..first + request.width);
        let best = cheapest(best, self.all_windows(request).filter(is_free).filter(allowed).map(priced), floor);
        let grid = if self.is_overfull { grid_for(request.width) } else { 1 };
        let taken = self.all_windows(request).filter(|first| first & (grid - 1) == 0 && !is_free(first));
        let is_hard_to_beat = request.width == 1 && best.is_some_and(|(cost, _)| cost <= floor + MOVE);
        let is_dearer = |first| Some(first) != hint && self.displaces_survivor(request, first, windows);
        let taken = taken.filter(|&first| !(is_hard_to_beat && is_dearer(first)));
        cheapest(best, taken.filter(allowed).map(priced), floor + MOVE / 2).map(|(_, first)| first)
    }

    /// Whether a request for one register would take `register` from a value that outlives the instruction. That costs
    /// a move at least, and is far quicker to find out than the whole cost.
    fn displaces_survivor(&self, request: &Request, register: usize, windows: &Windows) -> bool {
        let holder = self.file[register].holder;
        let is_missing = |(_, value)| value != holder && !windows.filled.contains(register);
        (request.read.is_none() || self.placed_values(request, register).any(is_missing))
            && self.ranges.is_live(holder, self.time)
    }

    fn hint_of(&self, request: &Request) -> Option<usize> {
        let operand = request.written.or(request.read)?;
        match self.hints.bundles.of_operand(operand) {
            Some(placement) => self.hints.register(placement),
            None => self.hints.of(self.view.values(operand)[0]),
        }
    }

    /// What it takes to fill and to clear the window at `first`, and what it may cost later.
    fn cost(&self, request: &Request, first: usize, hint: Option<usize>, windows: &Windows) -> u32 {
        let mut cost = 0;
        let is_away = hint != Some(first);
        let read = request.read.map(|operand| self.view.values(operand));
        let written = request.written.map(|operand| self.view.values(operand));
        for (offset, register) in (first..first + request.width).enumerate() {
            let wanted = read.map(|values| values[offset]).filter(|value| !value.is_undefined());
            let holder = self.file[register].holder;
            let missing = wanted.filter(|&it| !self.holds(register, it) && windows.wanted_in(register) != Some(it));
            if holder != NOTHING && (missing.is_some() || written.is_some()) {
                cost += self.displacement_cost(register, request.is_early || missing.is_some());
            }
            cost += if missing.is_some() { MOVE } else { 0 };
            let reloaded = missing.filter(|&value| self.register_of(value).is_none());
            if reloaded.is_some_and(|it| self.is_from_outside_loop(it) && self.idle_loop(it, register).is_none()) {
                cost += REPEATED;
            }
            if is_away && (written.is_some() || missing.is_some()) {
                let just_before = Span { start: self.time - 1, end: self.time };
                let span =
                    written.map(|values| values[offset]).or(reloaded).map_or(just_before, |it| self.span_ahead(it));
                cost += if self.hints.matrix.is_free(register, span) { 0 } else { RESERVED };
            }
        }
        if let Some(values) = written.filter(|_| is_away) {
            cost +=
                self.least_cost_of_leaving(values, hint) + self.cost_to_bundle(values[0], first..first + request.width);
        }
        cost
    }

    fn displacement_cost(&self, register: usize, before_the_instruction: bool) -> u32 {
        let holder = self.file[register].holder;
        if !self.ranges.is_live(holder, self.time) {
            return if before_the_instruction { MOVE / 2 } else { 0 };
        }
        let follows_hint = self.hints.bundles.of_value(holder).is_some() && self.hints.of(holder) == Some(register);
        let urgency = if self.is_overfull { (URGENT / (self.dispensability(holder) + 8)) as u32 } else { 0 };
        urgency + if follows_hint { MOVE + AWAY } else { MOVE }
    }

    /// What it costs the rest of their bundle if `values` are not defined at `hint`.
    fn least_cost_of_leaving(&self, values: &[Value], hint: Option<usize>) -> u32 {
        let has_members = |placement: Placement| self.hints.bundles.shapes[placement.bundle as usize].members > 1;
        let is_costly = hint.is_some() && self.hints.bundles.of_value(values[0]).is_some_and(has_members);
        if is_costly { AWAY * values.len() as u32 } else { 0 }
    }

    /// What it will cost the rest of the bundle of `value` to follow it to `window`.
    fn cost_to_bundle(&self, value: Value, window: Range<usize>) -> u32 {
        let Some(placement) = self.hints.bundles.of_value(value) else { return 0 };
        let (shape, base) =
            (&self.hints.bundles.shapes[placement.bundle as usize], window.start as i32 - placement.column);
        let extent = base + shape.columns.start..base + shape.columns.end;
        if !shape.is_aligned(base) || extent.start < 0 || extent.end as usize > self.capacity {
            return MOVE * shape.columns.len() as u32;
        }
        let others =
            (extent.start as usize..extent.end as usize).filter(|it| !window.contains(it) && self.taken.contains(*it));
        let is_foreign = |&it: &usize| {
            self.hints.bundles.of_value(self.file[it].holder).is_none_or(|it| it.bundle != placement.bundle)
        };
        if !self.spills_whole(value) {
            return others.filter(is_foreign).count().min(1) as u32 * MOVE / 2;
        }
        let is_on_grid = (extent.start as usize).is_multiple_of(grid_for(extent.len()));
        others.filter(is_foreign).map(|it| self.displacement_cost(it, false)).sum::<u32>()
            + if is_on_grid { 0 } else { OFF_GRID }
    }

    fn is_from_outside_loop(&self, value: Value) -> bool {
        self.view.cycles.innermost(self.block).is_some_and(|cycle| self.view.definition_of(value).block < cycle.header)
    }

    /// Whether `register` has the bits of `value`, as its holder or as a copy.
    pub(super) fn holds(&self, register: usize, value: Value) -> bool {
        let state = &self.file[register];
        state.holder == value || (state.copy == value && state.since > self.view.times(self.block).start)
    }
}

/// In an overfull file, tuples that start at a multiple of this displace each other whole.
fn grid_for(width: usize) -> usize {
    width.next_power_of_two().min(8)
}

/// The cheapest of `best` and the `others`, each a cost with a window. The search ends at a cost of `enough`.
fn cheapest(
    mut best: Option<(u32, usize)>,
    mut others: impl Iterator<Item = (u32, usize)>,
    enough: u32,
) -> Option<(u32, usize)> {
    while best.is_none_or(|(cost, _)| cost > enough) {
        let Some(next) = others.next() else { break };
        best = Some(best.filter(|best| best.0 <= next.0).unwrap_or(next));
    }
    best
}
