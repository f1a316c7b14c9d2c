//! The instructions of all of a function's blocks, in one vector. The last list grows in place.

use super::Value;
use gpuc_buffers::Buffer;
use std::ops::Range;

/// The default is the empty list.
#[derive(Clone, Copy, Default)]
pub(super) struct InstructionList {
    start: u32,
    length: u32,
    room: u32,
}

impl InstructionList {
    /// It keeps its room.
    pub(super) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length as u32);
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

#[derive(Clone, Default)]
pub(super) struct InstructionPool(Buffer<Value>);

impl InstructionPool {
    #[inline]
    pub(super) fn get(&self, list: InstructionList) -> &[Value] {
        &self.0[list.range()]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, list: InstructionList) -> &mut [Value] {
        &mut self.0[list.range()]
    }

    #[inline]
    pub(super) fn push(&mut self, list: &mut InstructionList, instruction: Value) {
        if list.length == list.room {
            self.grow(list, instruction);
        }
        self.0[list.range().end] = instruction;
        list.length += 1;
    }

    /// A list that is not the last moves to the end. Its room doubles, so what it leaves behind stays in proportion.
    #[inline(never)]
    fn grow(&mut self, list: &mut InstructionList, filler: Value) {
        const LEAST_ROOM: u32 = 4;
        if list.range().end != self.0.len() {
            let start = self.0.len() as u32;
            self.0.extend_from_within(list.range());
            list.start = start;
        }
        list.room = (2 * list.room).max(LEAST_ROOM);
        self.0.resize(list.start as usize + list.room as usize, filler);
    }
}
