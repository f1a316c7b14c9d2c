//! Links the command at a fixed address where that is a choice. Relocating its tables would otherwise take about as
//! long, at every start, as compiling a small kernel.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_set =
        |key: &str, value: &str| std::env::var(key).is_ok_and(|found| found.split(',').any(|word| word == value));
    if is_set("CARGO_CFG_TARGET_OS", "linux") && !is_set("CARGO_CFG_TARGET_FEATURE", "crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
