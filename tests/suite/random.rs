//! Random kernels must leave the same memory in the emulator as in the interpreter.
//!
//! The ignored tests are the long runs. `GPUC_SEEDS=FIRST..END` picks other seeds for them, and `GPUC_TARGET`
//! the targets whose names contain it.

use crate::harness::{self, Config, Failure, Llc, Target};
use gpuc_frontend::ir::{Access, Opcode, Value};
use gpuc_generator::{Case, Profile, generate, launch, reduce};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// Of each kind of failure, so many of the smallest kernels are reduced, unless `GPUC_REDUCE` gives another number.
const REDUCED: usize = 2;
/// The seeds from here on give kernels with real calls.
const CALLS: u64 = 1_000_000;
const LLC_BATCH: usize = 50;

#[test]
fn short_run() {
    let runs = Target::ALL.into_iter().zip((0..).step_by(500));
    harness::assert_none_fail(runs.flat_map(|(target, first)| check_seeds(first..first + 500, target)).collect());
}

#[test]
fn on_every_other_processor() {
    let runs = Target::siblings().zip((3500..).step_by(64));
    harness::assert_none_fail(runs.flat_map(|(target, first)| check_seeds(first..first + 64, target)).collect());
}

#[test]
#[ignore = "takes many minutes"]
fn long_run() {
    let main = Target::ALL.map(|target| (target, 0..100_000));
    let runs = main.into_iter().chain(Target::siblings().map(|target| (target, 100_000..105_000)));
    let runs = runs.filter(|&(target, _)| is_chosen(target));
    harness::assert_none_fail(runs.flat_map(|(target, usual)| check_seeds(seeds(usual), target)).collect());
}

#[test]
fn with_calls() {
    let runs = Target::ALL.into_iter().zip((0..).step_by(300)).map(|(target, first)| (target, CALLS + first));
    harness::assert_none_fail(runs.flat_map(|(target, first)| check_seeds(first..first + 300, target)).collect());
}

#[test]
#[ignore = "takes many minutes"]
fn long_run_with_calls() {
    let runs = Target::ALL.into_iter().zip((CALLS..).step_by(34_000)).filter(|&(target, _)| is_chosen(target));
    harness::assert_none_fail(
        runs.flat_map(|(target, first)| check_seeds(seeds(first..first + 34_000), target)).collect(),
    );
}

#[test]
fn from_llc() {
    check_seeds_with_llc(0..50);
}

#[test]
#[ignore = "takes minutes"]
fn long_run_from_llc() {
    check_seeds_with_llc(seeds(0..2000));
}

fn is_chosen(target: Target) -> bool {
    target.to_string().contains(&harness::setting::<String>("GPUC_TARGET").unwrap_or_default())
}

/// A quarter of the seeds whose launches have only whole waves get matrix operations, and an eighth loads into LDS.
fn profile(seed: u64, target: Target) -> Profile {
    let has_whole_waves = launch(seed, target.wave_size).block.iter().product::<u32>().is_multiple_of(target.wave_size);
    match seed % 8 {
        3 | 7 if has_whole_waves => Profile::Matrices(target.matrices()),
        5 if has_whole_waves => Profile::LdsLoads,
        _ => Profile::for_seed(seed),
    }
}

fn config(seed: u64, target: Target) -> Config {
    let mut config = Config::for_seed(target, seed);
    if matches!(profile(seed, target), Profile::Matrices(_)) {
        // Enough for the operands of one operation, so that sums go to accumulation registers or are spilled.
        (config.few_registers, config.few_vectors) = (seed % 8 == 3, [48, [0, 40, 72][seed as usize % 3]]);
    }
    config
}

pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("GPUC_SEEDS") else { return default };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.expect("GPUC_SEEDS has the form FIRST..END")
}

fn check_seeds(seeds: Range<u64>, target: Target) -> Vec<String> {
    let make = |seed| {
        let mut case = generate(seed, profile(seed, target), target.wave_size);
        target.adapt(&mut case.launch);
        case
    };
    let check = |case: &Case, seed| harness::check(case, &config(seed, target), seed);
    let progress =
        if seeds.end - seeds.start > 1000 { ProgressBar::new(seeds.end - seeds.start) } else { ProgressBar::hidden() };
    let failure = |seed| Some((seed, check(&make(seed), seed).err()?));
    let failures = seeds.clone().into_par_iter().inspect(|_| progress.inc(1)).filter_map(failure).collect();
    progress.finish_and_clear();
    report(seeds, target, failures, make, check)
}

fn check_seeds_with_llc(seeds: Range<u64>) {
    let Some(llc) = Llc::find() else { return };
    let mut reports = Vec::new();
    for target in Target::ALL.into_iter().filter(|&target| is_chosen(target)) {
        let make = |seed| with_native_atomics(generate(seed, Profile::Small, target.wave_size));
        let check = |case: &Case, seed| {
            harness::check_object(case, &llc.compile(&gpuc_frontend::print_ll(&case.module), target)?, seed)
        };
        let check_batch = |seeds: &[u64]| -> Vec<_> {
            let cases: Vec<_> = seeds.iter().map(|&seed| make(seed)).collect();
            let all =
                llc.compile(&gpuc_frontend::print_ll(&harness::merge(cases.iter().map(|case| &case.module))), target);
            let result = |case, seed| {
                all.as_ref().map_or_else(|_| check(case, seed), |all| harness::check_object(case, all, seed))
            };
            seeds.iter().zip(&cases).filter_map(|(&seed, case)| Some((seed, result(case, seed).err()?))).collect()
        };
        let failures = seeds.clone().collect::<Vec<_>>().par_chunks(LLC_BATCH).flat_map(check_batch).collect();
        reports.extend(report(seeds.clone(), target, failures, make, check));
    }
    harness::assert_none_fail(reports);
}

/// Unless told that memory is coarse-grained, llc turns some atomics into a loop whose first guess is a scalar load.
/// A stale guess does no harm there, but the emulator stops at it.
fn with_native_atomics(mut case: Case) -> Case {
    for function in case.module.functions.values_mut() {
        for value in (0..function.value_count() as u32).map(Value::from_u32) {
            let node = &mut function[value];
            if node.opcode == Opcode::AtomicRmw {
                node.immediate = Access { coarse_grained: true, ..node.access() }.to_immediate();
            }
        }
    }
    case
}

/// An edit that makes a kernel store undefined bits would turn a real failure into a false one.
fn is_defined(case: &Case) -> bool {
    case.interpret()
        .is_ok_and(|outcome| outcome.buffers.iter().flat_map(|buffer| &buffer.undefined).all(|&bits| bits == 0))
}

/// Reduces the first failures of each kind, saves them, and describes them.
pub fn report(
    seeds: Range<u64>,
    target: Target,
    failures: Vec<(u64, Failure)>,
    make: impl Fn(u64) -> Case,
    check: impl Fn(&Case, u64) -> Result<(), Failure>,
) -> Vec<String> {
    println!(
        "{target}: {} of {} kernels agree",
        seeds.end - seeds.start - failures.len() as u64,
        seeds.end - seeds.start
    );
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    failures.into_iter().for_each(|(seed, failure)| by_kind.entry(failure.kind).or_default().push(seed));
    let mut lines = Vec::new();
    for (kind, mut seeds) in by_kind {
        seeds.sort_by_cached_key(|&seed| make(seed).kernel().value_count());
        lines.push(format!("{target}: {kind}: {} seeds, among them {:?}", seeds.len(), &seeds[..seeds.len().min(12)]));
        for &seed in seeds.iter().take(harness::setting("GPUC_REDUCE").unwrap_or(REDUCED)) {
            let same_failure = |case: &Case| check(case, seed).err().filter(|failure| failure.kind == kind);
            let reduced = reduce(&make(seed), &mut |case| same_failure(case).is_some() && is_defined(case));
            let path = harness::save(
                &reduced,
                &config(seed, target),
                &format!("{}-{}.{seed}", target.processor, target.wave_size),
            );
            let detail = same_failure(&reduced).expect("a failure can be repeated").detail;
            lines.push(format!(
                "  {} ({}, block {:?}): {detail}",
                path.display(),
                config(seed, target),
                reduced.launch.block
            ));
        }
    }
    lines
}
