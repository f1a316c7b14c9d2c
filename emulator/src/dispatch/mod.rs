//! Running a grid: one workgroup after another, and within each the waves in turns.

mod entry;
mod segments;
mod spinning;

use entry::Entry;
use segments::Segments;
use spinning::Watch;

use crate::checks::Races;
use crate::error::Trouble;
use crate::execute::Machine;
use crate::host::Host;
use crate::memory::Bytes;
use crate::object::Image;
use crate::program::Program;
use crate::wave::{Arrival, Progress, Wave};
use crate::{Error, Fault, FaultKind, Kernel, Launch, Outcome};

/// The most instructions that a wave runs before another has its turn, so that waves can wait for one another.
const LONGEST_TURN: u32 = 4096;

pub(crate) fn run(image: &Image, kernel: &Kernel, mut launch: Launch, is_strict: bool) -> Result<Outcome, Error> {
    let mut regions = Vec::new();
    let mut host = Host::new(kernel, &image.metadata.printf, &mut regions);
    let segments = Segments::prepare(image, kernel, &mut launch, regions).map_err(Error::Launch)?;
    let entry = Entry::new(kernel, launch.block, &segments);
    let entry = entry.map_err(|reason| Error::Object(format!("kernel `{}`: {reason}", kernel.name)))?;
    let program = Program::new(image, kernel);
    let mut machine = Machine::new(&program, segments.global, &launch, is_strict);
    let mut findings = Vec::new();
    let mut order = Order((launch.seed != 0).then(|| fastrand::Rng::with_seed(launch.seed)));
    let local_size = segments.local_size as usize;
    for workgroup in order.workgroups(launch.grid) {
        let mut waves = entry.waves(workgroup);
        machine.local = Bytes::undefined(local_size);
        machine.races = Races::new(&kernel.target, waves.len(), local_size);
        machine.clock.start_workgroup(waves.len());
        machine.sharing.iter_mut().for_each(|sharing| sharing.start(workgroup));
        machine.statistics.waves += waves.len() as u64;
        let fault = |wave: usize, address, Trouble { kind, detail, lane }| {
            let source = image.lines.find(address);
            let ((address, instruction), kernel) = (program.describe(address), kernel.name.clone());
            Fault {
                kind,
                printed: Default::default(),
                detail,
                kernel,
                address,
                instruction,
                source,
                workgroup,
                wave: wave as u32,
                lane,
            }
        };
        if let Err((wave, trouble)) = run_workgroup(&mut machine, &mut waves, &mut order, &mut host) {
            return Err(Error::Fault(Box::new(Fault {
                printed: host.finish(&mut machine.global),
                ..fault(wave, waves[wave].current, *trouble)
            })));
        }
        machine.statistics.cycles += machine.clock.duration();
        findings.extend(machine.findings.take_new().map(|(wave, address, trouble)| fault(wave, address, trouble)));
    }
    let printed = host.finish(&mut machine.global);
    segments::collect(machine.global, &mut launch);
    let profile = machine.clock.profile.map_or_else(Vec::new, |profile| profile.into_list(&program));
    Ok(Outcome {
        printed,
        arguments: launch.arguments,
        mapped: launch.mapped,
        statistics: machine.statistics,
        profile,
        findings,
    })
}

pub(crate) fn argument_segment(image: &Image, kernel: &Kernel, mut launch: Launch) -> Result<Vec<u8>, Error> {
    let segments = Segments::prepare(image, kernel, &mut launch, Vec::new()).map_err(Error::Launch)?;
    Ok(segments.kernarg.bits[..kernel.kernarg_size as usize].to_vec())
}

/// A fault comes with the index of its wave. As on a device, a barrier does not wait for waves that have ended.
fn run_workgroup(
    machine: &mut Machine,
    waves: &mut [Wave],
    order: &mut Order,
    host: &mut Host,
) -> Result<(), (usize, Box<Trouble>)> {
    let mut previous = waves.len() - 1;
    let mut watch = Watch::default();
    loop {
        let has_arrived = |wave: &Wave| wave.arrival == Arrival::Signalled || wave.progress == Progress::Ended;
        if waves.iter().all(has_arrived) && waves.iter().any(|wave| wave.arrival == Arrival::Signalled) {
            complete_barrier(machine, waves);
            watch = Watch::default();
        }
        let waiting = waves.iter().position(|wave| wave.progress == Progress::AtBarrier);
        match (order.next_turn(waves, previous), waiting) {
            (Some((index, length)), _) => {
                machine.run(&mut waves[index], length).map_err(|trouble| (index, trouble))?;
                machine.memory_changes +=
                    u64::from(host.serve(&mut machine.global).map_err(|trouble| (index, trouble))?);
                previous = index;
                if let Some(waiting) = waiting.filter(|_| watch.all_spin(waves, index, machine.memory_changes)) {
                    let detail = format_args!("wave {index} spins without reaching it, and no wave can change that");
                    return Err((waiting, FaultKind::Barrier.because(detail)));
                }
            }
            (None, _) => return Ok(()),
        }
    }
}

fn complete_barrier(machine: &mut Machine, waves: &mut [Wave]) {
    machine.races.pass_barrier();
    for wave in waves.iter_mut().filter(|wave| wave.arrival == Arrival::Signalled) {
        wave.arrival = if wave.progress == Progress::AtBarrier { Arrival::Unsignalled } else { Arrival::Admitted };
        wave.progress = Progress::Running;
        wave.waits.unfinished().for_each(|footprint| machine.races.carry_over(wave.index, footprint));
    }
}

/// Decides what runs next: in order, or at random if the launch has a seed.
struct Order(Option<fastrand::Rng>);

impl Order {
    fn workgroups(&mut self, grid: [u32; 3]) -> impl Iterator<Item = [u32; 3]> + use<> {
        let [xs, ys, zs] = grid.map(|size| {
            let (first, backward) =
                self.0.as_mut().map_or((0, false), |random| (random.u64(..u64::from(size)), random.bool()));
            (0..size).map(move |step| {
                ((first + u64::from(if backward { size - step } else { step })) % u64::from(size)) as u32
            })
        });
        let rows = zs.flat_map(move |z| ys.clone().map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| xs.clone().map(move |x| [x, y, z]))
    }

    /// A wave that can run, and for how many instructions.
    fn next_turn(&mut self, waves: &[Wave], previous: usize) -> Option<(usize, u32)> {
        let (first, length) = match &mut self.0 {
            Some(random) => (random.usize(..waves.len()), LONGEST_TURN >> random.u32(..=LONGEST_TURN.ilog2())),
            None => (previous + 1, LONGEST_TURN),
        };
        let mut candidates = (first..first + waves.len()).map(|index| index % waves.len());
        candidates.find(|&index| waves[index].progress == Progress::Running).map(|index| (index, length))
    }
}
