//! The code for Triton's kernels after LLVM's optimiser, beside Triton's own.

use crate::Settings;
use crate::hosts::{self, Input, Measure};
use crate::report::{Goal, Report, figure, geometric_mean, print_table, row};
use anyhow::Result;

/// With the goals for the mean and for one kernel.
const MEASURES: [(&str, Measure, Option<Goal>, Option<Goal>); 5] = [
    ("executed", |figures| figures.executed, Some(Goal::AtMost(0.97)), Some(Goal::AtMost(1.15))),
    ("loop cycles", |figures| figures.cycles, Some(Goal::AtMost(0.95)), Some(Goal::AtMost(1.15))),
    ("stalls", |figures| figures.stalls, Some(Goal::AtMost(0.9)), Some(Goal::AtMost(1.3))),
    ("occupancy", |figures| Some(figures.occupancy), Some(Goal::AtLeast(1.0)), None),
    ("scratch", |figures| Some(figures.scratch), None, Some(Goal::AtMost(1.2))),
];

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    for processor in &settings.mcpu {
        let kernels =
            hosts::compare(settings, report, processor, Input::Optimized, &format!("^triton/.*{}", settings.only))?;
        let rows = kernels.iter().map(|kernel| {
            let ratios = MEASURES.map(|(_, measure, ..)| kernel.ratio(measure).map(figure).unwrap_or_default());
            [row![kernel.name], ratios.into()].concat()
        });
        let header = [&["kernel"], &MEASURES.map(|(name, ..)| name)[..]].concat();
        print_table(&format!("Triton's kernels on {processor}, as a share of its own code"), &header, rows);
        for (name, measure, for_mean, for_each) in MEASURES {
            let ratios: Vec<_> = kernels.iter().filter_map(|it| Some((it.name.clone(), it.ratio(measure)?))).collect();
            if let Some(goal) = for_mean.filter(|_| !ratios.is_empty()) {
                let mean = (format!("{} kernels", ratios.len()), geometric_mean(ratios.iter().map(|ratio| ratio.1)));
                report.judge(&format!("Triton on {processor}: {name}, mean"), goal, [mean]);
            }
            if let Some(goal) = for_each.filter(|_| !ratios.is_empty()) {
                report.judge(&format!("Triton on {processor}: {name}, each kernel"), goal, ratios);
            }
        }
    }
    Ok(())
}
