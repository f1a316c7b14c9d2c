//! Arguments and results arrive in registers that a call destroys. One that outlives a call moves to its hint at once, and
//! not at the call, which may be in a loop.

use super::Assigner;
use crate::allocate::view::Step;
use crate::{Constraint, Edit, Location, Register};

impl Assigner<'_> {
    pub(super) fn note_strays(&mut self, step: &Step) {
        for operand in &self.view.operands[step.definitions()] {
            let Constraint::Pinned(first) = operand.constraint else { continue };
            for (register, &value) in (usize::from(first)..).zip(&self.view.parts[operand.parts()]) {
                self.strays.extend(self.hints.of(value).filter(|&hint| hint != register).map(|hint| (value, hint)));
            }
        }
    }

    pub(super) fn send_strays_home(&mut self, step: &Step) {
        while let Some((value, home)) = self.strays.pop() {
            let Some(register) = self.register_of(value).filter(|&it| self.file[it].holder == value) else { continue };
            if self.ranges.is_live(value, self.time) && self.is_vacant(home, 1) && !self.view.description.is_upper(home)
            {
                let [to, from] = [home, register].map(|it| Location::Register(it as Register));
                self.edits.leading.push((step.point, Edit::Move { file: self.view.file, to, from }));
                self.vacate(register, self.time);
                self.relocate(value, home, self.time);
                self.hints.follow(value, home);
            }
        }
    }
}
