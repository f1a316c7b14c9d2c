//! Bitcode gives what its text gives, and damaged bitcode gives a message.

use crate::harness::assert_none_fail;
use gpuc::{Compiler, ErrorKind, Options};
use gpuc_testing::{Tool, files, project, shared, workloads};
use rayon::prelude::*;
use std::path::PathBuf;

pub fn assemble(assembler: &Tool, text: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    assembler.run(&["-o", "-"], text.as_ref()).map_err(|error| error.to_string())
}

fn own_inputs() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(project().join("tests")).unwrap().map(|entry| entry.unwrap().path());
    let folders = folders.chain([project().join("tests/reading/accepted")]);
    let paths = folders.filter_map(|folder| folder.read_dir().ok()).flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect()
}

/// Gives how many of the files both LLVM and gpuc take.
fn compare(assembler: &Tool, paths: &[PathBuf]) -> usize {
    let compiler = Compiler::default();
    let compare = |path: &PathBuf| {
        let text = std::fs::read(path).unwrap();
        let (expected, bitcode) = (compiler.compile_text(&text).ok()?, assemble(assembler, &text).ok()?);
        Some(match compiler.compile_text(bitcode) {
            Ok(found) => (found.bytes != expected.bytes).then(|| format!("{}: the objects differ", path.display())),
            Err(error) => Some(format!("{}: {error}", path.display())),
        })
    };
    let results: Vec<_> = paths.par_iter().filter_map(compare).collect();
    assert_none_fail(results.iter().flatten().cloned().collect());
    results.len()
}

#[test]
fn own_inputs_give_the_object_of_their_text() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    assert!(compare(&assembler, &own_inputs()) >= 35);
}

#[test]
fn outside_inputs_give_the_object_of_their_text() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let mut paths: Vec<_> =
        ["open-cases", "fault-cases"].into_iter().filter_map(shared).flat_map(|it| files(&it, "ll")).collect();
    for suite in ["gfx942/darktable", "gfx1100/mandelbulber", "gfx942/tinygrad", "gfx942/triton"] {
        paths.extend(workloads().iter().flat_map(|folder| files(&folder.join(suite), "ll")).step_by(20));
    }
    assert!(compare(&assembler, &paths) >= paths.len() / 2);
}

#[test]
fn values_and_blocks_have_the_names_of_the_text() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let text = std::fs::read(project().join("tests/reading/accepted/flow.ll")).unwrap();
    let print = |input: &[u8]| gpuc_frontend::print(&gpuc::read(input).unwrap());
    assert_eq!(print(&assemble(&assembler, &text).unwrap()), print(&text));
}

#[test]
fn a_wrapper_is_taken_off() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let bitcode = assemble(&assembler, "define amdgpu_kernel void @wrapped() { ret void }").unwrap();
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &bitcode, &[0xff; 12]].concat();
    assert!(gpuc::read(wrapped).unwrap().function_named("wrapped").is_some());
}

#[test]
fn an_error_names_the_function_and_the_source_line() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let text = std::fs::read_to_string(project().join("tests/lines/inlined.ll")).unwrap();
    let cases = [
        ("call i32 @llvm.amdgcn.wqm.i32(i32 %x)", "the intrinsic `llvm.amdgcn.wqm.i32` is not supported"),
        ("load i32, ptr addrspace(2) null", "address space 2 is not supported"),
    ];
    for (instruction, message) in cases {
        let bitcode = assemble(&assembler, text.replace("mul i32 %x, %x", instruction)).unwrap();
        let error = Compiler::default().compile_text(bitcode).unwrap_err();
        assert_eq!((error.message, error.location), (format!("{message} (in `@square`, at maths.h:3:12)"), None));
    }
}

/// A quick and repeatable stand-in for the fuzzer in `fuzz/`.
#[test]
fn damaged_bitcode_never_panics() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    let (compiler, mut random) = (Compiler::new(Options::new().verify(true)), fastrand::Rng::with_seed(1));
    let paths = ["reading/accepted", "lines", "link"].map(|folder| files(&project().join("tests").join(folder), "ll"));
    for path in paths.concat() {
        let Ok(bitcode) = assemble(&assembler, std::fs::read(&path).unwrap()) else { continue };
        for round in 0..400 {
            let (mut damaged, place) = (bitcode.clone(), random.usize(4..bitcode.len()));
            match round % 8 {
                0 => damaged.truncate(place),
                1 => damaged[place] = random.u8(..),
                _ => damaged[place] ^= 1 << random.u8(..8),
            }
            if let Err(error) = compiler.compile_text(damaged) {
                assert_ne!(error.kind, ErrorKind::Internal, "{} in round {round}: {error}", path.display());
            }
        }
    }
}
