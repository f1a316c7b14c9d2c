//! The passes after register allocation.
