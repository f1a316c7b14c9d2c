//! The target-independent passes of gpuc, from inlining to exec masks.
