//! How functions call one another: the convention of LLVM's `ccc` and `fastcc` (AMDGPUUsage, "Non-Kernel Functions").
//!
//! A callee leaves exec and the inactive lanes of every vector register as it found them. It starts by waiting for all
//! loads, and waits for its own before it returns.

use super::WORKITEM_ID_BITS;
use crate::machine::registers::VCC;
use gpuc_frontend::ir::{Attributes, Intrinsic};
use gpuc_isa_amdgpu::{Features, Target};
use gpuc_lowering::calls::Convention;
use gpuc_mir::{File, RegisterSet};

pub(crate) const RETURN_ADDRESS: u8 = 30;
pub(crate) const STACK_POINTER: u8 = 32;
/// Keeps the stack pointer that a function was called with, while that function passes on another.
pub(crate) const FRAME_POINTER: u8 = 33;
/// Where `stack.mark` is kept. Any register that calls preserve would do.
pub(crate) const STACK_MARK: u8 = 34;
/// In a set of vector registers.
pub(crate) const FIRST_ACCUMULATOR: usize = 256;

pub const CONVENTION: Convention = Convention {
    scalar_arguments: &[0, 1, 2, 3, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29],
    vector_arguments: 31,
    vector_results: 32,
    stack_pointer: STACK_POINTER,
    stack_alignment: 16,
    scalar_inputs: &[
        (Intrinsic::DispatchPtr, 4),
        (Intrinsic::QueuePtr, 6),
        (Intrinsic::ImplicitargPtr, 8),
        (Intrinsic::DispatchId, 10),
        (Intrinsic::WorkgroupIdX, 12),
        (Intrinsic::WorkgroupIdY, 13),
        (Intrinsic::WorkgroupIdZ, 14),
    ],
    workitem_ids: (31, WORKITEM_ID_BITS),
};

/// Whether a callee gives the register back as it was. Above the arguments, runs of eight are and are not.
pub(crate) fn is_preserved(file: File, register: usize) -> bool {
    match (file, register) {
        (File::Scalar, 32..96) => register & 8 == 0,
        (File::Scalar, _) => (96..106).contains(&register),
        (File::Vector, 40..FIRST_ACCUMULATOR) => register & 8 != 0,
        (File::Vector, _) => register >= FIRST_ACCUMULATOR + 32,
    }
}

/// What a call destroys in each file. `vectors` is how many vector registers its callees name, if they are all known.
pub(crate) fn clobbered(vectors: Option<u32>) -> [RegisterSet; 2] {
    let [scalars, all] = [(File::Scalar, usize::from(VCC) + 2), (File::Vector, 2 * FIRST_ACCUMULATOR)]
        .map(|(file, count)| (0..count).filter(|&register| !is_preserved(file, register)).collect::<RegisterSet>());
    let named = vectors.map_or(FIRST_ACCUMULATOR, |count| count.max(CONVENTION.vector_results.into()) as usize);
    [scalars, all - (named..FIRST_ACCUMULATOR).into()]
}

/// The vector and the accumulation registers of a function that runs beside another object's, at an occupancy. A kernel
/// divides its file once for all its callees, and LLVM's functions take half of each by default.
pub(crate) fn shared_vector_file(target: &Target, waves: u32) -> (u32, u32) {
    let usual = target.vector_budget(target.waves_for_workgroup(Attributes::default().max_workgroup_size()));
    let accumulators = if target.has(Features::MFMA) { usual / 2 } else { 0 };
    ((target.vector_budget(waves).max(usual) - accumulators).min(target.processor.vgprs), accumulators)
}
