//! The optimiser: code and time for the raw IR of Triton and tinygrad, and what it costs on input that is optimised.

use crate::hosts::{self, Input, Kernel, Measure};
use crate::report::{Goal, Report, figure, geometric_mean, print_table, row};
use crate::workloads::{self, by_suite};
use crate::{Settings, clock};
use anyhow::Result;
use gpuc::{Compiler, FpContract, Options};
use std::path::Path;

const SAMPLES: usize = 5;

/// With the host, and the most for the mean and for any kernel.
const MEASURES: [(&str, &str, Measure, f64, f64); 4] = [
    ("tinygrad", "instructions executed", |figures| figures.executed, 0.97, 1.2),
    ("tinygrad", "stall cycles", |figures| figures.stalls, 0.95, 1.5),
    ("triton", "instructions executed", |figures| figures.executed, 1.0, 1.2),
    ("triton", "llvm-mca's cycles", |figures| figures.cycles, 1.0, 1.2),
];

/// How many times as long the host's optimiser and code generator take as the library.
fn speedup(kernel: &Kernel, folder: &Path, processor: &str) -> Result<f64> {
    let options = Options::new().processor(processor);
    let (options, suffix) = match &*kernel.host {
        "triton" => (options.fp_contract(FpContract::Fast), "raw.ll"),
        _ => (options.attributes("+cumode"), "ll"),
    };
    let text = std::fs::read_to_string(folder.join(&kernel.host).join(format!("{}.{suffix}", kernel.name)))?;
    Ok(kernel.peer.seconds / seconds(&Compiler::new(options), &text)?)
}

fn seconds(compiler: &Compiler, text: &str) -> Result<f64> {
    clock::least(SAMPLES, || Ok(clock::time(|| Ok(compiler.compile_text(text)?))?.0))
}

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    for processor in &settings.mcpu {
        let folder = hosts::folder(settings, processor)?;
        let timed = |kernel| speedup(&kernel, &folder, processor).map(|speedup| (kernel, speedup));
        let kernels = hosts::compare(settings, report, processor, Input::Raw, &settings.only)?;
        judge(report, processor, &kernels.into_iter().map(timed).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn judge(report: &mut Report, processor: &str, kernels: &[(Kernel, f64)]) {
    let rows = kernels.iter().map(|(kernel, speedup)| {
        let [executed, stalls, _, cycles] = MEASURES.map(|row| kernel.ratio(row.2).map(figure).unwrap_or_default());
        row![format!("{}/{}", kernel.host, kernel.name), executed, stalls, cycles, figure(*speedup)]
    });
    let header = ["kernel", "executed", "stalls", "cycles", "times as fast to compile"];
    print_table(&format!("Raw IR on {processor}, as a share of the host's code"), &header, rows);
    let of_host = |host: &'static str| kernels.iter().filter(move |(kernel, _)| kernel.host == host);
    for (host, name, measure, for_mean, for_any) in MEASURES {
        let ratios: Vec<_> = of_host(host).filter_map(|(it, _)| Some((it.name.clone(), it.ratio(measure)?))).collect();
        let mean = (!ratios.is_empty()).then(|| (String::new(), geometric_mean(ratios.iter().map(|ratio| ratio.1))));
        report.judge(&format!("Raw {host} on {processor}: {name}, mean"), Goal::AtMost(for_mean), mean);
        report.judge(&format!("Raw {host} on {processor}: {name}, each kernel"), Goal::AtMost(for_any), ratios);
    }
    let lean = kernels.iter().filter(|(kernel, _)| kernel.peer.scratch == 0.0);
    let scratch = lean.filter_map(|(kernel, _)| Some((kernel.name.clone(), kernel.gpuc.as_ref()?.scratch)));
    report.judge(&format!("Raw IR on {processor}: scratch where the host has none"), Goal::AtMost(0.0), scratch);
    let hosts = ["tinygrad", "triton"].into_iter().filter(|host| of_host(host).next().is_some());
    let speedups = hosts.map(|host| (host.to_owned(), geometric_mean(of_host(host).map(|(_, speedup)| *speedup))));
    report.judge(&format!("Raw IR on {processor}: times as fast as the host's LLVM"), Goal::AtLeast(75.0), speedups);
}

/// The workloads have been optimised already.
pub fn measure_overhead(settings: &Settings, report: &mut Report) -> Result<()> {
    let workloads = workloads::sample(&workloads::all(settings)?, if settings.quick { 4 } else { usize::MAX });
    let ratio = |workload: &workloads::Workload| -> Result<f64> {
        let compiler = |optimize| Compiler::new(Options::new().processor(&workload.processor).optimize(optimize));
        Ok(seconds(&compiler(true), &workload.text)? / seconds(&compiler(false), &workload.text)?)
    };
    let results = workloads.iter().map(|workload| Ok((workload, ratio(workload)?))).collect::<Result<Vec<_>>>()?;
    let suites = by_suite(&results).map(|(label, suite)| (label, geometric_mean(suite.iter().map(|result| result.1))));
    report.judge("Time for optimised input against -O0, each suite", Goal::AtMost(1.05), suites);
    Ok(())
}
