//! Running instructions: check what must hold before one, do it, and count it.

mod addressing;
mod arithmetic;
mod control;
mod convert;
mod lanes;
mod matrix;
mod memory;
mod relative;

use gpuc_isa_amdgpu::Unit;

use crate::checks::{Findings, Footprint, Races};
use crate::error::Checked;
use crate::memory::{Bytes, GlobalMemory};
use crate::program::{Action, Program, Step};
use crate::wave::{Progress, Wave};
use crate::{FaultKind, Launch, Statistics};

/// All that the waves of a launch share.
pub(crate) struct Machine<'a> {
    program: &'a Program<'a>,
    pub global: GlobalMemory,
    /// The LDS of the running workgroup.
    pub local: Bytes,
    pub races: Races,
    pub statistics: Statistics,
    pub findings: Findings,
    /// Goes up whenever memory may have changed.
    pub memory_changes: u64,
    alu: Box<arithmetic::Alu>,
    allows_undefined_stores: bool,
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
            statistics: Statistics::default(),
            findings: Findings::new(is_strict),
            memory_changes: 0,
            alu: Box::new(arithmetic::Alu::new(launch.seed)),
            allows_undefined_stores: launch.allow_undefined_stores,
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
            match relative::displace(&step.instruction, wave)? {
                Some(instruction) => self.step(wave, &program.plan(instruction, step.size)?)?,
                None => self.step(wave, step)?,
            }
            if wave.progress != Progress::Running {
                break;
            }
        }
        Ok(())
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
            Action::Lanes => self.cross_lanes(wave, step, exec)?,
            Action::Control => self.control(wave, step)?,
        }
        self.statistics.stall_cycles += wave.waits.issue(step, footprint);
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
