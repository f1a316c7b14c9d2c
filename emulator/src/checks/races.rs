//! Races between the waves of a workgroup.
//!
//! Barriers divide time into epochs. Two waves race if they touch one byte of LDS in one epoch and either changes it.
//! A barrier waits for no memory, so an access that is still in flight at one belongs to the next epoch too.
//!
//! When a workgroup spans two compute units, each has its own cache of global memory. A store must then have finished
//! before the barrier, and the reader must drop its cache after it.

use std::ops::Range;

use gpuc_isa_amdgpu::{Counters, Target};
use rustc_hash::FxHashMap;

use crate::FaultKind;
use crate::error::Checked;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Touch {
    #[default]
    Read,
    Write,
    /// A write of the value that is already there.
    Rewrite,
    /// An atomic that returns nothing.
    Update,
    /// An atomic that returns the old value. Locks are made of these, so what the wave does next may well be ordered.
    Exchange,
}

/// What one instruction has touched, as far as it is watched.
#[derive(Default)]
pub(crate) struct Footprint {
    pub touch: Touch,
    pub is_load_into_lds: bool,
    local: Vec<Range<usize>>,
    /// The dwords of global memory that it wrote.
    global: Vec<u64>,
}

impl Footprint {
    pub fn overlaps_local(&self, range: &Range<usize>) -> bool {
        self.local.iter().any(|own| own.start < range.end && range.start < own.end)
    }

    pub fn add_local(&mut self, range: Range<usize>) {
        match self.local.last_mut() {
            Some(last) if (last.start..=last.end).contains(&range.start) => last.end = last.end.max(range.end),
            _ => self.local.push(range),
        }
    }
}

/// The waves that have touched a byte of LDS in an epoch, a bit for each.
#[derive(Clone, Copy, Default)]
struct Visitors {
    epoch: u32,
    readers: u32,
    /// Those that wrote its present value.
    writers: u32,
    updaters: u32,
}

/// The last store to a dword of global memory.
struct Store {
    wave: usize,
    bytes: u8,
    /// The epoch in which it was issued, and the last in which it may have been in flight.
    issued: u32,
    in_flight: u32,
}

pub(crate) struct Races {
    epoch: u32,
    /// Empty if there is only one wave.
    local: Vec<Visitors>,
    /// The waves that have run an exchange in this epoch.
    synchronized: u32,
    /// Kept only if the waves may be on different compute units.
    stores: Option<FxHashMap<u64, Store>>,
    /// For each wave, the epoch in which it last dropped its cache.
    invalidated: [u32; 32],
}

impl Races {
    pub fn new(target: &Target, waves: usize, local_size: usize) -> Self {
        let local = vec![Visitors::default(); if waves > 1 { local_size } else { 0 }];
        let stores = (waves > 1 && !target.cu_mode).then(FxHashMap::default);
        Self { epoch: 0, local, synchronized: 0, stores, invalidated: [0; 32] }
    }

    pub fn watches_local(&self) -> bool {
        !self.local.is_empty()
    }

    pub fn touch_local(&mut self, wave: usize, range: Range<usize>, touch: Touch) -> Checked {
        let own_bit = 1 << wave;
        if touch == Touch::Exchange {
            self.synchronized |= own_bit;
        }
        if !self.watches_local() || self.synchronized & own_bit != 0 {
            return Ok(());
        }
        for address in range {
            let Visitors { readers, writers, updaters, .. } = self.visit(address, own_bit, touch);
            let (verb, rivals) = match touch {
                // A wave that has written the present value itself need not care who else has.
                Touch::Read if writers & own_bit != 0 => ("read", [updaters, 0]),
                Touch::Read => ("read", [writers | updaters, 0]),
                Touch::Write => ("written", [writers | updaters, readers]),
                Touch::Rewrite => ("written", [updaters, 0]),
                Touch::Update | Touch::Exchange => ("updated", [writers, readers]),
            };
            if let Some((rivals, deed)) =
                rivals.into_iter().zip(["write", "read"]).find(|(rivals, _)| rivals & !own_bit != 0)
            {
                let rival = (rivals & !own_bit).trailing_zeros();
                let detail = format_args!(
                    "LDS offset {address} is {verb} with no wait and barrier since wave {rival}'s {deed} of it"
                );
                return Err(FaultKind::Race.because(detail));
            }
        }
        Ok(())
    }

    /// Records a touch, and gives the earlier ones of this epoch.
    #[inline]
    fn visit(&mut self, address: usize, own_bit: u32, touch: Touch) -> Visitors {
        let visitors = &mut self.local[address];
        if visitors.epoch != self.epoch {
            *visitors = Visitors { epoch: self.epoch, ..Visitors::default() };
        }
        let earlier = *visitors;
        match touch {
            Touch::Read => visitors.readers |= own_bit,
            Touch::Write => visitors.writers = own_bit,
            Touch::Rewrite => visitors.writers |= own_bit,
            Touch::Update => visitors.updaters |= own_bit,
            Touch::Exchange => {}
        }
        earlier
    }

    #[inline]
    pub fn store_global(&mut self, wave: usize, address: u64, size: usize, footprint: &mut Footprint) {
        if let Some(stores) = &mut self.stores {
            stores.insert(
                address / 4,
                Store { wave, bytes: bytes_in_dword(address, size), issued: self.epoch, in_flight: self.epoch },
            );
            footprint.global.push(address / 4);
        }
    }

    /// Only a store from before a barrier is judged: without one, the two waves may be using atomics or nothing.
    #[inline]
    pub fn load_global(&self, wave: usize, address: u64, size: usize, is_coherent: bool) -> Checked {
        let store = self.stores.as_ref().filter(|_| self.epoch > 0).and_then(|stores| stores.get(&(address / 4)));
        let concerns_us = |store: &&Store| {
            store.wave != wave && store.issued < self.epoch && store.bytes & bytes_in_dword(address, size) != 0
        };
        let (rival, lack) = match store.filter(concerns_us) {
            Some(store) if store.in_flight == self.epoch => {
                (store.wave, "it did not wait for the store before the barrier")
            }
            Some(store) if !is_coherent && self.invalidated[wave] <= store.issued => {
                (store.wave, "no invalidation of the cache follows the barrier")
            }
            _ => return Ok(()),
        };
        Err(FaultKind::Race.because(format_args!("wave {rival} has written {address:#x}, and {lack}")))
    }

    pub fn invalidate_cache(&mut self, wave: usize) {
        self.invalidated[wave] = self.epoch;
    }

    pub fn pass_barrier(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
        self.synchronized = 0;
    }

    /// Enters an operation that is still in flight into the new epoch.
    pub fn carry_over(&mut self, wave: usize, (footprint, counters): (&Footprint, Counters)) {
        let touch = if footprint.touch == Touch::Write { Touch::Rewrite } else { footprint.touch };
        // A load into LDS is on the other counter alone.
        if counters.contains(Counters::LGKM) || footprint.is_load_into_lds {
            for address in footprint.local.iter().cloned().flatten() {
                self.visit(address, 1 << wave, touch);
            }
        }
        if let Some(stores) = self.stores.as_mut().filter(|_| counters != Counters::LGKM) {
            for dword in &footprint.global {
                stores.entry(*dword).and_modify(|store| store.in_flight = self.epoch);
            }
        }
    }
}

fn bytes_in_dword(address: u64, size: usize) -> u8 {
    (((1u32 << size) - 1) << (address % 4)) as u8 & 15
}
