//! The optimiser must not change what the interpreter makes of a kernel. What it does to each shape is in the goldens of
//! `tests/stages/optimize`.

mod csmith;

use crate::harness::{self, Config, Failure, Target};
use crate::random::{report, seeds};
use gpuc::{Compiler, Emit, Options};
use gpuc_generator::{Case, Profile, generate};
use gpuc_testing::project;
use rayon::prelude::*;
use std::ops::Range;

#[test]
fn short_run() {
    check_seeds(0..1000);
}

#[test]
#[ignore = "takes many minutes"]
fn long_run() {
    check_seeds(seeds(0..100_000));
}

/// Three kernels in four have loops over arrays.
fn check_seeds(seeds: Range<u64>) {
    let target = Target::ALL[0];
    let profile = |seed: u64| if seed.is_multiple_of(4) { Profile::for_seed(seed / 4) } else { Profile::Loops };
    let make = |seed| generate(seed, profile(seed), target.wave_size);
    let check = |case: &Case, _| check_stage(case, target);
    let failures = seeds.clone().into_par_iter().filter_map(|seed| Some((seed, check(&make(seed), seed).err()?)));
    harness::assert_none_fail(report(seeds, target, failures.collect(), make, check));
}

fn check_stage(case: &Case, target: Target) -> Result<(), Failure> {
    let (optimized, expected) = (Config::new(target).optimized(&case.module)?, harness::interpret(case)?);
    optimized.iter().try_for_each(|function| harness::check_stage(case, &expected, "optimize", function))
}

fn input(name: &str) -> String {
    std::fs::read_to_string(project().join("tests/stages/optimize").join(name)).unwrap()
}

#[test]
fn the_stage_can_be_left_out() {
    let dump = |emit, optimize| {
        Compiler::new(Options::new().emit(emit).optimize(optimize))
            .compile_text(input("unroll-whole.ir"))
            .unwrap()
            .bytes
    };
    assert_eq!(dump(Emit::Optimized, false), dump(Emit::Prepared, true));
    assert_ne!(dump(Emit::Optimized, true), dump(Emit::Prepared, true));
}

#[test]
fn explain_says_why_a_loop_is_not_unrolled() {
    let text = Compiler::default().explain(input("unroll-refused.ir")).unwrap().render("k.ir", false);
    let reasons: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("note: this loop is not unrolled, because ")).collect();
    let expected = [
        "its trip count is not a known constant",
        "its copies would make the kernel too large",
        "it can be entered at more than one block",
    ];
    assert_eq!(reasons, expected);
    let obeyed = Compiler::default().explain(input("unroll-hints.ll")).unwrap().render("k.ll", false);
    assert!(!obeyed.contains("not unrolled"), "{obeyed}");
}

/// Each of these loops asks for 1000 copies of the one inside it.
#[test]
fn growth_has_a_budget() {
    let mut text = "gpuc 1\nkernel @k(%p: ptr(global)) {\n  jump head0(0)\n".to_owned();
    for level in 0..4 {
        text += &format!("head{level}(%i{level}: i32):\n  store volatile %p, %i{level}\n");
        text += &if level < 3 { format!("  jump head{}(0)\n", level + 1) } else { "  jump tail3\n".to_owned() };
        text += &format!("tail{level}:\n  %n{level} = add %i{level}, 1\n  %c{level} = icmp ult %n{level}, 1000\n");
        text += &format!("  branch %c{level}, head{level}(%n{level}), tail{} unroll.full\n", level - 1);
    }
    let dump = Compiler::new(Options::new().emit(Emit::Optimized)).compile_text(text + "tail-1:\n  return\n}").unwrap();
    assert!((1000..20_000).contains(&String::from_utf8(dump.bytes).unwrap().lines().count()));
}
