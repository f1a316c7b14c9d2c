//! The passes on random functions for a toy machine, whose files are tiny so that every path is taken.

mod random;

use self::random::random_function;
use crate::*;

struct Toy;

impl Syntax for Toy {
    fn opcode(&self, _: Opcode) -> &str {
        "op"
    }

    fn physical(&self, _: Physical) -> &str {
        "flag"
    }
}

const FILES: [File; 2] = [File::Scalar, File::Vector];
const SPECIAL: u8 = 70;

fn toy_file(capacities: &[Register], max_alignment: Register) -> RegisterFile {
    RegisterFile {
        capacities: capacities.to_vec(),
        special: SPECIAL.into()..Register::from(SPECIAL) + 2,
        max_alignment,
    }
}

fn allocate(function: &Function, description: &RegisterFile) -> Allocation {
    let mut allocator = Allocator::new(function);
    for file in FILES {
        allocator.run(file, description);
    }
    allocator.finish()
}

fn check(function: &Function, allocation: &Allocation, description: &RegisterFile) -> Result<(), Fault> {
    FILES.into_iter().try_for_each(|file| check_allocation(function, allocation, file, description))
}

fn assert_right(seed: u64, function: &Function, allocation: &Allocation, description: &RegisterFile) {
    if let Err(fault) = check(function, allocation, description) {
        let listing = Listing { function, allocation: Some(allocation), syntax: &Toy };
        panic!("{listing}\nseed {seed}: {}", fault.describe(&listing));
    }
}

/// The seeds to try. `GPUC_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("GPUC_SEEDS").map_or(usual, |count| count.parse().expect("GPUC_SEEDS is a number"))
}

#[test]
fn random_functions_are_allocated_right() {
    for seed in seeds(3000) {
        let mut function = random_function(seed);
        if seed % 4 != 0 {
            remove_dead_code(&mut function);
        }
        assert_eq!(verify(&function), Ok(()), "seed {seed}");
        let description = match seed % 5 {
            0 => toy_file(&[16], 4),
            1 => toy_file(&[14], 1),
            2 => toy_file(&[4, 8, 15], 2),
            3 => toy_file(&[8, 16, 20], 4),
            _ => toy_file(&[8, 16, 24, 32, 64], 2),
        };
        if seed % 3 == 0 {
            schedule(&mut function, [&description; 2]);
        }
        assert_right(seed, &function, &allocate(&function, &description), &description);
    }
}

#[test]
fn regalloc2_allocates_random_functions_right() {
    for seed in seeds(600) {
        let function = random_function(seed);
        let description = toy_file(&[[20, 66][seed as usize % 2]], 4);
        let mut allocator = Allocator::new(&function);
        allocator.run_regalloc2(&description);
        allocator.run(File::Vector, &description);
        assert_right(seed, &function, &allocator.finish(), &description);
    }
}
