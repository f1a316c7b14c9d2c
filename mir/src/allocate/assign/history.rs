//! Where each value was at each time.

use gpuc_buffers::{Buffer, Table};

use crate::allocate::view::Time;
use crate::{Register, Value};

/// From `time` on, `value` is in `register`, or in none.
#[derive(Clone, Copy)]
pub(in crate::allocate) struct Change {
    pub value: Value,
    pub time: Time,
    pub register: Option<Register>,
}

pub(in crate::allocate) struct History {
    /// Where each value was defined. A parameter may have been in no register.
    first: Table<Value, Option<Register>>,
    changes: Buffer<Change>,
}

impl History {
    pub(super) fn new(value_count: usize) -> Self {
        Self { first: Table::sized(value_count), changes: Buffer::new() }
    }

    pub(super) fn begin(&mut self, value: Value, register: usize) {
        self.first[value] = Some(register as Register);
    }

    /// The changes of one value come in order of time. Of two at one time, the later counts.
    pub(super) fn change(&mut self, value: Value, time: Time, register: Option<usize>) {
        self.changes.push(Change { value, time, register: register.map(|register| register as Register) });
    }

    /// Readies the history for questions.
    pub(super) fn sorted(mut self) -> Self {
        self.changes.sort_by_key(|change| change.value);
        self
    }

    pub fn first(&self, value: Value) -> Option<Register> {
        self.first[value]
    }

    /// The changes of each value that has any.
    pub fn by_value(&self) -> impl Iterator<Item = &[Change]> {
        self.changes.chunk_by(|left, right| left.value == right.value)
    }

    /// When `value` next came into a register, after it had left one by `time`.
    pub fn next_arrival(&self, value: Value, time: Time) -> Option<Time> {
        let later =
            &self.changes[self.changes.partition_point(|change| (change.value, change.time) <= (value, time))..];
        later
            .iter()
            .take_while(|change| change.value == value)
            .find(|change| change.register.is_some())
            .map(|change| change.time)
    }

    /// The register of `value` after the step at `time`.
    pub fn at(&self, value: Value, time: Time) -> Option<Register> {
        let known =
            &self.changes[..self.changes.partition_point(|change| (change.value, change.time) <= (value, time))];
        known.last().filter(|change| change.value == value).map_or(self.first(value), |change| change.register)
    }
}
