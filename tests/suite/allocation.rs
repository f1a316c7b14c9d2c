//! Kernels under register pressure.
