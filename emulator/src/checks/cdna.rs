//! CDNA's wait states: the instructions, or `s_nop` cycles, that must lie between two that share a register.
//!
//! The figures are those of each guide's section 4.5, and of its chapter 7 for dot products and matrices. Where llc
//! waits less than the guide asks, the difference is only a finding.

use gpuc_isa_amdgpu::{
    Form, Format, HazardRules, Instruction, Opcode, Processor, Properties, SdwaSelect, Unit, WaveSize,
};

use crate::FaultKind;
use crate::error::{Checked, Trouble};
use crate::program::{Place, Program, Step, Use};
use crate::wave::Register;

/// No rule asks for more wait states than this.
const LONGEST: u64 = 20;

/// An instruction that has touched a register.
#[derive(Clone, Copy)]
struct Event {
    time: u64,
    opcode: Opcode,
    /// The first register of the operand.
    first: Register,
    /// It put its result elsewhere than at bit 0.
    is_shifted: bool,
}

const LONG_AGO: Event = Event { time: 0, opcode: Opcode::SNop, first: Register::SCC, is_shifted: false };

pub(crate) struct WaitStates {
    guide: Guide,
    now: u64,
    writes: Vec<Event>,
    /// The last read that goes on after its instruction has been issued.
    slow_reads: Vec<Event>,
    /// The last store of more than 64 bits, whatever its address.
    store_reads: Vec<Event>,
    mode_write: Event,
    double_matrix: Event,
    clause: Clause,
}

/// A run of memory instructions of one kind. After a page fault the whole run may be replayed (CDNA3 8.2.1.1).
#[derive(Default)]
struct Clause {
    unit: Option<Unit>,
    reads: Vec<Use>,
    writes: Vec<Use>,
}

impl WaitStates {
    pub fn new(processor: &'static Processor, register_count: usize) -> Self {
        let (writes, slow_reads) = (vec![LONG_AGO; register_count], vec![LONG_AGO; register_count]);
        Self {
            guide: Guide(processor),
            now: LONGEST + 1,
            writes,
            slow_reads,
            store_reads: vec![LONG_AGO; register_count],
            mode_write: LONG_AGO,
            double_matrix: LONG_AGO,
            clause: Clause::default(),
        }
    }

    pub fn check(&mut self, step: &Step, program: &Program) -> Checked<Option<Box<Trouble>>> {
        let instruction = &step.instruction;
        for &operand in &step.operands.reads {
            self.require(operand, &self.writes, "writes", program, |write| {
                self.guide.read_after_write(write, instruction, operand)
            })?;
        }
        for &operand in step.operands.writes.iter().filter(|operand| operand.first.is_vector()) {
            self.require(operand, &self.writes, "writes", program, |write| {
                self.guide.write_after_write(write.opcode, instruction.opcode)
            })?;
            self.require(operand, &self.slow_reads, "reads", program, |read| {
                self.guide.write_after_read(read.opcode, instruction.opcode)
            })?;
        }
        let shared_state = match instruction.opcode {
            Opcode::SGetregB32 | Opcode::SSetregB32 | Opcode::SSetregImm32B32 => {
                Some((self.mode_write, "writes a hardware register"))
            }
            Opcode::VFmaF64 | Opcode::VFmacF64 => Some((self.double_matrix, "uses the f64 unit")),
            _ => None,
        };
        if let Some((event, deed)) = shared_state.filter(|(event, _)| self.since(event) < 2) {
            return Err(self.complaint(&event, deed, 2));
        }
        if self.guide.is_cdna2()
            && self.since(&self.double_matrix) == 0
            && matches!(instruction.opcode.info().unit, Unit::Lds | Unit::VectorMemory)
        {
            for &operand in step.operands.reads.iter().filter(|operand| operand.first.is_vector()) {
                self.require(operand, &self.writes, "writes", program, |write| {
                    2 * u8::from(is_plain_vector(write.opcode))
                })?;
            }
        }
        if program.target.may_replay() {
            self.clause.extend(step, program)?;
        }
        let finding = self.check_beyond_llc(step, program).err();
        self.record(step);
        Ok(finding)
    }

    fn check_beyond_llc(&self, step: &Step, program: &Program) -> Checked {
        let opcode = step.instruction.opcode;
        if opcode.has(Properties::MATRIX) || opcode.info().converts_into_part() {
            for &operand in &step.operands.reads {
                self.require(operand, &self.writes, "writes", program, |write| {
                    self.guide.unforwarded(write, opcode, operand)
                })?;
            }
        }
        for &operand in step.operands.writes.iter().filter(|operand| operand.first.is_vector()) {
            if !opcode.has(Properties::MATRIX) {
                self.require(operand, &self.writes, "writes", program, |write| self.guide.latency(write.opcode))?;
            }
            self.require(operand, &self.store_reads, "reads", program, |_| 1)?;
        }
        Ok(())
    }

    fn since(&self, event: &Event) -> u64 {
        self.now - event.time - 1
    }

    #[inline]
    fn require(
        &self,
        operand: Use,
        events: &[Event],
        verb: &str,
        program: &Program,
        needed: impl Fn(&Event) -> u8,
    ) -> Checked {
        for register in operand.registers() {
            let event = &events[register.index()];
            if self.since(event) < LONGEST && self.since(event) < needed(event).into() {
                return Err(self.complaint(
                    event,
                    &format!("{verb} {}", program.register_name(register)),
                    needed(event),
                ));
            }
        }
        Ok(())
    }

    fn complaint(&self, event: &Event, deed: &str, needed: u8) -> Box<Trouble> {
        let (name, found) = (event.opcode.info().name(), self.since(event));
        FaultKind::Hazard.because(format_args!("wait states since {name}, which {deed}: {found} of {needed}"))
    }

    fn record(&mut self, step: &Step) {
        let Instruction { opcode, form, modifiers, .. } = step.instruction;
        let is_shifted =
            if form == Form::Sdwa { modifiers.dst_select() != SdwaSelect::Dword } else { modifiers.op_sel() & 8 != 0 };
        let event = |first| Event { time: self.now, opcode, first, is_shifted };
        for operand in &step.operands.writes {
            operand.registers().for_each(|register| self.writes[register.index()] = event(operand.first));
        }
        if let Some(operand) = self.guide.slow_read(step) {
            operand.registers().for_each(|register| self.slow_reads[register.index()] = event(operand.first));
        }
        if let Some(operand) = wide_store_data(step) {
            operand.registers().for_each(|register| self.store_reads[register.index()] = event(operand.first));
        }
        if matches!(opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32) {
            self.mode_write = event(Register::SCC);
        } else if opcode.has(Properties::DOUBLE_MATRIX) {
            self.double_matrix = event(Register::SCC);
        }
        self.now += 1 + if opcode == Opcode::SNop { u64::from(modifiers.immediate() & 15) } else { 0 };
    }
}

impl Clause {
    fn extend(&mut self, step: &Step, program: &Program) -> Checked {
        let unit = Some(step.instruction.opcode.info().unit)
            .filter(|unit| matches!(unit, Unit::ScalarMemory | Unit::VectorMemory));
        if unit != self.unit {
            self.unit = unit;
            self.reads.clear();
            self.writes.clear();
        }
        if unit.is_none() {
            return Ok(());
        }
        // A lone instruction may overwrite its own address, and what comes before the first load is not replayed.
        let is_first = self.writes.is_empty();
        if is_first {
            self.reads.clear();
        }
        self.reads.extend(&step.operands.reads);
        self.writes.extend(&step.operands.writes);
        let clash =
            |&write: &Use| self.reads.iter().find(|read| read.overlaps(write)).map(|read| read.first.max(write.first));
        match self.writes.iter().filter(|_| !is_first).find_map(clash) {
            Some(register) => {
                let name = program.register_name(register);
                Err(FaultKind::Hazard
                    .because(format_args!("this run of loads overwrites its input {name}, so it cannot be replayed")))
            }
            None => Ok(()),
        }
    }
}

fn is_plain_vector(opcode: Opcode) -> bool {
    opcode.info().unit == Unit::VectorAlu && !opcode.has(Properties::MATRIX)
}

fn is_dot(opcode: Opcode) -> bool {
    opcode.info().name().starts_with("v_dot")
}

fn last_use(step: &Step) -> Option<Use> {
    let last = step.instruction.opcode.info().uses().len().wrapping_sub(1) as u8;
    step.operands.reads.iter().copied().find(|operand| operand.position == Some(last))
}

fn wide_store_data(step: &Step) -> Option<Use> {
    let opcode = step.instruction.opcode;
    let stores = opcode.info().unit == Unit::VectorMemory && opcode.has(Properties::STORES);
    stores.then(|| last_use(step))?.filter(|data| data.count > 2)
}

fn is_addend(reader: Opcode, operand: Use) -> bool {
    reader.has(Properties::MATRIX) && operand.position == Some(reader.info().addend() as u8)
}

fn is_same_tuple(write: &Event, operand: Use) -> bool {
    operand.first == write.first && write.opcode.info().defs()[0].dwords(WaveSize::Wave64) == operand.count
}

fn reads_m0_early(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64 | SSendmsg)
        || opcode.info().unit == Unit::VectorMemory
}

/// The tables of a processor's guide.
#[derive(Clone, Copy)]
struct Guide(&'static Processor);

impl Guide {
    fn is_cdna2(self) -> bool {
        self.0.hazards == HazardRules::Cdna2
    }

    /// A matrix instruction that runs on the XDL unit: from CDNA3 on, only one with narrow factors.
    fn is_xdl(self, opcode: Opcode) -> bool {
        opcode.has(Properties::MATRIX)
            && !opcode.has(Properties::DOUBLE_MATRIX)
            && (self.is_cdna2() || !opcode.has(Properties::SINGLE_MATRIX))
    }

    /// The data of a wide store, or the addend of an XDL instruction. A scalar offset shortens a buffer store's wait.
    fn slow_read(self, step: &Step) -> Option<Use> {
        let opcode = step.instruction.opcode;
        let has_register_offset =
            opcode.info().format == Format::Mubuf && matches!(step.operands.uses[2], Place::Register(_));
        if self.is_xdl(opcode) {
            step.operands.reads.iter().copied().find(|&operand| is_addend(opcode, operand))
        } else {
            wide_store_data(step).filter(|_| !has_register_offset)
        }
    }

    /// The guide's wait where llc counts on forwarding: to a matrix instruction, or a conversion into part of a dword.
    fn unforwarded(self, write: &Event, reader: Opcode, operand: Use) -> u8 {
        let writer = write.opcode;
        let is_double = writer.has(Properties::DOUBLE_MATRIX);
        let is_alike = reader.passes(self.0) == writer.passes(self.0)
            && (self.is_xdl(reader) || !self.is_xdl(writer) && reader.has(Properties::DOUBLE_MATRIX) == is_double);
        match () {
            _ if reader.info().converts_into_part() => u8::from(
                writer.info().converts_into_part() && operand.position.map(usize::from) == reader.info().tied_use(),
            ),
            _ if is_dot(writer) => 3,
            _ if !writer.has(Properties::MATRIX) || !is_addend(reader, operand) => 0,
            _ if is_alike && is_same_tuple(write, operand) || is_double && self.is_xdl(reader) => 0,
            _ => self.before_addend(writer, reader),
        }
    }

    fn read_after_write(self, write: &Event, reader: &Instruction, operand: Use) -> u8 {
        let writer = write.opcode;
        match writer.info().unit {
            Unit::ScalarAlu => {
                u8::from(operand.first == Register::M0 && operand.position.is_none() && reads_m0_early(reader.opcode))
            }
            Unit::VectorAlu if !operand.first.is_vector() => self.scalar_read_after_vector(reader, operand),
            Unit::VectorAlu if writer.has(Properties::MATRIX) => self.read_after_matrix(write, reader.opcode, operand),
            Unit::VectorAlu => self.vector_read_after_vector(write, reader, operand),
            _ => 0,
        }
    }

    fn scalar_read_after_vector(self, reader: &Instruction, operand: Use) -> u8 {
        use Opcode::*;
        let is_implied_exec = operand.first.is_exec() && operand.position.is_none();
        let needs_exec_early = if self.is_cdna2() { Properties::MATRIX } else { Properties::CROSSES_LANES };
        match (reader.opcode.info().unit, reader.opcode) {
            (Unit::VectorAlu, _) if is_implied_exec && reader.form.is_dpp() => 5,
            (Unit::VectorAlu, opcode) if is_implied_exec && opcode.has(needs_exec_early) => 4,
            _ if is_implied_exec => 0,
            (_, VReadlaneB32 | VWritelaneB32) if operand.position == Some(1) => 4,
            (_, VDivFmasF32 | VDivFmasF64) if operand.is_mask => 4,
            (Unit::VectorAlu, _) if !self.is_cdna2() => 2,
            (Unit::VectorMemory, _) => 5,
            _ => 0,
        }
    }

    fn vector_read_after_vector(self, write: &Event, reader: &Instruction, operand: Use) -> u8 {
        let (writer, opcode) = (write.opcode, reader.opcode);
        let is_transcendental = |opcode: Opcode| opcode.has(Properties::TRANSCENDENTAL);
        match () {
            _ if opcode.has(Properties::MATRIX) && is_dot(writer) => 0,
            _ if opcode.has(Properties::MATRIX) => 2,
            _ if is_dot(writer) && (writer != opcode || operand.position != Some(2)) => 3,
            _ if opcode.info().unit != Unit::VectorAlu => 0,
            _ if reader.form.is_dpp() || opcode.info().name().starts_with("v_permlane") => 2,
            _ if self.is_cdna2() => 0,
            _ if matches!(opcode, Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32) => 1,
            _ => u8::from(write.is_shifted || is_transcendental(writer) && !is_transcendental(opcode)),
        }
    }

    fn read_after_matrix(self, write: &Event, reader: Opcode, operand: Use) -> u8 {
        let (writer, passes) = (write.opcode, write.opcode.passes(self.0));
        let is_double = writer.has(Properties::DOUBLE_MATRIX);
        let (is_addend, is_same_tuple) = (is_addend(reader, operand), is_same_tuple(write, operand));
        // A chain of accumulations is forwarded, except after the shortest instructions.
        let is_forwarded = (passes != 2 || self.is_cdna2()) && !(is_double && passes == 4 && reader == writer);
        match () {
            _ if is_addend && is_same_tuple && is_forwarded => 0,
            _ if is_addend && is_same_tuple => passes,
            _ if is_addend && self.is_xdl(reader) && !self.is_xdl(writer) => 0,
            _ if is_addend => self.before_addend(writer, reader),
            _ if is_double && reader.info().unit != Unit::VectorAlu => {
                if passes == 4 {
                    9
                } else {
                    18
                }
            }
            _ => self.latency(writer),
        }
    }

    /// Until a result that is not forwarded can be an addend.
    fn before_addend(self, writer: Opcode, reader: Opcode) -> u8 {
        let passes = writer.passes(self.0);
        match self.0.hazards {
            _ if writer.has(Properties::DOUBLE_MATRIX) => passes + u8::from(passes > 4),
            _ if !self.is_xdl(writer) => passes,
            HazardRules::Cdna2 if self.is_xdl(reader) => passes,
            HazardRules::Cdna4 if self.is_xdl(reader) || passes > 2 => passes + 2,
            _ => passes + 1,
        }
    }

    /// Until the result of a matrix instruction has been written.
    fn latency(self, opcode: Opcode) -> u8 {
        match opcode.passes(self.0) {
            0 => 0,
            passes if opcode.has(Properties::DOUBLE_MATRIX) => passes + 2 + u8::from(passes > 4),
            passes if !self.is_xdl(opcode) => passes + 2,
            passes => passes + 3 + u8::from(self.0.hazards == HazardRules::Cdna4 && passes > 2),
        }
    }

    fn write_after_write(self, first: Opcode, second: Opcode) -> u8 {
        match () {
            _ if second.has(Properties::MATRIX) => 0,
            // On CDNA4 too, llc waits only so long.
            _ if first.has(Properties::DOUBLE_MATRIX) => self.latency(first).min(11),
            _ if is_dot(first) && first != second => 3,
            _ => self.latency(first),
        }
    }

    fn write_after_read(self, reader: Opcode, writer: Opcode) -> u8 {
        match () {
            _ if reader.has(Properties::MATRIX) && !writer.has(Properties::MATRIX) => reader.passes(self.0) - 1,
            _ if reader.has(Properties::STORES) && is_plain_vector(writer) => 2 - u8::from(self.is_cdna2()),
            _ => 0,
        }
    }
}
