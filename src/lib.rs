//! A GPU compiler back end: SSA kernels with any control flow to AMDGPU code objects.
