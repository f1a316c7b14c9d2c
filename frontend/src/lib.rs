//! The typed SSA IR of gpuc, with its readers, printers, verifier and interpreter.

mod diagnostic;
pub mod ir;

pub use diagnostic::{Diagnostic, Position};
