//! Legalization keeps a kernel's results: each is interpreted before and after, and the second is legal IR.

mod expressions;
mod floats;
mod harness;
mod integers;
mod kernels;
mod memory;
mod vectors;
