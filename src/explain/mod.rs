//! What `gpuc explain` reports: why each divergent branch is divergent, and what the compiler made of it.

mod causes;
mod diagram;
mod graphs;
mod page;
mod text;

use crate::compiler::{decode, without_panics};
use crate::ir::{Function, FunctionId, FunctionKind, Module, Opcode};
use crate::unit::Unit;
use crate::{Compiler, Error};
use causes::Findings;
use gpuc_frontend::{Diagnostic, Input};
use gpuc_isa_amdgpu::Target;
use gpuc_lowering::calls::Exports;
use gpuc_lowering::optimize::optimize;
use gpuc_lowering::prepare::prepare;
use gpuc_target_amdgpu::capabilities::AmdgpuCapabilities;
use std::borrow::Cow;
use text::Source;

/// The chain of causes of each divergent branch of an input, and its warnings.
pub struct Explanation {
    source: Source,
    functions: Vec<Findings>,
}

impl Explanation {
    /// The chains, shown on the input's own lines. `path` is what to call the input.
    pub fn render(&self, path: &str, coloured: bool) -> String {
        let sections = self.functions.iter().map(|findings| text::render(findings, &self.source, path, coloured));
        sections.collect::<Vec<_>>().join("\n")
    }
}

impl Compiler {
    /// Explains the kernels of a text and the functions that are not inlined, or all its functions if none is a kernel.
    ///
    /// ```
    /// let text = "define void @f(i1 %c) {\n br i1 %c, label %a, label %b\na:\n ret void\nb:\n ret void\n}";
    /// let explanation = gpuc::Compiler::default().explain(text)?;
    /// assert!(explanation.render("f.ll", false).contains("each lane passes its own"));
    /// # Ok::<(), gpuc::Error>(())
    /// ```
    pub fn explain(&self, text: impl AsRef<[u8]>) -> Result<Explanation, Error> {
        let input = decode(text.as_ref())?;
        without_panics(|| {
            let (module, shown) = with_text(self.read_all(&input)?, &input)?;
            let unit = Unit::new(&self.options, Cow::Owned(module), Exports::Dropped, shown.text().as_bytes())?;
            let (module, has_kernels) = (&*unit.module, unit.module.kernels().next().is_some());
            let is_explained = |&id: &FunctionId| match has_kernels {
                true => module.functions[id].kind == FunctionKind::Kernel,
                false => module.functions[id].block_count() > 0,
            };
            let ids = module
                .functions
                .keys()
                .filter(is_explained)
                .chain(unit.subroutines.iter().copied().filter(|_| has_kernels));
            let explain = |id| {
                let target = unit.target(id);
                let mut findings = find_causes(module, id, &target);
                if !self.options.skips_optimizer {
                    findings.unrolling_notes = find_unrolling_notes(module, id, &target).unwrap_or_default();
                }
                findings
            };
            let functions: Vec<_> = ids.map(explain).collect();
            if functions.is_empty() {
                return Err(Error::new(crate::ErrorKind::Input, "there is no function to explain"));
            }
            Ok(Explanation { functions, source: Source::new(shown.text()) })
        })
    }

    /// Compiles a text, and describes each kernel in one HTML page that needs no other file. `path` is what to call the
    /// input.
    pub fn report(&self, text: impl AsRef<[u8]>, path: &str) -> Result<String, Error> {
        let input = decode(text.as_ref())?;
        without_panics(|| {
            let (module, shown) = with_text(self.read(&input)?, &input)?;
            if module.kernels().next().is_none() {
                return Err(Error::new(crate::ErrorKind::Input, "there is no kernel to report on"));
            }
            page::write(&self.options, &module, &Source::new(shown.text()), path)
        })
    }
}

/// Calls and allocas hide what flows through them, so a kernel that has any is explained as it is once they are gone.
fn find_causes(module: &Module, id: FunctionId, target: &Target) -> Findings {
    let function = &module.functions[id];
    let mut instructions = function.blocks().flat_map(|block| function.instructions(block));
    let hides_flow = function.kind == FunctionKind::Kernel
        && instructions.any(|&value| matches!(function[value].opcode, Opcode::Call | Opcode::Alloca));
    let prepared = hides_flow.then(|| prepared(module, function, target)).flatten();
    Findings::of(module, prepared.as_ref().unwrap_or(function))
}

fn prepared(module: &Module, function: &Function, target: &Target) -> Option<Function> {
    let mut copy = function.clone();
    prepare(module, &mut copy, &AmdgpuCapabilities(*target)).ok().map(|()| copy)
}

/// Bitcode has no lines to point at, so it is explained as the text that `--emit ir` writes for it.
fn with_text<'a>(module: Module, input: &'a Input<'_>) -> Result<(Module, Input<'a>), Error> {
    if let Input::Text(text) = input {
        return Ok((module, Input::Text((&**text).into())));
    }
    let text = gpuc_frontend::print(&module);
    Ok((gpuc_frontend::read(&text).map_err(Error::internal)?, Input::Text(text.into())))
}

/// Why loops of a kernel that ask to be unrolled are not.
fn find_unrolling_notes(module: &Module, id: FunctionId, target: &Target) -> Option<Vec<Diagnostic>> {
    let kernel = Some(&module.functions[id]).filter(|function| function.kind == FunctionKind::Kernel)?;
    let mut kernel = prepared(module, kernel, target)?;
    let asks = kernel.blocks().any(|block| kernel[kernel.terminator(block)].unrolling().is_request());
    asks.then(|| optimize(module, &mut kernel, &mut Default::default()))
}
