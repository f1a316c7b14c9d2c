//! How long an access keeps LDS busy.
//!
//! Consecutive lanes are served together, as many as can fill the banks once. Each bank gives one dword in a cycle,
//! to all lanes that want that dword.

/// The dwords that the lanes of one instruction touch.
#[derive(Default)]
pub(crate) struct LdsAddresses(Vec<Touched>);

#[derive(Clone, Copy)]
struct Touched {
    lane: u8,
    /// Which of the two addresses of a paired access.
    half: u8,
    dword: u32,
}

impl LdsAddresses {
    /// A lane touches `size` bytes from `address` on.
    pub fn add(&mut self, lane: usize, address: u32, size: usize) {
        let half = u8::from(self.0.last().is_some_and(|last| usize::from(last.lane) == lane));
        let dwords = address / 4..address.saturating_add(size as u32).div_ceil(4);
        self.0.extend(dwords.map(|dword| Touched { lane: lane as u8, half, dword }));
    }

    /// The cycles for what was added, in accesses of `size` bytes. It is then forgotten.
    pub fn take_cycles(&mut self, size: usize, banks: u32) -> u32 {
        let lanes = banks / (size.div_ceil(4).next_power_of_two() as u32);
        let bank = |it: &Touched| (it.half, u32::from(it.lane) / lanes, it.dword % banks);
        let mut keys: Vec<_> = self.0.drain(..).map(|it| (bank(&it), it.dword)).collect();
        keys.sort_unstable();
        keys.dedup();
        let busiest = |group: &[((u8, u32, u32), u32)]| group.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).max();
        keys.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)).filter_map(busiest).sum::<usize>() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycles(size: usize, stride: u32) -> u32 {
        let mut addresses = LdsAddresses::default();
        (0..64).for_each(|lane| addresses.add(lane, lane as u32 * stride, size));
        addresses.take_cycles(size, 32)
    }

    #[test]
    fn lanes_conflict_when_they_want_different_dwords_of_one_bank() {
        assert_eq!([0, 2, 4, 8, 128, 132].map(|stride| cycles(2, stride)), [2, 2, 2, 4, 64, 2]);
        assert_eq!([16, 32, 128, 144].map(|stride| cycles(16, stride)), [8, 16, 64, 8]);
    }
}
