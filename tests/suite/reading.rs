//! The readers, the verifier and the printers. A new case is a file under `tests/reading`, or a part of one.

use gpuc::{Compiler, Emit, Options};
use gpuc_frontend::{print, print_ll, read, read_all};
use gpuc_testing::{Tool, files, project, shared, workloads};
use std::fs::read_to_string;
use std::io::Write;
use std::path::PathBuf;

/// Starts the next case of a file of refused inputs.
const SEPARATOR: &str = "\n; ---\n";
/// Starts the comment that gives the message, on the line that is refused.
const EXPECTATION: &str = "; error: ";

fn own_inputs() -> Vec<PathBuf> {
    let accepted = project().join("tests/reading/accepted");
    [files(&project().join("examples"), "ir"), files(&accepted, "ir"), files(&accepted, "ll")].concat()
}

fn reprint(text: &str) -> String {
    print(
        &read(text).unwrap_or_else(|error| panic!("{error}, at {:.80}", &text[error.position.offset().unwrap_or(0)..])),
    )
}

#[test]
fn accepted_inputs_give_their_golden_ir() {
    let folder = project().join("tests/reading/accepted");
    let mut mint = goldenfile::Mint::new(&folder);
    for path in [files(&folder, "ll"), files(&folder, "ir")].concat() {
        let mut golden = mint.new_goldenfile(path.with_added_extension("golden").file_name().unwrap()).unwrap();
        golden.write_all(reprint(&read_to_string(path).unwrap()).as_bytes()).unwrap();
    }
}

#[test]
fn refused_inputs_give_their_message_and_line() {
    let folder = project().join("tests/reading/refused");
    for path in [files(&folder, "ll"), files(&folder, "ir")].concat() {
        for case in read_to_string(&path).unwrap().split(SEPARATOR) {
            let error = Compiler::new(Options::new().emit(Emit::Ir))
                .compile_text(case)
                .err()
                .unwrap_or_else(|| panic!("this is accepted:\n{case}"));
            let line = error.location.as_ref().map_or("", |location| &location.text);
            let expected = line.split_once(EXPECTATION).map(|(_, message)| message);
            assert_eq!(Some(error.message.as_str()), expected, "at `{line}` of:\n{case}");
        }
    }
}

#[test]
fn printed_modules_read_back_the_same() {
    let mut paths = own_inputs();
    paths.extend(
        ["fault-cases", "llvm-tests/codegen"].into_iter().filter_map(shared).flat_map(|folder| files(&folder, "ll")),
    );
    for suite in ["gfx942/triton", "gfx1100/triton", "gfx942/tinygrad", "gfx942/darktable"] {
        paths.extend(workloads().iter().flat_map(|folder| files(&folder.join(suite), "ll")).step_by(3));
    }
    for path in paths {
        let printed = reprint(&read_to_string(&path).unwrap());
        assert!(reprint(&printed) == printed, "{}", path.display());
    }
}

#[test]
fn llvm_and_gpuc_accept_what_is_printed_for_llvm() {
    let Some(assembler) = Tool::find("llvm-as-22") else { return };
    for path in own_inputs() {
        let text = print_ll(&read(&read_to_string(&path).unwrap()).unwrap());
        assembler
            .run(&["-disable-output"], text.as_bytes())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        reprint(&text);
    }
}

#[test]
fn only_parallel_edges_that_disagree_are_split_for_llvm() {
    let text = "gpuc 1
        kernel @k(%x: i32) {
          switch %x, end(1), 0: end(1), 1: end(2)
        end(%y: i32):
          return
        }";
    let printed = print_ll(&read(text).unwrap());
    assert!(printed.contains("%y = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %$edge2 ]"), "{printed}");
}

#[test]
fn what_no_kernel_reaches_is_read_only_for_analysis() {
    let text = "define void @unused() {\n call void @llvm.amdgcn.kill(i1 true)\n ret void\n}
                define amdgpu_kernel void @k() { ret void }";
    assert_eq!(read(text).unwrap().functions.len(), 1);
    assert_eq!(read_all(text).unwrap().functions.len(), 3);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for path in own_inputs() {
        let text = read_to_string(&path).unwrap();
        let saved =
            format!("\u{feff}; caf\u{e9} {{\"\r\n{}", text.trim_end().replace('\n', " \r\n").replace("\n  ", "\n\t"));
        let latin_1 = [b"; caf\xe9\n", text.as_bytes()].concat();
        for variant in [saved.as_bytes(), &latin_1, text.replace('\n', "\r").as_bytes()] {
            assert_eq!(print(&gpuc::read(variant).unwrap()), reprint(&text), "{}", path.display());
        }
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    let object =
        Compiler::new(Options::new().emit(Emit::Object)).compile_text("gpuc 1 kernel @k() { return }").unwrap();
    let cases: [(&[u8], _); 6] = [
        (b"", "is empty"),
        (b"BC\xc0\xde\x35\x14", "the bitcode is damaged"),
        (&object.bytes, "an ELF object"),
        (b"\xff\xfeg\0p\0", "UTF-16"),
        (b"PK\x03\x04\0\0", "a binary file"),
        (b"__kernel void k() {}", "expected LLVM IR"),
    ];
    for (bytes, expected) in cases {
        let message = gpuc::read(bytes).err().unwrap().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = ["\u{feff}gpuc 1", "", "kernel @k() {", "  retrun", "}"].join(ending);
        let location = gpuc::read(text).err().unwrap().location.unwrap();
        assert_eq!((location.line, location.column, location.text.as_str()), (4, 3, "  retrun"));
    }
}

/// A quick and repeatable stand-in for the fuzzers in `fuzz/`.
#[test]
fn damaged_inputs_never_panic() {
    let compiler = Compiler::new(Options::new().verify(true));
    let mut random = fastrand::Rng::with_seed(1);
    for path in own_inputs() {
        let text = read_to_string(&path).unwrap();
        let words: Vec<_> = text.split_inclusive([' ', '\n', '(', ',']).collect();
        for _ in 0..150 {
            let (mut damaged, place) = (words.clone(), random.usize(..words.len()));
            damaged[place] = if random.u8(..4) == 0 { "" } else { words[random.usize(..words.len())] };
            if let Err(error) = compiler.compile_text(damaged.concat()) {
                assert_ne!(error.kind, gpuc::ErrorKind::Internal, "{error}:\n{}", damaged.concat());
            }
        }
    }
}
