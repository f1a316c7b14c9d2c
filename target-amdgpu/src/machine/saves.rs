//! The start and the end of a subroutine, which save and restore what its caller counts on.
//!
//! ```text
//! scratch_store_dword off, v40, s32          a register that calls preserve
//! s_not_b64 exec, exec
//! scratch_store_dword off, v40, s32          one whose inactive lanes are written
//! s_not_b64 exec, exec
//! v_writelane_b32 v40, s33, 0                scalars go into the keeper
//! s_mov_b32 s33, s32
//! ```

use gpuc_isa_amdgpu::{Counters, Instruction, Opcode, Operand};
use gpuc_mir::{Edit, File, Function, Properties, RegisterSet};

use super::edits::CodeWriter;
use super::storage::Storage;
use crate::abi::convention::{FIRST_ACCUMULATOR, RETURN_ADDRESS, STACK_POINTER, is_preserved};
use crate::finish::Program;

const LOADS: Counters = Counters::VM.union(Counters::LGKM).union(Counters::KM);

#[derive(Clone, Copy, Default)]
pub(super) struct Saved {
    scalars: RegisterSet,
    /// The vector registers whose active lanes are saved, and those whose inactive ones are.
    vectors: [RegisterSet; 2],
    /// Of their slots in the frame.
    offset: u32,
}

impl Storage {
    /// `program` is the function as it is when it saves nothing.
    pub fn save_for_caller(&mut self, function: &Function, program: &Program) {
        let [scalars, mut written] = program.written_registers();
        let preserved =
            |file, set: RegisterSet| RegisterSet::from_iter(set.iter().filter(|&it| is_preserved(file, it)));
        let scalars = preserved(File::Scalar, scalars) - RegisterSet::from_iter([STACK_POINTER.into()]);
        let number = |index| match self.reserved_register(index) {
            Operand::Vgpr(number) => usize::from(number),
            _ => unreachable!("vector registers are reserved"),
        };
        let carriers_end = self.budget.destination + self.budget.carriers + self.budget.staging;
        let by_lanes: RegisterSet =
            (self.budget.destination..carriers_end + u32::from(!scalars.is_empty())).map(number).collect();
        written |= by_lanes;
        let mut instructions = function.blocks().flat_map(|block| function.instructions(block));
        let inactive =
            if instructions.any(|it| it.has(Properties::WRITES_INACTIVE_LANES)) { written } else { by_lanes };
        let (active, offset) = (preserved(File::Vector, written), self.scratch_bytes.next_multiple_of(4));
        self.saved = Saved { scalars, vectors: [active, inactive], offset };
        self.scratch_bytes = offset.saturating_add(4 * (active | inactive).len() as u32);
    }

    fn keeper(&self) -> Operand {
        self.reserved_register(self.budget.reserved() - 1)
    }
}

impl CodeWriter<'_> {
    pub fn enter_subroutine(&mut self) {
        let storage = self.storage;
        self.program.wait(LOADS);
        self.access_saved_vectors(Opcode::ScratchStoreDword);
        for (lane, register) in (0..).zip(storage.saved.scalars.iter()) {
            self.emit(
                Opcode::VWritelaneB32,
                &[storage.keeper()],
                &[Operand::Sgpr(register as u8), Operand::constant32(lane)],
            );
        }
        let base = storage.base.expect("a subroutine has a frame");
        if base != STACK_POINTER {
            self.emit(Opcode::SMovB32, &[Operand::Sgpr(base)], &[Operand::Sgpr(STACK_POINTER)]);
        }
        self.address_frame_by(storage.base);
    }

    pub fn leave_subroutine(&mut self) {
        let storage = self.storage;
        self.emit(Opcode::SMovB32, &[Operand::Sgpr(STACK_POINTER)], &[storage.physical(super::registers::FRAME)]);
        for (lane, register) in (0..).zip(storage.saved.scalars.iter()) {
            self.emit(
                Opcode::VReadlaneB32,
                &[Operand::Sgpr(register as u8)],
                &[storage.keeper(), Operand::constant32(lane)],
            );
        }
        self.access_saved_vectors(Opcode::ScratchLoadDword);
        self.program.wait(LOADS);
        self.program.push(&Instruction::new(Opcode::SSetpcB64, &[], &[Operand::Sgpr(RETURN_ADDRESS)]));
        self.address_frame_by(storage.base);
    }

    fn access_saved_vectors(&mut self, access: Opcode) {
        let Saved { vectors: [active, inactive], offset, .. } = self.storage.saved;
        self.address_frame_by(Some(STACK_POINTER));
        let access_all = |code: &mut Self, set: RegisterSet| {
            for (slot, register) in
                (0..).zip((active | inactive).iter()).filter(|&(_, register)| set.contains(register))
            {
                let data = if register < FIRST_ACCUMULATOR { Operand::Vgpr } else { Operand::Agpr }(register as u8);
                code.access_scratch(access, data, offset + 4 * slot);
            }
        };
        access_all(self, active);
        if !inactive.is_empty() {
            self.edits(&[Edit::InvertLanes], Operand::None);
            access_all(self, inactive);
            self.edits(&[Edit::InvertLanes], Operand::None);
        }
    }
}
