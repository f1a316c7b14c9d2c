//! The `gpuc` command.

mod cli;

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_freed_memory();
    cli::main()
}

/// Lets each stage use the pages that the last one freed. By default glibc hands large blocks back to the system, and
/// faulting new ones in takes a tenth of a large kernel's time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn keep_freed_memory() {
    const LARGE: libc::c_int = 16 << 20;
    // SAFETY: these calls only set thresholds, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE);
    }
}
