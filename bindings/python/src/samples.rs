//! Random kernels, for the check of a device.

use gpuc_frontend::interpreter::Argument;
use gpuc_generator::{MatrixUnit, Profile, generate, launch};
use gpuc_isa_amdgpu::Target;
use gpuc_target_amdgpu::select::matrix_instruction;
use pyo3::prelude::*;

/// The text, the grid, the block, and each argument's bytes with whether they are a buffer.
type Sample = (String, [u32; 3], [u32; 3], Vec<(Vec<u8>, bool)>);

#[pyfunction]
pub(crate) fn random_kernel(seed: u64, processor: &str) -> PyResult<Sample> {
    let target = crate::parse_target(processor)?;
    let case = generate(seed, profile(seed, &target), target.wave.lanes());
    let arguments = case.launch.arguments.into_iter().map(|argument| match argument {
        Argument::Buffer(bytes) => (bytes, true),
        Argument::Bytes(bytes) => (bytes, false),
        _ => unreachable!("random kernels take buffers and values"),
    });
    Ok((gpuc_frontend::print(&case.module), case.launch.grid, case.launch.block, arguments.collect()))
}

/// A quarter of the seeds whose launches have only whole waves get matrix operations.
fn profile(seed: u64, target: &Target) -> Profile {
    let lanes = target.wave.lanes();
    if seed % 4 != 3 || !launch(seed, lanes).block.iter().product::<u32>().is_multiple_of(lanes) {
        return Profile::for_seed(seed);
    }
    Profile::Matrices(MatrixUnit::with(|shape| matrix_instruction(shape, target).is_some()))
}
