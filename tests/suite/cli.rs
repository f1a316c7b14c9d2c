//! The `gpuc` command, as a user runs it.

use gpuc_testing::project;
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// An empty folder but for a copy of `examples/`, in which shell commands find `gpuc`.
pub struct Shell(TempDir);

pub struct Ran {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

impl Shell {
    pub fn new() -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        fs::create_dir(shell.0.path().join("examples")).unwrap();
        for path in gpuc_testing::files(&project().join("examples"), "ir") {
            fs::copy(&path, shell.0.path().join("examples").join(path.file_name().unwrap())).unwrap();
        }
        shell.write("bad.ir", "gpuc 1\nkernel @k() {\n  retrun\n}\n");
        shell
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn run(&self, line: &str) -> Ran {
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_gpuc")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", line]).env("PATH", path).env_remove("CLICOLOR_FORCE");
        let done = command.current_dir(self.0.path()).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: done.status.code().unwrap(), output: text(&done.stdout), errors: text(&done.stderr) }
    }

    /// Gives the standard output of a command that must succeed and complain of nothing.
    fn output(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!((ran.status, ran.errors.as_str()), (0, ""), "{line}");
        ran.output
    }

    fn expect_failure(&self, line: &str, status: i32, message: &str) {
        let ran = self.run(line);
        assert!(ran.status == status && ran.errors.contains(message), "{line}: {}: {}", ran.status, ran.errors);
    }
}

#[test]
fn help_and_version() {
    let shell = Shell::new();
    assert!(shell.output("gpuc --help").contains("Examples:"));
    assert_eq!(shell.output("gpuc --version"), format!("gpuc {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn wrong_usage_is_status_2() {
    let shell = Shell::new();
    let cases = [
        ("", "Usage"),
        ("examples/saxpy.ir --emit ll", "with -o"),
        ("examples/saxpy.ir examples/crc32.ir", "--out-dir"),
        ("examples/saxpy.ir -enable-misched=0", "-enable-misched'"),
        ("examples/saxpy.ir -opaque-pointers", "-opaque-pointers'"),
        ("examples/saxpy.ir -x mir", "'mir'"),
        ("examples/saxpy.ir -march=r600", "'r600'"),
        ("examples/saxpy.ir -relocation-model=ropi", "'ropi'"),
        ("examples/saxpy.ir -amdhsa-code-object-version=4", "5..=6"),
        ("examples/saxpy.ir -o x.o --emit png", "png"),
        ("examples/saxpy.ir -o x.o --mcpu z80", "gfx942"),
        ("examples/saxpy.ir -o x.o -mtriple=x86_64-linux", "amdgcn-amd-amdhsa"),
        ("examples/saxpy.ir examples/crc32.ir -o x.o", "--out-dir"),
        ("examples/saxpy.ir ./examples/saxpy.ir --out-dir out", "would both be written"),
        ("examples/saxpy.ir --out-dir examples --emit ir", "overwritten"),
    ];
    for (arguments, message) in cases {
        shell.expect_failure(&format!("gpuc {arguments}"), 2, message);
    }
    assert_eq!(shell.output("ls"), "bad.ir\nexamples\n");
}

#[test]
fn the_flags_of_llcs_build_scripts_are_taken() {
    let shell = Shell::new();
    let flags = "-O3 -march=amdgcn -mcpu=gfx1100 -mattr -cumode --relocation-model=pic -x ir -verify-machineinstrs";
    shell.output(&format!("gpuc {flags} examples/saxpy.ir && gpuc examples/saxpy.ir --mcpu gfx1100 -oplain.o"));
    assert_eq!(shell.read("examples/saxpy.o"), shell.read("plain.o"));

    shell.output("gpuc examples/saxpy.ir -filetype=asm --amdhsa-code-object-version=6");
    assert_eq!(shell.output("grep -c 'code_object_version 6' examples/saxpy.s"), "1\n");
    // As in llc, the module's own version comes first, and standard input goes to standard output.
    shell.write("five.ir", "gpuc 1\ncode_object_version 5\nkernel @k() {\n  return\n}\n");
    let assembly = shell.output("gpuc - -filetype=asm -amdhsa-code-object-version=6 < five.ir");
    assert!(assembly.contains("code_object_version 5"), "{assembly}");
}

#[test]
fn an_error_shows_its_line_and_leaves_the_output_alone() {
    let shell = Shell::new();
    shell.write("old.o", "old");
    let ran = shell.run("gpuc bad.ir -o old.o");
    assert_eq!((ran.status, shell.read("old.o")), (1, b"old".to_vec()));
    assert!(ran.errors.contains("bad.ir:3:3") && ran.errors.contains("3 |   retrun"), "{}", ran.errors);
    assert!(!ran.errors.contains('\x1b'), "colour is for terminals");
    shell.expect_failure("gpuc missing.ir -o old.o", 1, "missing.ir");
    shell.expect_failure("gpuc examples/saxpy.ir -o missing/x.o", 1, "missing/x.o");
}

/// Runs `examples/saxpy.ir`, once it is compiled to `saxpy.o`. The last buffer is to follow.
const RUN: &str = "gpuc run saxpy.o --kernel saxpy --grid 1 --block 1 --out-dir out --arg i32=1 --arg f32=2 \
                   --arg buffer=x.bin --arg";

#[test]
fn a_refused_run_changes_no_file() {
    const OVERWRITTEN: (i32, &str) = (2, "would be overwritten");
    const TWICE: (i32, &str) = (2, "would both be written");
    const READ_ONLY: (i32, &str) = (1, "it is read-only");
    const UNWRITABLE: (i32, &str) = (1, "cannot write");
    let cases = [
        ("", "gpuc --stats a.ir b.ir --out-dir out", OVERWRITTEN),
        ("", "gpuc --stats bad.ir b.ir -o old.o", OVERWRITTEN),
        ("cp a.ir plain", "gpuc --stats plain b.ir -o old.o", OVERWRITTEN),
        ("", "gpuc a.ir -o old.o --stats ./a.ir", OVERWRITTEN),
        ("ln a.ir link", "gpuc a.ir -o link", OVERWRITTEN),
        ("ln -s a.ir link", "gpuc a.ir -o link", OVERWRITTEN),
        ("ln b.ir out/a.o", "gpuc a.ir b.ir --out-dir out", OVERWRITTEN),
        ("", "gpuc a.ir --out-dir new/.. --emit ir", OVERWRITTEN),
        ("", "gpuc - -o a.ir < a.ir", OVERWRITTEN),
        ("", "gpuc a.ir -o - >> a.ir", OVERWRITTEN),
        ("ln a.ir link", "gpuc explain a.ir -o link", OVERWRITTEN),
        ("", "gpuc analyze a.ir >> a.ir", OVERWRITTEN),
        ("cp x.bin out/arg2.bin", "RUN buffer=out/arg2.bin", OVERWRITTEN),
        ("ln -s ../saxpy.o out/arg3.bin", "RUN buffer=x.bin", OVERWRITTEN),
        ("ln x.bin out/map-0x1000.bin", "RUN buffer=x.bin --map 0x1000=old.o", OVERWRITTEN),
        ("", "gpuc a.ir -o new.o --stats out/../new.o", TWICE),
        ("", "gpuc a.ir -o - --stats /dev/stdout", TWICE),
        ("ln old.o link", "gpuc a.ir -o old.o --stats link", TWICE),
        ("ln -s b.o out/a.o", "gpuc a.ir b.ir --out-dir out", TWICE),
        ("", "gpuc a.ir --out-dir new --stats ./new/a.o", TWICE),
        ("ln -s arg2.bin out/arg3.bin", "RUN buffer=x.bin", TWICE),
        ("chmod a-w old.o", "gpuc a.ir -o old.o --stats old.json", READ_ONLY),
        ("chmod a-w old.json", "gpuc a.ir -o old.o --stats old.json", READ_ONLY),
        ("chmod a-w old.json", "gpuc a.ir --out-dir out --stats old.json", READ_ONLY),
        ("chmod a-w old.o", "gpuc explain a.ir -o old.o", READ_ONLY),
        ("cp old.o out/arg3.bin; chmod a-w out/arg3.bin", "RUN buffer=x.bin", READ_ONLY),
        ("", "gpuc a.ir -o missing/a.o --stats old.json", UNWRITABLE),
        ("", "gpuc a.ir -o missing/", UNWRITABLE),
        ("", "gpuc a.ir -o - --stats old.json --emit asm > /dev/full", UNWRITABLE),
        ("ln -s link link", "gpuc a.ir -o link", UNWRITABLE),
        ("", "gpuc bad.ir --out-dir out --stats old.json", (1, "1 of 1 inputs failed")),
    ];
    for (setup, line, (status, message)) in cases {
        let shell = Shell::new();
        shell.output(&format!(
            "cp examples/saxpy.ir a.ir; cp a.ir b.ir; gpuc a.ir -o saxpy.o; mkdir out
             echo old | tee old.o old.json x.bin; {setup}"
        ));
        let contents = || shell.output("find . -printf '%p %y\\n' -type f -exec cksum {} + | sort");
        let before = contents();
        shell.expect_failure(&line.replace("RUN", RUN), status, message);
        assert_eq!(contents(), before, "{line}");
    }
}

#[test]
fn links_are_followed_and_descriptors_appended_to() {
    let shell = Shell::new();
    let compile = "gpuc examples/saxpy.ir --emit asm";
    let text = shell.output(&format!("{compile} -o -"));
    for line in [
        "echo old > log; ln -s log link; COMPILE -o link; test -L link && sed -i '1i old' log",
        "ln -s log next; ln -s next link; COMPILE -o link; test -L link -a -L next && sed -i '1i old' log",
        "echo old > log; COMPILE -o /dev/stdout >> log",
        "echo old > log; COMPILE -o /dev/stderr 2>> log",
        "echo old > log; COMPILE -o /dev/fd/3 3>> log",
        "{ echo old; COMPILE -o /dev/stdout; } > log",
        "echo old > log; COMPILE -o /dev/null --stats /dev/null; COMPILE -o /dev/stdout | cat >> log",
    ] {
        shell.output(&format!("set -e; rm -f log link next; {}", line.replace("COMPILE", compile)));
        assert!(shell.read("log") == format!("old\n{text}").as_bytes(), "{line}");
    }
}

#[test]
fn every_spelling_gives_the_same_bytes() {
    let shell = Shell::new();
    shell.output("gpuc examples/crc32.ir -o expected.o --mcpu gfx1100");
    for line in [
        "gpuc - -o - --mcpu=gfx1100 < examples/crc32.ir > found.o",
        "gpuc -O2 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj examples/crc32.ir -o found.o",
        "gpuc examples/crc32.ir -o found.o --mcpu gfx1100 --verify -j 2",
        "gpuc examples/crc32.ir -o - --emit ir | gpuc - -o found.o --mcpu gfx1100",
        "sed 's/^gpuc 1/& target gfx1100/' examples/crc32.ir | gpuc - -o found.o",
    ] {
        shell.output(&format!("rm -f found.o; {line}"));
        assert!(shell.read("found.o") == shell.read("expected.o"), "{line}");
    }
}

#[test]
fn a_batch_goes_on_past_a_bad_file() {
    let shell = Shell::new();
    shell.expect_failure("gpuc bad.ir examples/saxpy.ir examples/crc32.ir --out-dir out", 1, "1 of 3 inputs failed");
    assert_eq!(shell.output("ls out"), "crc32.o\nsaxpy.o\n");
    shell.output("gpuc examples/*.ir --out-dir one && gpuc examples/*.ir --out-dir two -j 2 && diff -r one two");
}

#[test]
fn statistics_are_json() {
    let text = Shell::new().output("gpuc examples/reduction.ir -o out.o --stats -");
    let kernel = &serde_json::from_str::<serde_json::Value>(&text).unwrap()["kernels"][0];
    assert_eq!((kernel["name"].as_str(), kernel["lds_bytes"].as_u64()), (Some("reduction"), Some(1024)));
    assert!(kernel["stages"].as_array().unwrap().iter().any(|stage| stage["name"] == "select"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let shell = Shell::new();
    let kernels: String = (0..5000).map(|index| format!("kernel @k{index}() {{ return }}\n")).collect();
    shell.write("long.ir", &format!("gpuc 1\n{kernels}"));
    assert_eq!(shell.output("gpuc long.ir -o - --emit ir | head -n 1"), "gpuc 1\n");
}

#[test]
fn no_object_is_written_to_a_terminal() {
    let Some(_) = gpuc_testing::Tool::find("script") else { return };
    let ran = Shell::new().run("script --quiet --return --command 'gpuc examples/saxpy.ir -o -' /dev/null < /dev/null");
    assert!(ran.status == 2 && ran.output.contains("an object is binary"), "{}", ran.output);
}

#[test]
fn contraction_follows_the_option() {
    let (shell, input) = (Shell::new(), project().join("tests/options/contraction.ll"));
    for (option, fused) in [("", 3), ("--fp-contract=on", 3), ("-fp-contract=fast", 4), ("--fp-contract off", 1)] {
        let code = shell.output(&format!("gpuc {} -o - --emit asm --verify {option}", input.display()));
        assert_eq!(code.matches("v_fma").count(), fused, "{option}");
    }
    shell.expect_failure("gpuc examples/saxpy.ir -o a.o --fp-contract=some", 2, "fast, on or off");
}

/// Each of 120 loads is added to a sum in turn, so more registers mean more loads in flight.
#[test]
fn dynamic_lds_frees_the_registers_of_waves_that_cannot_run() {
    let term = |index: usize| {
        format!(
            "%p{index} = getelementptr float, ptr addrspace(1) %own, i32 {}\n\
             %x{index} = load float, ptr addrspace(1) %p{index}\n%s{} = fadd float %s{index}, %x{index}\n",
            8 * index,
            index + 1
        )
    };
    let shell = Shell::new();
    shell.write(
        "sum.ll",
        &format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %p, float %s0) {{\n\
             %id = call i32 @llvm.amdgcn.workitem.id.x()\n%own = getelementptr float, ptr addrspace(1) %p, i32 %id\n\
             {}store float %s120, ptr addrspace(1) %own\nret void\n}}\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n",
            (0..120).map(term).collect::<String>()
        ),
    );
    let registers = |bytes: u32| {
        let statistics = shell.output(&format!("gpuc sum.ll -o sum.o --stats - --dynamic-lds {bytes}"));
        serde_json::from_str::<serde_json::Value>(&statistics).unwrap()["kernels"][0]["vector_registers"].as_u64()
    };
    assert!(registers(0) <= Some(64) && registers(65536) > Some(64));
    assert_eq!(registers(u32::MAX), registers(65536));
}
