//! CPU time, in seconds, and peak memory.

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;
use std::process::{Command, Output};
use std::time::Duration;

/// Gives the CPU time that this thread spends on some work.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let now = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from);
    let start = now()?;
    let result = work()?;
    Ok(((now()? - start).as_secs_f64(), result))
}

/// Runs a program, which has to succeed.
pub fn run(command: &mut Command) -> Result<Output> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{:?} ended with {}: {}", command.get_program(), output.status, complaint.trim());
    Ok(output)
}

/// Gives the user and system time of a program.
pub fn time_process(command: &mut Command) -> Result<f64> {
    let now = || getrusage(UsageWho::RUSAGE_CHILDREN).map(|used| used.user_time() + used.system_time());
    let start = now()?;
    run(command)?;
    Ok((now()? - start).num_microseconds() as f64 / 1e6)
}

/// Other work on the machine only ever adds time, so the least of several samples is the best estimate.
pub fn least(samples: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..samples).try_fold(f64::INFINITY, |least, _| Ok(least.min(sample()?)))
}

/// The most KiB that a process holds at once. GNU `time` starts it, since a child of ours would inherit our peak.
pub fn peak_memory(command: &Command) -> Result<f64> {
    let output = run(Command::new("time").arg("--format=%M").arg(command.get_program()).args(command.get_args()))?;
    Ok(String::from_utf8(output.stderr)?.lines().last().context("`time` printed nothing")?.parse()?)
}
