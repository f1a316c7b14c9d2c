//! The typed SSA IR of gpuc, with its readers, printers, verifier and interpreter.

pub mod analysis;
mod diagnostic;
pub mod interpreter;
pub mod ir;

pub use diagnostic::{Diagnostic, Position};
