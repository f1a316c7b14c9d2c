//! `gpuc run`, as a user calls it.

use std::path::Path;
use std::process::Command;

use crate::harness::{bytes_of, values_of};

/// Stores each argument, and what a pointer in a buffer points to, and passes a value through both kinds of LDS.
const ARGUMENTS: &str = r#"
@dynamic = external addrspace(3) global [0 x i32], align 4

define amdgpu_kernel void @k(i8 %a, ptr addrspace(1) %out, i128 %b, half %c, double %d, <2 x i32> %e,
                             ptr addrspace(3) %local, ptr addrspace(1) %pointers) {
  store i8 %a, ptr addrspace(1) %out
  %at2 = getelementptr i8, ptr addrspace(1) %out, i32 2
  store half %c, ptr addrspace(1) %at2
  %at8 = getelementptr i8, ptr addrspace(1) %out, i32 8
  store double %d, ptr addrspace(1) %at8
  %at16 = getelementptr i8, ptr addrspace(1) %out, i32 16
  store i128 %b, ptr addrspace(1) %at16
  store volatile <2 x i32> %e, ptr addrspace(3) %local
  store volatile i32 7, ptr addrspace(3) @dynamic
  %pair = load volatile <2 x i32>, ptr addrspace(3) %local
  %at32 = getelementptr i8, ptr addrspace(1) %out, i32 32
  store <2 x i32> %pair, ptr addrspace(1) %at32
  %pointer = load ptr addrspace(1), ptr addrspace(1) %pointers
  %old = atomicrmw add ptr addrspace(1) %pointer, i32 1 monotonic
  %at4 = getelementptr i8, ptr addrspace(1) %out, i32 4
  store i32 %old, ptr addrspace(1) %at4
  ret void
}
"#;

const SAXPY: &str = "run k.o --kernel saxpy --grid 2 --block 64 --out-dir result";

/// A temporary folder in which commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with_saxpy(flags: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("k.ir", include_bytes!("../../examples/saxpy.ir"));
        folder.write("x.bin", &bytes_of(&(0..100).map(|x| x as f32).collect::<Vec<_>>(), f32::to_le_bytes));
        folder.expect(0, &format!("k.ir -o k.o {flags}"));
        folder
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn result(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.path().join(Path::new("result").join(name))).ok()
    }

    /// Gives all that the command prints.
    #[track_caller]
    fn expect(&self, status: i32, line: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpuc"));
        let output = command.args(line.split_whitespace()).current_dir(self.0.path()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "gpuc {line}\n{text}");
        text
    }
}

#[test]
fn buffers_are_written_by_their_positions() {
    for flags in ["", "--emit hsaco", "--mcpu gfx1100"] {
        let folder = Folder::with_saxpy(flags);
        let report =
            folder.expect(0, &format!("{SAXPY} --arg i32=100 --arg f32=1.5 --arg buffer=x.bin --arg buffer=x.bin"));
        let expected: Vec<_> = (0..100).map(|x| 2.5 * x as f32).collect();
        assert_eq!(values_of(&folder.result("arg3.bin").unwrap(), f32::from_le_bytes), expected);
        assert!(folder.result("arg2.bin").is_some() && folder.result("arg1.bin").is_none());
        assert!(report.contains("vector memory") && report.contains("lanes active"), "{report}");
    }
}

#[test]
fn every_kind_of_argument_arrives() {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.write("k.ll", ARGUMENTS.as_bytes());
    folder.write("out.bin", &[0; 40]);
    folder.write("pair.bin", b"12345678");
    folder.write("pointers.bin", &0x1_0000u64.to_le_bytes());
    folder.write("counter.bin", &41u32.to_le_bytes());
    folder.expect(0, "k.ll -o k.o");
    folder.expect(
        0,
        "run k.o --kernel k --grid 1,1,1 --block 1 --out-dir result --dynamic-lds 4 --map 0x10000=counter.bin \
         --arg i8=0xfe --arg buffer=out.bin --arg i128=-2 --arg f16=-2 --arg f64=0.1 --arg bytes=pair.bin \
         --arg local=8 --arg buffer=pointers.bin",
    );
    let expected = [&[0xfe, 0, 0, 0xc0, 41, 0, 0, 0], &0.1f64.to_le_bytes()[..], &(-2i128).to_le_bytes(), b"12345678"];
    assert_eq!(folder.result("arg1.bin").unwrap(), expected.concat());
    assert_eq!(folder.result("map-0x10000.bin").unwrap(), 42u32.to_le_bytes());
}

#[test]
fn a_fault_is_located_and_leaves_no_result() {
    let folder = Folder::with_saxpy("");
    let line = format!("{SAXPY} --arg i32=101 --arg f32=1 --arg buffer=x.bin --arg buffer=x.bin");
    let report = folder.expect(1, &line);
    for part in [
        "out of bounds",
        "offset 400 of argument",
        "kernel saxpy, address 0x",
        "global_load_dword",
        "workgroup 1,0,0, wave 0, lane 36",
    ] {
        assert!(report.contains(part), "{report}");
    }
    assert!(folder.expect(1, &format!("{line} --max-steps 3")).contains("too many steps"));
    assert_eq!(folder.result("arg3.bin"), None);
}

#[test]
fn a_finding_is_a_warning_unless_the_run_is_strict() {
    let Some(llc) = gpuc_testing::Tool::find("llc-22") else { return };
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {
          %x = load <2 x half>, ptr addrspace(1) %p
          %y = call half @llvm.amdgcn.fdot2.f16.f16(<2 x half> %x, <2 x half> <half 2.0, half 0.0>, half 0.0)
          store half %y, ptr addrspace(1) %p
          ret void
        }";
    let folder = Folder(tempfile::tempdir().unwrap());
    let flags = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj"];
    folder.write("k.o", &llc.run(&flags, text.as_bytes()).unwrap());
    folder.write("x.bin", &[0; 4]);
    let line = "run k.o --kernel k --grid 1 --block 1 --arg buffer=x.bin --out-dir result";
    assert!(folder.expect(1, &format!("{line} --strict")).contains("hazard: an inline factor"));
    assert_eq!(folder.result("arg0.bin"), None);
    assert!(folder.expect(0, line).contains("warning: k.o: hazard: an inline factor"));
    assert_eq!(folder.result("arg0.bin"), Some(vec![0; 4]));
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with_saxpy("");
    let mistakes = [
        (2, format!("{SAXPY} --arg i8=256"), "does not fit in i8"),
        (2, format!("{SAXPY} --arg u32=-1"), "does not fit in u32"),
        (2, format!("{SAXPY} --arg f32=one"), "not a number"),
        (2, format!("{SAXPY} --arg int=1"), "is not iN"),
        (2, SAXPY.replace("--grid 2", "--grid 2,0"), "at least 1"),
        (1, SAXPY.into(), "takes 4 arguments"),
        (1, format!("{SAXPY} --arg buffer=none.bin"), "cannot read none.bin"),
        (1, SAXPY.replace("saxpy", "axpy"), "it has `saxpy`"),
        (1, SAXPY.replace("k.o", "k.ir"), "not a 64-bit ELF file"),
    ];
    for (status, line, part) in mistakes {
        let report = folder.expect(status, &line);
        assert!(report.contains(part), "{report}");
    }
}
