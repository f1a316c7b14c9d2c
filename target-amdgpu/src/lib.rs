//! The AMDGPU target of gpuc, from instruction selection to code objects.

pub mod capabilities;
pub mod expand;
pub mod finish;
pub mod machine;
pub mod object;
pub mod select;
