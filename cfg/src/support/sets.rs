//! Union-find in which the caller picks each set's representative.

use gpuc_buffers::Buffer;

pub(crate) struct DisjointSets(Buffer<u32>);

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    #[inline]
    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges the set that `representative` stands for into the set of `member`.
    #[inline]
    pub fn merge_into(&mut self, representative: u32, member: u32) {
        self.0[representative as usize] = member;
    }
}
