//! The scalar file by regalloc2, beside gpuc's own allocator, on the kernels that spill scalars and on the others.

use crate::Settings;
use crate::report::{Report, figure, geometric_mean, print_table, progress, row};
use crate::workloads::{self, Workload};
use anyhow::Result;
use gpuc::{Compiler, KernelStatistics, Options, ScalarAllocator};
use indicatif::ProgressIterator;

/// The kernels of each suite that `--quick` compiles.
const QUICK_SAMPLE: usize = 30;

fn compile(workload: &Workload, allocator: ScalarAllocator) -> Result<KernelStatistics> {
    let compiler = Compiler::new(Options::new().processor(&workload.processor).scalar_allocator(allocator));
    Ok(compiler.compile_text(&workload.text)?.kernels.swap_remove(0))
}

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let all = workloads::all(settings)?;
    let workloads = if settings.quick { workloads::sample(&all, QUICK_SAMPLE) } else { all };
    let both = |workload: &Workload| {
        let [own, other] = [ScalarAllocator::Own, ScalarAllocator::Regalloc2].map(|it| compile(workload, it));
        report.unless_failed(&workload.label(), own.and_then(|own| Ok([own, other?])))
    };
    let results: Vec<_> =
        workloads.iter().progress_with(progress("Allocating", workloads.len())).filter_map(both).collect();
    let rows = [("spill scalars", true), ("spill none", false)].map(|(name, spills)| {
        let kernels = results.iter().filter(|[own, _]| (own.scalar_spills > 0) == spills);
        let mean = |of: fn(&KernelStatistics) -> f64| {
            figure(geometric_mean(kernels.clone().map(|[own, other]| of(other) / of(own))))
        };
        let shorter = kernels.clone().filter(|[own, other]| other.instructions < own.instructions).count();
        let seconds =
            |it: &KernelStatistics| it.stages.iter().filter(|it| it.name == "allocate").map(|it| it.seconds).sum();
        row![name, kernels.clone().count(), mean(|it| it.instructions as f64), shorter, mean(seconds)]
    });
    let header = ["kernels that", "count", "instructions", "shorter with regalloc2", "time to allocate"];
    print_table("regalloc2, as a share of gpuc's own allocator", &header, rows);
    Ok(())
}
