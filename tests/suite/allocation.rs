//! Kernels that need more registers than there are must still compute what the interpreter does.

use gpuc_isa_amdgpu::Features;
use std::fmt::Write;

use gpuc::{Compiler, KernelStatistics, Options, Stress};
use gpuc_frontend::interpreter::{Argument, Launch};

use crate::harness::{self, Target};

/// Two waves or more, the last of them partial.
const THREADS: u32 = 70;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Scalars,
    Vectors,
}

/// A kernel that rotates `count` values through a loop, whose trip count differs between lanes for vectors.
/// Only some lanes run its middle.
fn rotation(kind: Kind, count: usize) -> String {
    let (seed, trips) = match kind {
        Kind::Scalars => ("%uniform", "or i32 %uniform, 0"),
        Kind::Vectors => ("%id", "and i32 %id, 3"),
    };
    let lines = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
    let starts = lines(&|i| format!("%a{i} = mul i32 {seed}, {}", 2 * i + 1001));
    let phis = lines(&|i| format!("%p{i} = phi i32 [ %a{i}, %entry ], [ %n{}, %latch ]", (i + 1) % count));
    let steps = lines(&|i| format!("%n{i} = xor i32 %p{i}, %p{}", (7 * i + 3) % count));
    let mut sum = "%s0 = add i32 %side.next, 0\n".to_owned();
    for i in 0..count {
        writeln!(sum, "%t{i} = mul i32 %s{i}, 31\n%s{} = add i32 %t{i}, %n{i}", i + 1)
            .expect("a string takes any text");
    }
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %uniform) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
          %trips = {trips}
          {starts}
          br label %loop
        loop:
          %round = phi i32 [ 0, %entry ], [ %round.next, %latch ]
          %side = phi i32 [ 0, %entry ], [ %side.next, %latch ]
          {phis}
          %odd = trunc i32 %id to i1
          br i1 %odd, label %middle, label %latch
        middle:
          %old = load volatile i32, ptr addrspace(1) %place
          %mixed = add i32 %old, %p0
          store volatile i32 %mixed, ptr addrspace(1) %place
          br label %latch
        latch:
          %side.next = phi i32 [ %side, %loop ], [ %mixed, %middle ]
          {steps}
          %round.next = add i32 %round, 1
          %again = icmp ult i32 %round, %trips
          br i1 %again, label %loop, label %exit
        exit:
          {sum}
          store i32 %s{count}, ptr addrspace(1) %place
          ret void
        }}
        declare i32 @llvm.amdgcn.workitem.id.x()"
    )
}

/// Compiles and runs the kernel, and gives what it took.
fn run(text: &str, target: Target, vector_registers: Option<u32>) -> KernelStatistics {
    let arguments = vec![Argument::Buffer(vec![1; 4 * THREADS as usize]), Argument::Bytes(vec![3, 0, 0, 0])];
    let mut launch = Launch::new([1; 3], [THREADS, 1, 1], arguments);
    launch.wave_size = target.wave_size;
    let case = harness::case(text, launch);
    let options = Options::new().processor(target.processor).attributes(format!("+wavefrontsize{}", target.wave_size));
    let compiler = Compiler::new(options.verify(true).stress(Stress { vector_registers, ..Stress::default() }));
    let mut output = compiler.compile(&case.module).unwrap_or_else(|error| panic!("{target}: {error}"));
    let verdict = harness::load(&output.bytes).and_then(|object| harness::check_object(&case, &object, 0));
    verdict.unwrap_or_else(|failure| panic!("{target}: {failure}"));
    output.kernels.remove(0)
}

#[test]
fn values_that_fit_are_not_spilled() {
    for target in Target::ALL {
        for kind in [Kind::Scalars, Kind::Vectors] {
            let kernel = run(&rotation(kind, 24), target, None);
            assert_eq!((kernel.scalar_spills, kernel.vector_spills), (0, 0), "{target}, {kind:?}");
        }
    }
}

#[test]
fn scalars_spill_to_lanes() {
    for target in Target::ALL {
        let kernel = run(&rotation(Kind::Scalars, 130), target, None);
        assert!(kernel.scalar_spills > 0 && kernel.scratch_bytes == 0, "{target}: {kernel:?}");
    }
}

#[test]
fn scalars_spill_to_scratch_when_the_lanes_are_full() {
    for target in Target::ALL {
        let kernel = run(&rotation(Kind::Scalars, 300), target, Some(15));
        assert!(kernel.scalar_spills > 64 && kernel.scratch_bytes > 0, "{target}: {kernel:?}");
    }
}

#[test]
fn vectors_spill_to_accumulation_registers_where_there_are_any() {
    let text = rotation(Kind::Vectors, 260).replacen(
        "%uniform) {",
        "%uniform) \"amdgpu-flat-work-group-size\"=\"1,256\" {",
        1,
    );
    for target in Target::ALL {
        let kernel = run(&text, target, None);
        assert!(kernel.vector_spills > 0, "{target}: {kernel:?}");
        assert_eq!(kernel.scratch_bytes == 0, target.has(Features::MFMA), "{target}: {kernel:?}");
    }
}

#[test]
fn spills_go_beyond_the_range_of_a_scratch_offset() {
    for target in Target::ALL {
        let kernel = run(&rotation(Kind::Vectors, 1200), target, None);
        assert!(kernel.scratch_bytes > 4096, "{target}: {kernel:?}");
    }
}
