//! Inline assembly and whole-wave mode, which the interpreter does not run, against values that are worked out here.
//!
//! Each case runs in both arms of a divergent branch, while the lanes of the other arm wait with many values, in a
//! workgroup whose last wave is not full. It runs inlined and as a subroutine.

mod assembly;
mod whole_wave;

use crate::harness::{self, Config, Failure, Target, bytes_of, values_of};
use gpuc_frontend::interpreter::{Argument, Launch};
use rayon::prelude::*;
use std::fmt::Write;

const THREADS: usize = 100;
/// The values that each arm keeps for the end.
const KEPT: usize = 8;
const N: u32 = 5;

/// What one lane has.
struct Lane<'a> {
    x: u32,
    y: u32,
    index: usize,
    /// The `x` of each lane of the wave that is active.
    wave: &'a [Option<u32>],
}

struct Case {
    name: &'static str,
    runs_on: fn(Target) -> bool,
    /// Makes `%r` from `%x`, `%y`, the uniform `%n` and the lane's own memory `%p`. `MASK` is the type of a lane mask,
    /// `BITS` its width, and `VCC` the register.
    body: &'static str,
    expected: fn(&Lane) -> u32,
}

fn anywhere(_: Target) -> bool {
    true
}

fn cdna(target: Target) -> bool {
    target.processor.starts_with("gfx9")
}

fn rdna(target: Target) -> bool {
    !cdna(target)
}

fn module(body: &str, target: Target, attribute: &str) -> String {
    let (bits, vcc) = (target.wave_size, if target.wave_size == 32 { "vcc_lo" } else { "vcc" });
    let body =
        body.replace("MASK", "iBITS").replace("BITS", &bits.to_string()).replace("VCC", vcc).replace(" | ", "\\0A");
    let mut text = format!(
        "define internal i32 @f(i32 %x, i32 %y, i32 inreg %n, ptr addrspace(1) %p) convergent {attribute} {{
         entry:
           {body}
           ret i32 %r
         }}
         define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {{
           %t = call i32 @llvm.amdgcn.workitem.id.x()
           %p = getelementptr i32, ptr addrspace(1) %out, i32 %t\n"
    );
    for row in 0..2 + 2 * KEPT {
        writeln!(text, "%a{row} = getelementptr [{THREADS} x i32], ptr addrspace(1) %in, i32 {row}, i32 %t").unwrap();
        writeln!(text, "%v{row} = load volatile i32, ptr addrspace(1) %a{row}").unwrap();
    }
    text += "%odd = trunc i32 %v1 to i1\nbr i1 %odd, label %arm1, label %arm0\n";
    for arm in 0..2 {
        writeln!(text, "arm{arm}:\n%h{arm}.0 = call i32 @f(i32 %v0, i32 %v1, i32 inreg %n, ptr addrspace(1) %p)")
            .unwrap();
        for index in 0..KEPT {
            writeln!(text, "%h{arm}.{} = xor i32 %h{arm}.{index}, %v{}", index + 1, 2 + arm * KEPT + index).unwrap();
        }
        text += "br label %join\n";
    }
    text + &format!(
        "join:\n%h = phi i32 [%h0.{KEPT}, %arm0], [%h1.{KEPT}, %arm1]\nstore i32 %h, ptr addrspace(1) %p\nret void\n}}"
    )
}

fn check(case: &Case, config: Config, attribute: &str) -> Result<(), Failure> {
    let mut rng = fastrand::Rng::with_seed(3);
    let rows: Vec<[u32; THREADS]> = (0..2 + 2 * KEPT).map(|_| std::array::from_fn(|_| rng.u32(..))).collect();
    let arguments = [
        Argument::Buffer(vec![0; 4 * THREADS]),
        Argument::Buffer(bytes_of(rows.as_flattened(), u32::to_le_bytes)),
        Argument::Bytes(N.to_le_bytes().into()),
    ];
    let kernel = harness::case(
        &module(case.body, config.target, attribute),
        Launch::new([1; 3], [THREADS as u32, 1, 1], arguments.into()),
    );
    // Both printers must keep what it means.
    let reread = |text: String| gpuc_frontend::read(&text).map_err(|error| Failure::new("the printed text", error));
    let reread = reread(gpuc_frontend::print_ll(&reread(gpuc_frontend::print(&kernel.module))?))?;
    let found = values_of(&harness::emulate(&kernel, &config.compile(&reread)?, 1, 1 << 20)?[0], u32::from_le_bytes);
    let lanes = config.target.wave_size as usize;
    (0..THREADS).try_for_each(|thread| {
        let (arm, index) = (rows[1][thread] as usize & 1, thread % lanes);
        let x = |other: usize| (*rows[1].get(other)? as usize & 1 == arm).then(|| rows[0][other]);
        let wave: Vec<_> = (thread - index..).take(lanes).map(x).collect();
        let kept = rows[2 + arm * KEPT..][..KEPT].iter().fold(0, |all, row| all ^ row[thread]);
        let (found, expected) = (
            found[thread] ^ kept,
            (case.expected)(&Lane { x: rows[0][thread], y: rows[1][thread], index, wave: &wave }),
        );
        if found == expected {
            Ok(())
        } else {
            Err(Failure::new("a wrong value", format!("thread {thread} has {found:#x}, not {expected:#x}")))
        }
    })
}

fn check_all(cases: &[Case]) {
    let failures = cases.par_iter().flat_map_iter(|case| {
        let configs = Config::all().into_iter().filter(|config| (case.runs_on)(config.target));
        let mut ways = configs.flat_map(|config| ["alwaysinline", "noinline"].map(|attribute| (config, attribute)));
        ways.find_map(|(config, attribute)| {
            Some(format!("{} ({config}, {attribute}): {}", case.name, check(case, config, attribute).err()?))
        })
    });
    harness::assert_none_fail(failures.collect());
}

/// Each body must be refused on the line of its `%r`, with a message that has these words.
fn check_refusals(cases: &[(&str, &str)]) {
    let target = Target::ALL[0];
    for (body, words) in cases {
        let text = module(body, target, "alwaysinline");
        let compiler = gpuc::Compiler::new(gpuc::Options::new().processor(target.processor));
        let error = compiler.compile_text(&text).err().unwrap_or_else(|| panic!("{body} is accepted"));
        let line = 1 + text.lines().position(|line| line.contains("%r =")).unwrap();
        assert!(error.kind == gpuc::ErrorKind::Input && error.message.contains(words), "{body}: {error}");
        assert_eq!(error.location.map(|location| location.line), Some(line), "{body}");
    }
}
