//! The typed SSA IR of gpuc, with its readers, printers, verifier and interpreter.

pub mod analysis;
mod builder;
mod diagnostic;
mod input;
pub mod interpreter;
pub mod ir;
mod language;
pub mod limits;
mod llvm;
mod text;
mod verify;

pub use builder::{Builder, Dimension, Variable};
pub use diagnostic::{Diagnostic, Position};
pub use input::{Input, Library, decode, read, read_all};
pub use language::{Printer, print, print_function};
pub use llvm::{is_our_triple, print_ll};
pub use verify::{verify, verify_function};
