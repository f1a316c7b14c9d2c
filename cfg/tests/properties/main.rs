//! Each analysis against its definition, by brute force on seeded random graphs.

mod cycles;
mod dominance;
mod edits;
mod execution;
mod graphs;
mod program;
mod scale;
mod uniformity;
mod updates;
mod variables;
