//! The AMDGPU target of gpuc, from instruction selection to code objects.

pub mod abi;
mod assembly;
pub mod capabilities;
mod emitter;
pub mod expand;
pub mod finish;
pub mod machine;
mod memory_model;
pub mod object;
pub mod select;
