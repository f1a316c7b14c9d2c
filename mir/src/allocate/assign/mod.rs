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
mod strays;
mod windows;

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};

pub(super) use self::eviction::NextUses;
pub(super) use self::history::History;
use super::allocation::Edits;
use super::bundles::{Bundles, Placement};
use super::hints::Hints;
use super::live_ranges::{LiveRanges, Span};
use super::parallel_moves::Move;
use super::spill_intervals::SpillInterval;
use super::view::{Step, Time, View};
use crate::data::register_set::RegisterSet;
use crate::{Block, ClobberId, File, Register, Value};

pub(super) struct Assignment {
    pub history: History,
    pub bundles: Bundles,
    /// For each block, the registers that may hold values at its start and at its end.
    pub occupied: Buffer<Occupied>,
    /// The values that have a slot. It holds them wherever they are live.
    pub stored: Buffer<Value>,
    /// Each time that a value gave up its register, with the first time at which another could have it.
    pub evictions: Buffer<(Value, Time)>,
    /// How often a value had to get out of the way of an operand.
    pub displacements: u32,
    pub register_count: Register,
    pub lower_count: Register,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Occupied {
    pub at_entry: RegisterSet,
    pub at_exit: RegisterSet,
}

/// Fills in `registers` for the operands of the view's file. The slots in `edits` bear the numbers of their values.
pub(super) fn assign(
    view: &View,
    ranges: &LiveRanges,
    hints: Hints,
    spill_intervals: &[SpillInterval],
    registers: &mut [Register],
    edits: &mut Edits,
) -> Assignment {
    let value_count = view.function.value_count();
    let is_overfull = ranges.pressure > view.description.usable_count(hints.capacity);
    let mut walk = Assigner {
        view,
        ranges,
        capacity: hints.capacity,
        ordinary: view.description.lower_registers(hints.capacity),
        hints,
        registers,
        edits,
        block: Block::new(0),
        time: 0,
        values: Table::sized(value_count),
        file: Buffer::filled(
            RegisterState::default(),
            view.description.capacity_for(usize::MAX).max(view.description.special.end.into()),
        ),
        taken: RegisterSet::default(),
        touched: RegisterSet::default(),
        history: History::new(value_count),
        occupied: Buffer::filled(Occupied::default(), view.function.blocks().len()),
        stored: Buffer::new(),
        spill_intervals,
        evictions: Buffer::new(),
        displacements: 0,
        next_uses: OnceCell::new(),
        last_upper_uses: OnceCell::new(),
        is_overfull,
        moves: Buffer::new(),
        strays: Buffer::new(),
    };
    view.blocks.iter().for_each(|&block| walk.block(block));
    let register_count = (walk.touched & (0..walk.capacity).into()).end() as Register;
    // Moves between slots go through a lower register, so one is counted even if only the upper bank was touched.
    let least_lower = walk.ordinary.iter().next().map_or(0, |first| first + 1).min(register_count.into());
    let lower_count = (walk.touched & walk.ordinary).end().max(least_lower);
    Assignment {
        history: walk.history.sorted(),
        bundles: walk.hints.bundles,
        occupied: walk.occupied,
        stored: walk.stored,
        evictions: walk.evictions,
        displacements: walk.displacements,
        register_count,
        lower_count: lower_count as Register,
    }
}

/// What an empty register holds.
const NOTHING: Value = Value::undefined(File::Scalar);

#[derive(Clone, Copy, Default)]
struct ValueState {
    /// Where it is, or was when its last range ended.
    register: Option<Register>,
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
    ranges: &'a LiveRanges,
    hints: Hints,
    registers: &'a mut [Register],
    edits: &'a mut Edits,
    capacity: usize,
    /// The registers below the capacity that any operand may have. Only hints lead to the upper bank.
    ordinary: RegisterSet,
    block: Block,
    time: Time,
    values: Table<Value, ValueState>,
    file: Buffer<RegisterState>,
    /// The registers that hold a value now, and those that have been used at all.
    taken: RegisterSet,
    touched: RegisterSet,
    history: History,
    occupied: Buffer<Occupied>,
    stored: Buffer<Value>,
    /// Those that the plan counts on, and that have not begun yet.
    spill_intervals: &'a [SpillInterval],
    evictions: Buffer<(Value, Time)>,
    displacements: u32,
    /// Made at the first eviction.
    next_uses: OnceCell<NextUses>,
    /// Made at the first copy out of the upper bank.
    last_upper_uses: OnceCell<Table<Value, Time>>,
    /// Whether the live values outnumber the registers somewhere.
    is_overfull: bool,
    moves: Buffer<Move>,
    /// The results of the last step that are pinned away from their hints, with those.
    strays: Buffer<(Value, usize)>,
}

impl Assigner<'_> {
    fn block(&mut self, block: Block) {
        let (view, times) = (self.view, self.view.times(block));
        (self.block, self.time) = (block, times.start);
        self.begin_spill_intervals(times.start + 1);
        self.drop_one_sided_reloads();
        self.strays.clear();
        view.liveness.resumed[block.index()].iter().for_each(|&value| self.resume(value));
        self.place_parameters();
        self.occupied[block.index()].at_entry = self.taken;
        for time in times.start + 1..times.end {
            self.time = time;
            self.step(&view.steps[time as usize]);
        }
        self.occupied[block.index()].at_exit = self.taken;
        view.graph.passed_values(block).for_each(|value| self.values[value].needed_until = times.end);
        self.ranges.suspended[block.index()].iter().for_each(|&value| self.release(value, times.end));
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
        let (ranges, time) = (self.ranges, self.time);
        let parameters = self.view.graph.parameters(self.block).iter().copied();
        for parameter in parameters.clone().filter(|&value| ranges.is_live(value, time)) {
            let is_spilled = self.values[parameter].is_stored;
            if let Some(hint) = self.hints.of(parameter).filter(|&hint| self.is_vacant(hint, 1) && !is_spilled) {
                self.define(parameter, hint, time);
            }
        }
        for parameter in parameters {
            let state = &self.values[parameter];
            if state.register.is_some() || state.is_stored || ranges.spans(parameter).is_empty() {
                continue;
            }
            // A scalar may have uses that only paths round its block reach. They read rubbish from its slot.
            let is_live = ranges.is_live(parameter, time);
            match is_live.then(|| self.find_register(parameter, RegisterSet::default())).flatten() {
                Some(register) => {
                    self.define(parameter, register, time);
                    self.follow(parameter, register);
                }
                None => self.leave_in_memory(parameter),
            }
        }
    }

    fn step(&mut self, step: &Step) {
        let view = self.view;
        let used = &view.parts[step.used_parts()];
        used.iter().for_each(|&value| self.values[value].needed_until = self.time + 1);
        self.begin_spill_intervals(self.time);
        if view.function.has_clobbers() {
            self.move_strays(step);
            self.note_strays(step);
        }
        if step.clobbers != ClobberId::NONE || !self.place_without_moves(step) {
            self.place_with_moves(step);
        }
        let dies = &self.ranges.dies;
        for (&value, _) in used.iter().zip(&dies[step.used_parts()]).filter(|(_, dies)| **dies) {
            self.release(value, self.time);
        }
        for operand in &view.operands[step.definitions()] {
            let first = usize::from(self.registers[operand.number as usize]);
            for (register, part) in (first..).zip(operand.parts()) {
                self.define(view.parts[part], register, self.time + 1);
                if dies[part] {
                    self.vacate(register, self.time + 1);
                }
            }
        }
    }

    /// The rest of the current range of `value`, as far as it is worth looking.
    fn span_ahead(&self, value: Value) -> Span {
        /// Bounds the cost of a look at the live matrix.
        const HORIZON: Time = 1024;
        let end = self.ranges.spans_after(value, self.time).first().map_or(self.time + 1, |span| span.end);
        Span { start: self.time, end: end.min(self.time + HORIZON) }
    }

    /// Whether `value` is part of a tuple that is cheaper to spill and reload whole than to scatter and gather.
    fn spills_whole(&self, value: Value) -> bool {
        const LEAST_WIDTH: usize = 4;
        let is_wide =
            |placement: Placement| self.hints.bundles.shapes[placement.bundle as usize].columns.len() >= LEAST_WIDTH;
        self.is_overfull && self.view.file == File::Vector && self.hints.bundles.of_value(value).is_some_and(is_wide)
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
        let Some(capacity) = self.view.description.next_capacity(self.capacity) else { return false };
        (self.capacity, self.ordinary) = (capacity, self.view.description.lower_registers(capacity));
        true
    }

    /// Whether the next capacity would give the lower bank more registers.
    fn can_grow(&self) -> bool {
        let description = self.view.description;
        description.next_capacity(self.capacity).is_some_and(|next| description.lower_end(next) > self.capacity)
    }

    /// Moves the hint of the bundle of `value` to `register`, unless that would take it out of the upper bank.
    fn follow(&mut self, value: Value, register: usize) {
        if self.view.description.is_upper(register) || !self.is_bound_for_upper(value) {
            self.hints.follow(value, register);
        }
    }

    #[inline]
    fn is_bound_for_upper(&self, value: Value) -> bool {
        let description = self.view.description;
        description.upper_bank.is_some() && self.hints.of(value).is_some_and(|hint| description.is_upper(hint))
    }

    /// Whether `operand` can name the bank of `register`.
    #[inline]
    fn reaches(&self, operand: usize, register: usize) -> bool {
        !self.view.description.is_upper(register) || self.view.operands[operand].may_be_upper
    }

    fn assigned(&self, operand: usize) -> usize {
        self.registers[self.view.operands[operand].number as usize].into()
    }

    fn set_assigned(&mut self, operand: usize, first: usize) {
        self.registers[self.view.operands[operand].number as usize] = first as Register;
    }

    fn register_of(&self, value: Value) -> Option<usize> {
        self.values[value].register.map(usize::from)
    }

    #[inline]
    fn define(&mut self, value: Value, register: usize, needed_until: Time) {
        self.values[value] =
            ValueState { register: Some(register as Register), is_stored: false, since: self.time, needed_until };
        self.history.begin(value, register);
        self.occupy(register, value);
    }

    /// Records that `value`, which is in no register now, is in `register` from `time` on.
    fn relocate(&mut self, value: Value, register: usize, time: Time) {
        let state = &mut self.values[value];
        (state.register, state.since) = (Some(register as Register), time);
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
