//! How a kernel's registers and scratch memory are shared out.
//!
//! ```text
//! scalar    allocated | scratch pair | scratch offset
//! vector    allocated | destination | carriers | staging | spills
//! scratch   allocas | vector spills | scalar spills
//! ```
//!
//! Scalars spill to the lanes of carriers, and to scratch memory through the staging register when
//! those are full. Vectors spill to the registers that the kernel's budget has left, accumulation
//! registers included, and then to scratch memory.

use gpuc_isa_amdgpu::{Features, Operand, RegisterCounts, Special, Target};
use gpuc_mir::{File, Function, Physical, Register, RegisterFile, Usage};

use super::registers::{DESTINATION, NAMED, VCC};

/// What bounds a kernel's registers.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// So many waves must fit on a SIMD, even at the cost of spills.
    pub min_waves: u32,
    /// Room for more waves than this is worth nothing, since LDS or an attribute allows no more.
    pub max_waves: u32,
    /// The bytes at the start of a lane's scratch memory that its allocas take.
    pub private_bytes: u32,
}

/// The scratch pair and the scratch offset, with a register lost to alignment.
const SCALAR_TEMPORARIES: u32 = 4;
/// Carriers may take one in so many of the vector registers.
const CARRIER_SHARE: u32 = 8;

impl Limits {
    /// The occupancies worth aiming for, best first.
    fn waves(&self) -> impl Iterator<Item = u32> + use<> {
        (self.min_waves..=self.max_waves.max(self.min_waves)).rev()
    }

    fn vgprs(&self, target: &Target) -> u32 {
        target.vector_budget(self.min_waves).min(target.processor.vgprs)
    }
}

fn capacities(counts: impl Iterator<Item = u32>) -> Vec<Register> {
    let mut capacities: Vec<_> = counts.map(|count| count as Register).collect();
    capacities.dedup();
    capacities
}

pub(super) fn scalar_file(target: &Target, limits: &Limits) -> RegisterFile {
    let most = target.processor.sgprs - SCALAR_TEMPORARIES;
    let occupancy = |sgprs| target.occupancy_by_registers(RegisterCounts { sgprs, vgprs: 1, agprs: 0, uses_vcc: true });
    let count_for = |waves: u32| {
        let waves = waves.min(target.processor.max_waves);
        (0..=most).rev().step_by(2).find(|count| occupancy(count + 2) >= waves).unwrap_or(most)
    };
    let best = limits.waves().take(1);
    RegisterFile {
        capacities: capacities(best.chain([limits.min_waves]).map(count_for)),
        special: VCC.into()..Register::from(VCC + 2),
        max_alignment: 4,
    }
}

pub(super) fn vector_file(target: &Target, limits: &Limits, reserved: Reserved) -> RegisterFile {
    let count_for = |waves| target.vector_budget(waves).min(target.processor.vgprs).saturating_sub(reserved.count());
    RegisterFile {
        capacities: capacities(limits.waves().map(count_for).filter(|&count| count > 0)),
        special: 0..0,
        max_alignment: if target.has(Features::ALIGNED_TUPLES) { 2 } else { 1 },
    }
}

/// The vector registers that are kept from the allocator.
#[derive(Clone, Copy)]
pub(super) struct Reserved {
    destination: u32,
    carriers: u32,
    staging: u32,
}

impl Reserved {
    pub fn new(function: &Function, target: &Target, limits: &Limits, scalars: Usage) -> Self {
        let wanted = scalars.slots.div_ceil(target.wave.lanes());
        let carriers = wanted.min(limits.vgprs(target) / CARRIER_SHARE);
        Self { destination: function.names(DESTINATION).into(), carriers, staging: (carriers < wanted).into() }
    }

    fn count(self) -> u32 {
        self.destination + self.carriers + self.staging
    }
}

/// Where a vector slot is.
pub(super) enum VectorSlot {
    Register(Operand),
    Scratch { offset: u32 },
}

/// Where a scalar slot is.
pub(super) enum ScalarSlot {
    Lane { carrier: Operand, lane: u32 },
    Scratch { offset: u32, lane: u32, staging: Operand },
}

pub(super) struct Frame {
    pub target: Target,
    pub scratch_pair: u8,
    pub scratch_bytes: u32,
    reserved: Reserved,
    first_reserved: u32,
    /// How many vector slots are vector registers, and how many are those or accumulation registers.
    slots_in_vgprs: u32,
    slots_in_registers: u32,
    vector_spill_offset: u32,
    scalar_spill_offset: u32,
}

impl Frame {
    pub fn new(target: &Target, limits: &Limits, reserved: Reserved, scalars: Usage, vectors: Usage) -> Self {
        let vgprs = limits.vgprs(target);
        let slots_in_vgprs = vgprs - u32::from(vectors.registers) - reserved.count();
        let slots_in_registers = slots_in_vgprs + (target.vector_budget(limits.min_waves) - vgprs);
        let vector_rows = vectors.slots.saturating_sub(slots_in_registers);
        let scalar_rows = scalars.slots.div_ceil(target.wave.lanes()) - reserved.carriers;
        let vector_spill_offset = limits.private_bytes.next_multiple_of(4);
        let scalar_spill_offset = vector_spill_offset.saturating_add(4 * vector_rows);
        let has_spills = vector_rows + scalar_rows > 0;
        Self {
            target: *target,
            scratch_pair: scalars.registers.next_multiple_of(2) as u8,
            scratch_bytes: if has_spills {
                scalar_spill_offset.saturating_add(4 * scalar_rows)
            } else {
                limits.private_bytes
            },
            reserved,
            first_reserved: vectors.registers.into(),
            slots_in_vgprs,
            slots_in_registers,
            vector_spill_offset,
            scalar_spill_offset,
        }
    }

    #[inline]
    pub fn register(&self, file: File, register: Register) -> Operand {
        match (file, register as u8) {
            (File::Vector, number) => Operand::Vgpr(number),
            (File::Scalar, number @ ..VCC) => Operand::Sgpr(number),
            (File::Scalar, VCC) => Operand::VCC,
            (File::Scalar, _) => Operand::Special(Special::VccHi),
        }
    }

    pub fn physical(&self, register: Physical) -> Operand {
        NAMED[usize::from(register.0)].1.map_or(self.reserved_register(0), Operand::Special)
    }

    /// Holds the part of a scratch address that an instruction's offset cannot.
    pub fn scratch_offset_register(&self) -> Operand {
        Operand::Sgpr(self.scratch_pair + 2)
    }

    fn reserved_register(&self, index: u32) -> Operand {
        Operand::Vgpr((self.first_reserved + index) as u8)
    }

    pub fn vector_slot(&self, slot: u32) -> VectorSlot {
        if slot < self.slots_in_vgprs {
            VectorSlot::Register(self.reserved_register(self.reserved.count() + slot))
        } else if slot < self.slots_in_registers {
            VectorSlot::Register(Operand::Agpr((slot - self.slots_in_vgprs) as u8))
        } else {
            VectorSlot::Scratch { offset: self.vector_spill_offset + 4 * (slot - self.slots_in_registers) }
        }
    }

    pub fn scalar_slot(&self, slot: u32) -> ScalarSlot {
        let Reserved { destination, carriers, .. } = self.reserved;
        let (row, lane) = (slot / self.target.wave.lanes(), slot % self.target.wave.lanes());
        match row.checked_sub(carriers) {
            None => ScalarSlot::Lane { carrier: self.reserved_register(destination + row), lane },
            Some(row) => {
                let staging = self.reserved_register(destination + carriers);
                ScalarSlot::Scratch { offset: self.scalar_spill_offset + 4 * row, lane, staging }
            }
        }
    }
}
