//! What only a whole process shows: start-up, peak memory, and the gain from a second thread.

use crate::report::{Goal, Report, figure, print_table, progress, row};
use crate::workloads::{self, Workload};
use crate::{Settings, clock, llc, ours};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const START_UP_SAMPLES: usize = 100;
const THREAD_SAMPLES: usize = 5;

/// A figure of gpuc's, and the one that it is compared with.
type Figures = [f64; 2];

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    type Measure = (&'static str, &'static str, Goal, fn(&[Workload]) -> Result<Figures>);
    let measures: [Measure; 3] = [
        ("Start-up against `true`", "ms", Goal::AtMost(2.0), start_up),
        ("Peak memory against llc -O2, largest kernel", "MiB", Goal::AtMost(0.1), peak_memory),
        ("Throughput with -j 2 against -j 1", "files/s", Goal::AtLeast(1.8), throughput),
    ];
    let workloads = workloads::all(settings)?;
    let bar = progress("Running processes", measures.len() * settings.mcpu.len());
    let mut rows = Vec::new();
    for (name, unit, goal, measure) in measures {
        let mut ratios = Vec::new();
        for workloads in workloads.chunk_by(|first, second| first.processor == second.processor) {
            if let Some([ours, other]) = report.unless_failed(name, measure(workloads)) {
                rows.push(row![name, workloads[0].processor, figure(ours), figure(other), unit]);
                ratios.push((workloads[0].processor.clone(), ours / other));
            }
            bar.inc(1);
        }
        report.judge(name, goal, ratios);
    }
    drop(bar);
    print_table("Processes", &["measure", "processor", "measured", "against", "unit"], rows);
    Ok(())
}

/// Compiles an empty kernel.
fn start_up(workloads: &[Workload]) -> Result<Figures> {
    let input = tempfile::Builder::new().suffix(".ll").tempfile()?;
    std::fs::write(&input, "define amdgpu_kernel void @empty() {\n  ret void\n}\n")?;
    let commands =
        [ours::command(&workloads[0].processor, input.path(), Path::new("/dev/null")), Command::new("/bin/true")];
    let [ours, other] =
        commands.map(|mut command| clock::least(START_UP_SAMPLES, || clock::time_process(&mut command)));
    Ok([1e3 * ours?, 1e3 * other?])
}

fn peak_memory(workloads: &[Workload]) -> Result<Figures> {
    let Workload { processor, path, .. } =
        workloads.iter().max_by_key(|workload| workload.text.len()).context("no kernel")?;
    let nowhere = Path::new("/dev/null");
    let commands = [ours::command(processor, path, nowhere), llc::command(processor, path, nowhere)];
    let [ours, other] = commands.map(|command| clock::peak_memory(&command));
    Ok([ours? / 1024.0, other? / 1024.0])
}

/// Compiles all kernels in one process. Throughput is by the wall clock, so it needs two idle cores.
fn throughput(workloads: &[Workload]) -> Result<Figures> {
    // Two suites may have kernels of one name, which would be written to one output.
    let inputs = tempfile::tempdir()?;
    for workload in workloads {
        std::fs::write(inputs.path().join(format!("{}.{}.ll", workload.suite, workload.name)), &workload.text)?;
    }
    let compile = |threads: &str| -> Result<_> {
        let folder = tempfile::tempdir()?;
        let mut command = ours::program();
        command.args(gpuc_testing::files(inputs.path(), "ll"));
        command.args(["--mcpu", &workloads[0].processor, "-j", threads, "--out-dir"]).arg(folder.path());
        let seconds = clock::least(THREAD_SAMPLES, || {
            let start = Instant::now();
            clock::run(&mut command).map(|_| start.elapsed().as_secs_f64())
        })?;
        let objects: Result<Vec<_>, _> = gpuc_testing::files(folder.path(), "o").iter().map(std::fs::read).collect();
        Ok((workloads.len() as f64 / seconds, objects?))
    };
    let (two, one) = (compile("2")?, compile("1")?);
    ensure!(two.1 == one.1, "-j 2 and -j 1 give different bytes");
    Ok([two.0, one.0])
}
