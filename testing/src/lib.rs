//! What the tests share: LLVM's tools and the inputs that are kept outside the project.
//!
//! A fresh machine has neither, so each lookup gives `None` after saying that the test is skipped. In CI it fails.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the checkout.
pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is a folder of the project")
}

/// A folder of `../shared`, such as `fault-cases`.
pub fn shared(folder: &str) -> Option<PathBuf> {
    let path = project().join("../shared").join(folder);
    require(path.is_dir(), &format!("../shared/{folder}")).then_some(path)
}

/// The folder into which `../shared/workloads/build.py` has built the kernels of real programs.
pub fn workloads() -> Option<PathBuf> {
    let path = std::env::var_os("GPUC_WORKLOADS").map(PathBuf::from).filter(|path| path.is_dir());
    require(path.is_some(), "the folder named by GPUC_WORKLOADS");
    path
}

/// The files of a folder that have an extension, sorted. There is at least one.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder is readable").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty(), "{} has no .{extension} file", folder.display());
    paths
}

/// Passes `present` on, after reporting a skipped test if it is false.
pub fn require(present: bool, what: &str) -> bool {
    if !present {
        assert!(std::env::var_os("CI").is_none(), "{what} is missing, and CI skips nothing");
        let thread = std::thread::current();
        // Unlike `eprintln!`, this is not captured by the test harness.
        let _ = writeln!(std::io::stderr(), "skipped {}: {what} is missing", thread.name().unwrap_or("a test"));
    }
    present
}

/// An outside program, such as `llvm-mc-22`.
#[derive(Clone, Copy)]
pub struct Tool(&'static str);

impl Tool {
    pub fn find(name: &'static str) -> Option<Self> {
        require(Command::new(name).arg("--version").output().is_ok(), name).then_some(Self(name))
    }

    pub fn command(self) -> Command {
        Command::new(self.0)
    }

    /// Gives the standard output, or the standard error if the program fails.
    pub fn run(self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let mut stdin = tempfile::tempfile().expect("a temporary file can be made");
        stdin.write_all(input).and_then(|()| stdin.rewind()).expect("a temporary file can be written");
        let output = self.command().args(arguments).stdin(stdin).output().expect("the tool was found");
        if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }
}
