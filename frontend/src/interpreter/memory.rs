//! The memories that a thread can reach, and how an address picks one.

use super::layout::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::{Bytes, ErrorKind};
use crate::ir::AddressSpace;

pub struct Region {
    pub start: u64,
    pub bytes: Bytes,
    pub writable: bool,
}

pub struct Memory {
    /// Sorted by address.
    regions: Vec<Region>,
    /// That of the running workgroup.
    pub lds: Bytes,
    /// A stack for each thread of the running workgroup.
    pub private: Vec<Bytes>,
}

/// An address, as one thread of the workgroup means it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub space: AddressSpace,
    pub address: u64,
    pub thread: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
}

impl Memory {
    pub fn new(mut regions: Vec<Region>) -> Self {
        regions.sort_by_key(|region| region.start);
        Self { regions, lds: Bytes::default(), private: Vec::new() }
    }

    /// The memory that holds `size` bytes at a pointer, and their offset in it.
    pub fn locate(
        &mut self,
        pointer: Pointer,
        size: usize,
        purpose: Purpose,
    ) -> Result<(&mut Bytes, usize), ErrorKind> {
        let Pointer { space, address, thread } = pointer;
        let outside = ErrorKind::OutOfBounds { address, size };
        let (bytes, offset) = match (space, address >> 32) {
            (AddressSpace::Local, _) | (AddressSpace::Flat, SHARED_APERTURE) => (&mut self.lds, address as u32 as u64),
            (AddressSpace::Private, _) | (AddressSpace::Flat, PRIVATE_APERTURE) => {
                (&mut self.private[thread], address as u32 as u64)
            }
            _ => {
                let after = self.regions.partition_point(|region| region.start <= address);
                let Some(region) = self.regions[..after].last_mut() else { return Err(outside) };
                if purpose == Purpose::Write && !region.writable {
                    return Err(ErrorKind::ReadOnly { address });
                }
                (&mut region.bytes, address - region.start)
            }
        };
        let fits = offset.checked_add(size as u64).is_some_and(|end| end <= bytes.bits.len() as u64);
        if fits { Ok((bytes, offset as usize)) } else { Err(outside) }
    }

    /// Takes the contents of the region that starts at an address, or nothing if there is none.
    pub fn take(&mut self, start: u64) -> Bytes {
        let region = self.regions.iter_mut().find(|region| region.start == start);
        region.map(|region| std::mem::take(&mut region.bytes)).unwrap_or_default()
    }
}
