//! The MachineIR: machine instructions in SSA form, on a wave CFG and a thread CFG at once.
//!
//! This crate knows no opcode and no processor. A target builds a [`Function`] with a [`Builder`].

mod data;
mod lists;

pub use data::*;
