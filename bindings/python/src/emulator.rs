//! Launches in the emulator.

use gpuc_emulator::{Argument, CodeObject, Error, Launch, Printed};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::import_exception!(gpuc._errors, Fault);

/// Each is told from the others by its Python type.
#[derive(FromPyObject)]
enum PythonArgument {
    Value(PyBackedBytes),
    Buffer((PyBackedBytes,)),
    Local(u32),
}

#[derive(FromPyObject)]
pub(crate) struct PythonLaunch {
    grid: [u32; 3],
    block: [u32; 3],
    arguments: Vec<PythonArgument>,
    /// Each piece with its name and its address.
    mapped: Vec<(String, u64, PyBackedBytes)>,
    dynamic_lds: u32,
    seed: u64,
    step_limit: Option<u64>,
    strict: bool,
    check_workgroup_races: bool,
    check_negative_offsets: bool,
}

impl From<PythonLaunch> for Launch {
    fn from(given: PythonLaunch) -> Self {
        let arguments = given.arguments.into_iter().map(|argument| match argument {
            PythonArgument::Value(bytes) => Argument::Bytes(bytes.to_vec()),
            PythonArgument::Buffer((bytes,)) => Argument::Buffer(bytes.to_vec()),
            PythonArgument::Local(size) => Argument::Local(size),
        });
        let mut launch = Self::new(given.grid, given.block, arguments.collect());
        (launch.mapped_names, launch.mapped) =
            given.mapped.into_iter().map(|(name, address, bytes)| (name, (address, bytes.to_vec()))).unzip();
        (launch.dynamic_lds, launch.seed) = (given.dynamic_lds, given.seed);
        launch.step_limit = given.step_limit.unwrap_or(launch.step_limit);
        launch.check_workgroup_races = given.check_workgroup_races;
        launch.check_negative_offsets = given.check_negative_offsets;
        launch
    }
}

#[derive(IntoPyObject)]
pub(crate) struct Outcome {
    /// The contents of each argument that is a buffer.
    buffers: Vec<Option<Vec<u8>>>,
    mapped: Vec<Vec<u8>>,
    /// The waves, the instructions, the share of lanes active, the stall cycles and the cycles.
    cost: (u64, u64, f64, u64, u64),
    findings: Vec<PyErr>,
    printed: (String, String),
}

/// For the standard output and the standard error.
fn streams(printed: &Printed) -> (String, String) {
    [&printed.output, &printed.errors].map(|bytes| String::from_utf8_lossy(bytes).into_owned()).into()
}

fn exception(fault: &gpuc_emulator::Fault) -> PyErr {
    Fault::new_err((fault.to_string(), fault.kind.to_string(), fault.source.clone(), streams(&fault.printed)))
}

fn run_error(error: Error) -> PyErr {
    error.fault().map_or_else(|| PyValueError::new_err(error.to_string()), exception)
}

#[pyfunction]
pub(crate) fn run(py: Python<'_>, object: &[u8], kernel: &str, launch: PythonLaunch) -> PyResult<Outcome> {
    let (is_strict, launch) = (launch.strict, Launch::from(launch));
    let load = || CodeObject::load(object).map(|object| if is_strict { object.strict() } else { object });
    let outcome = py.detach(|| load()?.run(kernel, launch)).map_err(run_error)?;
    let cost = &outcome.statistics;
    Ok(Outcome {
        buffers: (0..outcome.arguments.len()).map(|index| outcome.buffer(index).map(<[u8]>::to_vec)).collect(),
        cost: (cost.waves(), cost.instructions(), cost.lane_occupancy(), cost.stall_cycles(), cost.cycles()),
        findings: outcome.findings.iter().map(exception).collect(),
        printed: streams(&outcome.printed),
        mapped: outcome.mapped.into_iter().map(|(_, bytes)| bytes).collect(),
    })
}

#[pyfunction]
pub(crate) fn argument_segment(object: &[u8], kernel: &str, launch: PythonLaunch) -> PyResult<Vec<u8>> {
    CodeObject::load(object).and_then(|object| object.argument_segment(kernel, launch.into())).map_err(run_error)
}

/// Gives the vector registers and the bytes of scratch memory.
#[pyfunction]
pub(crate) fn kernel_resources(object: &[u8], kernel: &str) -> PyResult<(u32, u32)> {
    let object = CodeObject::load(object).map_err(run_error)?;
    let found =
        object.kernel(kernel).ok_or_else(|| PyValueError::new_err(format!("the object has no kernel `{kernel}`")))?;
    Ok((found.vector_registers, found.scratch_bytes))
}
