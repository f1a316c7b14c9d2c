//! The MachineIR: machine instructions in SSA form, on a wave CFG and a thread CFG at once.
//!
//! This crate knows no opcode and no processor. A target builds a [`Function`] with a [`Builder`], calls
//! [`remove_dead_code`], computes the [`Analyses`], calls [`schedule()`], and has an [`Allocator`] give it registers.
//! If a loop would spill, it can [`rematerialize()`] and schedule again. [`verify()`] and [`check_allocation`] say
//! whether the input and the result are right.

mod allocate;
mod analysis;
mod check;
mod data;
mod dead_code;
mod pairs;
mod print;
mod rematerialize;
mod schedule;
#[cfg(test)]
mod tests;
mod uniformity;
mod verify;

pub use allocate::{Allocation, Allocator, Edit, Location, RegisterFile, UpperBank, Usage};
pub use analysis::Analyses;
pub use check::check_allocation;
pub use data::*;
pub use dead_code::remove_dead_code;
pub use pairs::{Join, pair_accesses};
pub use print::{Listing, Syntax};
pub use rematerialize::{Overflow, rematerialize};
pub use schedule::{Cost, Directive, Kinds, Model, Pipe, schedule};
pub use uniformity::ThreadView;
pub use verify::{Fault, verify};
