//! Shares the scalar file out between two of regalloc2's classes, each of which has room for 63 registers.
//!
//! The wide class has the first registers and the special ones. It takes the values that some operand needs in a fixed
//! place or in a tuple. The narrow class has the other registers and values. A file that fits one class is all wide.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

use crate::allocate::Location;
use crate::allocate::live_ranges::LiveRanges;
use crate::allocate::view::View;
use crate::{Constraint, File, Register, RegisterSet, Value};

pub(super) const WIDE: RegClass = RegClass::Int;
const NARROW: RegClass = RegClass::Float;

/// The narrow class has at least so many registers, for the operands of one instruction.
const LEAST_NARROW: usize = 8;

pub(super) struct Classes {
    /// The registers below this are wide.
    pub wide: usize,
    capacity: usize,
    special: std::ops::Range<usize>,
    reserved: RegisterSet,
    is_wide: Table<Value, bool>,
}

impl Classes {
    pub fn new(view: &View, ranges: &LiveRanges) -> Self {
        let description = view.description;
        let special = usize::from(description.special.start)..description.special.end.into();
        // regalloc2 keeps the last number of a class for operands that it does not allocate.
        let (capacity, most_wide) = (description.capacity_for(usize::MAX), PReg::MAX - special.len());
        let (reserved, is_wide) = (description.reserved, Table::new());
        let mut classes = Self { wide: capacity.min(most_wide), capacity, special, reserved, is_wide };
        let least_wide =
            description.least_capacity(view.function, File::Scalar).max(capacity.saturating_sub(PReg::MAX));
        if capacity < most_wide + LEAST_NARROW || view.function.has_clobbers() || least_wide > most_wide {
            classes.capacity = classes.wide;
            return classes;
        }
        classes.find_wide_values(view);
        let mut lengths = [1u64; 2];
        for value in (0..view.function.value_count()).map(Value::new) {
            let length = ranges.spans(value).iter().map(|span| u64::from(span.end - span.start)).sum::<u64>();
            lengths[usize::from(classes.is_wide[value])] += length;
        }
        classes.wide =
            ((capacity as u64 * lengths[1] / (lengths[0] + lengths[1])) as usize).clamp(least_wide, most_wide);
        classes
    }

    /// An argument has the class of its parameter.
    fn find_wide_values(&mut self, view: &View) {
        let mut pending = Buffer::new();
        for step in &view.steps {
            for index in step.definitions().start..step.uses().end {
                let prefers = matches!(view.operands[index].constraint, Constraint::Preferred(_));
                if prefers || super::windows::needs_window(view, step, index) {
                    pending.extend_from_slice(view.values(index));
                }
            }
        }
        let passed = view.graph.arguments.items().iter().filter_map(|&(to, from)| Some((to, from.value()?)));
        let both_ways = passed.flat_map(|(to, from)| [(to.index(), from), (from.index(), to)]);
        let neighbours = Lists::group(view.function.value_count(), both_ways);
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut self.is_wide[value], true) {
                pending.extend_from_slice(&neighbours[value.index()]);
            }
        }
    }

    pub fn of(&self, value: Value) -> RegClass {
        if self.wide == self.capacity || self.is_wide[value] { WIDE } else { NARROW }
    }

    pub fn theirs(&self, register: usize) -> PReg {
        match register {
            _ if register < self.wide => PReg::new(register, WIDE),
            _ if register < self.capacity => PReg::new(register - self.wide, NARROW),
            _ => PReg::new(register - self.special.start + self.wide, WIDE),
        }
    }

    pub fn ours(&self, allocation: regalloc2::Allocation) -> Location {
        let Some(register) = allocation.as_reg() else {
            return Location::Slot(allocation.as_stack().expect("an allocation is a register or a slot").index() as u32);
        };
        Location::Register(match (register.class(), register.hw_enc()) {
            (NARROW, number) => self.wide + number,
            (_, number) if number < self.wide => number,
            (_, number) => number - self.wide + self.special.start,
        } as Register)
    }

    /// Those of `registers` that regalloc2 has.
    pub fn set(&self, registers: RegisterSet) -> PRegSet {
        let known = (RegisterSet::from(0..self.capacity) - self.reserved) | self.special.clone().into();
        (registers & known).iter().fold(PRegSet::empty(), |set, register| set.with(self.theirs(register)))
    }

    pub fn environment(&self) -> MachineEnv {
        let [wide, narrow, special] =
            [0..self.wide, self.wide..self.capacity, self.special.clone()].map(|it| self.set(it.into()));
        MachineEnv {
            preferred_regs_by_class: [wide, narrow, PRegSet::empty()],
            non_preferred_regs_by_class: [special, PRegSet::empty(), PRegSet::empty()],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }
}
