//! Many lists laid end to end in one array.

use crate::Buffer;
use std::ops::{Index, IndexMut, Range};

/// A list of items for each key from 0. The list of a key past the last is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists<T: 'static> {
    /// One more than there are lists.
    starts: Buffer<u32>,
    items: Buffer<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: Buffer::filled(0, 1), items: Buffer::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// No list yet, for [`Self::push`] to add them.
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut empty = Self::default();
        empty.starts.reserve(lists);
        empty.items.reserve(items);
        empty
    }

    /// Sorts `(key, item)` pairs into `count` lists, keeping their order.
    pub fn group(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let Some((_, filler)) = pairs.clone().next() else {
            return Self { starts: Buffer::filled(0, count + 1), items: Buffer::new() };
        };
        let mut starts = Buffer::filled(0u32, count + 2);
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = Buffer::filled(filler, total as usize);
        // Each list's cursor is one slot to the right, where it ends up as the start of the next list.
        pairs.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    /// Joins runs of items, which are sorted by key, into `count` lists.
    pub fn from_runs<'a>(count: usize, runs: impl Iterator<Item = (usize, &'a [T])> + Clone) -> Self {
        let mut lists = Self::with_capacity(count, runs.clone().map(|(_, run)| run.len()).sum());
        for (key, run) in runs {
            lists.starts.resize(key + 1, lists.items.len() as u32);
            lists.items.extend_from_slice(run);
        }
        lists.starts.resize(count + 1, lists.items.len() as u32);
        lists
    }

    /// Adds the list of the next key.
    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    /// The number of lists.
    #[inline]
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The items of all lists, in the order of their keys.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Likewise, to change them.
    #[inline]
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Where the list of `key` lies in [`Self::items`].
    #[inline]
    pub fn range(&self, key: usize) -> Range<usize> {
        self.starts.get(key..key + 2).map_or(0..0, |ends| ends[0] as usize..ends[1] as usize)
    }

    /// Where a run of lists lies in [`Self::items`].
    #[inline]
    pub fn span(&self, keys: Range<usize>) -> Range<usize> {
        self.starts[keys.start] as usize..self.starts[keys.end] as usize
    }

    /// Each item with its key.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, T)> + Clone {
        (0..self.count()).flat_map(|key| self[key].iter().map(move |&item| (key, item)))
    }

    /// Keeps the items that `keep` accepts, given their index in [`Self::items`].
    pub fn retain(&mut self, mut keep: impl FnMut(usize, T) -> bool) {
        let (mut read, mut kept) = (0, 0);
        for end in self.starts.iter_mut().skip(1) {
            for index in read..*end as usize {
                self.items[kept] = self.items[index];
                kept += usize::from(keep(index, self.items[index]));
            }
            read = std::mem::replace(end, kept as u32) as usize;
        }
        self.items.truncate(kept);
    }
}

impl<T: Copy> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }
}

impl<T: Copy> IndexMut<usize> for Lists<T> {
    #[inline]
    fn index_mut(&mut self, key: usize) -> &mut [T] {
        let range = self.range(key);
        &mut self.items[range]
    }
}
