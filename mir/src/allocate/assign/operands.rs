//! The general way to place an instruction's operands: make room, choose windows, and fill and clear
//! them with one parallel move.

use smallvec::SmallVec;

use super::windows::Windows;
use super::{Assigner, RegisterState};
use crate::allocate::Location;
use crate::allocate::parallel_moves::{self, Move};
use crate::allocate::view::Step;
use crate::data::register_set::RegisterSet;
use crate::{Constraint, File, Register, Value};

/// Values that outlive the instruction but not in their register, each with that register.
type Displaced = SmallVec<[(Value, usize); 8]>;

impl Assigner<'_> {
    #[inline(never)]
    pub(super) fn place_with_moves(&mut self, step: &Step) {
        let parts = &self.view.parts[step.defined_parts().start..step.used_parts().end];
        if !parts.iter().any(|&value| self.register_of(value).is_none() && self.spills_whole(value)) {
            self.make_room(step);
        }
        let mut windows = self.choose_windows(step);
        windows.written |= windows.clobbered;
        self.fill(&windows);
        let displaced = self.clear(step, &windows);
        self.displacements += displaced.len() as u32;
        self.keep_copies(&windows, &displaced);
        self.relocate_displaced(&windows, &displaced);
        for operand in step.definitions() {
            self.follow(self.view.values(operand)[0], self.assigned(operand));
        }
        self.touched |= windows.read;
        self.view.unify_uses(step, self.registers);
        let waits = self.view.file == File::Vector && self.moves.iter().any(|it| matches!(it.from, Location::Slot(_)));
        let spare = || unreachable!("moves into registers make no cycle through a slot");
        parallel_moves::sequence(self.view.file, &mut self.moves, spare, |edit| {
            self.edits.leading.push((step.point, edit))
        });
        self.moves.clear();
        if waits {
            self.prefetch(step, windows.read | windows.written);
        }
        // Neither a copy nor an earlier reload can count on a clobbered register.
        for register in (windows.clobbered & (0..self.file.len()).into()).iter() {
            self.file[register] = RegisterState { since: self.time + 1, ..RegisterState::default() };
        }
    }

    /// Evicts until as many registers are free as the instruction takes, wherever they lie.
    fn make_room(&mut self, step: &Step) {
        let view = self.view;
        let (mut operands, mut dying) = (RegisterSet::default(), RegisterSet::default());
        let (mut before, mut after) = (0, 0);
        let is_upper = |operand: usize, register: Option<usize>| {
            view.operands[operand].may_be_upper
                && match register {
                    Some(register) => view.description.is_upper(register),
                    None => self.is_bound_for_upper(view.values(operand)[0]),
                }
        };
        for operand in step.uses() {
            for part in view.operands[operand].parts().filter(|&part| !view.parts[part].is_undefined()) {
                let dies = self.ranges.dies[part];
                match self.register_of(view.parts[part]) {
                    register if is_upper(operand, register) => {}
                    Some(register) if view.description.is_upper(register) => before += 1,
                    Some(register) => {
                        operands.insert(register);
                        if dies {
                            dying.insert(register);
                        }
                    }
                    None => (before, after) = (before + 1, after + usize::from(!dies)),
                }
            }
        }
        for operand in step.definitions().filter(|&operand| !is_upper(operand, None)).map(|it| &view.operands[it]) {
            before += if operand.constraint == Constraint::Early { operand.width() } else { 0 };
            after += operand.width();
        }
        let needed = before.max(after.saturating_sub(dying.len()));
        while (self.ordinary - self.taken).len() < needed && self.free_one(operands, None) {}
    }

    /// Lists the moves that bring the uses to their windows.
    fn fill(&mut self, windows: &Windows) {
        for &(register, value) in &windows.wanted {
            if self.holds(register, value) {
                continue;
            }
            let from =
                self.register_of(value).map_or(self.memory_of(value), |from| Location::Register(from as Register));
            let may_stay = from.register().is_none() && !(self.taken | windows.written).contains(register);
            if !(may_stay && self.reload_before_loop(value, register)) {
                self.moves.push(Move { to: Location::Register(register as Register), from });
            }
        }
    }

    /// Frees the registers of dying uses, and of whatever is in the way.
    fn clear(&mut self, step: &Step, windows: &Windows) -> Displaced {
        let view = self.view;
        for part in step.used_parts().filter(|&part| self.ranges.dies[part]) {
            self.release(view.parts[part], self.time);
        }
        let mut displaced = Displaced::new();
        for register in ((windows.read | windows.written) & self.taken).iter() {
            let holder = self.file[register].holder;
            if windows.written.contains(register) || windows.wanted_in(register).is_some_and(|wanted| wanted != holder)
            {
                displaced.push((holder, register));
                self.vacate(register, self.time);
            }
        }
        displaced
    }

    /// A value that has no other register keeps its copy. Other copies are remembered for later uses.
    fn keep_copies(&mut self, windows: &Windows, displaced: &Displaced) {
        for &(register, value) in &windows.wanted {
            if windows.written.contains(register) || self.taken.contains(register) {
                continue;
            }
            let lacks_own_register = self.register_of(value).is_none_or(|it| self.file[it].holder != value);
            if lacks_own_register && self.ranges.is_live(value, self.time) {
                debug_assert!(self.register_of(value).is_none() || displaced.iter().any(|it| it.0 == value));
                self.relocate(value, register, self.time);
            } else if let Some(upper) =
                self.register_of(value).filter(|&it| self.leaves_upper_bank(value, it, register))
            {
                self.vacate(upper, self.time + 1);
                self.relocate(value, register, self.time);
            } else {
                (self.file[register].copy, self.file[register].since) = (value, self.time);
            }
        }
    }

    /// Whether `value` had better move from `register` to its `copy` for good: the rest of its life is in this block,
    /// with operands that need the lower bank.
    fn leaves_upper_bank(&self, value: Value, register: usize, copy: usize) -> bool {
        let (view, description) = (self.view, self.view.description);
        let ends_here =
            || matches!(self.ranges.spans_after(value, self.time), [last] if last.end < view.times(self.block).end);
        description.is_upper(register)
            && !description.is_upper(copy)
            && self.file[register].holder == value
            && ends_here()
            && self.last_upper_uses.get_or_init(|| view.last_upper_uses())[value] < self.time
    }

    fn relocate_displaced(&mut self, windows: &Windows, displaced: &Displaced) {
        let mut claimed = windows.read | windows.written;
        for &(value, from) in displaced {
            if self.register_of(value) != Some(from) {
                continue;
            }
            let Some(to) = (!self.spills_whole(value)).then(|| self.find_register(value, claimed)).flatten() else {
                self.spill(value, from);
                continue;
            };
            self.moves
                .push(Move { to: Location::Register(to as Register), from: Location::Register(from as Register) });
            self.relocate(value, to, self.time);
            claimed.insert(to);
        }
    }
}
