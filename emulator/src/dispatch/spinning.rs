//! Telling that waves will loop for ever: each has come back to an earlier state while no memory has changed.

use rustc_hash::FxHashSet;

use crate::wave::{Progress, Wave};

/// So many turns pass without a change of memory before states are worth recording.
const PATIENCE: u32 = 64;
/// A loop with a longer period is left to the step limit.
const MAX_STATES: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Watch {
    memory_changes: u64,
    quiet_turns: u32,
    states: FxHashSet<u64>,
    /// A bit for each wave.
    spinning: u32,
}

impl Watch {
    /// Takes note of a turn of wave `index`, and says whether every wave that runs is now known to spin.
    pub fn all_spin(&mut self, waves: &[Wave], index: usize, memory_changes: u64) -> bool {
        if memory_changes != self.memory_changes || self.states.len() > MAX_STATES {
            *self = Self { memory_changes, ..Self::default() };
        }
        self.quiet_turns = self.quiet_turns.saturating_add(1);
        if self.quiet_turns < PATIENCE || waves[index].progress != Progress::Running {
            return false;
        }
        if !self.states.insert(waves[index].fingerprint()) {
            self.spinning |= 1 << index;
        }
        waves.iter().all(|wave| wave.progress != Progress::Running || self.spinning >> wave.index & 1 != 0)
    }
}
