//! The native part of the Python package, `gpuc._native`. The package's Python files give it its shape.

use gpuc::analyze::{Format, Level};
use gpuc::{Compiler, Emit, ErrorKind, Options};
use gpuc_emulator::{Argument, CodeObject, Launch};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::import_exception!(gpuc._errors, CompileError);
pyo3::import_exception!(gpuc._errors, Fault);
pyo3::import_exception!(gpuc._errors, InternalError);

fn compile_error(error: gpuc::Error, path: &str) -> PyErr {
    let (line, column) = error.location.as_ref().map(|location| (location.line, location.column)).unzip();
    match error.kind {
        ErrorKind::Input => CompileError::new_err((error.render(path, false), error.message, line, column)),
        ErrorKind::Options => PyValueError::new_err(error.message),
        _ => InternalError::new_err(error.message),
    }
}

fn run_error(error: gpuc_emulator::Error) -> PyErr {
    if error.fault().is_some() { Fault::new_err(error.to_string()) } else { PyValueError::new_err(error.to_string()) }
}

fn parse_emit(name: &str) -> PyResult<Emit> {
    Ok(match name {
        "hsaco" => Emit::Hsaco,
        "obj" => Emit::Object,
        "asm" => Emit::Assembly,
        "ir" => Emit::Ir,
        "ll" => Emit::Llvm,
        _ => return Err(PyValueError::new_err(format!("emit is hsaco, obj, asm, ir or ll, not `{name}`"))),
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    processor: Option<String>,
    attributes: String,
    emit: String,
    verify: bool,
    fp_contract: String,
    dynamic_lds: u32,
    /// Each with what messages call it.
    link: Vec<(PyBackedBytes, String)>,
}

impl Settings {
    fn options(self) -> PyResult<Options> {
        let options = Options::new().emit(parse_emit(&self.emit)?).attributes(self.attributes).verify(self.verify);
        let options = options.fp_contract(self.fp_contract.parse().map_err(PyValueError::new_err)?);
        let options = self.link.into_iter().fold(options, |options, (bytes, name)| options.link(name, &*bytes));
        Ok(self.processor.into_iter().fold(options.dynamic_lds(self.dynamic_lds), Options::processor))
    }
}

/// Gives the output, the kernels' statistics as JSON, and the warnings.
#[pyfunction]
fn compile(py: Python<'_>, text: &[u8], path: &str, settings: Settings) -> PyResult<(Vec<u8>, String, Vec<String>)> {
    let compiler = Compiler::new(settings.options()?);
    let output = py.detach(|| compiler.compile_text(text)).map_err(|error| compile_error(error, path))?;
    let statistics = serde_json::to_string(&output.kernels).expect("statistics are plain data");
    Ok((output.bytes, statistics, output.warnings.iter().map(|warning| warning.render(path, false)).collect()))
}

/// Gives JSON.
#[pyfunction]
fn analyze(py: Python<'_>, text: &[u8], path: &str) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let mut json = Vec::new();
        Compiler::default()
            .analyze(text, Level::Ir)
            .map_err(|error| compile_error(error, path))?
            .write(Format::Json, &mut json)?;
        Ok(json)
    })
}

/// Each is told from the others by its Python type.
#[derive(FromPyObject)]
enum PythonArgument {
    Value(PyBackedBytes),
    Buffer((PyBackedBytes,)),
    Local(u32),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PythonLaunch {
    grid: [u32; 3],
    block: [u32; 3],
    arguments: Vec<PythonArgument>,
    dynamic_lds: u32,
    seed: u64,
    step_limit: Option<u64>,
}

impl From<PythonLaunch> for Launch {
    fn from(given: PythonLaunch) -> Self {
        let arguments = given.arguments.into_iter().map(|argument| match argument {
            PythonArgument::Value(bytes) => Argument::Bytes(bytes.to_vec()),
            PythonArgument::Buffer((bytes,)) => Argument::Buffer(bytes.to_vec()),
            PythonArgument::Local(size) => Argument::Local(size),
        });
        let mut launch = Self::new(given.grid, given.block, arguments.collect());
        (launch.dynamic_lds, launch.seed) = (given.dynamic_lds, given.seed);
        launch.step_limit = given.step_limit.unwrap_or(launch.step_limit);
        launch
    }
}

/// The waves, the instructions, the share of lanes active and the stall cycles.
type Cost = (u64, u64, f64, u64);

/// Gives the contents of each argument that is a buffer.
#[pyfunction]
fn run(py: Python<'_>, object: &[u8], kernel: &str, launch: PythonLaunch) -> PyResult<(Vec<Option<Vec<u8>>>, Cost)> {
    let launch = Launch::from(launch);
    let outcome = py.detach(|| CodeObject::load(object)?.run(kernel, launch)).map_err(run_error)?;
    let buffers = (0..outcome.arguments.len()).map(|index| outcome.buffer(index).map(<[u8]>::to_vec)).collect();
    let cost = &outcome.statistics;
    Ok((buffers, (cost.waves(), cost.instructions(), cost.lane_occupancy(), cost.stall_cycles())))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(analyze, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
