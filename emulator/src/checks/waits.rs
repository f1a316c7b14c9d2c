//! Memory operations in flight.
//!
//! An operation stays in flight until a wait proves that it has finished. A wait for a count of N proves that for all
//! but the last N of the operations that finish in order. For the others, only a wait for 0 does
//! (CDNA3 4.4 and 10.2.2; RDNA3 5.6, 8.2 and 11.1.1).

use std::ops::Range;

use gpuc_isa_amdgpu::{Awaited, Counters, Format, Opcode, Target, Unit};

use super::{Footprint, Touch};
use crate::FaultKind;
use crate::error::Checked;
use crate::program::{Program, Step, Use};

/// More than the hardware's counters can hold between them: it stalls the wave until the oldest has finished.
const MAX_IN_FLIGHT: usize = 192;

struct Operation {
    opcode: Opcode,
    /// The counters on which it has not been waited for.
    counters: Counters,
    is_ordered: bool,
    result: Option<Use>,
    number: u64,
    footprint: Footprint,
}

pub(crate) struct Waits {
    target: Target,
    /// Oldest first.
    in_flight: Vec<Operation>,
    /// For each register, how many operations in flight will write it.
    awaited: Vec<u8>,
    /// How many of them are loads into LDS.
    lds_loads: usize,
    /// How many operations have started.
    pub started: u64,
    /// The numbers of those that the last step waited for.
    pub covered: Vec<u64>,
}

impl Waits {
    pub fn new(target: &Target, register_count: usize) -> Self {
        Self {
            target: *target,
            in_flight: Vec::new(),
            awaited: vec![0; register_count],
            lds_loads: 0,
            started: 0,
            covered: Vec::new(),
        }
    }

    #[inline]
    pub fn check(&self, step: &Step, program: &Program) -> Checked {
        let is_awaited = |operand: &&Use| operand.registers().any(|register| self.awaited[register.index()] != 0);
        if self.in_flight.is_empty() {
            return Ok(());
        }
        for &operand in step.operands.reads.iter().filter(is_awaited) {
            self.refuse(operand, "read", program, &|_| true)?;
        }
        for &operand in step.operands.writes.iter().filter(is_awaited) {
            // Of two loads that finish in order, the later one wins as it should. A flat access is in order once only
            // one of its counters is left (CDNA3 4.4, RDNA3 11.1.1).
            let (counters, is_ordered) = (step.instruction.counters(&self.target), self.is_ordered(step));
            let is_ordered =
                is_ordered && (counters == Counters::LGKM || self.target.processor.counting.loads_write_in_order);
            let overtakes = |earlier: &Operation| {
                !(is_ordered && earlier.counters == counters && counters.bits().is_power_of_two())
            };
            self.refuse(operand, "written", program, &overtakes)?;
        }
        Ok(())
    }

    fn refuse(&self, operand: Use, verb: &str, program: &Program, matters: &dyn Fn(&Operation) -> bool) -> Checked {
        let mut loads =
            self.in_flight.iter().filter(|load| matters(load)).filter_map(|load| Some((load.opcode, load.result?)));
        let Some((opcode, result)) = loads.rfind(|(_, result)| result.overlaps(operand)) else { return Ok(()) };
        let register = program.register_name(result.first.max(operand.first));
        let mnemonic = opcode.mnemonic_on(self.target.processor);
        Err(FaultKind::InFlight.because(format_args!("{register} is {verb} while {mnemonic} into it may be in flight")))
    }

    /// The wave's own access to LDS. Those of other waves are races.
    #[inline]
    pub fn check_lds(&self, range: &Range<usize>, touch: Touch) -> Checked {
        let is_in_the_way = |load: &Operation| load.footprint.is_load_into_lds && load.footprint.overlaps_local(range);
        if self.lds_loads == 0 || !self.in_flight.iter().any(is_in_the_way) {
            return Ok(());
        }
        let (offset, verb) = (range.start, if touch == Touch::Read { "read" } else { "written" });
        Err(FaultKind::InFlight
            .because(format_args!("LDS offset {offset} is {verb} while a load into it may be in flight")))
    }

    /// Scratch memory is handed on with the vector registers, so no store to it may be left behind.
    pub fn check_deallocation(&self) -> Checked {
        let is_scratch_store =
            |store: &Operation| store.result.is_none() && store.opcode.info().format == Format::Scratch;
        if self.in_flight.iter().any(is_scratch_store) {
            return Err(
                FaultKind::InFlight.because("the registers are released while a scratch store may be in flight")
            );
        }
        Ok(())
    }

    /// What the operations in flight have touched.
    pub fn unfinished(&self) -> impl Iterator<Item = (&Footprint, Counters)> {
        self.in_flight.iter().map(|operation| (&operation.footprint, operation.counters))
    }

    /// Records a step that has run.
    #[inline]
    pub fn issue(&mut self, step: &Step, footprint: Footprint) {
        self.covered.clear();
        match step.instruction.opcode {
            Opcode::SWaitIdle => Counters::all().iter().for_each(|counter| self.wait(counter, 0)),
            _ if let Some(awaited) = step.instruction.awaited(&self.target) => {
                Counters::all().iter().for_each(|counter| self.wait(counter, awaited.get(counter)));
            }
            _ => self.start(step, footprint),
        }
    }

    /// Scalar loads return in any order. So do CDNA's flat accesses, which may go to LDS or to memory.
    fn is_ordered(&self, step: &Step) -> bool {
        let info = step.instruction.opcode.info();
        matches!(info.unit, Unit::Lds | Unit::VectorMemory)
            && (info.format != Format::Flat || self.target.processor.counting.orders_flat_accesses)
    }

    #[inline]
    fn start(&mut self, step: &Step, footprint: Footprint) {
        let (opcode, counters) = (step.instruction.opcode, step.instruction.counters(&self.target));
        if counters.is_empty() {
            return;
        }
        if self.in_flight.len() == MAX_IN_FLIGHT {
            self.in_flight[0].counters = Counters::empty();
            self.retire();
        }
        let result = step.operands.writes.first().copied();
        result.iter().flat_map(|result| result.registers()).for_each(|register| self.awaited[register.index()] += 1);
        let (is_ordered, number) = (self.is_ordered(step), self.started);
        self.started += 1;
        self.lds_loads += usize::from(footprint.is_load_into_lds);
        self.in_flight.push(Operation { opcode, counters, is_ordered, result, number, footprint });
    }

    fn wait(&mut self, counter: Counters, count: u8) {
        if count == Awaited::ANY {
            return;
        }
        let counted = self.in_flight.iter_mut().filter(|operation| operation.counters.contains(counter));
        for operation in counted.filter(|operation| operation.is_ordered || count == 0).rev().skip(count.into()) {
            operation.counters -= counter;
            self.covered.push(operation.number);
        }
        self.retire();
    }

    fn retire(&mut self) {
        for finished in self.in_flight.extract_if(.., |operation| operation.counters.is_empty()) {
            self.lds_loads -= usize::from(finished.footprint.is_load_into_lds);
            finished
                .result
                .iter()
                .flat_map(|result| result.registers())
                .for_each(|register| self.awaited[register.index()] -= 1);
        }
    }
}
