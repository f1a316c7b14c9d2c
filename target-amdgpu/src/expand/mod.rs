//! What legalization asks of AMDGPU: expansions in terms of `amdgcn` intrinsics.

mod arguments;

pub use arguments::{ArgumentLayout, ArgumentSlot};
