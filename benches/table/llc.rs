//! The peer: LLVM's code generator.

use crate::workloads::Workload;
use crate::{Settings, clock};
use anyhow::Result;
use std::path::Path;
use std::process::Command;

pub fn command(processor: &str, input: &Path, output: &Path) -> Command {
    let mut command = Command::new("llc-22");
    command.args(["-O2", "-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", &format!("-mcpu={processor}")]);
    command.arg(input).arg("-o").arg(output);
    command
}

/// The object of `llc-22 -O2`, from the cache if that is newer than the kernel.
pub fn object(settings: &Settings, workload: &Workload) -> Result<Vec<u8>> {
    let folder = settings.cache.join(&workload.processor).join(workload.suite);
    let path = folder.join(format!("{}.o", workload.name));
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    if modified(&path) < modified(&workload.path) {
        std::fs::create_dir_all(folder)?;
        clock::run(&mut command(&workload.processor, &workload.path, &path))?;
    }
    Ok(std::fs::read(path)?)
}

pub struct Times {
    pub process: f64,
    /// One more compilation in a running process.
    pub warm: f64,
}

/// The extra compilations take up to this many seconds, so that noise in the start-up is small beside them.
const REPEATED_SECONDS: f64 = 0.45;

pub fn time(workload: &Workload, samples: usize) -> Result<Times> {
    let mut command = command(&workload.processor, &workload.path, Path::new("/dev/null"));
    let mut process = clock::time_process(&mut command)?;
    let extra = (REPEATED_SECONDS / process).clamp(1.0, 15.0).floor();
    process = process.min(clock::least(samples - 1, || clock::time_process(&mut command))?);
    command.arg(format!("-time-compilations={}", extra + 1.0));
    let repeated = clock::least(samples, || clock::time_process(&mut command))?;
    Ok(Times { process, warm: (repeated - process) / extra })
}
