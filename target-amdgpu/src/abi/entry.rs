//! What is in registers when a function starts. For a kernel, one description drives the entry code and the descriptor.

use super::CONVENTION;
use gpuc_frontend::ir::Intrinsic;
use gpuc_isa_amdgpu::{Errata, ScratchSetup, Target, WaveSize, WorkgroupIds};
use smallvec::SmallVec;

/// In the order of their registers. Each is a pair.
const USER_INPUTS: [Intrinsic; 4] =
    [Intrinsic::DispatchPtr, Intrinsic::QueuePtr, Intrinsic::KernargSegmentPtr, Intrinsic::DispatchId];
const WORKGROUP_IDS: [Intrinsic; 3] = [Intrinsic::WorkgroupIdX, Intrinsic::WorkgroupIdY, Intrinsic::WorkgroupIdZ];
pub(crate) const WORKITEM_IDS: [Intrinsic; 3] =
    [Intrinsic::WorkitemIdX, Intrinsic::WorkitemIdY, Intrinsic::WorkitemIdZ];
pub(crate) const WORKITEM_ID_BITS: u32 = 10;

/// An input in scalar registers.
#[derive(Clone, Copy)]
pub(crate) struct ScalarInput {
    pub input: Intrinsic,
    pub first: u8,
    pub width: u8,
}

/// The registers from which a kernel works out where its wave's scratch memory starts.
#[derive(Clone, Copy, Debug)]
pub struct ScratchInputs {
    /// A pair, the last of the user registers.
    pub base: u8,
    /// It follows all other inputs, so it is enabled only if it turns out to be needed.
    pub wave_offset: u8,
}

#[derive(Default)]
pub struct Entry {
    pub(crate) scalars: SmallVec<[ScalarInput; 8]>,
    /// How many of x, y and z the hardware or the caller packs into one vector register.
    pub workitem_ids: u32,
    pub(crate) workitem_id_register: u8,
    pub user_registers: u32,
    /// The user registers and the workgroup ids that follow them.
    pub scalar_registers: u32,
    /// The registers that hold the first dwords of the argument segment.
    pub(crate) preloaded: std::ops::Range<u8>,
    /// Which of the workgroup's x, y and z are read from trap registers instead.
    trap_ids: [bool; 3],
    pub scratch: Option<ScratchInputs>,
}

impl Entry {
    pub(crate) fn of_kernel(target: &Target, reads: impl Fn(Intrinsic) -> bool) -> Self {
        let workitem_ids = WORKITEM_IDS.iter().rposition(|&id| reads(id)).map_or(1, |last| last as u32 + 1);
        let mut entry = Self { workitem_ids, ..Self::default() };
        USER_INPUTS.into_iter().filter(|&input| reads(input)).for_each(|input| entry.add(input, 2));
        let scratch_base = (target.processor.scratch == ScratchSetup::Prologue).then_some(entry.scalar_registers as u8);
        entry.scalar_registers += scratch_base.map_or(0, |_| 2);
        entry.trap_ids = WORKGROUP_IDS.map(|id| reads(id) && !is_in_scalar(target, id));
        let workgroup_ids = || WORKGROUP_IDS.into_iter().filter(|&id| reads(id) && is_in_scalar(target, id));
        if target.processor.suffers(Errata::USER_SGPR_INIT_16) && target.wave == WaveSize::Wave32 {
            entry.scalar_registers = 16 - workgroup_ids().count() as u32;
        }
        entry.user_registers = entry.scalar_registers;
        workgroup_ids().for_each(|id| entry.add(id, 1));
        entry.scratch = scratch_base.map(|base| ScratchInputs { base, wave_offset: entry.scalar_registers as u8 });
        entry
    }

    pub(crate) fn of_subroutine(target: &Target, reads: impl Fn(Intrinsic) -> bool) -> Self {
        let width = |input| if WORKGROUP_IDS.contains(&input) { 1 } else { 2 };
        let inputs = CONVENTION.scalar_inputs.iter().filter(|&&(input, _)| reads(input) && is_in_scalar(target, input));
        Self {
            scalars: inputs.map(|&(input, first)| ScalarInput { input, first, width: width(input) }).collect(),
            workitem_ids: if WORKITEM_IDS.into_iter().any(&reads) { 3 } else { 0 },
            workitem_id_register: CONVENTION.workitem_ids.0,
            ..Self::default()
        }
    }

    fn add(&mut self, input: Intrinsic, width: u8) {
        self.scalars.push(ScalarInput { input, first: self.scalar_registers as u8, width });
        self.scalar_registers += u32::from(width);
    }

    pub fn has(&self, input: Intrinsic) -> bool {
        self.scalars.iter().any(|scalar| scalar.input == input)
            || WORKGROUP_IDS.iter().zip(self.trap_ids).any(|(&id, is_read)| id == input && is_read)
    }
}

fn is_in_scalar(target: &Target, input: Intrinsic) -> bool {
    match target.processor.workgroup_ids {
        WorkgroupIds::AfterUserRegisters => true,
        WorkgroupIds::InTrapRegisters => !WORKGROUP_IDS.contains(&input),
    }
}
