//! Triton's kernels at production sizes, beside Triton's own code. The script that comes with the kernels runs both.

use crate::report::{Goal, Report, figure, geometric_mean, print_table, row};
use crate::{Settings, clock, ours};
use anyhow::{Context, Result};
use serde_json::Value;
use std::process::Command;

/// Prints the rows of `compare.py` as JSON.
const SCRIPT: &str = "import sys, json, dataclasses, pathlib, compare
rows = compare.compare(pathlib.Path(sys.argv[1]), only=sys.argv[2], gpuc=sys.argv[3])
print(json.dumps([dataclasses.asdict(row) for row in rows]))";

/// A figure of the script, its name here, and its goals for the mean and for one kernel.
const MEASURES: [(&str, &str, Goal, Option<Goal>); 4] = [
    ("executed", "Instructions executed", Goal::AtMost(0.97), Some(Goal::AtMost(1.15))),
    ("cycles", "Hot loop's cycles by llvm-mca", Goal::AtMost(0.95), Some(Goal::AtMost(1.15))),
    ("stalls", "Stall cycles", Goal::AtMost(0.9), Some(Goal::AtMost(1.3))),
    ("occupancy", "Occupancy", Goal::AtLeast(1.0), None),
];

struct Kernel {
    processor: String,
    row: Value,
}

impl Kernel {
    fn label(&self) -> String {
        format!("{} {}", self.processor, self.row["name"].as_str().unwrap_or_default())
    }

    fn pair(&self, name: &str) -> Option<(f64, f64)> {
        self.row["gpuc"][name].as_f64().zip(self.row["peer"][name].as_f64())
    }

    fn ratio(&self, name: &str) -> Option<f64> {
        self.pair(name).map(|(ours, theirs)| ours.max(1.0) / theirs.max(1.0))
    }
}

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let root = settings.jit_kernels.clone().or(std::env::var_os("GPUC_JIT_KERNELS").map(Into::into));
    let root = root.context("name the built JIT kernels with --jit-kernels or GPUC_JIT_KERNELS")?;
    let scripts = gpuc_testing::shared("jit-kernels").context("the scripts of the JIT kernels are missing")?;
    let mut kernels = Vec::new();
    for processor in &settings.mcpu {
        let mut command = Command::new("python3");
        command.env("PYTHONPATH", &scripts).args(["-c", SCRIPT]).arg(root.join(processor));
        command.arg(format!("^triton/.*{}", settings.only)).arg(ours::program().get_program());
        let rows: Vec<Value> = serde_json::from_slice(&clock::run(&mut command)?.stdout)?;
        kernels.extend(rows.into_iter().map(|row| Kernel { processor: processor.clone(), row }));
    }
    for kernel in kernels.iter().filter(|it| !matches!(it.row["values"].as_str(), Some("same" | "close"))) {
        report.could_not_measure(&kernel.label(), &anyhow::anyhow!("{}", kernel.row["notes"]));
    }
    let rows = kernels.iter().map(|kernel| {
        let ratios = MEASURES.map(|(name, ..)| kernel.ratio(name).map_or(String::new(), figure));
        let scratch = kernel.pair("scratch").map_or(String::new(), |(ours, theirs)| format!("{ours} / {theirs}"));
        [row![kernel.label()], ratios.into(), row![scratch]].concat()
    });
    let header = ["kernel", "executed", "loop cycles", "stalls", "occupancy", "scratch"];
    print_table("Triton's kernels, as a share of its own code", &header, rows);
    for (name, title, of_mean, of_each) in MEASURES {
        let means = kernels.chunk_by(|first, second| first.processor == second.processor).map(|kernels| {
            (kernels[0].processor.clone(), geometric_mean(kernels.iter().filter_map(|kernel| kernel.ratio(name))))
        });
        report.judge(&format!("{title} against Triton, mean"), of_mean, means.filter(|(_, mean)| !mean.is_nan()));
        if let Some(goal) = of_each {
            let each = kernels.iter().filter_map(|kernel| Some((kernel.label(), kernel.ratio(name)?)));
            report.judge(&format!("{title} against Triton, each kernel"), goal, each);
        }
    }
    let scratch = kernels.iter().filter_map(|kernel| Some((kernel.label(), kernel.ratio("scratch")?)));
    report.judge("Scratch against Triton, each kernel", Goal::AtMost(1.2), scratch);
    Ok(())
}
