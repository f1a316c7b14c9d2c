//! Finds the large keys in a range of an array, in logarithmic time for each one found.

use gpuc_buffers::Buffer;
use std::ops::Range;

/// An implicit binary tree: the keys are its leaves, and each inner node holds the larger of its children.
pub(crate) struct MaxTree(Buffer<u32>);

impl MaxTree {
    pub fn new(keys: impl ExactSizeIterator<Item = u32>) -> Self {
        let leaves = keys.len().next_power_of_two();
        let mut nodes = Buffer::filled(0, 2 * leaves);
        nodes[leaves..].iter_mut().zip(keys).for_each(|(leaf, key)| *leaf = key);
        for node in (1..leaves).rev() {
            nodes[node] = nodes[2 * node].max(nodes[2 * node + 1]);
        }
        Self(nodes)
    }

    /// Takes from the front of `range` up to the first key that is at least `bound`, and gives that key's index.
    pub fn next_at_least(&self, range: &mut Range<usize>, bound: u32) -> Option<usize> {
        let leaves = self.0.len() / 2;
        while range.start < range.end {
            let height = (leaves + range.start).trailing_zeros().min(range.len().ilog2());
            let mut node = (leaves + range.start) >> height;
            if self.0[node] < bound {
                range.start += 1 << height;
                continue;
            }
            while node < leaves {
                node = 2 * node + usize::from(self.0[2 * node] < bound);
            }
            range.start = node - leaves + 1;
            return Some(node - leaves);
        }
        None
    }

    /// Changes a key, and gives the old one.
    pub fn replace(&mut self, index: usize, key: u32) -> u32 {
        let mut node = self.0.len() / 2 + index;
        let old = std::mem::replace(&mut self.0[node], key);
        while node > 1 {
            node /= 2;
            self.0[node] = self.0[2 * node].max(self.0[2 * node + 1]);
        }
        old
    }

    /// Sets a key to zero.
    pub fn remove(&mut self, index: usize) {
        self.replace(index, 0);
    }
}
