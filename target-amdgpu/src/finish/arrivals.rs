//! Estimates when loads arrive, so that one wait can cover the loads that would be there by then in any case.
//!
//! ```text
//! s_waitcnt lgkmcnt(1); use a        s_waitcnt lgkmcnt(0); use a
//! s_waitcnt lgkmcnt(0); use b   =>   use b
//! ```

use gpuc_isa_amdgpu::{Properties, Target, Unit};

use super::node::Node;

/// No counter tells more operations apart.
const REMEMBERED: usize = 64;

/// A wait may last so many cycles longer to save another. Tuned on the cycles of Triton's kernels and the workloads.
const PATIENCE: u32 = 16;
/// So many waves of each SIMD are taken to run the same accesses at the same time.
const RIVALS: u32 = 2;

/// The operations on one counter that were issued in the block at hand.
pub(super) struct Arrivals {
    /// By number, modulo the length.
    times: [u32; REMEMBERED],
    count: usize,
    /// Whether the last was for LDS, whose latency hardly varies.
    is_predictable: bool,
}

impl Arrivals {
    pub const NONE: Self = Self { times: [0; _], count: 0, is_predictable: false };

    pub fn clear(&mut self) {
        self.count = 0;
    }

    pub fn issue(&mut self, node: &Node, now: u32, target: &Target) {
        let timing = &target.processor.timing;
        self.is_predictable = node.unit == Unit::Lds;
        let (latency, bytes) = match self.is_predictable {
            true => (timing.lds_latency, 4 * timing.lds_banks),
            false => (timing.vector_memory_latency, timing.vector_memory_bytes),
        };
        let transfer = 4 * node.vector_writes[0].registers().len().max(1) as u32 * target.wave.lanes() / bytes;
        let transfer = transfer * timing.simds_per_unit * RIVALS;
        let time = (now + u32::from(latency)).max(self.time_of(0).unwrap_or(0)) + transfer;
        self.times[self.count % REMEMBERED] = time;
        self.count += 1;
    }

    /// When the operation arrives that has `age` others after it.
    fn time_of(&self, age: u8) -> Option<u32> {
        self.count.checked_sub(usize::from(age) + 1).map(|number| self.times[number % REMEMBERED])
    }

    /// A count no higher than `count` that takes hardly longer to wait for. Moves `now` on to when that is.
    pub fn widen(&self, count: u8, now: &mut u32) -> u8 {
        let Some(needed) = self.time_of(count) else { return count };
        *now = needed.max(*now);
        // Time that has passed says little of memory that may miss its caches.
        let limit = if self.is_predictable { *now } else { needed } + PATIENCE;
        (0..count)
            .rev()
            .take_while(|&lower| self.time_of(lower).is_some_and(|time| time <= limit))
            .last()
            .unwrap_or(count)
    }
}

/// About how long `node` holds up the instructions after it.
#[inline]
pub(super) fn duration(node: &Node, target: &Target) -> u32 {
    if node.has(Properties::MATRIX) { target.cost(node.opcode()).busy } else { target.processor.timing.issue }.into()
}
