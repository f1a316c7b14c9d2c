//! What a compilation says about each kernel.

use gpuc_isa_amdgpu::{Opcode, Target};
use gpuc_target_amdgpu::object::Kernel;
use serde::Serialize;

/// The size and the needs of one compiled kernel.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KernelStatistics {
    /// The kernel's name.
    pub name: String,
    /// The size of its code.
    pub code_bytes: usize,
    /// Without `s_delay_alu`, and with a dual-issue pair as two.
    pub instructions: usize,
    /// With VCC and the other special registers that come out of the scalar file.
    pub scalar_registers: u32,
    /// With the accumulation registers.
    pub vector_registers: u32,
    /// In dwords.
    pub scalar_spills: u32,
    /// In dwords.
    pub vector_spills: u32,
    /// For each workgroup, without what a launch adds.
    pub lds_bytes: u32,
    /// For each thread.
    pub scratch_bytes: u32,
    /// How many waves of the kernel fit on a SIMD, by registers and LDS.
    pub occupancy: u32,
    /// In the order in which they ran. Their names may change.
    pub stages: Vec<StageTime>,
}

/// How long one stage took.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StageTime {
    /// The stage.
    pub name: &'static str,
    /// By the wall clock.
    pub seconds: f64,
}

impl KernelStatistics {
    pub(crate) fn new(target: &Target, kernel: &Kernel, stages: Vec<StageTime>) -> Self {
        let Kernel { code, metadata, .. } = kernel;
        let by_lds = target.occupancy_by_lds(metadata.group_segment_fixed_size, metadata.max_flat_workgroup_size);
        Self {
            name: metadata.name.clone(),
            code_bytes: code.bytes.len(),
            instructions: code.instructions().filter(|instruction| instruction.opcode != Opcode::SDelayAlu).count(),
            scalar_registers: metadata.sgpr_count,
            vector_registers: metadata.vgpr_count,
            scalar_spills: metadata.sgpr_spill_count,
            vector_spills: metadata.vgpr_spill_count,
            lds_bytes: metadata.group_segment_fixed_size,
            scratch_bytes: metadata.private_segment_fixed_size,
            occupancy: target.occupancy_by_registers(code.registers).min(by_lds),
            stages,
        }
    }
}
