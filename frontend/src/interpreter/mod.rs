//! The reference interpreter: what a kernel means.
//!
//! It runs threads, and knows nothing of masks. The threads of a wave that are at the same block in the same iteration
//! of every enclosing cycle are *converged*: they step together as a group, and cross-lane operations see that group.
//! It takes the IR of every stage, so a pass is tested by [`Outcome::compare`] on the runs before and after it.
//!
//! Each bit is either defined or not. `undef`, `poison`, a broken promise such as `nsw`, unwritten memory, and the sign
//! and payload of a computed NaN are not. Such bits may be stored, but may not steer a branch or form an address.

mod access;
mod arithmetic;
mod error;
mod execute;
mod lanes;
mod launch;
mod layout;
mod memory;
mod outcome;
mod program;
mod segments;
mod structure;
mod wave;
mod word;

pub use error::{Error, ErrorKind};
pub use launch::{Approximation, Argument, Launch};
pub use outcome::{Bytes, Mismatch, Observation, Outcome};

use crate::ir::{Function, Module};
use execute::{Machine, Observer};
use memory::Memory;
use program::Programs;

/// Runs a kernel, which need not be one of the module's own functions.
pub fn run(module: &Module, kernel: &Function, launch: &Launch) -> Result<Outcome, Error> {
    run_with(module, kernel, launch, None)
}

/// Runs a kernel, and reports each value that a group of converged threads defines or uses outside of calls.
pub fn observe(
    module: &Module,
    kernel: &Function,
    launch: &Launch,
    observer: &mut dyn FnMut(Observation),
) -> Result<Outcome, Error> {
    run_with(module, kernel, launch, Some(observer))
}

fn run_with(module: &Module, kernel: &Function, launch: &Launch, observer: Observer) -> Result<Outcome, Error> {
    let at_start = |kind| Error::new(kind, kernel, None);
    launch.check(kernel).map_err(at_start)?;
    let functions = program::reachable_functions(module, kernel);
    let layout = layout::Layout::new(module, kernel, &functions, launch).map_err(at_start)?;
    let programs = Programs::new(module, &functions, &layout, launch.wave_size as usize);
    let memory = Memory::new(segments::regions(module, kernel, launch, &layout));
    let mut machine = Machine::new(module, launch, &layout, &programs, memory, observer);
    machine.run_grid()?;
    Ok(machine.into_outcome())
}
