//! ELF flags and descriptors beside those of `llc`.
