//! The instructions for the allocator's moves and spills. Only changes of the active lanes write SCC.

use gpuc_isa_amdgpu::{Errata, Instruction, Modifiers, Opcode, Operand, Special, ValueType, WaveSize};
use gpuc_mir::{Edit, File, Location, Register};

use super::storage::{ScalarSlot, Storage, VectorSlot};
use crate::abi::ScratchInputs;
use crate::abi::convention::RETURN_ADDRESS;
use crate::finish::{Label, Program};

/// Scratch accesses of 1 to 4 dwords.
const LOADS: [Opcode; 4] =
    [Opcode::ScratchLoadDword, Opcode::ScratchLoadDwordx2, Opcode::ScratchLoadDwordx3, Opcode::ScratchLoadDwordx4];
const STORES: [Opcode; 4] =
    [Opcode::ScratchStoreDword, Opcode::ScratchStoreDwordx2, Opcode::ScratchStoreDwordx3, Opcode::ScratchStoreDwordx4];

/// Adds instructions to the code of a function.
pub(super) struct CodeWriter<'a> {
    pub storage: &'a Storage,
    pub program: Program,
    /// What the scratch offset register holds, if the code since the last label has set it.
    scratch_base: Option<u32>,
    /// The register that holds the start of the frame, unless that is zero.
    frame_base: Option<u8>,
}

impl<'a> CodeWriter<'a> {
    pub fn new(storage: &'a Storage, capacity: usize) -> Self {
        Self {
            storage,
            program: Program::new(storage.target, storage.scratch_pair, capacity),
            scratch_base: None,
            frame_base: storage.base,
        }
    }

    pub fn label(&mut self, label: Label) {
        self.program.label(label);
        self.scratch_base = None;
    }

    pub fn address_frame_by(&mut self, register: Option<u8>) {
        (self.frame_base, self.scratch_base) = (register, None);
    }

    pub fn call(&mut self, address: Operand) {
        self.emit(Opcode::SSwappcB64, &[Operand::Sgpr(RETURN_ADDRESS)], &[address]);
        self.scratch_base = None;
    }

    /// Changes SCC in a subroutine.
    pub fn frame_address(&mut self, to: Operand, offset: u32) {
        match self.frame_base {
            Some(base) => self.emit(Opcode::SAddU32, &[to], &[Operand::Sgpr(base), Operand::constant32(offset)]),
            None => self.copy(to, Operand::constant32(offset)),
        }
    }

    /// Appends `edits`. Those that narrow the lanes read the mask `condition`.
    pub fn edits(&mut self, mut edits: &[Edit], condition: Operand) {
        while let [first, rest @ ..] = edits {
            let is_pair = rest.first().is_some_and(|&it| self.move_pair(*first, it) || self.move_pair(it, *first));
            let done = if is_pair { Some(2) } else { self.spill_tuple(edits) };
            if done.is_none() {
                self.edit(*first, condition);
            }
            edits = &edits[done.unwrap_or(1)..];
        }
    }

    /// Makes one scratch access of the first of `edits` and those that continue it, and says how many they are.
    fn spill_tuple(&mut self, edits: &[Edit]) -> Option<usize> {
        let as_access = |edit: &Edit| {
            let (accesses, register, slot) = match *edit {
                Edit::Move { file: File::Vector, to: Location::Register(to), from: Location::Slot(slot) } => {
                    (&LOADS, to, slot)
                }
                Edit::Move { file: File::Vector, to: Location::Slot(slot), from: Location::Register(from) } => {
                    (&STORES, from, slot)
                }
                _ => return None,
            };
            let VectorSlot::Scratch { offset } = self.storage.vector_slot(slot) else { return None };
            Some((accesses, register, offset))
        };
        let (accesses, register, offset) = as_access(&edits[0])?;
        let is_aligned = register.is_multiple_of(self.storage.budget.file.max_alignment);
        let continues = |&(index, edit): &(u16, &Edit)| {
            as_access(edit) == Some((accesses, register + index, offset + 4 * u32::from(index)))
                && self.storage.is_accumulation(register + index) == self.storage.is_accumulation(register)
        };
        let width = (0..).zip(edits).take(if is_aligned { accesses.len() } else { 1 }).take_while(continues).count();
        let needs_alignment =
            self.frame_base.is_some() && self.storage.target.processor.suffers(Errata::ALIGNED_SCRATCH_OFFSET);
        let width = if needs_alignment { width.min(1 << (offset / 4).trailing_zeros().min(2)) } else { width };
        self.access_scratch(accesses[width - 1], self.storage.register(File::Vector, register), offset);
        Some(width)
    }

    pub fn emit(&mut self, opcode: Opcode, definitions: &[Operand], uses: &[Operand]) {
        self.program.push(&Instruction::new(opcode, definitions, uses));
    }

    fn for_wave(&self, wave32: Opcode, wave64: Opcode) -> Opcode {
        if self.storage.target.wave == WaveSize::Wave32 { wave32 } else { wave64 }
    }

    fn scratch_pair(&self) -> Operand {
        Operand::Sgpr(self.storage.scratch_pair)
    }

    /// Makes two moves as one, if they are the halves of an aligned pair.
    fn move_pair(&mut self, low: Edit, high: Edit) -> bool {
        let (
            Edit::Move { file, to: Location::Register(to), from },
            Edit::Move { file: high_file, to: Location::Register(high_to), from: high_from },
        ) = (low, high)
        else {
            return false;
        };
        let are_halves = |low: Register, high: Register| {
            low.is_multiple_of(2) && high == low + 1 && !(file == File::Vector && self.storage.is_accumulation(low))
        };
        let source = match (from, high_from) {
            (Location::Register(low), Location::Register(high)) if are_halves(low, high) => {
                Some(self.storage.register(file, low))
            }
            (Location::Constant(low), Location::Constant(high)) => {
                Operand::constant(u64::from(high) << 32 | u64::from(low), ValueType::B64)
            }
            _ => None,
        };
        let opcode = if file == File::Scalar { Opcode::SMovB64 } else { Opcode::VMovB64 };
        let is_possible =
            file == high_file && are_halves(to, high_to) && opcode.exists_on(self.storage.target.processor);
        source
            .filter(|_| is_possible)
            .map(|source| self.emit(opcode, &[self.storage.register(file, to)], &[source]))
            .is_some()
    }

    fn edit(&mut self, edit: Edit, condition: Operand) {
        match edit {
            Edit::Move { file, to, from } => self.move_dword(file, to, from),
            Edit::Swap(file, first, second) => {
                self.swap(file, self.storage.register(file, first), self.storage.register(file, second));
            }
            Edit::NarrowLanes(side) => {
                let opcode = match side {
                    0 => self.for_wave(Opcode::SAndSaveexecB32, Opcode::SAndSaveexecB64),
                    _ => self.for_wave(Opcode::SAndn1SaveexecB32, Opcode::SAndn1SaveexecB64),
                };
                self.emit(opcode, &[self.scratch_pair()], &[condition]);
            }
            Edit::RestoreLanes => self.move_mask(Operand::EXEC, self.scratch_pair()),
            Edit::InvertLanes => {
                self.emit(self.for_wave(Opcode::SNotB32, Opcode::SNotB64), &[Operand::EXEC], &[Operand::EXEC])
            }
        }
    }

    fn move_mask(&mut self, to: Operand, from: Operand) {
        self.emit(self.for_wave(Opcode::SMovB32, Opcode::SMovB64), &[to], &[from]);
    }

    fn swap(&mut self, file: File, first: Operand, second: Operand) {
        if first.is_vgpr() && second.is_vgpr() {
            return self.emit(Opcode::VSwapB32, &[first, second], &[second, first]);
        }
        let spare = if file == File::Vector { self.storage.swap_register() } else { self.scratch_pair() };
        for (to, from) in [(spare, first), (first, second), (second, spare)] {
            self.copy(to, from);
        }
    }

    fn move_dword(&mut self, file: File, to: Location, from: Location) {
        let operand = |location| match location {
            Location::Register(register) => self.storage.register(file, register),
            Location::Constant(bits) => Operand::constant32(bits),
            Location::Slot(slot) => match self.storage.vector_slot(slot) {
                VectorSlot::Register(register) => register,
                VectorSlot::Scratch { .. } => unreachable!("a vector's scratch access is made as a tuple's"),
            },
        };
        match (file, to, from) {
            (File::Scalar, Location::Slot(slot), _) => self.store_scalar(slot, operand(from)),
            (File::Scalar, _, Location::Slot(slot)) => self.load_scalar(operand(to), slot),
            _ => self.copy(operand(to), operand(from)),
        }
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        let opcode = match (to, from) {
            (Operand::Agpr(_), Operand::Agpr(_)) => Opcode::VAccvgprMovB32,
            // The instruction has no room for a literal.
            (Operand::Agpr(_), Operand::Literal(_)) => {
                let scalar = self.storage.scratch_offset_register();
                self.scratch_base = None;
                self.copy(scalar, from);
                return self.copy(to, scalar);
            }
            (Operand::Agpr(_), _) => Opcode::VAccvgprWriteB32,
            (_, Operand::Agpr(_)) => Opcode::VAccvgprReadB32,
            (Operand::Vgpr(_), _) => Opcode::VMovB32,
            _ => Opcode::SMovB32,
        };
        self.emit(opcode, &[to], &[from]);
    }

    fn store_scalar(&mut self, slot: u32, from: Operand) {
        match self.storage.scalar_slot(slot) {
            ScalarSlot::Lane { carrier, lane } => {
                self.emit(Opcode::VWritelaneB32, &[carrier], &[from, Operand::constant32(lane)])
            }
            ScalarSlot::Scratch { offset, lane, staging } => self.in_one_lane(lane, |code| {
                code.copy(staging, from);
                code.access_scratch(Opcode::ScratchStoreDword, staging, offset);
            }),
        }
    }

    fn load_scalar(&mut self, to: Operand, slot: u32) {
        let (carrier, lane) = match self.storage.scalar_slot(slot) {
            ScalarSlot::Lane { carrier, lane } => (carrier, lane),
            ScalarSlot::Scratch { offset, lane, staging } => {
                self.in_one_lane(lane, |code| code.access_scratch(Opcode::ScratchLoadDword, staging, offset));
                (staging, lane)
            }
        };
        self.emit(Opcode::VReadlaneB32, &[to], &[carrier, Operand::constant32(lane)]);
    }

    /// Runs `body` with only `lane` active, whichever lanes were.
    fn in_one_lane(&mut self, lane: u32, body: impl FnOnce(&mut Self)) {
        self.move_mask(self.scratch_pair(), Operand::EXEC);
        let opcode = self.for_wave(Opcode::SBfmB32, Opcode::SBfmB64);
        self.emit(opcode, &[Operand::EXEC], &[Operand::constant32(1), Operand::constant32(lane)]);
        body(self);
        self.move_mask(Operand::EXEC, self.scratch_pair());
    }

    pub fn set_up_scratch(&mut self, ScratchInputs { base, wave_offset }: ScratchInputs) {
        let [low, high] = [Special::FlatScratchLo, Special::FlatScratchHi].map(Operand::Special);
        self.emit(Opcode::SAddU32, &[low], &[Operand::Sgpr(base), Operand::Sgpr(wave_offset)]);
        self.emit(Opcode::SAddcU32, &[high], &[Operand::Sgpr(base + 1), Operand::constant32(0)]);
    }

    pub fn access_scratch(&mut self, opcode: Opcode, data: Operand, offset: u32) {
        let target = &self.storage.target;
        let row = opcode.info().defs().first().or(opcode.info().uses().last()).expect("an access has data");
        let size = 4 * u32::from(row.dwords(target.wave));
        let reach = target.processor.offsets.scratch.end().cast_unsigned() + 1;
        let mut start = offset - offset % reach;
        if start != 0 && target.processor.suffers(Errata::ALIGNED_SCRATCH_OFFSET) {
            start += offset % size.next_power_of_two();
        }
        let offset = offset - start;
        let needs_register = start != 0 || self.frame_base.is_none() && !target.takes_bare_scratch_offset(offset, size);
        let base = match needs_register {
            true => self.storage.scratch_offset_register(),
            false => self.frame_base.map_or(Operand::None, Operand::Sgpr),
        };
        if needs_register && self.scratch_base.replace(start) != Some(start) {
            let scc = (self.frame_base.is_some() && self.program.may_hold_scc()).then(|| base.advance(1));
            let [zero, one] = [0, 1].map(Operand::constant32);
            scc.into_iter().for_each(|kept| self.emit(Opcode::SCselectB32, &[kept], &[one, zero]));
            self.frame_address(base, start);
            scc.into_iter().for_each(|kept| self.emit(Opcode::SCmpLgU32, &[], &[kept, zero]));
        }
        let instruction = if LOADS.contains(&opcode) {
            Instruction::new(opcode, &[data], &[Operand::None, base])
        } else {
            Instruction::new(opcode, &[], &[Operand::None, base, data])
        };
        self.program.push(&instruction.with_modifiers(Modifiers::NONE.with_offset(offset as i32)));
    }
}
