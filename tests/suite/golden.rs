//! What gpuc writes, kept under `tests/golden` so that a change to the code shows in a review. To update the files:
//!
//! `UPDATE_GOLDENFILES=1 cargo test --profile checked golden`

use goldenfile::Mint;
use gpuc::{Compiler, Emit, Options};
use gpuc_testing::{files, project};
use std::io::Write;

const ASSEMBLY: [(&str, Emit, &str); 5] = [
    ("gfx942", Emit::Assembly, "gfx942.s"),
    ("gfx1100", Emit::Assembly, "gfx1100.s"),
    ("gfx950", Emit::Assembly, "gfx950.s"),
    ("gfx1201", Emit::Assembly, "gfx1201.s"),
    ("gfx90a", Emit::Assembly, "gfx90a.s"),
];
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
    check("tests/masks", "tests/golden/masks", &[&ASSEMBLY[..2], &DUMPS].concat());
}

/// Each folder of `tests/stages`, with what its goldens show.
const STAGES: [(&str, Emit); 9] = [
    ("prepare", Emit::Prepared),
    ("optimize", Emit::Optimized),
    ("legalize", Emit::Legal),
    ("pack", Emit::Legal),
    ("select", Emit::Mir),
    ("schedule", Emit::Scheduled),
    ("allocate", Emit::Allocated),
    ("waits", Emit::Assembly),
    ("hazards", Emit::Assembly),
];

/// An input is for gfx942, or for the processors of its line `; for: gfx942 gfx1100`. Its golden lies beside it. The
/// optimiser runs only on its own inputs, so that the other stages get what was written for them.
#[test]
fn stages() {
    for (stage, emit) in STAGES {
        let folder = project().join("tests/stages").join(stage);
        let mut mint = Mint::new(&folder);
        let inputs = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        for input in inputs.filter(|path| path.extension().is_some_and(|it| it == "ir" || it == "ll")) {
            let text = std::fs::read_to_string(&input).unwrap();
            let mut golden = mint.new_goldenfile(input.with_extension("golden").file_name().unwrap()).unwrap();
            for processor in
                text.lines().find_map(|line| line.strip_prefix("; for:")).unwrap_or("gfx942").split_whitespace()
            {
                let options = Options::new().processor(processor).emit(emit).verify(true);
                let compiler = Compiler::new(options.optimize(matches!(stage, "optimize" | "pack")));
                let output =
                    compiler.compile_text(&text).unwrap_or_else(|error| panic!("{}: {error}", input.display()));
                let dump = String::from_utf8(output.bytes).unwrap();
                let code = dump.split(".amdgpu_metadata").next().unwrap().lines();
                writeln!(golden, "; {processor}").unwrap();
                for line in code
                    .filter(|line| !line.trim().is_empty() && !line.starts_with("\t.") && !line.starts_with("\t\t."))
                {
                    writeln!(golden, "{line}").unwrap();
                }
            }
        }
    }
}
