//! Many short lists in one array.

use std::ops::{Index, IndexMut, Range};

/// A list of items for each key in some range from 0.
#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    /// One more than there are keys, or none if there are no items.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Groups `pairs` by key, keeping their order within each key.
    pub fn group(key_count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let Some((_, filler)) = pairs.clone().next() else { return Self::default() };
        let mut starts = vec![0u32; key_count + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![filler; starts[key_count + 1] as usize];
        pairs.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    /// Joins `runs` of items, which are sorted by key.
    pub fn from_runs<'a>(key_count: usize, runs: impl Iterator<Item = (usize, &'a [T])> + Clone) -> Self
    where
        T: 'a,
    {
        let mut items = Vec::with_capacity(runs.clone().map(|(_, run)| run.len()).sum());
        let mut starts = Vec::with_capacity(key_count + 1);
        for (key, run) in runs {
            starts.resize(key + 1, items.len() as u32);
            items.extend_from_slice(run);
        }
        starts.resize(key_count + 1, items.len() as u32);
        Self { starts, items }
    }

    /// The items of all lists, in the order of their keys.
    pub fn items(&self) -> &[T] {
        &self.items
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

    /// Where the list of `key` lies in [`Self::items`].
    #[inline]
    pub fn range(&self, key: usize) -> Range<usize> {
        if self.starts.is_empty() { 0..0 } else { self.starts[key] as usize..self.starts[key + 1] as usize }
    }
}

impl<T: Copy> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }
}

impl<T: Copy> IndexMut<usize> for Lists<T> {
    fn index_mut(&mut self, key: usize) -> &mut [T] {
        let range = self.range(key);
        &mut self.items[range]
    }
}
