//! The examples compute what plain Rust computes.
