//! Programs in HIP, OpenCL and Zig go from their front ends through gpuc alone, and do in the emulator what they should.

use crate::harness;
use gpuc::{Compiler, Emit, Options};
use gpuc_emulator::{Argument, Error, FaultKind, Launch, Outcome};
use gpuc_testing::{Tool, project, workloads};
use std::path::PathBuf;

const HIP: &str = "-x hip --cuda-device-only -nogpuinc --offload-arch=PROCESSOR";
const OPENCL: &str = "-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=PROCESSOR";

struct Program {
    clang: Tool,
    libraries: PathBuf,
    source: Vec<u8>,
}

impl Program {
    fn find(name: &str) -> Option<Self> {
        let libraries = workloads()?.join(".cache/rocm-device-libs-6.4.3/lib/amdgcn/bitcode");
        let source = std::fs::read(project().join("tests/programs").join(name)).unwrap();
        Some(Self { clang: Tool::find("clang-22")?, libraries, source })
    }

    fn on_host(&self, language: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("host");
        let arguments = ["-DHOST", "-fno-rtti", "-x", language, "-", "-lm", "-o", path.to_str().unwrap()];
        self.clang.run(&arguments, &self.source).unwrap();
        sorted_lines(&std::process::Command::new(&path).output().unwrap().stdout)
    }

    fn emulate(&self, flags: &str, processor: &str, limit: u32) -> Result<Outcome, Error> {
        let flags = format!("{} -nogpulib -emit-llvm -c - -o -", flags.replace("PROCESSOR", processor));
        let bitcode = self.clang.run(&flags.split(' ').collect::<Vec<_>>(), &self.source).unwrap();
        let link = |options: Options, name| options.link(name, std::fs::read(self.libraries.join(name)).unwrap());
        let options = ["opencl.bc", "ocml.bc", "ockl.bc"].into_iter().fold(Options::new().emit(Emit::Hsaco), link);
        let object = Compiler::new(options).compile_text(bitcode).unwrap_or_else(|error| panic!("{flags}: {error}"));
        let launch = Launch::new([1; 3], [7, 1, 1], vec![Argument::Bytes(limit.to_le_bytes().into())]);
        harness::load(&object.bytes).unwrap().run("k", launch)
    }

    fn check(&self, flags: &str, host_language: &str) {
        let expected = self.on_host(host_language);
        assert!(expected.len() >= 7);
        for (processor, level) in [("gfx942", 0), ("gfx942", 3), ("gfx1100", 0), ("gfx1100", 3)] {
            let outcome = self.emulate(&format!("{flags} -O{level}"), processor, 7);
            let outcome = outcome.unwrap_or_else(|error| panic!("{processor} -O{level}: {error}"));
            assert_eq!(sorted_lines(&outcome.printed.output), expected, "{processor} -O{level}");
        }
    }
}

/// Threads print in any order.
fn sorted_lines(text: &[u8]) -> Vec<String> {
    let mut lines: Vec<_> = String::from_utf8_lossy(text).lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
fn hip() {
    Program::find("shapes.hip").inspect(|program| program.check(HIP, "c++"));
}

#[test]
fn hip_with_buffered_printf() {
    Program::find("shapes.hip").inspect(|program| program.check(&format!("{HIP} -mprintf-kind=buffered"), "c++"));
}

#[test]
fn opencl() {
    Program::find("series.cl").inspect(|program| program.check(OPENCL, "c"));
}

#[test]
fn a_failed_assertion_prints_and_traps() {
    let Some(program) = Program::find("shapes.hip") else { return };
    let Err(Error::Fault(fault)) = program.emulate(&format!("{HIP} -O2"), "gfx942", 5) else { panic!("it goes on") };
    assert_eq!(
        (fault.kind, sorted_lines(&fault.printed.errors)),
        (FaultKind::Trap, vec!["failed: id < limit".to_owned(); 2])
    );
}

#[test]
fn a_debug_build_of_zig_keeps_its_checks() {
    let Some(zig) = Tool::find("python-zig") else { return };
    let folder = tempfile::tempdir().unwrap();
    for processor in ["gfx942", "gfx1100"] {
        let flags = "-target amdgcn-amdhsa -O Debug -fno-emit-bin -femit-llvm-bc=k.bc -mcpu".split(' ');
        let mut build = zig.command();
        build.current_dir(&folder).arg("build-obj").arg(project().join("tests/programs/collatz.zig"));
        assert!(build.args(flags).arg(processor).status().unwrap().success());
        let output = Compiler::default().compile_text(std::fs::read(folder.path().join("k.bc")).unwrap()).unwrap();
        let run = |length: u64| {
            let arguments = vec![Argument::Buffer(vec![0; 32]), Argument::Bytes(length.to_le_bytes().into())];
            harness::load(&output.bytes).unwrap().run("k", Launch::new([1; 3], [8, 1, 1], arguments))
        };
        assert_eq!(
            harness::values_of(run(8).unwrap().buffer(0).unwrap(), u32::from_le_bytes),
            [0, 1, 7, 2, 5, 8, 16, 3]
        );
        assert_eq!(run(7).unwrap_err().fault().map(|fault| fault.kind), Some(FaultKind::Trap));
    }
}
