//! Random kernels for testing gpuc, and a reducer for those that fail.
