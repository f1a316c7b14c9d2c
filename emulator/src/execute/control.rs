//! Branches, barriers, modes, messages and cache controls.

use gpuc_isa_amdgpu::{CacheScope, Opcode};

use super::Machine;
use crate::FaultKind;
use crate::error::Checked;
use crate::program::{Place, Step};
use crate::wave::Width::{Dword, Qword};
use crate::wave::{Arrival, Progress, Register, Tracked, Wave, lanes_of};

/// The number of MODE among the hardware registers.
const MODE: u16 = 1;
/// The bits of MODE that are modelled: rounding, denormals, DX10_CLAMP, IEEE and FP16_OVFL.
const FLOAT_MODES: u32 = 0x3ff | 1 << 23;
/// All 20 bits of hardware register 29.
const SHADER_CYCLES: u16 = 29 | 19 << 11;
const INTERRUPT: u16 = 1;
const DEALLOCATE_VECTOR_REGISTERS: u16 = 3;
const GET_REAL_TIME: u16 = 131;
const DEBUG_TRAP: u16 = 3;
/// Where M0 holds the index, and the choice of operands, of `s_set_gpr_idx_on`.
const INDEX_FIELD: u32 = 0xff;
const OPERANDS_FIELD: u32 = 0xf000;

impl Machine<'_> {
    pub(super) fn control(&mut self, wave: &mut Wave, step: &Step) -> Checked {
        use Opcode::*;
        let (opcode, immediate) = (step.instruction.opcode, step.instruction.modifiers.immediate());
        let (result, source) = (step.operands.defs[0], step.operands.uses[0]);
        let relative = wave.next.wrapping_add_signed(4 * i64::from(immediate as i16));
        let operands = Tracked::defined(u64::from(immediate) << 12);
        match opcode {
            SBranch | SCbranchScc0 | SCbranchScc1 | SCbranchVccz | SCbranchVccnz | SCbranchExecz | SCbranchExecnz => {
                if is_taken(opcode, wave)? {
                    self.jump(wave, relative)?;
                }
            }
            SGetpcB64 => wave.write(result, Qword, 0, Tracked::defined(wave.next)),
            SSetpcB64 | SSwappcB64 | SCallB64 => {
                let target =
                    if opcode == SCallB64 { relative } else { wave.read(source, Qword, 0).require("the target")? };
                wave.write(result, Qword, 0, Tracked::defined(wave.next));
                self.jump(wave, target)?;
            }
            SEndpgm | SBarrierSignal if wave.arrival != Arrival::Unsignalled => {
                return Err(FaultKind::Barrier.because("the wave has signalled the barrier, and not waited for it"));
            }
            SEndpgm => wave.progress = Progress::Ended,
            SBarrier => (wave.progress, wave.arrival) = (Progress::AtBarrier, Arrival::Signalled),
            SBarrierSignal if source == Place::Constant(u32::MAX.into()) => wave.arrival = Arrival::Signalled,
            SBarrierWait if immediate == u16::MAX => match wave.arrival {
                Arrival::Unsignalled => {
                    return Err(FaultKind::Barrier.because("the wave waits without having signalled"));
                }
                Arrival::Signalled => wave.progress = Progress::AtBarrier,
                Arrival::Admitted => wave.arrival = Arrival::Unsignalled,
            },
            STrap if immediate == DEBUG_TRAP => {}
            SSethalt if immediate == 0 => {}
            STrap | SSethalt => return Err(FaultKind::Trap.because("the kernel has stopped itself")),
            SCodeEnd => {
                return Err(FaultKind::IllegalInstruction.because("control has run into the padding after the code"));
            }

            SGetregB32 if immediate == SHADER_CYCLES => {
                wave.write(result, Dword, 0, Tracked::defined(self.steps & 0xf_ffff))
            }
            SGetregB32 => {
                let (shift, mask) = mode_field(immediate)?;
                wave.write(result, Dword, 0, Tracked::defined(u64::from((wave.mode.bits & mask) >> shift)));
            }
            SSetregB32 | SSetregImm32B32 => {
                let (shift, mask) = mode_field(immediate)?;
                let value = wave.read(source, Dword, 0).map(|bits| (bits as u32) << shift & mask);
                wave.mode.bits = wave.mode.bits & !mask | value.require("the new mode")?;
                if let bits @ 1.. = wave.mode.bits & !FLOAT_MODES {
                    return Err(FaultKind::Unsupported.because(format_args!("bits {bits:#x} of MODE")));
                }
            }
            SRoundMode => wave.mode.bits = wave.mode.bits & !0xf | u32::from(immediate & 15),
            SDenormMode => wave.mode.bits = wave.mode.bits & !0xf0 | u32::from(immediate & 15) << 4,

            SSetGprIdxOn => {
                set_m0_field(wave, INDEX_FIELD, wave.read(source, Dword, 0));
                set_m0_field(wave, OPERANDS_FIELD, operands);
                wave.is_indexing = true;
            }
            SSetGprIdxIdx => set_m0_field(wave, INDEX_FIELD, wave.read(source, Dword, 0)),
            SSetGprIdxMode => set_m0_field(wave, OPERANDS_FIELD, operands),
            SSetGprIdxOff => wave.is_indexing = false,

            SMemtime | SMemrealtime => wave.write(result, Qword, 0, Tracked::defined(self.steps)),
            SSendmsgRtnB32 if immediate == GET_REAL_TIME => wave.write(result, Dword, 0, Tracked::defined(self.steps)),
            SSendmsgRtnB64 if immediate == GET_REAL_TIME => wave.write(result, Qword, 0, Tracked::defined(self.steps)),
            // No host is listening. The message carries 24 bits of M0 (RDNA3 5.3).
            SSendmsg if immediate == INTERRUPT => {
                wave.registers.dword(Register::M0, 0).map(|bits| bits & 0xff_ffff).require("the message in m0")?;
            }
            SSendmsg if immediate == DEALLOCATE_VECTOR_REGISTERS => wave.waits.check_deallocation()?,
            SDcacheInv => self.global.invalidate_scalar_cache(),
            GlobalInv | GlobalWbinv if step.instruction.modifiers.scope() == CacheScope::Unit => {}
            BufferGl0Inv | GlobalInv | GlobalWbinv => self.races.invalidate_cache(wave.index),

            // The checks have already taken note of these.
            SNop | VNop | SWaitIdle | SWaitcntDepctr => {}
            SWaitcntExpcnt | SWaitExpcnt | SWaitSamplecnt | SWaitBvhcnt => {}
            _ if step.instruction.awaited(&self.program.target).is_some() => {}
            // Hints, and the controls of caches that are not modelled.
            SDelayAlu | SClause | SSetInstPrefetchDistance | SSetprio | SSleep | SWakeup => {}
            SPrefetchData | SBufferPrefetchData => {}
            SIcacheInv | SDcacheWb | SGl1Inv | BufferGl1Inv | BufferInv | BufferWbl2 => {}
            BufferInvl2 | BufferWbinvl1 | BufferWbinvl1Vol | GlobalWb => {}
            _ => return Err(FaultKind::Unsupported.because("the emulator does not implement it")),
        }
        Ok(())
    }

    fn jump(&self, wave: &mut Wave, target: u64) -> Checked {
        if !self.program.has_code_at(target) {
            return Err(FaultKind::IllegalInstruction.because("the target is outside the code"));
        }
        wave.next = target;
        Ok(())
    }
}

fn is_taken(opcode: Opcode, wave: &Wave) -> Checked<bool> {
    use Opcode::*;
    let condition = match opcode {
        SCbranchScc0 | SCbranchScc1 => wave.registers.dword(Register::SCC, 0).map(u64::from),
        SCbranchVccz | SCbranchVccnz => wave.mask(Register::VCC),
        SCbranchExecz | SCbranchExecnz => Tracked::defined(wave.exec()?),
        _ => return Ok(true),
    };
    let is_set = condition.bits & !condition.undefined != 0;
    match lanes_of(condition.undefined).next() {
        Some(lane) if !is_set => {
            let trouble = FaultKind::Undefined.because("the branch's condition is undefined");
            Err(if matches!(opcode, SCbranchScc0 | SCbranchScc1) { trouble } else { trouble.in_lane(lane) })
        }
        _ => Ok(is_set == matches!(opcode, SCbranchScc1 | SCbranchVccnz | SCbranchExecnz)),
    }
}

/// The position and the mask of the bits that a `hwreg` immediate names.
fn mode_field(immediate: u16) -> Checked<(u32, u32)> {
    let (register, shift, last) = (immediate & 63, u32::from(immediate >> 6 & 31), immediate >> 11);
    if register != MODE {
        return Err(FaultKind::Unsupported.because(format_args!("hardware register {register}")));
    }
    Ok((shift, u32::MAX >> (31 - last) << shift))
}

fn set_m0_field(wave: &mut Wave, mask: u32, value: Tracked<u64>) {
    let merged = wave.registers.dword(Register::M0, 0).combine(value, |old, new| old & !mask | new as u32 & mask);
    wave.registers.set_dword(Register::M0, 0, merged);
}
