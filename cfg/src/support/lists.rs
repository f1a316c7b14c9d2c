//! Many lists laid end to end in one array.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    /// One more than there are lists.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self { starts, items: Vec::with_capacity(items) }
    }

    /// Sorts `(list, item)` pairs into `count` lists, keeping their order.
    pub fn group(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0u32; count + 2];
        pairs.clone().for_each(|(list, _)| starts[list + 2] += 1);
        for list in 2..starts.len() {
            starts[list] += starts[list - 1];
        }
        let total = starts[count + 1] as usize;
        let mut items = pairs.clone().next().map_or(Vec::new(), |(_, filler)| vec![filler; total]);
        // Each list's cursor is one slot to the right, where it ends up as the start of the next list.
        pairs.for_each(|(list, item)| {
            items[starts[list + 1] as usize] = item;
            starts[list + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[T] {
        &self.items[self.span(list..list + 1)]
    }

    /// Where a run of lists lies in [`Self::items`].
    #[inline]
    pub fn span(&self, lists: Range<usize>) -> Range<usize> {
        self.starts[lists.start] as usize..self.starts[lists.end] as usize
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, T)> + Clone {
        (0..self.len()).flat_map(|list| self.get(list).iter().map(move |&item| (list, item)))
    }
}
