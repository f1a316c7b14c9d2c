//! Compiles a module: each function through the pipeline, then all into one output.

use crate::error::Locator;
use crate::ir::{Module, Opcode};
use crate::stages::Stop;
use crate::targets::Targets;
use crate::unit::{Outcome, Unit};
use crate::{Emit, Error, ErrorKind, KernelStatistics, Options, Warning};
use gpuc_frontend::{Diagnostic, Input};
use gpuc_lowering::calls::Exports;
use gpuc_target_amdgpu::object::Image;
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
    let mut with_address = module.functions.iter().filter(|&(id, _)| module.known_address(id).is_some());
    with_address.find_map(|(_, function)| function.attributes.refusal.as_deref().cloned()).map_or(Ok(()), Err)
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
        let print = match self.options.emit {
            Emit::Ir => gpuc_frontend::print,
            Emit::Llvm => gpuc_frontend::print_ll,
            _ => return self.compile_with_exports(module, text),
        };
        Targets::new(&self.options, &module)?;
        check_printable(&module).map_err(|diagnostic| Error::refusal(diagnostic, text))?;
        Ok(Output { bytes: print(&module).into(), ..Output::default() })
    }

    /// A function that only other objects could call does not keep a module's kernels from compiling.
    fn compile_with_exports(&self, module: Cow<'_, Module>, text: &[u8]) -> Result<Output, Error> {
        let is_linked_later = self.options.emit != Emit::Hsaco;
        let has_exports = is_linked_later && module.functions.values().any(|function| function.attributes.exported);
        let left_out =
            |why: &str, location| Warning { message: format!("exported functions are left out: {why}"), location };
        let unread = module.unread_export.as_ref().filter(|_| is_linked_later);
        let mut warning = unread.map(|why| left_out(&why.message, Locator::new(text).find(why.position)));
        let has_kernels = module.kernels().next().is_some();
        if has_exports {
            match self.compile_functions(Cow::Borrowed(&module), Exports::Kept, text) {
                Err(error) if error.kind == ErrorKind::Input && has_kernels => {
                    warning = Some(left_out(&error.message, error.location))
                }
                result => return result.map(|output| output.with_warning(warning)),
            }
        } else if !has_kernels {
            let message = "there is no kernel to compile; in LLVM IR, define one as `amdgpu_kernel`";
            return Err(Error::new(ErrorKind::Input, message));
        }
        Ok(self.compile_functions(module, Exports::Dropped, text)?.with_warning(warning))
    }

    fn compile_functions(&self, module: Cow<'_, Module>, exports: Exports, text: &[u8]) -> Result<Output, Error> {
        let makes_code = matches!(self.options.emit, Emit::Object | Emit::Hsaco | Emit::Assembly);
        let mut unit = Unit::new(&self.options, module, exports, text)?;
        let mut gathered = Gathered { output: Output::default(), dumps: Vec::new(), locator: Locator::new(text), text };
        // A subroutine that cannot be compiled may be called only from code that has folded away.
        let (mut subroutines, mut failures, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
        for outcome in unit.compile_subroutines(&self.options) {
            match (outcome.id, gathered.take(&unit.module, outcome)) {
                (id, Err(error)) if error.kind == ErrorKind::Input && makes_code => failures.push((id, error)),
                (_, result) => subroutines.extend(result?),
            }
        }
        unit.count_in(&subroutines);
        for mut outcome in unit.compile_kernels(&self.options) {
            let (target, times) = (unit.target(outcome.id), std::mem::take(&mut outcome.times));
            if let Some(kernel) = gathered.take(&unit.module, outcome)? {
                gathered.output.kernels.push(KernelStatistics::new(&target, &kernel, times));
                kernels.push(kernel);
            }
        }
        let refusal = |diagnostic| Error::refusal(diagnostic, text);
        let image = || {
            let image = Image::new(&unit.targets.object, &unit.module, &kernels, &subroutines).map_err(refusal)?;
            failures.iter().find(|(id, _)| image.needs(*id)).map_or(Ok(image), |(_, error)| Err(Error::clone(error)))
        };
        if self.options.listing && matches!(self.options.emit, Emit::Object | Emit::Hsaco) {
            gathered.output.listing = Some(image()?.to_assembly().map_err(refusal)?);
        }
        let bytes = match self.options.emit {
            Emit::Object => image()?.to_relocatable(),
            Emit::Hsaco => image()?.to_linked().map_err(refusal)?,
            Emit::Assembly => image()?.to_assembly().map_err(refusal)?.into(),
            _ => gathered.dumps.join("\n").into(),
        };
        Ok(Output { bytes, ..gathered.output })
    }
}

impl Output {
    fn with_warning(mut self, warning: Option<Warning>) -> Self {
        self.warnings.extend(warning);
        self
    }
}

/// What the functions give beside their code.
struct Gathered<'a> {
    output: Output,
    dumps: Vec<String>,
    locator: Locator<'a>,
    text: &'a [u8],
}

impl Gathered<'_> {
    fn take<T>(&mut self, module: &Module, outcome: Outcome<T>) -> Result<Option<T>, Error> {
        let warnings = outcome
            .warnings
            .into_iter()
            .map(|warning| Warning::new(warning, module.sources.as_deref(), &mut self.locator));
        self.output.warnings.extend(warnings);
        match outcome.result {
            Ok(code) => return Ok(Some(code)),
            Err(Stop::Dumped(dump)) => self.dumps.push(dump),
            Err(stop) => return Err(stop.into_error(self.text, &module.functions[outcome.id].name)),
        }
        Ok(None)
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
