//! The AMDGPU target of gpuc, from instruction selection to code objects.
