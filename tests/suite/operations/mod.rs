//! Each operation at each type, on edge values, with uniform and with divergent operands.

mod arithmetic;
mod atomics;
mod edges;
mod formats;
mod hardware;
mod lanes;
mod lds_loads;
mod logic;
mod matrices;
mod memory;
mod narrowed;
mod records;
mod rounding;
mod rules;
mod scaling;
mod table;
mod waiting_lanes;

use crate::harness::{self, Config, Failure, Llc, Target};
use gpuc_emulator::CodeObject;
use gpuc_frontend::interpreter::Bytes;
use gpuc_frontend::ir::Type;
use gpuc_generator::Case;
use rayon::prelude::*;

/// A wide division is a long loop.
const STEP_LIMIT: u64 = 10_000_000;

const LARGE_FAMILY: usize = 600;

/// Parts of the names of the trials that LLVM 22 crashes on or gets wrong.
const FAILS_IN_LLC: &[&[&str]] = &[
    // A quotient of 24 bits can be one too great.
    &["udiv", "i24"],
    &["urem", "i24"],
    // These are rounded twice, by way of `f32`.
    &["itofp", "to bf16"],
    &["itofp", "x bf16>"],
    &["fma.", "bf16"],
    // An element that is out of range spoils its neighbour.
    &["fpto", "to <2 x i8>"],
    // The old value is not put in the result's register.
    &["sr.pk.fp4"],
    // The result may overlap a source, which LLVM's pull request 188809 forbids.
    &["2xpk16"],
    // Crashes.
    &["fpto", "i72"],
    &["fpto", "i128"],
    &["fpto", "bf16] to i1,"],
    &["select", "x i1>, flags"],
];

/// A kernel that stores its results in its first argument.
pub struct Trial {
    pub name: String,
    pub case: Case,
    /// The type of inexact results, and how far they may be off.
    pub tolerance: Option<(Type, Tolerance)>,
}

#[derive(Clone, Copy)]
pub enum Tolerance {
    Ulps(f64),
    /// In units of the last place of 1, for results near 0.
    Absolute(f64),
}

type Family = fn(Target) -> Vec<Trial>;

macro_rules! families {
    ($($module:ident::$name:ident),* $(,)?) => {
        const FAMILIES: &[Family] = &[$($module::$name),*];
        $(#[test]
        fn $name() {
            check_family($module::$name);
        })*
    };
}

families! {
    arithmetic::integers,
    arithmetic::floats,
    arithmetic::conversions,
    arithmetic::vectors,
    hardware::hardware_operations,
    memory::accesses,
    atomics::atomics,
    atomics::native_atomics,
    atomics::buffer_atomics,
    memory::arguments,
    memory::indexed_arguments,
    narrowed::narrowed_accesses,
    lanes::lane_operations,
    matrices::matrices,
    scaling::scaled_conversions,
    logic::logic_of_three,
}

/// Those whose names contain `GPUC_TRIALS`, if that is set, and of them one in `GPUC_ONE_IN`.
fn trials(family: Family, target: Target, one_in: usize) -> Vec<Trial> {
    let part: String = harness::setting("GPUC_TRIALS").unwrap_or_default();
    let named = family(target).into_iter().filter(|trial| format!("{} for {target}", trial.name).contains(&part));
    let mut trials: Vec<_> = named.step_by(harness::setting("GPUC_ONE_IN").unwrap_or(one_in)).collect();
    trials.iter_mut().for_each(|trial| target.adapt(&mut trial.case.launch));
    trials
}

fn check_family(family: Family) {
    let failures = Target::ALL.into_iter().flat_map(|target| {
        let check = |(index, trial): (usize, &Trial)| {
            let config = Config::new(target);
            let failure =
                config.compile(&trial.case.module).and_then(|object| trial.check(&object, index as u64)).err()?;
            let blamed = trial.tolerance.is_none().then(|| harness::check_stages(&trial.case, &config).err());
            Some(trial.describe(target, &blamed.flatten().unwrap_or(failure)))
        };
        // The later targets share most of their selection with the first, and take a sample of a large family.
        let is_sampled = !Target::ALL[..3].contains(&target) && family(target).len() > LARGE_FAMILY;
        trials(family, target, if is_sampled { 7 } else { 1 })
            .par_iter()
            .enumerate()
            .filter_map(check)
            .collect::<Vec<_>>()
    });
    harness::assert_none_fail(failures.collect());
}

/// Holds the interpreter and the emulator to LLVM's reading of each operation.
#[test]
fn a_sample_from_llc() {
    let Some(llc) = Llc::find() else { return };
    let mut failures = Vec::new();
    for target in Target::ALL {
        let mut trials: Vec<_> = FAMILIES.iter().flat_map(|&family| trials(family, target, 97)).collect();
        // Only llc can say that operands and fields are where gpuc and the emulator take them to be.
        trials.extend(
            [matrices::matrices, scaling::scaled_conversions]
                .iter()
                .flat_map(|&family| self::trials(family, target, 1)),
        );
        trials.retain(|trial| !fails_in_llc(&trial.name));
        for (index, trial) in trials.iter_mut().enumerate() {
            trial.case.module.functions.values_mut().for_each(|kernel| kernel.name = format!("k{index}"));
            trial.case.module.globals.values_mut().for_each(|global| global.name += &index.to_string());
        }
        failures.par_extend(trials.par_chunks(64).flat_map(|batch| check_batch(llc, batch, target)));
    }
    harness::assert_none_fail(failures);
}

fn fails_in_llc(name: &str) -> bool {
    FAILS_IN_LLC.iter().any(|parts| parts.iter().all(|part| name.contains(part)))
}

fn check_batch(llc: Llc, trials: &[Trial], target: Target) -> Vec<String> {
    let module = harness::merge(trials.iter().map(|trial| &trial.case.module));
    match (llc.compile(&gpuc_frontend::print_ll(&module), target), trials) {
        (Ok(object), _) => {
            trials.iter().filter_map(|trial| Some(trial.describe(target, &trial.check(&object, 0).err()?))).collect()
        }
        (Err(failure), [trial]) => vec![trial.describe(target, &failure)],
        _ => trials.chunks(trials.len().div_ceil(4)).flat_map(|part| check_batch(llc, part, target)).collect(),
    }
}

impl Trial {
    pub fn exact(name: String, case: Case) -> Self {
        Self { name, case, tolerance: None }
    }

    fn describe(&self, target: Target, failure: &Failure) -> String {
        let file: String = self
            .name
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        let path = harness::save(&self.case, &Config::new(target), &file[..file.len().min(200)]);
        let reason: Vec<_> = failure.to_string().lines().take(2).map(String::from).collect();
        format!("{} for {target}: {} ({})", self.name, reason.join(" "), path.display())
    }

    fn check(&self, object: &CodeObject, seed: u64) -> Result<(), Failure> {
        let expected = harness::interpret(&self.case)?;
        match self.tolerance {
            Some((ty, tolerance)) => compare_floats(
                expected.buffer(0),
                &harness::emulate(&self.case, object, 0, STEP_LIMIT)?[0],
                ty,
                tolerance,
            ),
            None => harness::compare(&expected, harness::emulate(&self.case, object, seed, STEP_LIMIT)?),
        }
    }
}

fn compare_floats(expected: &Bytes, found: &[u8], ty: Type, tolerance: Tolerance) -> Result<(), Failure> {
    let (size, infinity) = (ty.element_bits() as usize / 8, edges::infinity(ty));
    let sign = 1 << (ty.element_bits() - 1);
    for offset in (0..found.len()).step_by(size) {
        let read = |bytes: &[u8]| bytes[offset..][..size].iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
        let (wanted, undefined, got) = (read(&expected.bits), read(&expected.undefined), read(found));
        // Neighbouring floats are neighbouring integers.
        let rank = |bits: u128| if bits & sign == 0 { bits as i128 } else { -((bits ^ sign) as i128) };
        let is_near = match tolerance {
            _ if undefined != 0 || got & !sign > infinity => (wanted ^ got) & !undefined == 0,
            Tolerance::Ulps(ulps) => rank(wanted).abs_diff(rank(got)) as f64 <= ulps,
            Tolerance::Absolute(ulps) => {
                (edges::decode(ty, wanted) - edges::decode(ty, got)).abs() <= ulps * edges::epsilon(ty)
            }
        };
        if !is_near {
            return Err(Failure::new(
                "an inexact value",
                format!("element {}: expected {wanted:#x}, found {got:#x}", offset / size),
            ));
        }
    }
    Ok(())
}
