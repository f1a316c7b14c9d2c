//! Instructions for kernels with random control flow, beside llc's.

use crate::code::Code;
use crate::quality::Pair;
use crate::report::{Goal, Report, figure, geometric_mean, print_table, progress, row};
use crate::{Settings, clock, llc, ours};
use anyhow::{Context, Result};
use gpuc_generator::{Profile, generate};
use gpuc_isa_amdgpu::Target;
use std::ops::RangeInclusive;
use std::path::Path;

const BLOCKS: RangeInclusive<usize> = 30..=100;
/// Every profile of the generator that is about control flow.
const PROFILES: [Profile; 3] = [Profile::Structured, Profile::Irreducible, Profile::FarEdges];
const SEEDS: u64 = 5000;

pub fn measure(settings: &Settings, report: &mut Report) -> Result<()> {
    let count = if settings.quick { 4 } else { 25 };
    let bar = progress("Compiling random kernels", settings.mcpu.len() * PROFILES.len() * count);
    let (mut rows, mut means) = (Vec::new(), Vec::new());
    for processor in &settings.mcpu {
        let wave_size = Target::parse(processor)?.wave.lanes();
        let mut ratios = Vec::new();
        for profile in PROFILES {
            let cases = (0..SEEDS).map(|seed| (seed, generate(seed, profile, wave_size)));
            // llc would keep a call that gpuc inlines.
            let cases = cases
                .filter(|(_, case)| case.module.functions.len() == 1 && BLOCKS.contains(&case.kernel().block_count()));
            let objects = cases.take(count).inspect(|_| bar.inc(1)).filter_map(|(seed, case)| {
                let objects = compile(processor, &gpuc_frontend::print_ll(&case.module));
                report.unless_failed(&format!("{processor} {profile:?} {seed}"), objects)
            });
            let pairs = Pair::of_all(&objects.collect::<Vec<_>>())?;
            let own: Vec<_> = pairs.iter().map(|pair| pair.ratio(Code::instructions)).collect();
            let worst = own.iter().copied().fold(0.0, f64::max);
            rows.push(row![
                format!("{processor} {profile:?}"),
                own.len(),
                figure(geometric_mean(own.clone())),
                figure(worst)
            ]);
            ratios.extend(own);
        }
        means.push((processor.clone(), geometric_mean(ratios)));
    }
    drop(bar);
    print_table("Random CFGs, instructions as a share of llc -O2's", &["profile", "kernels", "mean", "worst"], rows);
    report.judge("Instructions against llc -O2, random CFGs", Goal::AtMost(0.6), means);
    Ok(())
}

fn compile(processor: &str, text: &str) -> Result<[Vec<u8>; 2]> {
    let input = tempfile::Builder::new().suffix(".ll").tempfile()?;
    std::fs::write(&input, text)?;
    let theirs = clock::run(&mut llc::command(processor, input.path(), Path::new("-"))).context("llc fails")?;
    Ok([ours::compile(text, processor)?, theirs.stdout])
}
