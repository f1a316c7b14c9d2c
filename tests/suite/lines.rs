//! Tables of source lines, as our emulator and LLVM's tools read them.

use crate::bitcode::assemble;
use gpuc::{Compiler, Emit, Options};
use gpuc_emulator::{Argument, CodeObject, Fault, Launch};
use gpuc_testing::{Tool, files, project, workloads};
use std::path::Path;

fn text() -> String {
    std::fs::read_to_string(project().join("tests/lines/inlined.ll")).unwrap()
}

fn compile(input: impl AsRef<[u8]>, emit: Emit) -> Vec<u8> {
    Compiler::new(Options::new().emit(emit)).compile_text(input).unwrap().bytes
}

/// Of the store past the buffer's end.
fn fault(object: &[u8], kernel: &str) -> Fault {
    let launch = Launch::new([1; 3], [1; 3], vec![Argument::Buffer(vec![0; 4]), Argument::Bytes(vec![9, 0, 0, 0])]);
    CodeObject::load(object).unwrap().run(kernel, launch).err().unwrap().fault().unwrap().clone()
}

fn run(tool: Tool, arguments: &[&str], file: &Path) -> String {
    String::from_utf8(tool.run(&[arguments, &[file.to_str().unwrap()]].concat(), &[]).unwrap()).unwrap()
}

#[test]
fn a_fault_names_its_line() {
    for emit in [Emit::Object, Emit::Hsaco] {
        assert!(fault(&compile(text(), emit), "k").to_string().contains("\n  at kernel.c:13:12\n"));
    }
    let without = text().replace("!dbg", "!other");
    assert_eq!(fault(&compile(without, Emit::Object), "k").source, None);
}

#[test]
fn bitcode_and_assembly_have_the_same_lines() {
    let (Some(assembler), Some(machine_code)) = (Tool::find("llvm-as-22"), Tool::find("llvm-mc-22")) else { return };
    assert!(compile(assemble(&assembler, text()).unwrap(), Emit::Object) == compile(text(), Emit::Object));
    let arguments = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"];
    let object = machine_code.run(&arguments, &compile(text(), Emit::Assembly)).unwrap();
    assert_eq!(fault(&object, "k").source.as_deref(), Some("kernel.c:13:12"));
}

#[test]
fn llvm_finds_the_lines_before_and_after_a_link() {
    let tools = ["llvm-dwarfdump-22", "llvm-symbolizer-22", "ld.lld-22"].map(Tool::find);
    let [Some(dump), Some(symbolizer), Some(linker)] = tools else { return };
    let folder = tempfile::tempdir().unwrap();
    let [other, object, loadable, linked] =
        ["other.o", "k.o", "k.hsaco", "linked"].map(|name| folder.path().join(name));
    std::fs::write(&other, compile(text().replace("@k(", "@other(").replace("kernel.c", "other.c"), Emit::Object))
        .unwrap();
    std::fs::write(&object, compile(text(), Emit::Object)).unwrap();
    std::fs::write(&loadable, compile(text(), Emit::Hsaco)).unwrap();
    run(linker, &["-shared", object.to_str().unwrap(), "-o", linked.to_str().unwrap()], &other);
    assert!(run(symbolizer, &["other", "--obj"], &linked).contains("/project/other.c:10"));
    for path in [&object, &loadable, &linked] {
        assert!(run(dump, &["--verify"], path).contains("No errors"));
        let store = fault(&std::fs::read(path).unwrap(), "k");
        assert_eq!(store.source.as_deref(), Some("kernel.c:13:12"));
        let addresses: String =
            (0..=store.address.min(128)).step_by(4).map(|back| format!("{:#x}\n", store.address - back)).collect();
        let found = String::from_utf8(
            symbolizer.run(&["--functions=short", "--obj", path.to_str().unwrap()], addresses.as_bytes()).unwrap(),
        )
        .unwrap();
        assert!(
            found.starts_with("k\n/project/kernel.c:13:12\n") && found.contains("/project/include/maths.h:3:12"),
            "{found}"
        );
    }
}

#[test]
fn llvm_accepts_the_tables_of_workloads() {
    let (Some(dump), Some(workloads)) = (Tool::find("llvm-dwarfdump-22"), workloads()) else { return };
    for path in files(&workloads.join("gfx942/triton"), "ll").into_iter().step_by(4) {
        let object = compile(std::fs::read(&path).unwrap(), Emit::Object);
        let report = String::from_utf8(dump.run(&["--verify", "-"], &object).unwrap()).unwrap();
        assert!(
            report.contains("No errors") && report.contains("Verifying unit: 1 / 1"),
            "{}: {report}",
            path.display()
        );
    }
}
