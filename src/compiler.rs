//! Compiles a module: each kernel through the pipeline, then all into one output.

use crate::error::Locator;
use crate::ir::{Function, FunctionId, FunctionKind, Module, Opcode};
use crate::pipeline::compile_kernel;
use crate::stages::{Stages, Stop};
use crate::targets::Targets;
use crate::{Emit, Error, ErrorKind, KernelStatistics, Options, Warning};
use gpuc_frontend::{Diagnostic, Input};
use gpuc_target_amdgpu::object::Image;
use rayon::prelude::*;
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Compiles any number of modules with the same options. It is cheap to make, and threads may share one.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    pub(crate) options: Options,
}

/// The result of a compilation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// What [`Options::emit`] asked for. Text is UTF-8.
    pub bytes: Vec<u8>,
    /// The object's assembly text, if [`Options::listing`] asked for it.
    pub listing: Option<String>,
    /// In the order of the input. Empty unless machine code was made.
    pub kernels: Vec<KernelStatistics>,
    /// What looks like a mistake in the input.
    pub warnings: Vec<Warning>,
}

/// Reads and verifies a module in gpuc's own language or in LLVM IR, as text or bitcode.
pub fn read(input: impl AsRef<[u8]>) -> Result<Module, Error> {
    Compiler::default().read(&decode(input.as_ref())?)
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Input<'_>, Error> {
    gpuc_frontend::decode(bytes).map_err(|diagnostic| Error::refusal(diagnostic, bytes))
}

/// A module is printed with no stage run on it, so all that it holds must be supported.
fn check_printable(module: &Module) -> Result<(), Diagnostic> {
    for function in module.functions.values().filter(|function| function.summary().has(Opcode::Call)) {
        let nodes = function.blocks().flat_map(|block| function.instructions(block)).map(|&value| &function[value]);
        nodes.filter(|node| node.opcode == Opcode::Call).find_map(|call| module.refusal(call)).map_or(Ok(()), Err)?;
    }
    Ok(())
}

impl Compiler {
    /// The options are checked when a module is compiled, because the module may name the processor.
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    /// Compiles gpuc's own language or LLVM IR, as text or bitcode, with what it takes from [`Options::link`].
    pub fn compile_text(&self, text: impl AsRef<[u8]>) -> Result<Output, Error> {
        let input = decode(text.as_ref())?;
        let module = self.read(&input)?;
        without_panics(|| self.compile_verified(Cow::Owned(module), input.text().as_bytes()))
    }

    pub(crate) fn read(&self, input: &Input<'_>) -> Result<Module, Error> {
        let refusal = |diagnostic| Error::refusal(diagnostic, input.text().as_bytes());
        without_panics(|| input.read(&self.options.libraries).map_err(refusal))
    }

    pub(crate) fn read_all(&self, input: &Input<'_>) -> Result<Module, Error> {
        input
            .read_all(&self.options.libraries)
            .map_err(|diagnostic| Error::refusal(diagnostic, input.text().as_bytes()))
    }

    /// Verifies and compiles a module that is in memory.
    pub fn compile(&self, module: &Module) -> Result<Output, Error> {
        without_panics(|| {
            gpuc_frontend::verify(module).map_err(|diagnostic| Error::refusal(diagnostic, &[]))?;
            self.compile_verified(Cow::Borrowed(module), &[])
        })
    }

    /// `text` is what the module was read from.
    fn compile_verified(&self, mut module: Cow<'_, Module>, text: &[u8]) -> Result<Output, Error> {
        if let (None, Some(version)) = (module.code_object_version, self.options.code_object_version) {
            module.to_mut().code_object_version = Some(version);
        }
        let sources = module.sources.clone();
        self.emit(module, text).map_err(|error| error.placed(sources.as_deref()))
    }

    fn emit(&self, module: Cow<'_, Module>, text: &[u8]) -> Result<Output, Error> {
        let targets = Targets::new(&self.options, &module)?;
        if matches!(self.options.emit, Emit::Ir | Emit::Llvm) {
            check_printable(&module).map_err(|diagnostic| Error::refusal(diagnostic, text))?;
        }
        let bytes = match self.options.emit {
            Emit::Ir => gpuc_frontend::print(&module),
            Emit::Llvm => gpuc_frontend::print_ll(&module),
            _ => return self.compile_kernels(&targets, module, text),
        };
        Ok(Output { bytes: bytes.into(), ..Output::default() })
    }

    fn compile_kernels(&self, targets: &Targets, mut module: Cow<'_, Module>, text: &[u8]) -> Result<Output, Error> {
        let refusal = |diagnostic| Error::refusal(diagnostic, text);
        let kernels = take_kernels(&mut module);
        if kernels.is_empty() {
            return Err(Error::new(
                ErrorKind::Input,
                "there is no kernel to compile; in LLVM IR, define one as `amdgpu_kernel`",
            ));
        }
        let module = &*module;
        let compile = |(id, kernel)| {
            let mut stages = Stages::new(&self.options);
            (id, compile_kernel(&mut stages, &targets.of(id), module, kernel), stages.times, stages.warnings)
        };
        let results: Vec<_> = if self.options.parallel {
            kernels.into_par_iter().map(compile).collect()
        } else {
            kernels.into_iter().map(compile).collect()
        };

        let (mut output, mut kernels, mut dumps) = (Output::default(), Vec::new(), Vec::new());
        let mut locator = Locator::new(text);
        for (id, result, times, warnings) in results {
            output.warnings.extend(
                warnings.into_iter().map(|warning| Warning::new(warning, module.sources.as_deref(), &mut locator)),
            );
            match result {
                Ok(kernel) => {
                    output.kernels.push(KernelStatistics::new(&targets.of(id), &kernel, times));
                    kernels.push(kernel);
                }
                Err(Stop::Dumped(dump)) => dumps.push(dump),
                Err(stop) => return Err(stop.into_error(text, &module.functions[id].name)),
            }
        }
        let image = || Image::new(&targets.object, module, &kernels).map_err(refusal);
        if self.options.listing && matches!(self.options.emit, Emit::Object | Emit::Hsaco) {
            output.listing = Some(image()?.to_assembly().map_err(refusal)?);
        }
        output.bytes = match self.options.emit {
            Emit::Object => image()?.to_relocatable(),
            Emit::Hsaco => image()?.to_linked().map_err(refusal)?,
            Emit::Assembly => image()?.to_assembly().map_err(refusal)?.into(),
            _ => dumps.join("\n").into(),
        };
        Ok(output)
    }
}

/// Nothing calls a kernel, so a module that the compiler owns gives up their bodies. Any other is copied from.
fn take_kernels(module: &mut Cow<'_, Module>) -> Vec<(FunctionId, Function)> {
    let is_kernel = |function: &Function| function.kind == FunctionKind::Kernel;
    let take = |kernel: &mut Function| std::mem::replace(kernel, Function::new(kernel.name.clone(), kernel.kind));
    match module {
        Cow::Owned(module) => {
            module.functions.iter_mut().filter(|(_, it)| is_kernel(it)).map(|(id, it)| (id, take(it))).collect()
        }
        Cow::Borrowed(module) => module.kernels().map(|id| (id, module.functions[id].clone())).collect(),
    }
}

/// A broken invariant must not take down the program that embeds the compiler. Nothing outlives the call to be left
/// half changed.
pub(crate) fn without_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::internal(message.unwrap_or("a panic")))
    })
}
