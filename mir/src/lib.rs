//! The MachineIR of gpuc, with its scheduler and register allocators.
