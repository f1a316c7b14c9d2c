//! The kernels of real programs give right answers.
