//! The target-independent passes of gpuc, from inlining to exec masks.

pub mod calls;
mod edit;
pub mod legalize;
pub mod optimize;
pub mod polish;
pub mod prepare;
pub mod simplify;
pub mod wave;
