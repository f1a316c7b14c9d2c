//! Traps, and the intrinsics that give nothing: barriers, waits, messages and changes of the wave's state.

use super::Selector;
use crate::emitter::{Word, operation};
use crate::machine::registers::M0;
use gpuc_frontend::ir::{Intrinsic, Opcode, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Counters, Errata, Modifiers};
use gpuc_mir::{Operand, Properties};

const WORKGROUP_BARRIER: i16 = -1;
const TRAP_ABORT: u16 = 2;
const MESSAGE_INTERRUPT: u16 = 1;
const MESSAGE_GET_DOORBELL: u16 = 0x80;
/// The bits of an interrupt's payload that name the queue, and the one that asks it to abort the wave.
const DOORBELL_ID: u32 = 0x3ff;
const ABORT_WAVE: u32 = 0x400;
/// The bits HALT and FATAL_HALT of `s_sethalt`.
const FATAL_HALT: u16 = 0b101;

impl Selector<'_> {
    pub(super) fn select_effect(&mut self, value: Value, intrinsic: Intrinsic) -> Option<()> {
        let instruction = match intrinsic {
            // A wave is always in step with itself.
            Intrinsic::Barrier if self.function.attributes.max_workgroup_size() > self.target.wave.lanes() => {
                self.signal_barrier();
                self.await_barrier();
                return Some(());
            }
            Intrinsic::SchedBarrier | Intrinsic::SchedGroupBarrier | Intrinsic::Interleave | Intrinsic::SetPriority => {
                self.steer_scheduler(value, intrinsic);
                return Some(());
            }
            Intrinsic::Barrier | Intrinsic::WaveBarrier => {
                self.out.wait(Counters::empty());
                return Some(());
            }
            Intrinsic::SetReg => {
                self.set_register(value);
                return Some(());
            }
            // The other messages belong to graphics stages, or give up the wave's registers.
            Intrinsic::SendMessage if self.immediate(value, 0) == u64::from(MESSAGE_INTERRUPT) => {
                let payload = self.word(self.operand(value, 1));
                self.interrupt_host(payload);
                return Some(());
            }
            Intrinsic::Waitcnt => SWaitcnt,
            Intrinsic::WaitLoads => SWaitLoadcnt,
            Intrinsic::WaitStores => SWaitStorecnt,
            Intrinsic::WaitLds => SWaitDscnt,
            Intrinsic::WaitScalars => SWaitKmcnt,
            Intrinsic::WaitSamples => SWaitSamplecnt,
            Intrinsic::WaitRays => SWaitBvhcnt,
            Intrinsic::WaitExports => SWaitExpcnt,
            Intrinsic::InvalidateScalarCache => SDcacheInv,
            Intrinsic::WriteBackScalarCache => SDcacheWb,
            Intrinsic::SetHalt => SSethalt,
            Intrinsic::Sleep => SSleep,
            Intrinsic::Nop => SNop,
            Intrinsic::EndProgram => SEndpgm,
            _ => return None,
        };
        self.out.has(instruction).then_some(())?;
        let immediate = self.function.operands(value).first().map_or(0, |_| self.immediate(value, 0) as u16);
        self.out.emit_effect(instruction, Modifiers::NONE.with_immediate(immediate));
        Some(())
    }

    fn signal_barrier(&mut self) {
        if self.out.has(SBarrierSignal) {
            let signal = operation(SBarrierSignal, Modifiers::NONE, Properties::EFFECTS | Properties::BARRIER);
            self.out.push(signal, &[], &[Operand::constant(i32::from(WORKGROUP_BARRIER).cast_unsigned().into())]);
        }
    }

    fn await_barrier(&mut self) {
        match self.out.has(SBarrierWait) {
            true => {
                self.out.emit_effect(SBarrierWait, Modifiers::NONE.with_immediate(WORKGROUP_BARRIER.cast_unsigned()))
            }
            false => self.out.emit_effect(SBarrier, Modifiers::NONE),
        }
    }

    pub(super) fn select_trap(&mut self) {
        self.out.emit_effect(STrap, Modifiers::NONE.with_immediate(TRAP_ABORT));
        if self.target.processor.suffers(Errata::PRIVILEGED_TRAP_IGNORED) {
            // What the trap handler would do: ask the queue to abort the wave, and halt.
            let doorbell = self.read_state(SSendmsgRtnB32, MESSAGE_GET_DOORBELL);
            let doorbell = self.out.binary(Opcode::And, doorbell, DOORBELL_ID.into());
            let request = self.out.binary(Opcode::Or, doorbell, ABORT_WAVE.into());
            self.interrupt_host(request);
            self.out.emit_effect(SSethalt, Modifiers::NONE.with_immediate(FATAL_HALT));
        }
    }

    fn interrupt_host(&mut self, payload: Word) {
        self.out.write_m0(payload);
        let interrupt = Modifiers::NONE.with_immediate(MESSAGE_INTERRUPT);
        self.out.push(operation(SSendmsg, interrupt, Properties::EFFECTS | Properties::BARRIER), &[], &[M0.into()]);
    }

    fn set_register(&mut self, value: Value) {
        let field = Modifiers::NONE.with_immediate(self.immediate(value, 0) as u16);
        let bits = self.word(self.operand(value, 1));
        let uses = [self.out.scalar_operand(bits, 1)];
        let properties = Properties::EFFECTS | Properties::BARRIER | Properties::CHANGES_MODE;
        self.out.push(operation(SSetregB32, field, properties), &[], &uses);
    }
}
