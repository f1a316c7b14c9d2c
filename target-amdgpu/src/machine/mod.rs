//! The target as the MIR sees it.
