//! Many stacks that grow in any order, linked through one array.

use super::NONE;
use gpuc_buffers::Buffer;

pub(crate) struct Chains<T: 'static> {
    tops: Buffer<u32>,
    links: Buffer<(T, u32)>,
}

impl<T: Copy> Chains<T> {
    pub fn new(count: usize, capacity: usize) -> Self {
        Self { tops: Buffer::filled(NONE, count), links: Buffer::with_capacity(capacity) }
    }

    #[inline]
    pub fn push(&mut self, chain: u32, item: T) {
        let below = std::mem::replace(&mut self.tops[chain as usize], self.links.len() as u32);
        self.links.push((item, below));
    }

    #[inline]
    pub fn pop(&mut self, chain: u32) -> Option<T> {
        let top = &mut self.tops[chain as usize];
        let &(item, below) = self.links.get(*top as usize)?;
        *top = below;
        Some(item)
    }

    /// From the top down.
    pub fn iter(&self, chain: u32) -> impl Iterator<Item = T> {
        let top = self.links.get(self.tops[chain as usize] as usize);
        std::iter::successors(top, |&&(_, below)| self.links.get(below as usize)).map(|&(item, _)| item)
    }
}
