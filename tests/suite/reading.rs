//! The readers and printers on outside inputs.
