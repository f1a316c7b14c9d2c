//! Legalization keeps a kernel's results.
