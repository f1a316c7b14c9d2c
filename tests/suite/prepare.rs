//! Preparation keeps a kernel's results.
