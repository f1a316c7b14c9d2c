//! Compile time of the workloads: by stage, and beside llc's.

use crate::report::{Goal, Report, figure, geometric_mean, greatest, print_table, progress, row};
use crate::workloads::{self, Workload, by_suite};
use crate::{Settings, clock, llc, ours, plot};
use anyhow::Result;
use indicatif::ProgressIterator;
use std::path::Path;

/// The kernels of each suite on which `--quick` times llc.
const QUICK_SAMPLE: usize = 4;
const OUR_SAMPLES: usize = 5;

pub fn measure_stages(settings: &Settings, report: &mut Report) -> Result<()> {
    let workloads = workloads::all(settings)?;
    let time = |workload| {
        Some((workload, report.unless_failed(&Workload::label(workload), ours::Stages::least(workload, 3))?))
    };
    let results: Vec<_> =
        workloads.iter().progress_with(progress("Timing the stages", workloads.len())).filter_map(time).collect();
    let Some((_, first)) = results.first() else { return Ok(()) };
    let columns: Vec<_> = by_suite(&results).collect();
    let line = |name: &str, seconds: &dyn Fn(&ours::Stages) -> f64| {
        let cells = columns.iter().map(|(_, suite)| {
            let each =
                suite.iter().map(|(workload, stages)| 1e9 * seconds(stages) / ours::instruction_count(workload) as f64);
            format!("{:.0}", each.sum::<f64>() / suite.len() as f64)
        });
        [name.to_owned()].into_iter().chain(cells).collect::<Vec<_>>()
    };
    let rows = first.0.iter().map(|(name, _)| line(name, &|stages| stages.of(name)));
    let header: Vec<_> = ["stage"].into_iter().chain(columns.iter().map(|(label, _)| label.as_str())).collect();
    print_table(
        "Nanoseconds for an IR instruction, mean over kernels",
        &header,
        rows.chain([line("all", &ours::Stages::total)]),
    );
    Ok(())
}

pub struct Times {
    pub instructions: usize,
    pub warm: f64,
    process: f64,
    pub llc: llc::Times,
}

impl Times {
    fn of(workload: &Workload, llc_samples: usize) -> Result<Self> {
        let mut command = ours::command(&workload.processor, &workload.path, Path::new("/dev/null"));
        Ok(Self {
            instructions: ours::instruction_count(workload),
            warm: clock::least(OUR_SAMPLES, || Ok(clock::time(|| ours::object(workload))?.0))?,
            process: clock::least(llc_samples + 1, || clock::time_process(&mut command))?,
            llc: llc::time(workload, llc_samples)?,
        })
    }

    /// How many times faster gpuc is than llc, warm and as a whole process.
    fn speedups(&self) -> [f64; 2] {
        [self.llc.warm / self.warm, self.llc.process / self.process]
    }
}

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let all = workloads::all(settings)?;
    let (workloads, llc_samples) = if settings.quick { (workloads::sample(&all, QUICK_SAMPLE), 1) } else { (all, 2) };
    let time = |workload| {
        Some((workload, report.unless_failed(&Workload::label(workload), Times::of(workload, llc_samples))?))
    };
    let results: Vec<_> =
        workloads.iter().progress_with(progress("Timing llc", workloads.len())).filter_map(time).collect();
    let mean =
        |suite: &[(_, Times)], index: usize| geometric_mean(suite.iter().map(|(_, times)| times.speedups()[index]));

    let rows = by_suite(&results).map(|(label, suite)| {
        let microseconds = geometric_mean(suite.iter().map(|(_, times)| 1e6 * times.warm / times.instructions as f64));
        row![label, suite.len(), figure(microseconds), figure(mean(suite, 0)), figure(mean(suite, 1))]
    });
    let header = ["suite", "kernels", "gpuc µs/instruction", "warm", "whole process"];
    print_table("Times faster than llc -O2", &header, rows);
    let rows =
        greatest(&results, settings.worst, |(_, times)| -times.speedups()[0]).into_iter().map(|(workload, times)| {
            row![
                workload.label(),
                times.instructions,
                figure(1e3 * times.warm),
                figure(1e3 * times.llc.warm),
                figure(times.speedups()[0])
            ]
        });
    print_table("Least gain", &["kernel", "IR instructions", "gpuc ms", "warm llc -O2 ms", "times faster"], rows);

    let suites = |index| by_suite(&results).map(move |(label, suite)| (label, mean(suite, index)));
    let kernels = results.iter().map(|(workload, times)| (workload.label(), times.speedups()[0]));
    report.judge("Times faster than warm llc -O2, each suite", Goal::AtLeast(75.0), suites(0));
    report.judge("Times faster than warm llc -O2, each kernel", Goal::AtLeast(25.0), kernels);
    report.judge("Times faster than an llc -O2 process, each suite", Goal::AtLeast(30.0), suites(1));
    plot::write(&settings.plot, &results.iter().map(|(_, times)| times).collect::<Vec<_>>())?;
    println!("\nThe plot is in {}", settings.plot.display());
    Ok(())
}
