//! The native part of the Python package, `gpuc._native`. The package's Python files give it its shape.

mod emulator;
mod samples;

use gpuc::analyze::{Format, Level};
use gpuc::{Compiler, Emit, ErrorKind, Options};
use gpuc_isa_amdgpu::Target;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::import_exception!(gpuc._errors, CompileError);
pyo3::import_exception!(gpuc._errors, InternalError);

fn compile_error(error: gpuc::Error, path: &str) -> PyErr {
    let (line, column) = error.location.as_ref().map(|location| (location.line, location.column)).unzip();
    match error.kind {
        ErrorKind::Input => CompileError::new_err((error.render(path, false), error.message, line, column)),
        ErrorKind::Options => PyValueError::new_err(error.message),
        _ => InternalError::new_err(error.message),
    }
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
    optimize: bool,
    dynamic_lds: u32,
    /// Each with what messages call it.
    link: Vec<(PyBackedBytes, String)>,
    listing: bool,
}

impl Settings {
    fn options(self) -> PyResult<Options> {
        let options = Options::new().emit(parse_emit(&self.emit)?).attributes(self.attributes).verify(self.verify);
        let options = options.listing(self.listing).optimize(self.optimize);
        let options = options.fp_contract(self.fp_contract.parse().map_err(PyValueError::new_err)?);
        let options = self.link.into_iter().fold(options, |options, (bytes, name)| options.link(name, &*bytes));
        Ok(self.processor.into_iter().fold(options.dynamic_lds(self.dynamic_lds), Options::processor))
    }
}

/// The output, its listing, the kernels' statistics as JSON, and the warnings.
type Compiled = (Vec<u8>, Option<String>, String, Vec<String>);

#[pyfunction]
fn compile(py: Python<'_>, text: &[u8], path: &str, settings: Settings) -> PyResult<Compiled> {
    let compiler = Compiler::new(settings.options()?);
    let output = py.detach(|| compiler.compile_text(text)).map_err(|error| compile_error(error, path))?;
    let statistics = serde_json::to_string(&output.kernels).expect("statistics are plain data");
    Ok((
        output.bytes,
        output.listing,
        statistics,
        output.warnings.iter().map(|warning| warning.render(path, false)).collect(),
    ))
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

fn parse_target(processor: &str) -> PyResult<Target> {
    Target::parse(processor).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The lanes of a wave, and what a compute unit holds: bytes of LDS, threads, and 32-bit vector registers.
#[pyfunction]
fn describe_processor(processor: &str) -> PyResult<(u32, u32, u32, u32)> {
    let target = parse_target(processor)?;
    let (row, lanes, simds) = (target.processor, target.wave.lanes(), target.processor.timing.simds_per_unit);
    Ok((lanes, row.lds_size, simds * row.max_waves * lanes, simds * row.vector_file * 64))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(analyze, module)?)?;
    module.add_function(wrap_pyfunction!(describe_processor, module)?)?;
    module.add_function(wrap_pyfunction!(samples::random_kernel, module)?)?;
    module.add_function(wrap_pyfunction!(emulator::argument_segment, module)?)?;
    module.add_function(wrap_pyfunction!(emulator::kernel_resources, module)?)?;
    module.add_function(wrap_pyfunction!(emulator::run, module)?)
}
