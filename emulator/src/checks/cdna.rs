//! gfx942's wait states: the instructions, or `s_nop` cycles, that must lie between two that share a register.
//!
//! The figures are those of the CDNA3 guide: table 11 in 4.5, and table 37 in 7.5 for dot products and matrices. Where
//! llc waits less than the guide asks, the difference is only a finding.

use gpuc_isa_amdgpu::{Form, Format, Instruction, Opcode, Properties, SdwaSelect, Unit, WaveSize};

use crate::FaultKind;
use crate::error::{Checked, Trouble};
use crate::program::{Place, Program, Step, Use};
use crate::wave::Register;

/// No rule asks for more wait states than this.
const LONGEST: u64 = 19;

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
    pub fn new(register_count: usize) -> Self {
        let (writes, slow_reads) = (vec![LONG_AGO; register_count], vec![LONG_AGO; register_count]);
        Self {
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
                read_after_write(write, instruction, operand)
            })?;
        }
        for &operand in step.operands.writes.iter().filter(|operand| operand.first.is_vector()) {
            self.require(operand, &self.writes, "writes", program, |write| {
                write_after_write(write.opcode, instruction.opcode)
            })?;
            self.require(operand, &self.slow_reads, "reads", program, |read| {
                write_after_read(read.opcode, instruction.opcode)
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
        if program.target.may_replay() {
            self.clause.extend(step, program)?;
        }
        let finding = self.check_beyond_llc(step, program).err();
        self.record(step);
        Ok(finding)
    }

    fn check_beyond_llc(&self, step: &Step, program: &Program) -> Checked {
        let opcode = step.instruction.opcode;
        if opcode.has(Properties::MATRIX) || narrows_to_fp8(opcode) {
            for &operand in &step.operands.reads {
                self.require(operand, &self.writes, "writes", program, |write| unforwarded(write, opcode, operand))?;
            }
        }
        for &operand in step.operands.writes.iter().filter(|operand| operand.first.is_vector()) {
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
        let (name, found) = (event.opcode.info().name, self.since(event));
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
        if let Some(operand) = slow_read(step) {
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
    opcode.info().name.starts_with("v_dot")
}

/// A matrix instruction with narrow factors, which runs on the XDL unit.
fn is_xdl(opcode: Opcode) -> bool {
    opcode.has(Properties::MATRIX)
        && !opcode.info().properties.intersects(Properties::SINGLE_MATRIX | Properties::DOUBLE_MATRIX)
}

fn narrows_to_fp8(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::VCvtPkFp8F32 | Opcode::VCvtPkBf8F32 | Opcode::VCvtSrFp8F32 | Opcode::VCvtSrBf8F32)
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

/// The data of a wide store, or the addend of an XDL instruction. A scalar offset shortens the wait for a buffer store.
fn slow_read(step: &Step) -> Option<Use> {
    let opcode = step.instruction.opcode;
    let has_register_offset =
        opcode.info().format == Format::Mubuf && matches!(step.operands.uses[2], Place::Register(_));
    if is_xdl(opcode) { last_use(step) } else { wide_store_data(step).filter(|_| !has_register_offset) }
}

fn is_addend(reader: Opcode, operand: Use) -> bool {
    reader.has(Properties::MATRIX) && operand.position == Some(reader.info().uses().len() as u8 - 1)
}

fn is_same_tuple(write: &Event, operand: Use) -> bool {
    operand.first == write.first && write.opcode.info().defs()[0].dwords(WaveSize::Wave64) == operand.count
}

/// What llc takes to be forwarded to a matrix instruction (table 37) or a conversion to fp8 (7.2), and the guide not.
fn unforwarded(write: &Event, reader: Opcode, operand: Use) -> u8 {
    let (writer, passes) = (write.opcode, write.opcode.info().passes);
    let is_double = writer.has(Properties::DOUBLE_MATRIX);
    let is_alike = reader.info().passes == passes
        && (is_xdl(reader) || !is_xdl(writer) && reader.has(Properties::DOUBLE_MATRIX) == is_double);
    match () {
        _ if narrows_to_fp8(reader) => u8::from(narrows_to_fp8(writer) && operand.position == Some(2)),
        _ if is_dot(writer) => 3,
        _ if !writer.has(Properties::MATRIX) || !is_addend(reader, operand) => 0,
        _ if is_alike && is_same_tuple(write, operand) || is_double && is_xdl(reader) => 0,
        _ if is_double => after_double(writer, [4, 9]),
        _ => passes + u8::from(is_xdl(writer)),
    }
}

fn read_after_write(write: &Event, reader: &Instruction, operand: Use) -> u8 {
    let writer = write.opcode;
    match writer.info().unit {
        Unit::ScalarAlu => u8::from(operand.first == Register::M0 && reads_m0_early(reader.opcode)),
        Unit::VectorAlu if !operand.first.is_vector() => scalar_read_after_vector(reader, operand),
        Unit::VectorAlu if writer.has(Properties::MATRIX) => read_after_matrix(write, reader.opcode, operand),
        Unit::VectorAlu => vector_read_after_vector(write, reader, operand),
        _ => 0,
    }
}

fn reads_m0_early(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64 | SSendmsg)
}

fn scalar_read_after_vector(reader: &Instruction, operand: Use) -> u8 {
    use Opcode::*;
    let is_implied_exec = operand.first.is_exec() && operand.position.is_none();
    match (reader.opcode.info().unit, reader.opcode) {
        (Unit::VectorAlu, _) if is_implied_exec && reader.form.is_dpp() => 5,
        (Unit::VectorAlu, opcode) if is_implied_exec && opcode.has(Properties::CROSSES_LANES) => 4,
        _ if is_implied_exec => 0,
        (_, VReadlaneB32 | VWritelaneB32) if operand.position == Some(1) => 4,
        (_, VDivFmasF32 | VDivFmasF64) if operand.is_mask => 4,
        (Unit::VectorAlu, _) => 2,
        (Unit::VectorMemory, _) => 5,
        _ => 0,
    }
}

fn vector_read_after_vector(write: &Event, reader: &Instruction, operand: Use) -> u8 {
    let (writer, opcode) = (write.opcode, reader.opcode);
    let is_transcendental = |opcode: Opcode| opcode.has(Properties::TRANSCENDENTAL);
    match () {
        _ if opcode.has(Properties::MATRIX) && is_dot(writer) => 0,
        _ if opcode.has(Properties::MATRIX) => 2,
        _ if is_dot(writer) && (writer != opcode || operand.position != Some(2)) => 3,
        _ if opcode.info().unit != Unit::VectorAlu => 0,
        _ if reader.form.is_dpp() => 2,
        _ if matches!(opcode, Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32) => 1,
        _ => u8::from(write.is_shifted || is_transcendental(writer) && !is_transcendental(opcode)),
    }
}

fn read_after_matrix(write: &Event, reader: Opcode, operand: Use) -> u8 {
    let (writer, passes) = (write.opcode, write.opcode.info().passes);
    let is_double = writer.has(Properties::DOUBLE_MATRIX);
    let (is_addend, is_same_tuple) = (is_addend(reader, operand), is_same_tuple(write, operand));
    // A chain of accumulations is forwarded, except after the shortest instructions.
    let is_forwarded = passes != 2 && !(is_double && passes == 4 && reader == writer);
    match () {
        _ if is_addend && is_same_tuple && is_forwarded => 0,
        _ if is_addend && is_same_tuple => passes,
        _ if is_addend && is_xdl(reader) && !is_xdl(writer) => 0,
        _ if is_addend && is_double => after_double(writer, [4, 9]),
        _ if is_addend => passes + u8::from(is_xdl(writer)),
        _ if is_double && reader.info().unit != Unit::VectorAlu => after_double(writer, [9, 18]),
        _ => matrix_latency(writer),
    }
}

/// The `f64` matrix instructions come in two sizes, whose wait states follow no formula.
fn after_double(writer: Opcode, [after_4x4, after_16x16]: [u8; 2]) -> u8 {
    if writer.info().passes == 4 { after_4x4 } else { after_16x16 }
}

fn matrix_latency(opcode: Opcode) -> u8 {
    if opcode.has(Properties::DOUBLE_MATRIX) {
        return after_double(opcode, [6, 11]);
    }
    opcode.info().passes + 2 + u8::from(is_xdl(opcode))
}

fn write_after_write(first: Opcode, second: Opcode) -> u8 {
    match () {
        _ if second.has(Properties::MATRIX) => 0,
        _ if first.has(Properties::MATRIX) => matrix_latency(first),
        _ if is_dot(first) && first != second => 3,
        _ => 0,
    }
}

fn write_after_read(reader: Opcode, writer: Opcode) -> u8 {
    match () {
        _ if reader.has(Properties::MATRIX) && !writer.has(Properties::MATRIX) => reader.info().passes - 1,
        _ if reader.has(Properties::STORES) && is_plain_vector(writer) => 2,
        _ => 0,
    }
}
