//! The AMDGPU target of gpuc, from instruction selection to code objects.

pub mod expand;
pub mod finish;
pub mod object;
pub mod select;
