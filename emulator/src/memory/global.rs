//! The global address space: a few regions, with nothing between them.

use std::ops::Range;

use super::Bytes;
use crate::FaultKind;
use crate::error::Checked;
use crate::wave::{RUBBISH, Tracked};

pub(crate) struct Region {
    name: String,
    start: u64,
    bytes: Bytes,
    is_writable: bool,
    /// Which bytes vector stores have written, which the scalar cache does not see. Empty until there is one.
    stored: Vec<bool>,
}

impl Region {
    pub fn read_only(name: impl Into<String>, start: u64, bytes: Bytes) -> Self {
        Self { name: name.into(), start, bytes, is_writable: false, stored: Vec::new() }
    }

    pub fn writable(name: impl Into<String>, start: u64, bytes: Bytes) -> Self {
        Self { is_writable: true, ..Self::read_only(name, start, bytes) }
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    #[inline]
    fn range(&self, address: u64, size: usize) -> Option<Range<usize>> {
        let offset = usize::try_from(address.wrapping_sub(self.start)).ok()?;
        let end = offset.checked_add(size)?;
        (end <= self.bytes.len()).then_some(offset..end)
    }
}

pub(crate) struct GlobalMemory {
    /// In the order of their addresses.
    regions: Vec<Region>,
    /// The region that was used last.
    recent: usize,
}

impl GlobalMemory {
    /// There must be at least one region.
    pub fn new(mut regions: Vec<Region>) -> Result<Self, String> {
        if let Some(region) =
            regions.iter().find(|region| region.start.checked_add(region.bytes.len() as u64).is_none())
        {
            return Err(format!("{} runs past the end of the address space", region.name));
        }
        regions.sort_by_key(|region| region.start);
        match regions.windows(2).find(|pair| pair[0].end().max(pair[0].start + 1) > pair[1].start) {
            Some(pair) => Err(format!("{} overlaps {}", pair[0].name, pair[1].name)),
            None => Ok(Self { regions, recent: 0 }),
        }
    }

    /// Removes the contents of the region that starts at `address`.
    pub fn take(&mut self, address: u64) -> Vec<u8> {
        let index = self.nearest_below(address);
        std::mem::take(&mut self.regions[index].bytes).bits
    }

    #[inline]
    pub fn read(&mut self, address: u64, size: usize) -> Checked<Tracked<u32>> {
        let (region, range) = self.locate(address, size)?;
        Ok(region.bytes.read(range))
    }

    #[inline]
    pub fn write(&mut self, address: u64, size: usize, value: Tracked<u32>) -> Checked {
        let (region, range) = self.locate(address, size)?;
        if !region.is_writable {
            return Err(
                FaultKind::OutOfBounds.because(format_args!("{address:#x} is in {}, which is read-only", region.name))
            );
        }
        if region.stored.is_empty() {
            region.stored = vec![false; region.bytes.len()];
        }
        range.clone().for_each(|offset| region.stored[offset] = true);
        region.bytes.write(range, value);
        Ok(())
    }

    /// Reads dword `index` of a scalar load of `count` dwords.
    ///
    /// A load that is aligned to its own size cannot leave the page of its first byte, so compilers widen such loads.
    /// What they read beyond the end of the region is undefined.
    pub fn read_scalar(&mut self, first: u64, size: usize, index: usize) -> Checked<Tracked<u32>> {
        let may_overhang = first.is_multiple_of(size.next_power_of_two() as u64);
        let (region, range) = self.locate(first, if may_overhang { 1 } else { size })?;
        let start = (range.start + 4 * index).min(region.bytes.len());
        let range = start..(start + size.min(4)).min(region.bytes.len());
        if region.stored.get(range.clone()).is_some_and(|stored| stored.contains(&true)) {
            let name = &region.name;
            return Err(
                FaultKind::StaleScalarLoad.because(format_args!("a vector store has written offset {start} of {name}"))
            );
        }
        let beyond = u32::MAX.unbounded_shl(8 * range.len() as u32);
        Ok(region
            .bytes
            .read(range)
            .combine(Tracked { bits: RUBBISH, undefined: u32::MAX }, |inside, rest| inside | rest & beyond))
    }

    /// After this, scalar loads see all earlier stores.
    pub fn invalidate_scalar_cache(&mut self) {
        self.regions.iter_mut().for_each(|region| region.stored.clear());
    }

    fn nearest_below(&self, address: u64) -> usize {
        self.regions.partition_point(|region| region.start <= address).saturating_sub(1)
    }

    #[inline]
    fn locate(&mut self, address: u64, size: usize) -> Checked<(&mut Region, Range<usize>)> {
        if self.regions[self.recent].range(address, size).is_none() {
            self.recent = self.nearest_below(address);
        }
        match self.regions[self.recent].range(address, size) {
            Some(range) => Ok((&mut self.regions[self.recent], range)),
            None => Err(FaultKind::OutOfBounds.because(self.describe(address, size))),
        }
    }

    pub fn describe(&self, address: u64, size: usize) -> String {
        let distance = |region: &&Region| address.abs_diff(region.start).min(address.abs_diff(region.end()));
        match self.regions.iter().min_by_key(distance).filter(|region| distance(region) <= 1 << 32) {
            Some(Region { name, start, bytes, .. }) => {
                let (offset, length) = (address.wrapping_sub(*start) as i64, bytes.len());
                format!("{size} bytes at {address:#x}, which is offset {offset} of {name} ({length} bytes)")
            }
            None => format!("{size} bytes at {address:#x}, where nothing is mapped"),
        }
    }
}
