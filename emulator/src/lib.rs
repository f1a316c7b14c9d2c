//! A strict emulator for AMDGPU code objects.
//!
//! It runs the bytes of an object, wave by wave, and stops at what would fail only now and then on a device.
//!
//! ```no_run
//! use gpuc_emulator::{Argument, CodeObject, Launch};
//!
//! let object = CodeObject::load(&std::fs::read("fill.o")?)?;
//! let arguments = vec![Argument::Buffer(vec![0; 256]), Argument::Bytes(5u32.to_le_bytes().into())];
//! let outcome = object.run("fill", Launch::new([1, 1, 1], [64, 1, 1], arguments))?;
//! println!("{:?} after {} instructions", outcome.buffer(0), outcome.statistics.instructions());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod address;
mod alu;
mod checks;
mod dispatch;
mod error;
mod execute;
mod host;
mod launch;
mod memory;
mod object;
mod program;
mod statistics;
mod timing;
mod wave;

pub use error::{Error, Fault, FaultKind};
pub use launch::{Argument, Launch, Outcome, Printed};
pub use object::{CodeObject, Kernel, Parameter, ParameterKind};
pub use statistics::{InstructionKind, Statistics};
pub use timing::InstructionCost;
