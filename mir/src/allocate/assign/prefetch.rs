//! Reloads several values at once, so that the wave waits for memory once and not before each of their uses.
//!
//! ```text
//! reload a; use a            reload a; reload b
//! reload b; use b      =>    use a; use b
//! ```

use super::Assigner;
use crate::allocate::view::{Step, Time};
use crate::allocate::{Edit, Location};
use crate::data::register_set::RegisterSet;
use crate::{Register, Value};

/// How many steps ahead uses are looked for.
const HORIZON: Time = 96;
/// How many values join one reload. Each may push another out of the registers.
const MOST_VALUES: usize = 15;

impl Assigner<'_> {
    /// Reloads before `step` the single values that the next steps of the block read, into registers outside `claimed`.
    pub(super) fn prefetch(&mut self, step: &Step, mut claimed: RegisterSet) {
        let view = self.view;
        let end = view.times(self.block).end.min(self.time + HORIZON);
        let operands = view.steps[self.time as usize + 1..end as usize].iter().flat_map(Step::uses);
        let mut room = MOST_VALUES;
        for operand in operands {
            let &[value] = view.values(operand) else { continue };
            if !self.is_only_in_slot(value) || self.spills_whole(value) {
                continue;
            }
            let Some(register) = self.find_register(value, claimed) else { return };
            claimed.insert(register);
            if !self.reload_before_loop(value, register) {
                let (to, from) = (Location::Register(register as Register), self.memory_of(value));
                self.edits.leading.push((step.point, Edit::Move { file: view.file, to, from }));
                self.relocate(value, register, self.time);
            }
            self.values[value].needed_until = self.time + 1;
            room -= 1;
            if room == 0 {
                return;
            }
        }
    }

    fn is_only_in_slot(&self, value: Value) -> bool {
        self.values[value].is_stored && self.register_of(value).is_none()
    }
}
