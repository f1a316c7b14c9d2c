//! Instructions, registers, occupancy and scratch of the workloads, beside llc's.

use crate::code::Code;
use crate::report::{Goal, Report, figure, geometric_mean, greatest, print_table, progress, row};
use crate::workloads::{self, Workload, by_suite};
use crate::{Settings, llc, ours};
use anyhow::Result;
use std::collections::BTreeMap;

pub struct Pair {
    pub ours: Code,
    pub llc: Code,
}

impl Pair {
    /// Each item is our object and llc's, all for one processor.
    pub fn of_all(objects: &[[Vec<u8>; 2]]) -> Result<Vec<Self>> {
        let [ours, llc] = [0, 1].map(|side| Code::of_all(objects.iter().map(|pair| &pair[side][..])));
        Ok(ours?.into_iter().zip(llc?).map(|(ours, llc)| Self { ours, llc }).collect())
    }

    pub fn ratio(&self, of: impl Fn(&Code) -> u32) -> f64 {
        f64::from(of(&self.ours).max(1)) / f64::from(of(&self.llc).max(1))
    }

    fn both(&self, of: impl Fn(&Code) -> u32) -> String {
        format!("{} / {}", of(&self.ours), of(&self.llc))
    }

    fn loses_occupancy(&self) -> bool {
        self.ours.resources.occupancy < self.llc.resources.occupancy
    }

    fn adds_scratch(&self) -> bool {
        self.ours.resources.scratch_bytes > 0 && self.llc.resources.scratch_bytes == 0
    }
}

type Results<'a> = [(&'a Workload, Pair)];

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let workloads = workloads::all(settings)?;
    let bar = progress("Compiling the workloads", workloads.len());
    let mut results = Vec::new();
    for workloads in workloads.chunk_by(|first, second| first.processor == second.processor) {
        let compile = |workload| {
            let objects = ours::object(workload).and_then(|ours| Ok([ours, llc::object(settings, workload)?]));
            Some((workload, report.unless_failed(&workload.label(), objects)?))
        };
        let (compiled, objects): (Vec<_>, Vec<_>) =
            workloads.iter().inspect(|_| bar.inc(1)).filter_map(compile).unzip();
        results.extend(compiled.into_iter().zip(Pair::of_all(&objects)?));
    }
    drop(bar);
    print_suites(&results);
    print_kernels("Most instructions", greatest(&results, settings.worst, |(_, pair)| pair.ratio(Code::instructions)));
    let mut crowded = greatest(&results, usize::MAX, |(_, pair)| {
        f64::from(pair.adds_scratch()) - pair.ratio(|code| code.resources.occupancy)
    });
    crowded.retain(|(_, pair)| pair.loses_occupancy() || pair.adds_scratch());
    print_kernels("Lower occupancy or more scratch", crowded.into_iter().take(settings.worst));
    print_mnemonics(settings, &results);
    judge(settings, report, &results);
    Ok(())
}

fn mean(suite: &Results, of: impl Fn(&Code) -> u32) -> f64 {
    geometric_mean(suite.iter().map(|(_, pair)| pair.ratio(&of)))
}

fn print_suites(results: &Results) {
    let header = ["suite", "kernels", "instructions", "worst", "vector registers", "lower occupancy", "new scratch"];
    let rows = by_suite(results).map(|(label, suite)| {
        let count = |which: fn(&Pair) -> bool| suite.iter().filter(|(_, pair)| which(pair)).count();
        let worst = suite.iter().map(|(_, pair)| pair.ratio(Code::instructions)).fold(0.0, f64::max);
        let [instructions, registers] =
            [mean(suite, Code::instructions), mean(suite, |code| code.resources.vector_registers)];
        row![
            label,
            suite.len(),
            figure(instructions),
            figure(worst),
            figure(registers),
            count(Pair::loses_occupancy),
            count(Pair::adds_scratch)
        ]
    });
    print_table("Code, as a share of llc -O2's", &header, rows);
}

fn print_kernels<'a>(title: &str, results: impl IntoIterator<Item = &'a (&'a Workload, Pair)>) {
    let header = ["kernel", "ratio", "instructions", "vector registers", "scalar registers", "occupancy", "scratch"];
    let rows = results.into_iter().map(|(workload, pair)| {
        row![
            workload.label(),
            figure(pair.ratio(Code::instructions)),
            pair.both(Code::instructions),
            pair.both(|code| code.resources.vector_registers),
            pair.both(|code| code.resources.scalar_registers),
            pair.both(|code| code.resources.occupancy),
            pair.both(|code| code.resources.scratch_bytes),
        ]
    });
    print_table(&format!("{title} (gpuc / llc)"), &header, rows);
}

/// Shows where a difference in size comes from.
fn print_mnemonics(settings: &Settings, results: &Results) {
    let rows = by_suite(results).map(|(label, suite)| {
        let mut excess = BTreeMap::<&str, f64>::new();
        for (_, pair) in suite {
            let percent = 100.0 / f64::from(pair.llc.instructions()) / suite.len() as f64;
            for (code, weight) in [(&pair.ours, percent), (&pair.llc, -percent)] {
                code.mnemonics
                    .iter()
                    .for_each(|(name, &count)| *excess.entry(name).or_default() += weight * f64::from(count));
            }
        }
        let excess: Vec<_> = excess.into_iter().collect();
        let [more, fewer] = [1.0, -1.0].map(|sign| {
            let listed = greatest(&excess, settings.worst, |&(_, percent)| sign * percent).into_iter();
            let listed = listed.filter(|&&(_, percent)| sign * percent > 0.0);
            listed.map(|(name, percent)| format!("{name} {percent:+.1}")).collect::<Vec<_>>().join("\n")
        });
        row![label, more, fewer]
    });
    print_table("Mnemonics, in percent of llc's instructions", &["suite", "gpuc has more", "gpuc has fewer"], rows);
}

fn judge(settings: &Settings, report: &mut Report, results: &Results) {
    let suites = by_suite(results).map(|(label, suite)| (label, mean(suite, Code::instructions)));
    report.judge("Instructions against llc -O2, each suite", Goal::AtMost(1.05), suites);
    let kernels = results.iter().map(|(workload, pair)| (workload.label(), pair.ratio(Code::instructions)));
    report.judge("Instructions against llc -O2, each kernel", Goal::AtMost(1.5), kernels);
    let count = |processor: &String, which: &dyn Fn(&Pair) -> bool| {
        results.iter().filter(|(workload, pair)| workload.processor == *processor && which(pair)).count() as f64
    };
    let share = |name: &String| 100.0 * count(name, &|pair| !pair.loses_occupancy()) / count(name, &|_| true);
    let processors = || settings.mcpu.iter();
    report.judge(
        "Kernels with llc's occupancy or more, %",
        Goal::AtLeast(95.0),
        processors().map(|name| (name.clone(), share(name))),
    );
    let scratch = processors().map(|name| (name.clone(), count(name, &Pair::adds_scratch)));
    report.judge("Kernels with scratch where llc has none", Goal::AtMost(0.0), scratch);
}
