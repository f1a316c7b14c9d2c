//! C programs: one that uses the library, and one that has AMD's own library read what gpuc writes.

use gpuc::{Compiler, Emit, Options};
use gpuc_testing::{Tool, project, require};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

/// A program that has been built in a folder of its own.
struct Program(TempDir);

impl Program {
    fn build(source: &str, library: &str) -> Option<Self> {
        let (folder, here) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
        let libraries = std::env::current_exe().unwrap().parent().unwrap().display().to_string();
        let mut command = Tool::find("cc")?.command();
        command.args(["-std=c99", "-Wall", "-Werror", "-I"]).arg(here.join("include")).arg(here.join(source));
        command.args([format!("-L{libraries}"), format!("-Wl,-rpath,{libraries}"), format!("-l{library}")]);
        assert!(command.arg("-o").arg(folder.path().join("program")).status().unwrap().success());
        Some(Self(folder))
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Output {
        let mut command = Command::new(self.0.path().join("program"));
        let mut child = command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }
}

fn saxpy() -> Vec<u8> {
    std::fs::read(project().join("examples/saxpy.ir")).unwrap()
}

fn saxpy_for(processor: &str) -> Vec<u8> {
    Compiler::new(Options::new().processor(processor).emit(Emit::Hsaco)).compile_text(saxpy()).unwrap().bytes
}

#[test]
fn a_c_program_compiles_a_kernel() {
    let Some(program) = Program::build("example.c", "gpuc_c") else { return };
    let compiled = program.run(&["gfx1100"], &saxpy());
    assert_eq!((compiled.status.code(), compiled.stdout), (Some(0), saxpy_for("gfx1100")));

    let refused = program.run(&[], b"gpuc 1\nkernel @k() {\n  retrun\n}");
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8(refused.stderr).unwrap().contains("<input>:3:3"));

    assert_eq!(program.run(&["z80"], &saxpy()).status.code(), Some(2));
}

#[test]
fn a_c_program_links_a_library() {
    let Some(program) = Program::build("example.c", "gpuc_c") else { return };
    let [main, library] = ["main.ll", "first.ll"].map(|name| project().join("tests/link").join(name));
    let options = ["first.ll", "second.ll"].map(|name| format!("--link={}", library.with_file_name(name).display()));
    let text = std::fs::read(main).unwrap();
    assert!(program.run(&["gfx942", &options[0], &options[1]], &text).stdout.starts_with(b"\x7fELF"));
}

#[test]
fn a_c_program_passes_options() {
    let Some(program) = Program::build("example.c", "gpuc_c") else { return };
    let text = std::fs::read(project().join("tests/options/contraction.ll")).unwrap();
    let options = Options::new().emit(Emit::Hsaco).fp_contract(gpuc::FpContract::Off).dynamic_lds(512);
    let expected = Compiler::new(options).compile_text(&text).unwrap().bytes;
    assert_eq!(program.run(&["gfx942", "--fp-contract=off", "--dynamic-lds=512"], &text).stdout, expected);
    assert_ne!(program.run(&["gfx942"], &text).stdout, expected);
    for wrong in ["--fp-contract=some", "--dynamic-lds=-1", "--link=missing.bc", "--fast"] {
        assert_eq!(program.run(&["gfx942", wrong], &text).status.code(), Some(2));
    }
}

#[test]
fn a_c_program_leaves_out_the_optimiser() {
    let Some(program) = Program::build("example.c", "gpuc_c") else { return };
    let text = std::fs::read(project().join("tests/stages/optimize/unroll-whole.ir")).unwrap();
    let expected = Compiler::new(Options::new().emit(Emit::Hsaco).optimize(false)).compile_text(&text).unwrap().bytes;
    assert_eq!(program.run(&["gfx942", "-O0"], &text).stdout, expected);
    assert_ne!(program.run(&["gfx942", "-O2"], &text).stdout, expected);
}

#[test]
fn comgr_reads_symbols_and_metadata() {
    if !require(Path::new("/usr/include/amd_comgr.h").exists(), "libamd-comgr-dev") {
        return;
    }
    let Some(program) = Program::build("tests/comgr.c", "amd_comgr") else { return };
    for (processor, wave_size) in [("gfx942", 64), ("gfx1100", 32)] {
        let output = program.run(&[], &saxpy_for(processor));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let found = String::from_utf8(output.stdout).unwrap();
        let (target, wave) =
            (format!("amdhsa.target amdgcn-amd-amdhsa--{processor}"), format!(".wavefront_size {wave_size}"));
        for expected in [
            "function saxpy",
            "object saxpy.kd",
            &target,
            ".symbol saxpy.kd",
            &wave,
            ".value_kind global_buffer",
            ".offset 8",
        ] {
            assert!(found.lines().any(|line| line == expected), "`{expected}` is not in:\n{found}");
        }
    }
}
