//! Measures gpuc beside `llc-22` and Mesa's ACO, and prints one table of targets and results.
//!
//! Every time is CPU time, and every ratio is taken within one run. `docs/benchmarks.md` gives the method.

mod aco;
mod allocators;
mod clock;
mod code;
mod execution;
mod hosts;
mod jit;
mod llc;
mod ours;
mod plot;
mod processes;
mod quality;
mod random;
mod raw;
mod report;
mod resources;
mod scaling;
mod speed;
mod workloads;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use report::Report;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Row {
    /// Instructions, registers, occupancy and scratch, beside llc's.
    Quality,
    /// gpuc's time in each stage.
    Stages,
    /// Compile time beside llc's, warm and as a whole process.
    Speed,
    /// Start-up, peak memory and `-j 2`.
    Processes,
    /// Time from IR in memory, beside ACO's.
    Aco,
    /// Time, memory and code for ten times the input.
    Scaling,
    /// What `--verify` adds to the time for kernels with many live values.
    Verify,
    /// Instructions executed and stall cycles in the emulator, beside llc's.
    Execution,
    /// Triton's kernels at production sizes, beside Triton's own code.
    Jit,
    /// The scalar file by regalloc2, beside gpuc's own allocator.
    Allocators,
    /// Instructions for random control flow, beside llc's.
    Random,
    /// Code and compile time for the raw IR of Triton and tinygrad, beside the hosts' own.
    Raw,
    /// What the optimiser adds to the time for input that is optimised already.
    Overhead,
}

/// Measures gpuc beside llc-22 and Mesa's ACO.
#[derive(Parser)]
struct Settings {
    /// The rows to measure [default: all]
    rows: Vec<Row>,
    /// The folder of built workloads, which holds MCPU/SUITE/KERNEL.ll [default: $GPUC_WORKLOADS]
    #[arg(long)]
    workloads: Option<PathBuf>,
    /// The folder of the hosts' built kernels, which holds MCPU/HOST/KERNEL.ll [default: $GPUC_JIT_KERNELS]
    #[arg(long)]
    jit_kernels: Option<PathBuf>,
    /// The processors to compile for
    #[arg(long, default_values = ["gfx942", "gfx1100"])]
    mcpu: Vec<String>,
    /// Only the kernels whose SUITE/NAME, and the scaling shapes whose name, contains this
    #[arg(long, default_value = "")]
    only: String,
    /// Time and emulate fewer kernels of each suite, and measure fewer random kernels
    #[arg(long)]
    quick: bool,
    /// The instructions in the largest scaling input
    #[arg(long, default_value_t = 1_000_000)]
    largest: usize,
    /// How many of the worst kernels and mnemonics to list
    #[arg(long, default_value_t = 5)]
    worst: usize,
    /// Where llc's objects are kept from run to run, and the scaling inputs are left
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/llc"))]
    cache: PathBuf,
    /// Where the ACO peer is built
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/aco"))]
    aco: PathBuf,
    /// Where to write the plot of compile time against kernel size
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/compile-time.svg"))]
    plot: PathBuf,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let settings = Settings::parse();
    if cfg!(debug_assertions) {
        eprintln!("This build has assertions on, so its times say little.");
    }
    let mut report = Report::default();
    for &row in if settings.rows.is_empty() { Row::value_variants() } else { &settings.rows } {
        let measure = match row {
            Row::Quality => quality::measure,
            Row::Stages => speed::measure_stages,
            Row::Speed => speed::measure,
            Row::Processes => processes::measure,
            Row::Aco => aco::measure,
            Row::Scaling => scaling::measure,
            Row::Verify => scaling::measure_verification,
            Row::Execution => execution::measure,
            Row::Jit => jit::measure,
            Row::Allocators => allocators::measure,
            Row::Random => random::measure,
            Row::Raw => raw::measure,
            Row::Overhead => raw::measure_overhead,
        };
        if let Err(error) = measure(&settings, &mut report) {
            report.could_not_measure(row.to_possible_value().unwrap_or_default().get_name(), &error);
        }
    }
    report.finish()
}
