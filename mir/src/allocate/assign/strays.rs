//! Arguments and results arrive in registers that a call destroys. One whose hint is elsewhere is a stray. It moves
//! there at once, and not at the next call, which may be in a loop.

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

    pub(super) fn move_strays(&mut self, step: &Step) {
        while let Some((value, hint)) = self.strays.pop() {
            let Some(register) = self.register_of(value).filter(|&it| self.file[it].holder == value) else { continue };
            if self.ranges.is_live(value, self.time) && self.is_vacant(hint, 1) && !self.view.description.is_upper(hint)
            {
                let [to, from] = [hint, register].map(|it| Location::Register(it as Register));
                self.edits.leading.push((step.point, Edit::Move { file: self.view.file, to, from }));
                self.vacate(register, self.time);
                self.relocate(value, hint, self.time);
                self.hints.follow(value, hint);
            }
        }
    }
}
