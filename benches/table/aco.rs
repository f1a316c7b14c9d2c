//! Time from IR in memory to machine code, beside that of Mesa's ACO on the same kernels.
//!
//! `../shared/peers/aco/run.sh` builds the kernels and a program that times ACO inside RADV. It is run once; the
//! timing is done again in each run.

use crate::report::{Goal, Report, figure, geometric_mean, print_table, progress, row};
use crate::{Settings, clock, ours};
use anyhow::{Context, Result, bail};
use indicatif::ProgressIterator;
use std::path::{Path, PathBuf};
use std::process::Command;

const KERNELS: [&str; 6] = ["empty", "saxpy", "mandelbrot", "nested", "nested_big", "straight_big"];
const PROCESSOR: &str = "gfx1100";
/// RADV's names for it, in newer and older versions.
const FAMILIES: [&str; 2] = ["navi31", "gfx1100"];
const SAMPLES: usize = 15;

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let folder = &settings.aco;
    if !folder.join("times.tsv").exists() {
        eprintln!("Building the ACO peer in {}. It takes a few minutes, once.", folder.display());
        clock::run(
            Command::new(gpuc_testing::project().join("../shared/peers/aco/run.sh")).arg(folder).env("ROUNDS", "1"),
        )?;
    }
    let drivers: Vec<_> =
        [PathBuf::from("/"), folder.join("mesa-backports")].into_iter().filter(|root| root.is_dir()).collect();
    let (mut rows, mut speedups) = (Vec::new(), Vec::new());
    for kernel in KERNELS.into_iter().progress_with(progress("Timing ACO", KERNELS.len())) {
        let text = std::fs::read_to_string(folder.join(format!("{kernel}.{PROCESSOR}.ll")))?;
        let ours = ours::time_from_memory(&text, PROCESSOR, SAMPLES)?;
        for root in &drivers {
            let (driver, aco) = time_aco(folder, root, kernel)?;
            rows.push(row![kernel, driver, figure(1e6 * ours), figure(1e6 * aco), figure(aco / ours)]);
            speedups.push((format!("{kernel}, {driver}"), aco / ours));
        }
    }
    print_table("From IR in memory, for gfx1100", &["kernel", "driver", "gpuc µs", "ACO µs", "times faster"], rows);
    let mean = geometric_mean(speedups.iter().map(|speedup| speedup.1));
    report.judge("Times faster than ACO, mean", Goal::AtLeast(1.5), [(String::new(), mean)]);
    report.judge("Times faster than ACO, each kernel", Goal::AtLeast(1.0), speedups);
    Ok(())
}

/// Gives the name of the driver that is installed under `root`, and its least time.
fn time_aco(folder: &Path, root: &Path, kernel: &str) -> Result<(String, f64)> {
    let machine = std::env::consts::ARCH;
    let manifests = gpuc_testing::files(&root.join("usr/share/vulkan/icd.d"), "json");
    let manifest =
        manifests.iter().find(|path| path.to_string_lossy().contains("radeon_icd")).context("RADV is missing")?;
    let mut command = Command::new(folder.join("pipeline_time"));
    command.arg(folder.join(format!("{kernel}.spv"))).arg(SAMPLES.to_string());
    command.env("VK_ICD_FILENAMES", manifest).env("LD_LIBRARY_PATH", root.join(format!("usr/lib/{machine}-linux-gnu")));
    command.envs([
        ("MESA_SHADER_CACHE_DISABLE", "true"),
        ("RADV_DEBUG", "nocache"),
        ("RADV_PERFTEST", "cswave32"),
        ("ACO_DEBUG", "novalidateir"),
        ("NODEVICE_SELECT", "1"),
    ]);
    let Some(output) = FAMILIES.iter().find_map(|family| clock::run(command.env("RADV_FORCE_FAMILY", family)).ok())
    else {
        bail!("the driver under {} cannot compile {kernel}", root.display());
    };
    let text = String::from_utf8(output.stdout)?;
    let driver = text.lines().next().and_then(|line| line.split(", ").last()).unwrap_or_default();
    let samples = text.lines().filter_map(|line| line.strip_prefix("time\t")?.split(' ').nth(1)?.parse::<f64>().ok());
    Ok((driver.to_owned(), samples.reduce(f64::min).context("the peer printed no time")? / 1e6))
}
