//! The kernels of Triton and tinygrad at production sizes. The script that comes with them runs gpuc's code and the host's.

use crate::report::Report;
use crate::{Settings, clock, ours};
use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use std::path::PathBuf;
use std::process::Command;

const PRINT_ROWS: &str = "import compare, dataclasses, json, pathlib, sys
rows = compare.compare(pathlib.Path(sys.argv[1]), sys.argv[2] == 'true', sys.argv[3], sys.argv[4])
print(json.dumps([dataclasses.asdict(row) for row in rows]))";

/// Which form of its kernels Triton hands over. tinygrad's are always raw.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Optimized,
    Raw,
}

#[derive(Deserialize)]
pub struct Figures {
    pub seconds: f64,
    pub scratch: f64,
    pub occupancy: f64,
    pub cycles: Option<f64>,
    pub executed: Option<f64>,
    pub stalls: Option<f64>,
}

pub type Measure = fn(&Figures) -> Option<f64>;

#[derive(Deserialize)]
pub struct Kernel {
    pub host: String,
    pub name: String,
    pub gpuc: Option<Figures>,
    pub peer: Figures,
    values: String,
    notes: Vec<String>,
}

impl Kernel {
    /// gpuc's figure as a share of the host's.
    pub fn ratio(&self, measure: Measure) -> Option<f64> {
        Some(measure(self.gpuc.as_ref()?)?.max(1.0) / measure(&self.peer)?.max(1.0))
    }
}

pub fn folder(settings: &Settings, processor: &str) -> Result<PathBuf> {
    let root = settings.jit_kernels.clone().or(std::env::var_os("GPUC_JIT_KERNELS").map(PathBuf::from));
    Ok(root.context("name the built kernels of the hosts with --jit-kernels or GPUC_JIT_KERNELS")?.join(processor))
}

/// The kernels whose `HOST/NAME` matches `pattern`. One that does not run, or gives other values, is reported and left out.
pub fn compare(
    settings: &Settings,
    report: &mut Report,
    processor: &str,
    input: Input,
    pattern: &str,
) -> Result<Vec<Kernel>> {
    let scripts = gpuc_testing::shared("jit-kernels").context("the scripts of the hosts' kernels are missing")?;
    let mut python = Command::new("python3");
    python.env("PYTHONPATH", scripts).args(["-B", "-c", PRINT_ROWS]).arg(folder(settings, processor)?);
    python.args([&(input == Input::Raw).to_string(), pattern]).arg(ours::program().get_program());
    let mut kernels: Vec<Kernel> = serde_json::from_slice(&clock::run(&mut python)?.stdout)?;
    let fails = |kernel: &mut Kernel| {
        kernel.values == "DIFFER" || kernel.gpuc.as_ref().is_none_or(|own| own.executed.is_none())
    };
    for kernel in kernels.extract_if(.., fails) {
        let label = format!("{processor} {}/{}", kernel.host, kernel.name);
        report.could_not_measure(&label, &anyhow!("values {}; {}", kernel.values, kernel.notes.join("; ")));
    }
    Ok(kernels)
}
