//! What the generator promises of its kernels.

use gpuc_cfg::CycleNest;
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Function, Intrinsic, Opcode};
use gpuc_generator::{Case, MatrixUnit, Profile, Shape, generate, reduce};

fn check_is_sound(case: &Case, name: &str) {
    gpuc_frontend::verify(&case.module).unwrap_or_else(|error| panic!("{name}: {error:?}"));
    let outcome = case.interpret().unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(outcome.buffers.iter().flat_map(|buffer| &buffer.undefined).all(|&mask| mask == 0), "{name}");
}

fn is_reducible(function: &Function) -> bool {
    let graph = graph(function);
    let nest = CycleNest::compute(&graph);
    nest.cycles().all(|cycle| nest.is_reducible(&graph, cycle))
}

fn opcodes(function: &Function) -> Vec<Opcode> {
    function.blocks().flat_map(|block| function.instructions(block)).map(|&value| function[value].opcode).collect()
}

#[test]
fn random_kernels_are_valid_and_store_only_defined_bits() {
    for seed in 0..600 {
        check_is_sound(&generate(seed, Profile::for_seed(seed), 32 << (seed / 32 % 2)), &format!("seed {seed}"));
    }
}

#[test]
fn matrix_kernels_are_valid_and_store_only_defined_bits() {
    let [cdna, rdna] = ["mfma", "wmma"].map(|family| MatrixUnit::with(|shape| shape.name.contains(family)));
    for (unit, wave_size) in [(cdna, 64), (rdna, 32), (rdna, 64)] {
        let cases: Vec<_> = (0..60).map(|seed| generate(seed, Profile::Matrices(unit), wave_size)).collect();
        cases.iter().for_each(|case| check_is_sound(case, &format!("{unit:?} {}", case.kernel().name)));
        let has_matrices = |case: &&Case| opcodes(case.kernel()).contains(&Opcode::Intrinsic(Intrinsic::Matrix));
        assert!(cases.iter().filter(has_matrices).count() > 5);
    }
}

#[test]
fn profiles_decide_whether_cycles_are_irreducible() {
    let irreducible = |profile| (0..200).filter(|&seed| !is_reducible(generate(seed, profile, 64).kernel())).count();
    assert_eq!(irreducible(Profile::Small), 0);
    assert!(irreducible(Profile::Irreducible) > 60);
}

#[test]
fn a_seed_always_gives_the_same_kernel() {
    let text = |seed| gpuc_frontend::print(&generate(seed, Profile::Structured, 64).module);
    assert_eq!(text(7), text(7));
    assert_ne!(text(7).replace("k7", "k8"), text(8));
}

#[test]
fn shapes_run_and_have_about_the_size_asked_for() {
    for shape in Shape::ALL {
        let case = shape.build(1000);
        check_is_sound(&case, &format!("{shape:?}"));
        let size: usize = case.module.functions.values().map(|function| opcodes(function).len()).sum();
        assert!((750..1250).contains(&size), "{shape:?}: {size}");
    }
}

#[test]
fn the_reducer_leaves_little_but_the_fault() {
    let mut fails = |case: &Case| {
        gpuc_frontend::verify(&case.module).expect("an edit keeps the kernel valid");
        !is_reducible(case.kernel())
    };
    let failing: Vec<_> = (0..20).map(|seed| generate(seed, Profile::Irreducible, 64)).filter(&mut fails).collect();
    assert!(failing.len() > 3);
    for case in failing {
        let reduced = reduce(&case, &mut fails);
        assert!(fails(&reduced));
        assert!(opcodes(reduced.kernel()).len() <= 14, "{}", gpuc_frontend::print(&reduced.module));
    }
}
