//! Kernel arguments that the hardware leaves in scalar registers (AMDGPUUsage, "Preloaded Kernel Arguments").

use super::{ArgumentLayout, Entry};
use gpuc_frontend::ir::{Aggregates, Function, FunctionKind, Intrinsic};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Features, Instruction, Modifiers, Operand, Target, WaitCounts};

const MOST_USER_REGISTERS: u32 = 16;
/// Firmware that preloads starts the kernel so many dwords in.
const PROLOGUE_DWORDS: usize = 64;

impl Entry {
    /// Adds the leading `inreg` arguments of a kernel, as far as the user registers hold them.
    pub(crate) fn with_preloaded(mut self, target: &Target, function: &Function, aggregates: &Aggregates) -> Self {
        let count = function.arguments.iter().take_while(|it| it.uniform && it.by_reference.is_none()).count();
        let reads_arguments = function.kind == FunctionKind::Kernel && self.has(Intrinsic::KernargSegmentPtr);
        if count == 0 || !reads_arguments || !target.has(Features::KERNARG_PRELOAD) {
            return self;
        }
        let (first, layout) = (self.user_registers, ArgumentLayout::new(function, aggregates));
        let ends = layout.slots[..count].iter().map(|slot| slot.offset.saturating_add(slot.size).div_ceil(4));
        let dwords = ends.take_while(|&end| end <= u64::from(MOST_USER_REGISTERS - first)).last().unwrap_or(0) as u32;
        let later = self.scalars.iter_mut().filter(|scalar| u32::from(scalar.first) >= first);
        later.for_each(|scalar| scalar.first += dwords as u8);
        self.preloaded = first as u8..(first + dwords) as u8;
        self.scratch.iter_mut().for_each(|scratch| scratch.wave_offset += dwords as u8);
        self.user_registers += dwords;
        self.scalar_registers += dwords;
        self
    }

    /// What loads those arguments under firmware that does not.
    pub(crate) fn preload_prologue(&self, target: &Target) -> Vec<Instruction> {
        let segment = self.scalars.iter().find(|scalar| scalar.input == Intrinsic::KernargSegmentPtr);
        let Some(segment) = segment.filter(|_| !self.preloaded.is_empty()) else { return Vec::new() };
        let (mut code, mut next) = (Vec::new(), self.preloaded.start);
        while next < self.preloaded.end {
            let is_possible =
                |power: &u8| next + (1 << power) <= self.preloaded.end && next % (1 << power.min(&2)) == 0;
            let power = (0..4).rev().find(is_possible).unwrap_or(0);
            let opcode = [SLoadDword, SLoadDwordx2, SLoadDwordx4, SLoadDwordx8][usize::from(power)];
            let load = Instruction::new(opcode, &[Operand::Sgpr(next)], &[Operand::Sgpr(segment.first)]);
            code.push(load.with_modifiers(Modifiers::NONE.with_offset(4 * i32::from(next - self.preloaded.start))));
            next += 1 << power;
        }
        let padding = PROLOGUE_DWORDS - 2 * code.len() - 2;
        let loads = WaitCounts { lgkm: 0, ..WaitCounts::none(target) };
        code.push(Instruction::control(SWaitcnt, loads.encode(target)));
        code.push(Instruction::control(SBranch, padding as u16));
        code.extend(std::iter::repeat_n(Instruction::control(SNop, 0), padding));
        code
    }
}
