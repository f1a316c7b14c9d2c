//! Instructions executed and stall cycles in the emulator, beside those of llc's objects on the same inputs.

#[path = "../../tests/suite/workloads/recipes/mod.rs"]
#[expect(dead_code, reason = "the tests compare the results, and this counts only")]
mod recipes;

use crate::report::{Goal, Report, figure, geometric_mean, greatest, print_table, progress, row};
use crate::workloads::{self, Workload, by_suite};
use crate::{Settings, llc, ours};
use anyhow::Result;
use gpuc_emulator::{CodeObject, Statistics};
use indicatif::ProgressIterator;

/// The kernels of each suite that `--quick` runs.
const QUICK_SAMPLE: usize = 12;

type Count = fn(&Statistics) -> u64;
/// Each with its bounds for a suite and for one kernel.
const MEASURES: [(&str, Count, [f64; 2]); 2] = [
    ("Instructions executed", Statistics::instructions, [0.97, 1.25]),
    ("Stall cycles", Statistics::stall_cycles, [0.95, 2.0]),
];

struct Runs {
    ours: Statistics,
    llc: Statistics,
}

impl Runs {
    /// `None` if there are no inputs on which llc's object runs.
    fn of(settings: &Settings, workload: &Workload) -> Result<Option<Self>> {
        let Ok((recipe, llc)) = recipes::find(&workload.path, &CodeObject::load(&llc::object(settings, workload)?)?)
        else {
            return Ok(None);
        };
        let ours = CodeObject::load(&ours::object(workload)?)?.run(&recipe.kernel, recipe.launch)?;
        Ok(Some(Self { ours: ours.statistics, llc: llc.statistics }))
    }

    fn ratio(&self, count: Count) -> f64 {
        count(&self.ours).max(1) as f64 / count(&self.llc).max(1) as f64
    }
}

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let all = workloads::all(settings)?;
    let workloads = if settings.quick { workloads::sample(&all, QUICK_SAMPLE) } else { all };
    let run =
        |workload| Some((workload, report.unless_failed(&Workload::label(workload), Runs::of(settings, workload))??));
    let results: Vec<_> =
        workloads.iter().progress_with(progress("Emulating", workloads.len())).filter_map(run).collect();
    let mean = |suite: &[(_, Runs)], count| geometric_mean(suite.iter().map(|(_, runs)| runs.ratio(count)));
    let rows = by_suite(&results).map(|(label, suite)| {
        let tried = workloads.iter().filter(|workload| workload.suite_label() == label).count();
        let [instructions, stalls] = MEASURES.map(|(_, count, _)| figure(mean(suite, count)));
        row![label, format!("{} of {tried}", suite.len()), instructions, stalls]
    });
    print_table(
        "Execution, as a share of llc -O2's",
        &["suite", "kernels that run", "instructions", "stall cycles"],
        rows,
    );
    for (name, count, [bound, each]) in MEASURES {
        let worst = greatest(&results, settings.worst, |(_, runs)| runs.ratio(count)).into_iter();
        let rows = worst.map(|(workload, runs)| {
            row![workload.label(), figure(runs.ratio(count)), count(&runs.ours), count(&runs.llc)]
        });
        print_table(&format!("{name}, worst kernels"), &["kernel", "ratio", "gpuc", "llc"], rows);
        let suites = by_suite(&results).map(|(label, suite)| (label, mean(suite, count)));
        report.judge(&format!("{name} against llc -O2, each suite"), Goal::AtMost(bound), suites);
        let kernels = results.iter().map(|(workload, runs)| (workload.label(), runs.ratio(count)));
        report.judge(&format!("{name} against llc -O2, each kernel"), Goal::AtMost(each), kernels);
    }
    Ok(())
}
