//! Which value leaves a full file, and when.
//!
//! The victim is the value whose next use is furthest (Belady), a use beyond the current loop counting
//! as very far (Braun and Hack, 2009). It is stored once, in the block of its definition, so its slot
//! is right wherever it is live. Decisions are dated back, which keeps traffic out of loops: a
//! victim is gone since its last use, and a reload into a register that has been idle since a loop
//! began happens before that loop.

use std::cell::Cell;
use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};

use super::Assigner;
use crate::allocate::view::{Time, View};
use crate::allocate::{Edit, Location};
use crate::analysis::Extent;
use crate::data::register_set::RegisterSet;
use crate::{Block, Register, Value};

/// Added to the distance of a use that comes after the current loop. It exceeds any distance within one.
const BEYOND_THE_LOOP: u64 = 1 << 32;
/// How much further a use seems if the value is a constant, or is in its slot already. They follow the costs: a
/// stored value saves one access of two, and a constant waits for none.
const RECOMPUTED: u64 = 8;
const STORED: u64 = 2;

pub(in crate::allocate) struct NextUses {
    times: Lists<Time>,
    /// For each value, how many of its uses have passed.
    passed: Table<Value, Cell<u32>>,
}

impl NextUses {
    pub fn compute(view: &View) -> Self {
        let mut reads = Buffer::with_capacity(view.parts.len());
        for &block in &view.blocks {
            view.reads(block).for_each(|(value, time)| reads.push((value.index(), time)));
        }
        let value_count = view.function.value_count();
        Self { times: Lists::group(value_count, reads.iter().copied()), passed: Table::sized(value_count) }
    }

    /// The first use of `value` after `time`.
    pub fn after(&self, value: Value, time: Time) -> Option<Time> {
        let times = &self.times[value.index()];
        times.get(times.partition_point(|&used| used <= time)).copied()
    }

    /// The steps from `now` to the next use of `value`, within a loop that spans `cycle`.
    fn distance(&self, value: Value, now: Time, cycle: (Time, Time), is_from_outside: bool) -> u64 {
        let (times, passed) = (&self.times[value.index()], &self.passed[value]);
        while times.get(passed.get() as usize).is_some_and(|&time| time < now) {
            passed.update(|count| count + 1);
        }
        let (before, after) = times.split_at(passed.get() as usize);
        match after.first() {
            Some(&next) if next <= cycle.1 => u64::from(next - now),
            _ if is_from_outside && before.last().is_some_and(|&last| last > cycle.0) => {
                let first = before[before.partition_point(|&time| time <= cycle.0)];
                u64::from(cycle.1 - now) + u64::from(first - cycle.0)
            }
            next => BEYOND_THE_LOOP + u64::from(next.map_or(self.times.items().len() as Time, |&next| next - now)),
        }
    }
}

impl Assigner<'_> {
    /// How little is lost by keeping `value` out of the registers.
    pub(super) fn dispensability(&self, value: Value) -> u64 {
        let view = self.view;
        let times = |cycle: Extent| (view.times(cycle.header).start, view.times(cycle.last).end);
        let cycle = view.cycles.innermost(self.block).map_or((0, view.duration()), times);
        let defined = view.definition_of(value);
        let next_uses = self.next_uses.get_or_init(|| NextUses::compute(view));
        let distance = next_uses.distance(value, self.time, cycle, defined.time < cycle.0);
        match defined.constant {
            Some(_) => RECOMPUTED * distance,
            None if self.values[value].is_stored => STORED * distance,
            None => distance,
        }
    }

    fn victim(&self, candidates: impl Iterator<Item = usize>) -> Option<(u64, usize)> {
        candidates
            .map(|register| (self.dispensability(self.file[register].holder), register))
            .min_by_key(|&(it, _)| Reverse(it))
    }

    /// Frees a register outside `kept`, unless `newcomer` is more dispensable than all their values.
    /// Recomputing a constant is cheaper than a larger capacity, and that is cheaper than a spill.
    pub(super) fn free_one(&mut self, kept: RegisterSet, newcomer: Option<Value>) -> bool {
        let view = self.view;
        let candidates = (self.taken & self.ordinary) - kept;
        let is_constant = |value| view.definition_of(value).constant.is_some();
        let has_constants =
            || newcomer.is_some_and(is_constant) || candidates.iter().any(|it| is_constant(self.file[it].holder));
        let victim = if view.description.next_capacity(self.capacity).is_some() && has_constants() {
            let victim = self.victim(candidates.iter().filter(|&it| is_constant(self.file[it].holder)));
            victim.map(|(worth, register)| (if newcomer.is_some_and(is_constant) { worth } else { u64::MAX }, register))
        } else if self.can_grow() {
            return self.grow();
        } else {
            self.victim(candidates.iter())
        };
        let rival = newcomer.map(|value| self.dispensability(value));
        let victim = victim.filter(|&(dispensability, _)| rival.is_none_or(|rival| dispensability > rival));
        victim.inspect(|&(_, register)| self.evict(register)).is_some()
    }

    /// A register outside `avoided` for `value`, unless it had better go without.
    pub(super) fn find_register(&mut self, value: Value, avoided: RegisterSet) -> Option<usize> {
        loop {
            let found = self.free_register(value, avoided);
            if found.is_some() || !self.free_one(avoided, Some(value)) {
                return found;
            }
        }
    }

    /// Evicts the values whose planned spill interval starts before `end`.
    #[inline]
    pub(super) fn begin_spill_intervals(&mut self, end: Time) {
        while let Some((interval, rest)) =
            self.spill_intervals.split_first().filter(|(first, _)| first.span.start < end)
        {
            self.spill_intervals = rest;
            let (value, state) = (interval.value, self.values[interval.value]);
            match self.register_of(value) {
                Some(register) if self.file[register].holder == value && state.needed_until <= self.time => {
                    self.evict(register)
                }
                None if self.view.definition_of(value).time == self.time && !state.is_stored => {
                    self.leave_in_memory(value)
                }
                _ => {}
            }
        }
    }

    fn evict(&mut self, register: usize) {
        let value = self.file[register].holder;
        self.spill(value, register);
        self.vacate(register, self.values[value].since);
    }

    /// Records that `value`, last seen in `register`, is in no register any more.
    pub(super) fn spill(&mut self, value: Value, register: usize) {
        let view = self.view;
        let state = &mut self.values[value];
        let time = state.needed_until.min(self.time);
        (state.register, state.since) = (None, time);
        self.history.change(value, time, None);
        self.evictions.push((value, time.max(self.time.saturating_sub(1))));
        let defined = view.definition_of(value);
        if state.is_stored || defined.constant.is_some() {
            return;
        }
        self.mark_stored(value);
        if time == defined.time {
            return; // A parameter that was never in a register: its edges fill the slot.
        }
        let to = self.memory_of(value);
        let store =
            |register: usize| Edit::Move { file: view.file, to, from: Location::Register(register as Register) };
        if defined.block == self.block {
            self.edits.leading.push((view.steps[self.time as usize].point, store(register)));
        } else {
            let first = self.history.first(value).expect("a value that is not stored began in a register");
            self.edits.trailing.push((view.steps[defined.time as usize].point.next(), store(first.into())));
        }
    }

    fn mark_stored(&mut self, value: Value) {
        self.values[value].is_stored = true;
        self.stored.push(value);
    }

    /// Lets a parameter of this block start in its slot.
    pub(super) fn leave_in_memory(&mut self, parameter: Value) {
        self.mark_stored(parameter);
        self.values[parameter].since = self.time;
        self.evictions.push((parameter, self.time));
    }

    /// Where `value` is when it is in no register.
    pub(super) fn memory_of(&self, value: Value) -> Location {
        self.view.definition_of(value).constant.map_or(Location::Slot(value.as_u32()), Location::Constant)
    }

    /// The outermost loop round this block for all of which `value` could have been in the free `register`.
    pub(super) fn idle_loop(&self, value: Value, register: usize) -> Option<Extent> {
        let since = self.file[register].since.max(self.values[value].since);
        let since = since.max(self.view.definition_of(value).time + 1);
        self.view.cycles.outermost(self.block, |cycle| self.view.times(cycle.header).start >= since)
    }

    /// Brings `value` into the free `register` on the way into a loop, if that is possible.
    pub(super) fn reload_before_loop(&mut self, value: Value, register: usize) -> bool {
        let Some(cycle) = self.idle_loop(value, register) else { return false };
        for block in (cycle.header.index()..=self.block.index()).map(Block::new) {
            let occupied = &mut self.occupied[block.index()];
            occupied.at_entry.insert(register);
            occupied.at_exit.insert(register);
        }
        self.relocate(value, register, self.view.times(cycle.header).start);
        true
    }

    /// At a join, forgets the reloads that some incoming edge has not seen, and would have to repeat.
    pub(super) fn drop_one_sided_reloads(&mut self) {
        if self.evictions.is_empty() {
            return;
        }
        let (view, graph) = (self.view, self.view.graph);
        let ends = graph.incoming(self.block).iter().map(|&edge| view.times(graph.source(edge)).end);
        let Some(earliest) = ends.min().filter(|&end| end < self.time) else { return };
        for register in self.taken.iter() {
            let value = self.file[register].holder;
            let (state, defined) = (&self.values[value], view.definition_of(value));
            if (state.is_stored || defined.constant.is_some()) && defined.time < earliest && state.since >= earliest {
                self.evict(register);
            }
        }
    }
}
