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
        ("examples/saxpy.ir", "--output"),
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
