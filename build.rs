//! Links the command statically and at a fixed address, on Linux with glibc. Loading three shared libraries and
//! relocating its tables would otherwise take longer, at every start, than compiling a small kernel.
//!
//! The `crt-static` feature does the same, but Cargo cannot turn it on for one program alone. So the libraries that
//! rustc asks for are shadowed by linker scripts that name their archives.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const SHADOWS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -lgcc -lgcc_eh)"),
    ("libm.so", "INPUT(-l:libm.a)"),
    ("libgcc_s.so", "INPUT(-lgcc_eh)"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |key: &str| env::var(key).unwrap_or_default();
    let is_native = setting("TARGET") == setting("HOST");
    if !is_native
        || !setting("TARGET").ends_with("linux-gnu")
        || setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if has_static_glibc() {
        let folder = PathBuf::from(setting("OUT_DIR"));
        SHADOWS.iter().try_for_each(|(name, script)| fs::write(folder.join(name), script))?;
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
        println!("cargo::rustc-link-arg-bins=-static");
    }
    Ok(())
}

/// Some distributions ship it apart, and older ones keep threads in a library of their own.
fn has_static_glibc() -> bool {
    let path = |name: &str| Command::new("cc").arg(format!("-print-file-name={name}")).output().map(|it| it.stdout);
    let exists = |name: &str| path(name).is_ok_and(|path| path.starts_with(b"/"));
    exists("libc.a") && !exists("libpthread.so")
}
