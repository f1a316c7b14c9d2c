//! The typed SSA IR of gpuc, with its readers, printers, verifier and interpreter.
