//! Rewrites types and operations into those that a target has.
