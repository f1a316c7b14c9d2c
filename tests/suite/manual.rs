//! The commands and kernels in the manual work.
