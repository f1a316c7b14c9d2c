//! The kernels of real programs.

use crate::Settings;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

const SUITES: [&str; 5] = ["darktable", "hashcat", "mandelbulber", "tinygrad", "triton"];

#[derive(Clone)]
pub struct Workload {
    pub processor: String,
    pub suite: &'static str,
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

impl Workload {
    pub fn suite_label(&self) -> String {
        format!("{} {}", self.processor, self.suite)
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.suite_label(), self.name)
    }
}

/// The chosen kernels, by processor and suite.
pub fn all(settings: &Settings) -> Result<Vec<Workload>> {
    let root = settings.workloads.clone().or(std::env::var_os("GPUC_WORKLOADS").map(PathBuf::from));
    let root = root.context("name the built workloads with --workloads or GPUC_WORKLOADS")?;
    let mut workloads = Vec::new();
    for (processor, suite) in settings.mcpu.iter().flat_map(|processor| SUITES.map(|suite| (processor, suite))) {
        let folder = root.join(processor).join(suite);
        ensure!(folder.is_dir(), "{} is not built", folder.display());
        for path in gpuc_testing::files(&folder, "ll") {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if format!("{suite}/{name}").contains(&settings.only) {
                let text = std::fs::read_to_string(&path)?;
                workloads.push(Workload { processor: processor.clone(), suite, name, path, text });
            }
        }
    }
    Ok(workloads)
}

/// Splits results, which are in the order of [`all`], by processor and suite.
pub fn by_suite<'a, T>(results: &'a [(&Workload, T)]) -> impl Iterator<Item = (String, &'a [(&'a Workload, T)])> {
    let suites = results.chunk_by(|(first, _), (second, _)| first.suite_label() == second.suite_label());
    suites.map(|suite| (suite[0].0.suite_label(), suite))
}

/// Up to `count` kernels of each suite, evenly spread over its kernels in order of size.
pub fn sample(workloads: &[Workload], count: usize) -> Vec<Workload> {
    let mut sample = Vec::new();
    for suite in workloads.chunk_by(|first, second| first.suite_label() == second.suite_label()) {
        let mut sorted: Vec<_> = suite.iter().collect();
        sorted.sort_by_key(|workload| workload.text.len());
        let count = count.min(sorted.len());
        sample.extend((0..count).map(|index| sorted[(2 * index + 1) * sorted.len() / (2 * count)].clone()));
    }
    sample
}
