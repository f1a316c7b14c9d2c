//! Running instructions: check what must hold before one, do it, and count it.

mod addressing;
mod arithmetic;
mod control;
mod convert;
mod element;
mod lanes;
mod matrix;
mod memory;
mod relative;
mod scaling;

pub(crate) use addressing::PRIVATE_RESOURCE;
use gpuc_isa_amdgpu::{Pipe, Unit};

use crate::checks::{Findings, Footprint, Races};
use crate::error::Checked;
use crate::memory::{Bytes, GlobalMemory};
use crate::program::{Action, Program, Step};
use crate::timing::{Clock, Event, Issue, LdsAddresses};
use crate::wave::{Progress, Wave};
use crate::{FaultKind, Launch, Statistics};

/// All that the waves of a launch share.
pub(crate) struct Machine<'a> {
    program: &'a Program<'a>,
    pub global: GlobalMemory,
    /// The LDS of the running workgroup.
    pub local: Bytes,
    pub races: Races,
    /// Kept only if the launch asks.
    pub sharing: Option<crate::checks::Sharing>,
    pub statistics: Statistics,
    pub clock: Clock<'a>,
    /// Those of the running instruction.
    lds_addresses: LdsAddresses,
    pub findings: Findings,
    /// Goes up whenever memory may have changed.
    pub memory_changes: u64,
    alu: Box<arithmetic::Alu>,
    allows_undefined_stores: bool,
    checks_negative_offsets: bool,
    step_limit: u64,
    steps: u64,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, global: GlobalMemory, launch: &Launch, is_strict: bool) -> Self {
        Self {
            program,
            global,
            local: Bytes::default(),
            races: Races::new(&program.target, 1, 0),
            sharing: launch.check_workgroup_races.then(Default::default),
            statistics: Statistics::default(),
            clock: Clock::new(&program.target, launch.profile),
            lds_addresses: LdsAddresses::default(),
            findings: Findings::new(is_strict),
            memory_changes: 0,
            alu: Box::new(arithmetic::Alu::new(launch.seed)),
            allows_undefined_stores: launch.allow_undefined_stores,
            checks_negative_offsets: launch.check_negative_offsets,
            step_limit: launch.step_limit,
            steps: 0,
        }
    }

    /// Runs a wave for `length` instructions, or until it ends or reaches a barrier.
    pub fn run(&mut self, wave: &mut Wave, length: u32) -> Checked {
        let program = self.program;
        for _ in 0..length {
            wave.current = wave.next;
            let step = program.step(wave.current)?;
            let started = wave.waits.started;
            match relative::displace(&step.instruction, wave)? {
                Some(instruction) => self.step(wave, &program.plan(instruction, step.size)?)?,
                None => self.step(wave, step)?,
            }
            self.trace(wave, step, (wave.waits.started != started).then_some(started));
            if wave.progress != Progress::Running {
                break;
            }
        }
        self.clock.play(&mut self.statistics);
        Ok(())
    }

    /// Tells the clock of a step that has run. `operation` is its number if it is a memory operation.
    fn trace(&mut self, wave: &Wave, step: &'a Step, operation: Option<u64>) {
        let timing = &self.program.target.processor.timing;
        let size = if let Action::Memory(access) = &step.action { access.size } else { 4 };
        let lds = operation.map_or(0, |_| self.lds_addresses.take_cycles(size, timing.lds_banks));
        let transfer = match step.cost.pipe {
            // An exchange between lanes names no address, and has no conflict.
            Pipe::Lds => lds.max(wave.size as u32 / timing.lds_banks),
            Pipe::VectorMemory => (wave.size * size.max(4)) as u32 / timing.vector_memory_bytes,
            _ => 1,
        };
        wave.waits.covered.iter().for_each(|&number| self.clock.record(wave.index, Event::Await(number)));
        let issue = Issue { step, address: wave.current, transfer, operation, progress: wave.progress };
        self.clock.record(wave.index, Event::Issue(issue));
    }

    fn step(&mut self, wave: &mut Wave, step: &Step) -> Checked {
        self.steps += 1;
        if self.steps > self.step_limit {
            return Err(FaultKind::StepLimit.because(format_args!("the limit is {} instructions", self.step_limit)));
        }
        wave.next = wave.current + step.size;
        wave.waits.check(step, self.program)?;
        if let Some(finding) = wave.hazards.check(step, self.program)?.as_ref().or(step.finding.as_ref()) {
            self.findings.report(wave, finding)?;
        }
        let exec = self.count(wave, step)?;
        let mut footprint = Footprint::default();
        match &step.action {
            Action::Arithmetic(parts) => self.alu.run(wave, &step.instruction, parts, exec)?,
            Action::Memory(access) => self.access(wave, step, access, exec, &mut footprint)?,
            Action::Matrix(shape) => matrix::multiply(wave, step, shape)?,
            Action::Conversion(conversion) => scaling::convert(wave, step, conversion, exec),
            Action::Lanes => self.cross_lanes(wave, step, exec)?,
            Action::Control => self.control(wave, step)?,
        }
        wave.waits.issue(step, footprint);
        Ok(())
    }

    /// Gives the lanes that the step runs in. A scalar instruction runs in lane 0.
    fn count(&mut self, wave: &Wave, step: &Step) -> Checked<u64> {
        self.statistics.executed[step.kind as usize] += step.weight;
        if matches!(step.instruction.opcode.info().unit, Unit::Control | Unit::ScalarAlu | Unit::ScalarMemory) {
            return Ok(1);
        }
        let exec = wave.exec()?;
        self.statistics.active_lanes += step.weight * u64::from(exec.count_ones());
        self.statistics.offered_lanes += step.weight * wave.size as u64;
        Ok(exec)
    }
}
