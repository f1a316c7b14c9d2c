//! Random runs of loads and stores.

use super::THREADS;
use fastrand::Rng;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Offsets {
    Constant,
    SomeVariable,
}

/// Loads and stores, some under branches, at multiples of `unit` in the 64 bytes at `%memory`.
pub fn random_accesses(rng: &mut Rng, pointer: &str, types: &[&str], unit: u32, offsets: Offsets) -> String {
    let mut body = String::from("%variable = and i32 %id, 3\n");
    for step in 0..rng.u32(2..16) {
        let (ty, offset) = (rng.choice(types).unwrap(), rng.u32(..32 / unit) * unit);
        let index = if offsets == Offsets::SomeVariable && rng.u32(..4) == 0 { "%variable" } else { "0" };
        let base = if index == "0" { "%memory".into() } else { format!("%base{step}") };
        let branches = rng.u32(..5) == 0;
        if branches {
            let _ = writeln!(body, "%skip{step} = icmp ult i32 %id, {}", rng.u32(1..THREADS));
            let _ = writeln!(body, "br i1 %skip{step}, label %after{step}, label %step{step}\n step{step}:");
        }
        let _ = writeln!(body, "%base{step} = getelementptr i32, {pointer} %memory, i32 {index}");
        let _ = writeln!(body, "%at{step} = getelementptr i8, {pointer} {base}, i32 {offset}");
        let _ = writeln!(body, "%other{step} = getelementptr i8, ptr addrspace(1) %out, i32 {}", 128 + step * 16);
        let (inner, outer) = (format!("{pointer} %at{step}"), format!("ptr addrspace(1) %other{step}"));
        let (from, to) = if rng.bool() { (inner, outer) } else { (outer, inner) };
        let _ = writeln!(
            body,
            "%value{step} = load {ty}, {from}, align {unit}\n store {ty} %value{step}, {to}, align {unit}"
        );
        if branches {
            let _ = writeln!(body, "br label %after{step}\n after{step}:");
        }
    }
    body
}
