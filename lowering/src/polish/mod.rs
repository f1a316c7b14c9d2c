//! Improves legal IR before it is structurized.
