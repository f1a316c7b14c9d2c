//! Csmith's random C programs, through clang without its optimiser, must give in the emulator what they give on the host.

use crate::harness::{self, Config, Failure, Target};
use crate::random::seeds;
use gpuc_emulator::{Argument, Launch};
use gpuc_testing::{Tool, project};
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

/// Reading a union as another member may give padding, and many functions grow large when all are inlined.
const SHAPE: [&str; 6] = ["--no-argc", "--no-unions", "--max-funcs", "4", "--max-block-depth", "4"];

/// With lifetimes and promises such as `range`, and without.
const LEVELS: [[&str; 3]; 2] = [["-O2", "-Xclang", "-disable-llvm-passes"], ["-O0", "-Xclang", "-disable-O0-optnone"]];

#[test]
fn short_run() {
    check_seeds(0..12);
}

#[test]
#[ignore = "takes minutes"]
fn long_run() {
    check_seeds(seeds(0..2000));
}

fn check_seeds(seeds: Range<u64>) {
    // Csmith leaves a file in the folder where it runs, even when it only prints its version.
    let is_installed = gpuc_testing::require(Path::new("/usr/include/csmith/safe_math.h").exists(), "libcsmith-dev");
    let Some(clang) = Tool::find("clang-22").filter(|_| is_installed) else { return };
    let outcomes: Vec<_> = seeds.clone().into_par_iter().filter_map(|seed| check(clang, seed)).collect();
    println!("{} of {} programs end soon on the host", outcomes.len(), seeds.end - seeds.start);
    assert!(2 * outcomes.len() as u64 > seeds.end - seeds.start);
    harness::assert_none_fail(outcomes.into_iter().filter_map(Result::err).collect());
}

/// Gives nothing for a program that runs too long.
fn check(clang: Tool, seed: u64) -> Option<Result<(), String>> {
    let folder = tempfile::tempdir().unwrap();
    let source = Command::new("csmith").current_dir(&folder).args(SHAPE).args(["--seed", &seed.to_string()]).output();
    let (source, headers, host) = (source.unwrap().stdout, project().join("tests/csmith"), folder.path().join("host"));
    let compile = |arguments: &[&str]| {
        let common = ["-w", "-x", "c", "-", "-I", headers.to_str().unwrap()];
        clang.run(&[&common, arguments].concat(), &source).unwrap()
    };
    compile(&["-o", host.to_str().unwrap()]);
    let expected: u64 = String::from_utf8(Command::new(&host).output().unwrap().stdout).unwrap().parse().ok()?;

    let gpu = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "-ffreestanding", "-idirafter", "/usr/include"];
    let text = compile(&[&gpu[..], &LEVELS[seed as usize % 2], &["-S", "-emit-llvm", "-o", "-"]].concat());
    let target = Target::ALL[seed as usize % 3];
    Some(match run(&String::from_utf8(text).unwrap(), target) {
        Ok(found) if found == expected => Ok(()),
        Ok(found) => Err(format!("seed {seed} on {target}: {found}, where the host gives {expected}")),
        Err(failure) => Err(format!("seed {seed} on {target}: {failure}")),
    })
}

fn run(text: &str, target: Target) -> Result<u64, Failure> {
    let module = gpuc_frontend::read(text).map_err(|error| Failure::new("the reader", error))?;
    let mut launch = Launch::new([1; 3], [1; 3], vec![Argument::Buffer(vec![0; 8])]);
    // Structures are copied with their padding.
    launch.allow_undefined_stores = true;
    let outcome = Config::new(target).compile(&module)?.run("kernel", launch);
    let outcome = outcome.map_err(|error| Failure::new("the emulator", error))?;
    Ok(harness::values_of(outcome.buffer(0).unwrap(), u64::from_le_bytes)[0])
}
