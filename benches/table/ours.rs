//! gpuc, as a library and as a program, always with its default settings.

use crate::clock;
use crate::workloads::Workload;
use anyhow::{Context, Result};
use gpuc::{Compiler, Options};
use std::path::Path;
use std::process::Command;

/// The program that was built with this benchmark, or another that `GPUC` names.
pub fn program() -> Command {
    Command::new(std::env::var_os("GPUC").unwrap_or(env!("CARGO_BIN_EXE_gpuc").into()))
}

pub fn command(processor: &str, input: &Path, output: &Path) -> Command {
    let mut command = program();
    command.arg(input).args(["--mcpu", processor, "-o"]).arg(output);
    command
}

fn compiler(processor: &str) -> Compiler {
    Compiler::new(Options::new().processor(processor))
}

pub fn compile(text: &str, processor: &str) -> Result<Vec<u8>> {
    Ok(compiler(processor).compile_text(text)?.bytes)
}

pub fn object(workload: &Workload) -> Result<Vec<u8>> {
    compile(&workload.text, &workload.processor)
}

/// This includes verifying the IR and writing the object, which the peer's time does not.
pub fn time_from_memory(text: &str, processor: &str, samples: usize) -> Result<f64> {
    let (compiler, module) = (compiler(processor), gpuc::read(text)?);
    clock::least(samples, || Ok(clock::time(|| Ok(compiler.compile(&module)?))?.0))
}

/// The instructions and phis of a workload, as lines of its text.
pub fn instruction_count(workload: &Workload) -> usize {
    let is_instruction = |line: &&str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']', ';']));
    workload.text.lines().filter(is_instruction).count()
}

/// The seconds of each stage, in order.
pub struct Stages(pub Vec<(String, f64)>);

impl Stages {
    /// The least time of each stage over some compilations.
    pub fn least(workload: &Workload, samples: usize) -> Result<Self> {
        let mut least = Self::sample(workload)?;
        for _ in 1..samples {
            least.0.iter_mut().zip(Self::sample(workload)?.0).for_each(|(least, other)| least.1 = least.1.min(other.1));
        }
        Ok(least)
    }

    fn sample(workload: &Workload) -> Result<Self> {
        let (reading, _) = clock::time(|| Ok(gpuc::read(&workload.text)?))?;
        let (all, output) = clock::time(|| Ok(compiler(&workload.processor).compile_text(&workload.text)?))?;
        let own =
            output.kernels.iter().flat_map(|kernel| &kernel.stages).map(|stage| (stage.name.into(), stage.seconds));
        let mut stages = Self([("read".into(), reading)].into_iter().chain(own).collect());
        stages.0.push(("object and the rest".into(), (all - stages.total()).max(0.0)));
        Ok(stages)
    }

    /// From the file that `--stats` wrote for one kernel.
    pub fn read(path: &Path) -> Result<Self> {
        let statistics: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
        let stages = statistics["kernels"][0]["stages"].as_array().context("the statistics list no stages")?;
        let stage = |stage: &serde_json::Value| Some((stage["name"].as_str()?.into(), stage["seconds"].as_f64()?));
        stages.iter().map(stage).collect::<Option<_>>().map(Self).context("a stage has no name or time")
    }

    pub fn of(&self, name: &str) -> f64 {
        self.0.iter().filter(|stage| stage.0 == name).map(|stage| stage.1).sum()
    }

    pub fn total(&self) -> f64 {
        self.0.iter().map(|stage| stage.1).sum()
    }
}
