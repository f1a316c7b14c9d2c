//! The operands of all of a function's values, in one vector. Lists are made often and seldom grow, so none is freed.

use super::Value;
use gpuc_buffers::Buffer;

/// Where a list starts, above its length. The default is the empty list.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperandList(u32);

const LENGTH_BITS: u32 = 3;
/// A list of this length or more has its length in the word before it, kept as a `Value`.
const LONG: usize = (1 << LENGTH_BITS) - 1;

#[derive(Clone, Default)]
pub(super) struct OperandPool {
    words: Buffer<Value>,
    /// Those that were added, and are neither empty nor long.
    short_lists: usize,
}

impl OperandList {
    #[inline]
    fn new(start: usize, length: usize) -> Self {
        Self(u32::try_from(start << LENGTH_BITS | length.min(LONG)).expect("the limits bound a function's operands"))
    }
}

impl OperandPool {
    pub(super) fn reserve(&mut self, words: usize) {
        self.words.reserve(words);
    }

    /// The items of all lists, and one more for each list that has any.
    #[inline]
    pub(super) fn size(&self) -> usize {
        self.words.len() + self.short_lists
    }

    #[inline(always)]
    pub(super) fn add(&mut self, items: &[Value]) -> OperandList {
        // A copy of a fixed size needs no call.
        match *items {
            [] => return OperandList::default(),
            [first] => self.words.push(first),
            [first, second] => self.words.extend([first, second]),
            [first, second, third] => self.words.extend([first, second, third]),
            _ => {
                self.words.extend((items.len() >= LONG).then(|| Value::from_u32(items.len() as u32)));
                self.words.extend_from_slice(items);
            }
        }
        self.short_lists += usize::from(items.len() < LONG);
        OperandList::new(self.words.len() - items.len(), items.len())
    }

    pub(super) fn replace(&mut self, list: OperandList, items: &[Value]) -> OperandList {
        let old = self.range(list);
        if items.len() > old.len() {
            return self.add(items);
        } else if items.len() >= LONG {
            self.words[old.start - 1] = Value::from_u32(items.len() as u32);
        }
        self.words[old.start..][..items.len()].copy_from_slice(items);
        OperandList::new(old.start, items.len())
    }

    #[inline]
    pub(super) fn get(&self, list: OperandList) -> &[Value] {
        &self.words[self.range(list)]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, list: OperandList) -> &mut [Value] {
        let range = self.range(list);
        &mut self.words[range]
    }

    #[inline]
    fn range(&self, OperandList(bits): OperandList) -> std::ops::Range<usize> {
        let (start, mut length) = ((bits >> LENGTH_BITS) as usize, bits as usize & LONG);
        if length == LONG {
            std::hint::cold_path();
            length = self.words[start - 1].as_u32() as usize;
        }
        start..start + length
    }
}
