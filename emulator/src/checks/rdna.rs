//! RDNA's hazards. The hardware tracks most dependencies by itself, and these are the ones that it misses.
//!
//! The guide has `v_permlane` after `v_cmpx` (RDNA3 7.2.8) and dependent WMMAs (7.9). The rest are LLVM's
//! `VALUTransUseHazard` and `VALUPartialForwardingHazard`.

use gpuc_isa_amdgpu::{Errata, Opcode, Properties, Unit, WaveSize};

use super::masks::Masks;
use super::scalar_reads::ScalarReads;
use crate::FaultKind;
use crate::error::Checked;
use crate::program::{Program, Step, Use};

/// The field of `s_waitcnt_depctr` that counts unfinished writes of vector registers.
const VA_VDST: u16 = 0xf000;

/// A vector instruction's write of a vector register.
#[derive(Clone, Copy, Default)]
struct Write {
    /// How many vector instructions, and how many transcendental ones, had run by then.
    vectors: u64,
    transcendentals: u64,
    opcode: Option<Opcode>,
}

#[derive(Default)]
pub(crate) struct Dependencies {
    vectors: u64,
    transcendentals: u64,
    /// One for each half of a register.
    writes: Vec<Write>,
    /// Writes up to this count of vector instructions are known to have finished.
    drained: u64,
    /// The counts of vector instructions at the last few scalar writes of exec, as bits counted back from now.
    exec_writes: u64,
    /// No vector instruction but `v_nop` has run since a `v_cmpx`.
    follows_cmpx: bool,
    masks: Masks,
    scalar_reads: ScalarReads,
}

impl Dependencies {
    pub fn new(register_count: usize) -> Self {
        Self { writes: vec![Write::default(); 2 * register_count], ..Self::default() }
    }

    pub fn check(&mut self, step: &Step, program: &Program) -> Checked {
        let (opcode, immediate) = (step.instruction.opcode, step.instruction.modifiers.immediate());
        if program.target.wave == WaveSize::Wave64 && program.target.processor.suffers(Errata::MASK_WRITE) {
            self.masks.check(step, program)?;
        }
        if program.target.processor.suffers(Errata::SCALAR_READ) {
            self.scalar_reads.check(step, program)?;
        }
        match opcode.info().unit {
            Unit::VectorAlu => {
                self.check_vector(step, program)?;
                self.record_vector(step);
            }
            Unit::Lds | Unit::VectorMemory => self.drained = self.vectors,
            Unit::ScalarAlu if step.operands.writes.iter().any(|operand| operand.first.is_exec()) => {
                self.exec_writes |= 1
            }
            Unit::Control if opcode == Opcode::SWaitcntDepctr && immediate & VA_VDST == 0 => {
                self.drained = self.vectors
            }
            _ => {}
        }
        Ok(())
    }

    fn check_vector(&self, step: &Step, program: &Program) -> Checked {
        let opcode = step.instruction.opcode;
        if self.follows_cmpx && opcode.info().name().starts_with("v_permlane") {
            return Err(FaultKind::Hazard.because("a vector instruction other than v_nop must follow v_cmpx first"));
        }
        // For each source, a bit at the number of vector instructions since its write.
        let mut ages = 0u64;
        for &operand in step.operands.reads.iter().filter(|operand| operand.first.is_vector()) {
            let writes = &self.writes[operand.halves()];
            if let Some((writer, remedy)) = writes.iter().find_map(|write| self.remedy(write, opcode, operand, program))
            {
                let (name, writer) = (program.register_name(operand.first), writer.info().name());
                return Err(
                    FaultKind::Hazard.because(format_args!("{name} comes from {writer}, and needs {remedy} first"))
                );
            }
            if let Some(latest) = writes.iter().map(|write| write.vectors).max().filter(|&latest| latest > self.drained)
            {
                ages |= 1 << (self.vectors - latest).min(63);
            }
        }
        if program.target.wave == WaveSize::Wave64
            && program.target.processor.suffers(Errata::PARTIAL_FORWARDING)
            && self.forwards_across_exec_write(ages)
        {
            let detail =
                "its sources were written on both sides of a write of exec, and need s_waitcnt_depctr va_vdst(0)";
            return Err(FaultKind::Hazard.because(detail));
        }
        Ok(())
    }

    /// The writer, and what is missing, if `reader` comes too soon after a write.
    #[inline]
    fn remedy(&self, write: &Write, reader: Opcode, operand: Use, program: &Program) -> Option<(Opcode, &'static str)> {
        let age = self.vectors - write.vectors;
        let writer = write.opcode.filter(|_| age <= 5)?;
        if writer.has(Properties::TRANSCENDENTAL) {
            let is_pending = write.vectors > self.drained && self.transcendentals - write.transcendentals <= 1;
            let has_erratum = program.target.processor.suffers(Errata::TRANSCENDENTAL_USE);
            return (has_erratum && is_pending).then_some((writer, "s_waitcnt_depctr va_vdst(0)"));
        }
        let is_factor = reader.has(Properties::MATRIX) && operand.position < Some(reader.info().uses().len() as u8 - 1);
        (age == 0 && writer.has(Properties::MATRIX) && is_factor).then_some((writer, "v_nop"))
    }

    /// One source was written at most four vector instructions ago, and another at most three before that, with a
    /// scalar write of exec between them.
    fn forwards_across_exec_write(&self, ages: u64) -> bool {
        let later = ages.trailing_zeros();
        if later > 4 {
            return false;
        }
        let exec_write = later + 1 + (self.exec_writes >> (later + 1)).trailing_zeros();
        exec_write <= later + 3 && exec_write + (ages >> exec_write).trailing_zeros() <= later + 3
    }

    fn record_vector(&mut self, step: &Step) {
        let opcode = step.instruction.opcode;
        self.vectors += 1;
        self.exec_writes <<= 1;
        self.transcendentals += u64::from(opcode.has(Properties::TRANSCENDENTAL));
        self.follows_cmpx = opcode.has(Properties::WRITES_EXEC) || self.follows_cmpx && opcode == Opcode::VNop;
        let write = Write { vectors: self.vectors, transcendentals: self.transcendentals, opcode: Some(opcode) };
        step.operands.writes.iter().for_each(|operand| self.writes[operand.halves()].fill(write));
    }
}
