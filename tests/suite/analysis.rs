//! The analyses of the IR: against `opt-22`, against execution, and through edge edits.

mod command;
mod edits;
mod execution;
mod llvm;
