//! The walk through time that gives every operand its registers.
//!
//! The state flows from each block to the next in the layout, as in second-chance binpacking (Traub,
//! Holloway and Smith, 1998), and [`edges`](super::edges) repairs the edges along which it did not
//! flow. A value that stays in one register, as nearly all do, costs nothing at a block's boundary.

mod direct;
mod eviction;
mod history;
mod operands;
mod prefetch;
mod windows;

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

pub(super) use self::eviction::NextUses;
pub(super) use self::history::History;
use super::absences::Absence;
use super::allocation::Edits;
use super::groups::{Groups, Seat};
use super::liveness::{Liveness, Span};
use super::parallel_moves::Move;
use super::plan::Plan;
use super::register_set::{MAX_REGISTERS, RegisterSet};
use super::view::{Step, Time, View};
use crate::{Block, File, Register, Value};

pub(super) struct Assignment {
    pub history: History,
    pub groups: Groups,
    /// For each block, the registers that may hold values at its start and at its end.
    pub occupied: Vec<Occupied>,
    /// The values that have a slot. It holds them wherever they are live.
    pub stored: Vec<Value>,
    /// Each time that a value gave up its register, with the first time at which another could have it.
    pub departures: Vec<(Value, Time)>,
    /// How often a value had to get out of the way of an operand.
    pub displacements: u32,
    pub register_count: Register,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Occupied {
    pub at_entry: RegisterSet,
    pub at_exit: RegisterSet,
}

/// Fills in `registers` for the operands of the view's file. The slots in `edits` bear the numbers of their values.
pub(super) fn assign(
    view: &View,
    liveness: &Liveness,
    plan: Plan,
    absences: &[Absence],
    registers: &mut [Register],
    edits: &mut Edits,
) -> Assignment {
    let value_count = view.function.value_count();
    let is_crowded = liveness.pressure > plan.capacity;
    let mut walk = Assigner {
        view,
        liveness,
        capacity: plan.capacity,
        ordinary: (0..plan.capacity).into(),
        plan,
        registers,
        edits,
        block: Block::new(0),
        time: 0,
        values: vec![ValueState::default(); value_count],
        file: [RegisterState::default(); MAX_REGISTERS],
        taken: RegisterSet::default(),
        touched: RegisterSet::default(),
        history: History::new(value_count),
        occupied: vec![Occupied::default(); view.function.blocks().len()],
        stored: Vec::new(),
        absences,
        departures: Vec::new(),
        displacements: 0,
        next_uses: OnceCell::new(),
        is_crowded,
        moves: Vec::new(),
    };
    view.blocks.iter().for_each(|&block| walk.block(block));
    let highest = (walk.touched & walk.ordinary).iter().last();
    Assignment {
        history: walk.history.sorted(),
        groups: walk.plan.groups,
        occupied: walk.occupied,
        stored: walk.stored,
        departures: walk.departures,
        displacements: walk.displacements,
        register_count: highest.map_or(0, |register| register as Register + 1),
    }
}

/// What an empty register holds.
const NOTHING: Value = Value::undefined(File::Scalar);

#[derive(Clone, Copy, Default)]
struct ValueState {
    /// Where it is, or was when its last range ended.
    register: Option<u8>,
    is_stored: bool,
    /// When it came to be there.
    since: Time,
    /// From this time on, nothing so far depends on its being in a register.
    needed_until: Time,
}

#[derive(Clone, Copy)]
struct RegisterState {
    holder: Value,
    /// When it became taken, or free.
    since: Time,
    /// A value that was copied here for one instruction, and is still here if that was in this block.
    copy: Value,
}

impl Default for RegisterState {
    fn default() -> Self {
        Self { holder: NOTHING, since: 0, copy: NOTHING }
    }
}

struct Assigner<'a> {
    view: &'a View<'a>,
    liveness: &'a Liveness,
    plan: Plan,
    registers: &'a mut [Register],
    edits: &'a mut Edits,
    capacity: usize,
    /// The registers below the capacity.
    ordinary: RegisterSet,
    block: Block,
    time: Time,
    values: Vec<ValueState>,
    file: [RegisterState; MAX_REGISTERS],
    taken: RegisterSet,
    touched: RegisterSet,
    history: History,
    occupied: Vec<Occupied>,
    stored: Vec<Value>,
    /// Those that the plan counts on, and that have not begun yet.
    absences: &'a [Absence],
    departures: Vec<(Value, Time)>,
    displacements: u32,
    /// Made at the first eviction.
    next_uses: OnceCell<NextUses>,
    /// Whether the live values outnumber the registers somewhere.
    is_crowded: bool,
    moves: Vec<Move>,
}

impl Assigner<'_> {
    fn block(&mut self, block: Block) {
        let (view, times) = (self.view, self.view.times(block));
        (self.block, self.time) = (block, times.start);
        self.begin_absences(times.start + 1);
        self.drop_one_sided_reloads();
        self.liveness.resumed[block.index()].iter().for_each(|&value| self.resume(value));
        self.place_parameters();
        self.occupied[block.index()].at_entry = self.taken;
        for time in times.start + 1..times.end {
            self.time = time;
            self.step(&view.steps[time as usize]);
        }
        self.occupied[block.index()].at_exit = self.taken;
        view.graph.passed_values(block).for_each(|value| self.values[value.index()].needed_until = times.end);
        self.liveness.suspended[block.index()].iter().for_each(|&value| self.release(value, times.end));
    }

    /// Puts a value back where it was before the gap in its life, or as near to that as can be.
    fn resume(&mut self, value: Value) {
        let Some(former) = self.register_of(value) else { return };
        if !self.taken.contains(former) {
            return self.occupy(former, value);
        }
        match self.find_register(value, RegisterSet::default()) {
            Some(register) => self.relocate(value, register, self.time),
            None => self.spill(value, former),
        }
    }

    fn place_parameters(&mut self) {
        let (liveness, time) = (self.liveness, self.time);
        let parameters = self.view.graph.parameters(self.block).iter().copied();
        for parameter in parameters.clone().filter(|&value| liveness.is_live(value, time)) {
            let is_absent = self.values[parameter.index()].is_stored;
            if let Some(home) = self.plan.home(parameter).filter(|&home| self.is_vacant(home, 1) && !is_absent) {
                self.define(parameter, home, time);
            }
        }
        for parameter in parameters {
            let state = &self.values[parameter.index()];
            if state.register.is_some() || state.is_stored || liveness.spans(parameter).is_empty() {
                continue;
            }
            // A scalar may have uses that only paths round its block reach. They read rubbish from its slot.
            let is_live = liveness.is_live(parameter, time);
            match is_live.then(|| self.find_register(parameter, RegisterSet::default())).flatten() {
                Some(register) => {
                    self.define(parameter, register, time);
                    self.plan.follow(parameter, register);
                }
                None => self.leave_in_memory(parameter),
            }
        }
    }

    fn step(&mut self, step: &Step) {
        let view = self.view;
        let used = &view.parts[step.used_parts()];
        used.iter().for_each(|value| self.values[value.index()].needed_until = self.time + 1);
        self.begin_absences(self.time);
        if !self.place_without_moves(step) {
            self.place_with_moves(step);
        }
        let dies = &self.liveness.dies;
        for (&value, _) in used.iter().zip(&dies[step.used_parts()]).filter(|(_, dies)| **dies) {
            self.release(value, self.time);
        }
        for mention in &view.mentions[step.definitions()] {
            let first = usize::from(self.registers[mention.operand as usize]);
            for (register, part) in (first..).zip(mention.parts()) {
                self.define(view.parts[part], register, self.time + 1);
                if dies[part] {
                    self.vacate(register, self.time + 1);
                }
            }
        }
    }

    /// The rest of the current range of `value`, as far as it is worth looking.
    fn span_ahead(&self, value: Value) -> Span {
        const HORIZON: Time = 1024;
        let end = self.liveness.spans_after(value, self.time).first().map_or(self.time + 1, |span| span.end);
        Span { start: self.time, end: end.min(self.time + HORIZON) }
    }

    /// Whether `value` is part of a tuple that is cheaper to spill and reload whole than to scatter and gather.
    fn is_bulky(&self, value: Value) -> bool {
        const BULKY: usize = 4;
        let is_wide = |seat: Seat| self.plan.groups.shapes[seat.group as usize].columns.len() >= BULKY;
        self.is_crowded && self.view.file == File::Vector && self.plan.groups.of_value(value).is_some_and(is_wide)
    }

    fn is_window(&self, first: usize, width: usize) -> bool {
        let description = self.view.description;
        description.contains(self.capacity, first, width) && first & (description.alignment(width) - 1) == 0
    }

    fn is_vacant(&self, first: usize, width: usize) -> bool {
        self.is_window(first, width) && !self.taken.overlaps(first..first + width)
    }

    /// Takes the next capacity, if there is one.
    fn grow(&mut self) -> bool {
        let capacity = self.view.description.capacity_for(self.capacity + 1);
        self.ordinary = (0..capacity).into();
        std::mem::replace(&mut self.capacity, capacity) < capacity
    }

    fn assigned(&self, mention: usize) -> usize {
        self.registers[self.view.mentions[mention].operand as usize].into()
    }

    fn set_assigned(&mut self, mention: usize, first: usize) {
        self.registers[self.view.mentions[mention].operand as usize] = first as Register;
    }

    fn register_of(&self, value: Value) -> Option<usize> {
        self.values[value.index()].register.map(usize::from)
    }

    #[inline]
    fn define(&mut self, value: Value, register: usize, needed_until: Time) {
        self.values[value.index()] =
            ValueState { register: Some(register as u8), is_stored: false, since: self.time, needed_until };
        self.history.begin(value, register);
        self.occupy(register, value);
    }

    /// Records that `value`, which is in no register now, is in `register` from `time` on.
    fn relocate(&mut self, value: Value, register: usize, time: Time) {
        let state = &mut self.values[value.index()];
        (state.register, state.since) = (Some(register as u8), time);
        state.needed_until = state.needed_until.max(self.time);
        self.history.change(value, time, Some(register));
        self.occupy(register, value);
    }

    #[inline]
    fn occupy(&mut self, register: usize, value: Value) {
        debug_assert!(!self.taken.contains(register), "a register holds one value");
        self.file[register] = RegisterState { holder: value, since: self.time, copy: NOTHING };
        self.taken.insert(register);
        self.touched.insert(register);
    }

    #[inline]
    fn vacate(&mut self, register: usize, since: Time) {
        let state = &mut self.file[register];
        (state.holder, state.since) = (NOTHING, since.max(state.since));
        self.taken.remove(register);
    }

    /// Frees the register of `value`, if it still holds one.
    #[inline]
    fn release(&mut self, value: Value, since: Time) {
        if let Some(register) = self.register_of(value).filter(|&register| self.file[register].holder == value) {
            self.vacate(register, since);
        }
    }
}
