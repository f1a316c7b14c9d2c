//! LLVM's tools accept our objects and assemble our text to our bytes.
