//! The operands of all of a function's values, in one vector. Lists are made often and seldom grow, so none is freed.

use super::Value;
use gpuc_buffers::Buffer;

/// Where a list starts. The default is the empty list.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperandList(u32);

/// Each list is its length, kept as a `Value`, and then its items.
#[derive(Clone)]
pub(super) struct OperandPool(Buffer<Value>);

impl Default for OperandPool {
    fn default() -> Self {
        Self(Buffer::filled(Value::from_u32(0), 1))
    }
}

impl OperandPool {
    pub(super) fn reserve(&mut self, words: usize) {
        self.0.reserve(words);
    }

    #[inline]
    pub(super) fn words(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(super) fn add(&mut self, items: &[Value]) -> OperandList {
        let (list, length) = (OperandList(self.0.len() as u32), Value::from_u32(items.len() as u32));
        // A copy of a fixed size needs no call.
        match *items {
            [] => return OperandList::default(),
            [first] => self.0.extend([length, first]),
            [first, second] => self.0.extend([length, first, second]),
            [first, second, third] => self.0.extend([length, first, second, third]),
            _ => {
                self.0.push(length);
                self.0.extend_from_slice(items);
            }
        }
        list
    }

    pub(super) fn replace(&mut self, list: OperandList, items: &[Value]) -> OperandList {
        if items.len() > self.get(list).len() {
            return self.add(items);
        }
        self.0[list.0 as usize] = Value::from_u32(items.len() as u32);
        self.get_mut(list).copy_from_slice(items);
        list
    }

    #[inline]
    pub(super) fn get(&self, list: OperandList) -> &[Value] {
        &self.0[self.range(list)]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, list: OperandList) -> &mut [Value] {
        let range = self.range(list);
        &mut self.0[range]
    }

    #[inline]
    fn range(&self, OperandList(start): OperandList) -> std::ops::Range<usize> {
        let first = start as usize + 1;
        first..first + self.0[first - 1].as_u32() as usize
    }
}
