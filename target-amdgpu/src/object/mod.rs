//! Code objects and assembly files.
