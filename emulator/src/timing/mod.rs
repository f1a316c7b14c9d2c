//! Estimates how long a workgroup takes, by playing what its waves did against the pipes of a compute unit.
//!
//! Waves run in long turns, so each leaves a trace. The traces are played in order of time as far as they reach, which
//! makes the result independent of the turns. A SIMD stalls while it issues nothing and none of its pipes is busy.

mod banks;
mod profile;

use std::collections::VecDeque;

use gpuc_isa_amdgpu::{Opcode, Pipe, Target, Timing};

pub(crate) use self::banks::LdsAddresses;
pub use self::profile::InstructionCost;
pub(crate) use self::profile::Profile;
use crate::Statistics;
use crate::program::Step;
use crate::wave::Progress;

/// Beyond so many events in one trace, play goes on without the waves that have fallen behind.
const LONGEST_TRACE: usize = 1 << 18;
/// The finish times of so many of a wave's latest memory operations are kept. Older ones are long over.
const REMEMBERED: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    /// The next instruction is a wait that covers the wave's memory operation with this number.
    Await(u64),
    Issue(Issue<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Issue<'a> {
    pub step: &'a Step,
    pub address: u64,
    /// The cycles for which a memory access keeps its pipe busy.
    pub transfer: u32,
    /// Its number among the wave's memory operations, if it is one.
    pub operation: Option<u64>,
    /// What the wave does afterwards.
    pub progress: Progress,
}

struct WaveClock<'a> {
    trace: VecDeque<Event<'a>>,
    progress: Progress,
    simd: usize,
    priority: u16,
    /// The next instruction issues no sooner.
    time: u64,
    /// When the last instruction had issued.
    issued: u64,
    /// For each register, when the arithmetic that writes it is done.
    results: Vec<u64>,
    /// By number, modulo the length: the number and the finish time of a memory operation.
    finishes: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, Default)]
struct Simd {
    /// When each pipe is free. The first SIMD of a compute unit keeps those for memory.
    pipes: [u64; Pipe::COUNT],
    /// Until then it issues or computes.
    active: u64,
}

pub(crate) struct Clock<'a> {
    timing: &'static Timing,
    simds: Vec<Simd>,
    waves: Vec<WaveClock<'a>>,
    pub profile: Option<Profile>,
}

impl<'a> Clock<'a> {
    pub fn new(target: &Target, profiles: bool) -> Self {
        let simds = vec![Simd::default(); target.workgroup_simds() as usize];
        Self { timing: &target.processor.timing, simds, waves: Vec::new(), profile: profiles.then(Profile::default) }
    }

    pub fn start_workgroup(&mut self, waves: usize) {
        self.simds.fill(Simd::default());
        let wave = |index| WaveClock {
            trace: VecDeque::new(),
            progress: Progress::Running,
            simd: index % self.simds.len(),
            priority: 0,
            time: 0,
            issued: 0,
            results: Vec::new(),
            finishes: vec![(u64::MAX, 0); REMEMBERED],
        };
        self.waves = (0..waves).map(wave).collect();
    }

    #[inline]
    pub fn record(&mut self, wave: usize, event: Event<'a>) {
        self.waves[wave].trace.push_back(event);
    }

    /// Plays the traces until the wave that is next in time has yet to run.
    pub fn play(&mut self, statistics: &mut Statistics) {
        let is_hurried = self.waves.iter().any(|wave| wave.trace.len() > LONGEST_TRACE);
        let can_go = |wave: &WaveClock| wave.progress == Progress::Running && !(is_hurried && wave.trace.is_empty());
        loop {
            let candidates = self.waves.iter().enumerate().filter(|(_, wave)| can_go(wave));
            let next = candidates.min_by_key(|(_, wave)| (wave.time, !wave.priority, wave.issued)).map(|it| it.0);
            if let Some(index) = next.filter(|&index| !self.waves[index].trace.is_empty()) {
                self.advance(index, statistics);
            } else if !self.complete_barrier() {
                return;
            }
        }
    }

    /// When the last wave ended, once all traces are played.
    pub fn duration(&self) -> u64 {
        self.simds.iter().map(|simd| simd.active).max().unwrap_or(0)
    }

    fn complete_barrier(&mut self) -> bool {
        let has = |progress| self.waves.iter().any(|wave| wave.progress == progress);
        if has(Progress::Running) || !has(Progress::AtBarrier) {
            return false;
        }
        let last = self.waves.iter().map(|wave| wave.time).max().unwrap_or(0);
        for wave in self.waves.iter_mut().filter(|wave| wave.progress == Progress::AtBarrier) {
            (wave.progress, wave.time) = (Progress::Running, last);
        }
        true
    }

    /// The SIMD that keeps the time of `pipe` for `simd`.
    fn owner(&self, simd: usize, pipe: Pipe) -> usize {
        if serves_memory(pipe) { simd - simd % self.timing.simds_per_unit as usize } else { simd }
    }

    /// Plays the wave's next event, or moves its time on to when it could be played.
    fn advance(&mut self, index: usize, statistics: &mut Statistics) {
        let wave = &self.waves[index];
        let ready = match wave.trace[0] {
            Event::Await(number) => {
                let (known, finish) = wave.finishes[number as usize % REMEMBERED];
                if known == number { finish } else { 0 }
            }
            Event::Issue(Issue { step, .. }) => {
                let read = step.operands.reads.iter().flat_map(|operand| operand.registers());
                let operands = read.filter_map(|register| wave.results.get(register.index())).max();
                // Accesses queue for their pipe, and the wave goes on.
                let pipe = if serves_memory(step.cost.pipe) {
                    0
                } else {
                    self.simds[wave.simd].pipes[step.cost.pipe as usize]
                };
                pipe.max(operands.copied().unwrap_or(0))
            }
        };
        let wave = &mut self.waves[index];
        if ready > wave.time {
            wave.time = ready;
        } else if let Some(Event::Issue(issue)) = wave.trace.pop_front() {
            self.issue(index, issue, statistics);
        }
    }

    fn issue(&mut self, index: usize, issue: Issue, statistics: &mut Statistics) {
        let (step, cost) = (issue.step, issue.step.cost);
        let owner = self.owner(self.waves[index].simd, cost.pipe);
        let wave = &mut self.waves[index];
        let (start, slot) = (wave.time, u64::from(self.timing.issue) * step.weight.min(1));
        let pipe = &mut self.simds[owner].pipes[cost.pipe as usize];
        let mut active = start + slot;
        if let Some(number) = issue.operation {
            *pipe = start.max(*pipe) + u64::from(issue.transfer);
            wave.finishes[number as usize % REMEMBERED] = (number, *pipe + u64::from(cost.latency));
        } else {
            *pipe = start + u64::from(cost.busy);
            active = active.max(*pipe);
            for register in step.operands.writes.iter().flat_map(|operand| operand.registers()) {
                wave.results.resize(wave.results.len().max(register.index() + 1), 0);
                wave.results[register.index()] = start + u64::from(cost.latency);
            }
        }
        let immediate = step.instruction.modifiers.immediate();
        wave.time = start + slot;
        match step.instruction.opcode {
            Opcode::SNop => {
                active = start;
                wave.time += slot * u64::from(immediate & 15);
            }
            Opcode::SSetprio => wave.priority = immediate & 3,
            _ => {}
        }
        let simd = &mut self.simds[wave.simd];
        let stall = start.saturating_sub(simd.active);
        simd.active = simd.active.max(active);
        statistics.stall_cycles += stall;
        if let Some(profile) = &mut self.profile {
            profile.add(issue.address, wave.time - wave.issued, stall);
        }
        (wave.issued, wave.progress) = (wave.time, issue.progress);
    }
}

fn serves_memory(pipe: Pipe) -> bool {
    matches!(pipe, Pipe::ScalarMemory | Pipe::Lds | Pipe::VectorMemory)
}
