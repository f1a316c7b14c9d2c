//! What is called uniform is the same in all converged threads of the interpreter.

use gpuc_cfg::CycleNest;
use gpuc_frontend::analysis;
use gpuc_frontend::interpreter::{self, Launch};
use gpuc_frontend::ir::{Function, Module, Value};
use gpuc_generator::{Profile, generate};
use std::collections::BTreeSet;

/// Runs a kernel, checks each use and definition that is called uniform, and gives the values on which threads
/// disagreed where they were defined.
fn observed_divergence(module: &Module, kernel: &Function, launch: &Launch) -> BTreeSet<Value> {
    let graph = analysis::graph(kernel);
    let cycles = CycleNest::compute(&graph);
    let uniformity = analysis::uniformity(kernel, &graph, &cycles);
    let mut divergent = BTreeSet::new();
    let mut observe = |seen: interpreter::Observation| {
        let is_divergent = uniformity.is_divergent_use(&cycles, seen.value, seen.block);
        assert!(seen.agrees || is_divergent, "{seen:?} is called uniform");
        divergent.extend((!seen.agrees && !seen.is_use).then_some(seen.value));
    };
    interpreter::observe(module, kernel, launch, &mut observe).expect("the kernel runs");
    divergent
}

#[test]
fn random_kernels_never_disagree_on_a_uniform_value() {
    for seed in 0..100 {
        let case = generate(seed, Profile::for_seed(seed), if seed % 2 == 0 { 64 } else { 32 });
        let divergent = observed_divergence(&case.module, case.kernel(), &case.launch);
        assert!(!divergent.is_empty() || case.launch.block == [1; 3], "seed {seed}: no divergence was observed");
    }
}

#[test]
fn ids_are_uniform_only_where_the_workgroup_size_proves_it() {
    let cases: [([u32; 3], bool, &[&str]); 6] = [
        ([256, 1, 1], false, &["y", "z", "wave", "base"]),
        ([64, 2, 2], true, &["y", "z", "wave", "base"]),
        ([64, 2, 2], false, &[]),
        ([65, 2, 1], true, &["z"]),
        ([16, 4, 2], true, &["z"]),
        ([1, 8, 9], true, &["x", "wave", "base", "half"]),
    ];
    for (size @ [x, y, z], are_alike, expected) in cases {
        let text = format!(
            "define amdgpu_kernel void @k() \"uniform-work-group-size\"=\"{are_alike}\" !reqd_work_group_size !0 {{
               %x = call i32 @llvm.amdgcn.workitem.id.x()
               %y = call i32 @llvm.amdgcn.workitem.id.y()
               %z = call i32 @llvm.amdgcn.workitem.id.z()
               %wave = lshr i32 %x, 6
               %base = and i32 %x, -64
               %half = lshr i32 %x, 5
               ret void
             }}
             !0 = !{{i32 {x}, i32 {y}, i32 {z}}}"
        );
        let module = gpuc_frontend::read(&text).unwrap();
        let kernel = &module.functions[module.function_named("k").unwrap()];
        observed_divergence(&module, kernel, &Launch::new([1; 3], size, vec![]));
        let graph = analysis::graph(kernel);
        let uniformity = analysis::uniformity(kernel, &graph, &CycleNest::compute(&graph));
        let uniform = kernel.instructions(kernel.entry())[..6].iter().filter(|&&value| !uniformity.is_divergent(value));
        assert_eq!(
            uniform.map(|&value| analysis::value_label(kernel, value)).collect::<Vec<_>>(),
            expected,
            "{size:?}"
        );
    }
}
