//! What gpuc writes, kept under `tests/golden` so that a change to the code shows in a review. To update the files:
//!
//! `UPDATE_GOLDENFILES=1 cargo test --profile checked golden`

use goldenfile::Mint;
use gpuc::{Compiler, Emit, Options};
use gpuc_testing::{files, project};
use std::io::Write;

const ASSEMBLY: [(&str, Emit, &str); 2] =
    [("gfx942", Emit::Assembly, "gfx942.s"), ("gfx1100", Emit::Assembly, "gfx1100.s")];
const DUMPS: [(&str, Emit, &str); 3] =
    [("gfx942", Emit::Structured, "structured"), ("gfx942", Emit::Masked, "masked"), ("gfx942", Emit::Mir, "mir")];

fn check(inputs: &str, goldens: &str, outputs: &[(&str, Emit, &str)]) {
    let mut mint = Mint::new(project().join(goldens));
    for input in files(&project().join(inputs), "ir") {
        for &(processor, emit, extension) in outputs {
            let compiler = Compiler::new(Options::new().processor(processor).emit(emit).verify(true));
            let output = compiler.compile_text(std::fs::read(&input).unwrap()).unwrap();
            let text = String::from_utf8(output.bytes).unwrap();
            // The metadata is long, and is compared with llc's elsewhere.
            let code = text.split(".amdgpu_metadata").next().unwrap().trim_end();
            writeln!(mint.new_goldenfile(input.with_extension(extension).file_name().unwrap()).unwrap(), "{code}")
                .unwrap();
        }
    }
}

#[test]
fn examples() {
    check("examples", "tests/golden/examples", &ASSEMBLY);
}

#[test]
fn shapes_of_control_flow() {
    check("tests/masks", "tests/golden/masks", &[&ASSEMBLY[..], &DUMPS].concat());
}
