//! Expands the operations that have no instruction.
