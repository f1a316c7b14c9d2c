//! Guards the size and the registers of compiled kernels against regressions.
//!
//! `tests/quality/` records what each kernel took. A test fails if a kernel takes clearly more now, and passes
//! if it takes less. Run it with `UPDATE_GOLDENFILES=1` to record the present figures.

use gpuc::{Compiler, KernelStatistics, Options};
use std::collections::BTreeMap;
use std::path::PathBuf;

const PROCESSORS: [&str; 2] = ["gfx942", "gfx1100"];
const SUITES: [&str; 5] = ["darktable", "hashcat", "mandelbulber", "tinygrad", "triton"];
/// The kernels of each suite that are guarded. They are spread evenly over its names.
const SAMPLE: usize = 12;

/// A measure's name, how to read it, and the growth that is allowed in one kernel: a share, then a number.
type Measure = (&'static str, fn(&KernelStatistics) -> u32, f64, u32);
const MEASURES: [Measure; 4] = [
    ("code bytes", |kernel| kernel.code_bytes as u32, 0.05, 16),
    ("vector registers", |kernel| kernel.vector_registers, 0.1, 4),
    ("scalar registers", |kernel| kernel.scalar_registers, 0.1, 8),
    ("scratch bytes", |kernel| kernel.scratch_bytes, 0.1, 0),
];
/// The growth that is allowed in the geometric mean of each measure.
const MEAN_GROWTH: f64 = 0.01;

/// By processor and kernel, the value of each measure.
type Figures = BTreeMap<String, Vec<u32>>;

#[test]
fn examples_take_no_more_than_recorded() {
    let inputs = gpuc_testing::files(&gpuc_testing::project().join("examples"), "ir");
    guard(
        "examples",
        PROCESSORS.iter().flat_map(|&processor| inputs.iter().map(move |path| (processor, path.clone()))),
    );
}

#[test]
fn workloads_take_no_more_than_recorded() {
    let Some(root) = gpuc_testing::workloads() else { return };
    let inputs = PROCESSORS.into_iter().flat_map(|processor| SUITES.map(|suite| (processor, suite))).flat_map(
        |(processor, suite)| {
            let files = gpuc_testing::files(&root.join(processor).join(suite), "ll");
            let step = files.len().div_ceil(SAMPLE);
            files.into_iter().step_by(step).map(move |path| (processor, path))
        },
    );
    guard("workloads", inputs);
}

fn guard(name: &str, inputs: impl Iterator<Item = (&'static str, PathBuf)>) {
    let present: Figures = inputs.flat_map(|(processor, path)| measure(processor, &path)).collect();
    let record = gpuc_testing::project().join(format!("tests/quality/{name}.tsv"));
    if std::env::var_os("UPDATE_GOLDENFILES").is_some() {
        return std::fs::write(record, print(&present)).unwrap();
    }
    let found = regressions(&parse(&std::fs::read_to_string(record).unwrap()), &present);
    assert!(found.is_empty(), "if this is meant, run again with UPDATE_GOLDENFILES=1:\n{}", found.join("\n"));
}

fn measure(processor: &str, path: &std::path::Path) -> Figures {
    let output = Compiler::new(Options::new().processor(processor)).compile_text(std::fs::read(path).unwrap());
    let kernels = output.unwrap_or_else(|error| panic!("{}: {error}", path.display())).kernels;
    let label =
        |kernel: &KernelStatistics| format!("{processor} {} {}", path.file_stem().unwrap().display(), kernel.name);
    kernels.iter().map(|kernel| (label(kernel), MEASURES.map(|(_, read, ..)| read(kernel)).into())).collect()
}

fn regressions(recorded: &Figures, present: &Figures) -> Vec<String> {
    if !recorded.keys().eq(present.keys()) {
        return vec!["the kernels are not the recorded ones".into()];
    }
    let mut found = Vec::new();
    for (index, (name, _, share, slack)) in MEASURES.into_iter().enumerate() {
        let mut growth = 0.0;
        for ((kernel, before), now) in recorded.iter().zip(present.values()) {
            let (before, now) = (before[index], now[index]);
            growth += (f64::from(now.max(1)) / f64::from(before.max(1))).ln();
            if f64::from(now) > f64::from(before) * (1.0 + share) + f64::from(slack) {
                found.push(format!("{kernel}: {now} {name}, up from {before}"));
            }
        }
        let mean = (growth / present.len() as f64).exp_m1();
        if mean > MEAN_GROWTH {
            found.push(format!("{name} are up by {:.1}% on average", 100.0 * mean));
        }
    }
    found
}

fn print(figures: &Figures) -> String {
    let row = |(kernel, values): (&String, &Vec<u32>)| {
        values.iter().fold(kernel.clone(), |row, value| format!("{row}\t{value}")) + "\n"
    };
    format!("kernel\t{}\n", MEASURES.map(|(name, ..)| name).join("\t")) + &figures.iter().map(row).collect::<String>()
}

fn parse(text: &str) -> Figures {
    let rows = text.lines().skip(1).map(|line| line.split_once('\t').unwrap());
    rows.map(|(kernel, values)| (kernel.into(), values.split('\t').map(|value| value.parse().unwrap()).collect()))
        .collect()
}

#[test]
fn the_guard_sees_growth_in_one_kernel_and_in_the_mean() {
    let figures = |bytes: u32, scratch: u32| Figures::from([("k".into(), vec![bytes, 10, 10, scratch])]);
    let recorded = parse(&print(&figures(1000, 0)));
    assert!(regressions(&recorded, &figures(900, 0)).is_empty());
    assert_eq!(regressions(&recorded, &figures(1030, 0)), ["code bytes are up by 3.0% on average"]);
    assert_eq!(regressions(&recorded, &figures(1000, 4))[0], "k: 4 scratch bytes, up from 0");
}
