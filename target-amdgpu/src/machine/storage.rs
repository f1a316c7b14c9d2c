//! How a function's registers and scratch memory are shared out.
//!
//! ```text
//! scalar        allocated | scratch pair | scratch offset
//! vector        allocated | destination | carriers | staging | keeper | spills
//! accumulation  snippets | allocated | swaps | spills
//! scratch       arguments | allocas | vector spills | scalar spills | saved registers
//! ```
//!
//! Scalars spill to the lanes of carriers, and to scratch memory through the staging register when
//! those are full. Vectors spill to the registers that the kernel's budget has left, accumulation
//! registers included, and then to scratch memory.

use gpuc_isa_amdgpu::{Operand, Special, Target};
use gpuc_mir::{File, Function, Physical, Register, Usage};

use super::Limits;
use super::budget::{VectorBudget, frame_register, is_reservable};
use super::registers::{DESTINATION, FRAME, MARK, NAMED, VCC};
use super::saves::Saved;
use crate::abi::convention::{CONVENTION, STACK_MARK, is_preserved};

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

pub(super) struct Storage {
    pub target: Target,
    pub scratch_pair: u8,
    pub scratch_bytes: u32,
    /// The scalar register that holds the start of a subroutine's frame.
    pub base: Option<u8>,
    pub saved: Saved,
    pub scratch_inputs: Option<crate::abi::ScratchInputs>,
    pub budget: VectorBudget,
    first_reserved: u32,
    /// The allocator's number for the first accumulation register.
    upper_start: Register,
    /// How many of those are allocated, and the first that is a slot.
    allocated_agprs: u32,
    first_agpr_slot: u32,
    /// How many vector slots are vector registers, and how many are those or accumulation registers.
    slots_in_vgprs: u32,
    slots_in_registers: u32,
    vector_spill_offset: u32,
    scalar_spill_offset: u32,
}

impl Storage {
    pub fn new(
        target: &Target,
        function: &Function,
        limits: &Limits,
        budget: VectorBudget,
        [scalars, vectors]: [Usage; 2],
    ) -> Self {
        let (private_bytes, base) = (limits.private_bytes, limits.is_subroutine.then(|| frame_register(function)));
        let upper_start = budget.file.upper_bank.map_or(Register::MAX, |bank| bank.start);
        let (allocated_vgprs, allocated_agprs) =
            (vectors.lower_registers, vectors.registers.saturating_sub(upper_start).into());
        let first_agpr_slot = if allocated_agprs == 0 { 0 } else { allocated_agprs + 1 };
        let slots_in_vgprs =
            if budget.has_calls || limits.is_subroutine { 0 } else { (budget.vgprs - allocated_vgprs).into() };
        let is_free = |register: usize| {
            !(limits.is_subroutine && is_preserved(File::Scalar, register)
                || function.names(MARK) && register == usize::from(STACK_MARK))
        };
        let mut pairs = (usize::from(scalars.registers.next_multiple_of(2))..).step_by(2);
        let scratch_pair =
            pairs.find(|&first| (first..first + 4).all(is_free)).expect("the budget leaves temporaries") as u8;
        let slots_in_registers = slots_in_vgprs + budget.agprs - first_agpr_slot;
        let vector_rows = vectors.slots.saturating_sub(slots_in_registers);
        let scalar_rows = scalars.slots.div_ceil(target.wave.lanes()) - budget.carriers;
        let vector_spill_offset = private_bytes.next_multiple_of(4);
        let scalar_spill_offset = vector_spill_offset.saturating_add(4 * vector_rows);
        let has_spills = vector_rows + scalar_rows > 0;
        let scratch_bytes =
            if has_spills { scalar_spill_offset.saturating_add(4 * scalar_rows) } else { private_bytes };
        let has_stack = scratch_bytes > 0 || budget.has_calls || limits.has_dynamic_stack;
        Self {
            target: *target,
            scratch_pair,
            base,
            saved: Saved::default(),
            scratch_inputs: limits.scratch_inputs.filter(|_| has_stack),
            scratch_bytes,
            budget,
            first_reserved: allocated_vgprs.into(),
            upper_start,
            allocated_agprs,
            first_agpr_slot,
            slots_in_vgprs,
            slots_in_registers,
            vector_spill_offset,
            scalar_spill_offset,
        }
    }

    #[inline]
    pub fn register(&self, file: File, register: Register) -> Operand {
        match (file, register as u8) {
            (File::Vector, _) if register >= self.upper_start => self.accumulator((register - self.upper_start).into()),
            (File::Vector, number) => Operand::Vgpr(number),
            (File::Scalar, number @ ..VCC) => Operand::Sgpr(number),
            (File::Scalar, VCC) => Operand::VCC,
            (File::Scalar, _) => Operand::Special(Special::VccHi),
        }
    }

    pub fn physical(&self, register: Physical) -> Operand {
        match register {
            DESTINATION => self.reserved_register(0),
            FRAME => Operand::Sgpr(self.base.expect("only a subroutine names its frame")),
            MARK => Operand::Sgpr(STACK_MARK),
            _ => Operand::Special(NAMED[usize::from(register.0)].1.expect("the others are the hardware's")),
        }
    }

    /// Holds the part of a scratch address that an instruction's offset cannot.
    pub fn scratch_offset_register(&self) -> Operand {
        Operand::Sgpr(self.scratch_pair + 2)
    }

    /// Holds one side of a swap with an accumulation register.
    pub fn swap_register(&self) -> Operand {
        self.accumulator(self.allocated_agprs)
    }

    fn accumulator(&self, index: u32) -> Operand {
        Operand::Agpr((self.budget.first_agpr + index) as u8)
    }

    /// Whether the allocator's register `register` of the vector file is an accumulation register.
    pub fn is_accumulation(&self, register: Register) -> bool {
        register >= self.upper_start
    }

    pub fn reserved_register(&self, index: u32) -> Operand {
        let mut reservable = (self.first_reserved..).filter(|&register| is_reservable(self.budget.has_calls, register));
        Operand::Vgpr(reservable.nth(index as usize).expect("the range has no end") as u8)
    }

    /// Where the frame of a callee starts, from the start of this one.
    pub fn top(&self) -> u32 {
        self.scratch_bytes.next_multiple_of(CONVENTION.stack_alignment)
    }

    pub fn vector_slot(&self, slot: u32) -> VectorSlot {
        if slot < self.slots_in_vgprs {
            VectorSlot::Register(self.reserved_register(self.budget.reserved() + slot))
        } else if slot < self.slots_in_registers {
            VectorSlot::Register(self.accumulator(self.first_agpr_slot + slot - self.slots_in_vgprs))
        } else {
            VectorSlot::Scratch { offset: self.vector_spill_offset + 4 * (slot - self.slots_in_registers) }
        }
    }

    pub fn scalar_slot(&self, slot: u32) -> ScalarSlot {
        let VectorBudget { destination, carriers, .. } = self.budget;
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
