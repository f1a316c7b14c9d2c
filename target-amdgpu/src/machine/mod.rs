//! AMDGPU as the MachineIR sees it, and the way from allocated MachineIR to machine instructions.

pub mod pseudo;
pub mod registers;
