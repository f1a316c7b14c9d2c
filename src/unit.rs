//! A module on its way to code: what each function is compiled for, and which subroutines are not inlined.

use crate::ir::{Function, FunctionId, FunctionKind, Module};
use crate::pipeline::{compile_kernel, compile_subroutine};
use crate::stages::{Sizes, Stages, Stop};
use crate::targets::Targets;
use crate::{Emit, Error, Options, StageTime};
use cranelift_entity::EntityRef;
use gpuc_frontend::{Diagnostic, Position, limits};
use gpuc_isa_amdgpu::{ScratchSetup, Target};
use gpuc_lowering::calls::{self, CallGraph, Exports};
use gpuc_target_amdgpu::abi::CONVENTION;
use gpuc_target_amdgpu::object::{Callees, Kernel, Subroutine};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) struct Unit<'a> {
    pub module: Cow<'a, Module>,
    pub targets: Targets,
    /// Those that get code of their own.
    pub subroutines: Vec<FunctionId>,
    /// A module of kernels alone has none.
    graph: Option<CallGraph>,
    callees: Vec<Callees>,
    totals: Totals,
}

/// The [`Sizes`] of the functions that are done with.
#[derive(Default)]
struct Totals {
    built_values: AtomicUsize,
    machine_instructions: AtomicUsize,
}

impl Totals {
    /// Refuses a module that is too large with `more`. Which function is the last differs between runs, so none is named.
    fn add(&self, more: Sizes) -> Result<(), Stop> {
        let add = |total: &AtomicUsize, more: usize, limit, what| {
            limits::check(total.fetch_add(more, Relaxed) + more, limit, what, Position::UNKNOWN)
        };
        let built = add(
            &self.built_values,
            more.built_values,
            limits::BUILT_VALUES,
            "the number of instructions that all functions expand to",
        );
        let machine = add(
            &self.machine_instructions,
            more.machine_instructions,
            limits::MACHINE_INSTRUCTIONS,
            "the number of machine instructions",
        );
        built.and(machine).map_err(|why| Stop::Refused(*why))
    }
}

/// What the pipeline made of one function.
pub(crate) struct Outcome<T> {
    pub id: FunctionId,
    pub result: Result<T, Stop>,
    pub times: Vec<StageTime>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Unit<'a> {
    /// `text` is what the module was read from.
    pub fn new(options: &Options, mut module: Cow<'a, Module>, exports: Exports, text: &[u8]) -> Result<Self, Error> {
        limits::check(module.kernels().count(), limits::COMPILED_KERNELS, "the number of kernels", Position::UNKNOWN)
            .map_err(|why| Error::refusal(*why, text))?;
        let (mut targets, totals) = (Targets::new(options, &module)?, Totals::default());
        if module.functions.values().all(|function| function.kind == FunctionKind::Kernel) {
            return Ok(Self { module, targets, subroutines: Vec::new(), graph: None, callees: Vec::new(), totals });
        }
        let runs_alike = |one, other| targets.of(one) == targets.of(other);
        let plan =
            calls::plan(module.to_mut(), exports, &CONVENTION, runs_alike).map_err(|why| Error::refusal(why, text))?;
        for &(id, kernel) in &plan.subroutines {
            targets.add_subroutine(options, &module, id, kernel)?;
        }
        if targets.object.processor.scratch == ScratchSetup::Prologue && options.emit != Emit::Hsaco {
            check_stack_is_agreed(options, &module, &plan.graph).map_err(|why| Error::refusal(why, text))?;
        }
        let subroutines = plan.subroutines.into_iter().map(|(id, _)| id).collect();
        Ok(Self { module, targets, subroutines, graph: Some(plan.graph), callees: Vec::new(), totals })
    }

    pub fn compile_subroutines(&self, options: &Options) -> Vec<Outcome<Subroutine>> {
        let compile =
            |stages: &mut Stages<'_>, id, ()| compile_subroutine(stages, &self.targets.of(id), &self.module, id);
        let inputs = self.subroutines.iter().map(|&id| (id, ())).collect();
        self.run_each(options, inputs, compile)
    }

    /// The kernels that are compiled from now on make room for these.
    pub fn count_in(&mut self, subroutines: &[Subroutine]) {
        self.callees = self.graph.as_ref().map(|graph| Callees::of_each(graph, subroutines)).unwrap_or_default();
    }

    /// Nothing calls a kernel, so a module that the unit owns gives up their bodies. Any other is copied from.
    pub fn compile_kernels(&mut self, options: &Options) -> Vec<Outcome<Kernel>> {
        let take = |kernel: &mut Function| std::mem::replace(kernel, Function::new(kernel.name.clone(), kernel.kind));
        let kernels = match &mut self.module {
            Cow::Owned(module) => {
                let kernels = module.functions.iter_mut().filter(|(_, function)| function.kind == FunctionKind::Kernel);
                kernels.map(|(id, kernel)| (id, take(kernel))).collect()
            }
            Cow::Borrowed(module) => module.kernels().map(|id| (id, module.functions[id].clone())).collect(),
        };
        self.run_each(options, kernels, |stages, id, body| self.compile_kernel(stages, id, body))
    }

    pub fn compile_kernel(&self, stages: &mut Stages<'_>, id: FunctionId, body: Function) -> Result<Kernel, Stop> {
        let callees = self.callees.get(id.index()).copied().unwrap_or_default();
        compile_kernel(stages, &self.target(id), &self.module, body, &callees)
    }

    pub fn target(&self, id: FunctionId) -> Target {
        self.targets.of(id)
    }

    /// A refused kernel fails the module, so later ones may have no outcome. All earlier ones have, whatever the threads.
    fn run_each<I: Send, T: Send>(
        &self,
        options: &Options,
        inputs: Vec<(FunctionId, I)>,
        compile: impl Fn(&mut Stages<'_>, FunctionId, I) -> Result<T, Stop> + Sync,
    ) -> Vec<Outcome<T>> {
        let first_refused = AtomicUsize::new(usize::MAX);
        let run = |(id, input): (FunctionId, I)| {
            let mut stages = (id.index() < first_refused.load(Relaxed)).then(|| Stages::new(options))?;
            let result = self.totals.add(Sizes::default()).and_then(|()| {
                let compiled = compile(&mut stages, id, input);
                self.totals.add(stages.sizes).and(compiled)
            });
            if matches!(result, Err(Stop::Refused(_))) && self.module.functions[id].kind == FunctionKind::Kernel {
                first_refused.fetch_min(id.index(), Relaxed);
            }
            Some(Outcome { id, result, times: stages.times, warnings: stages.warnings })
        };
        if options.parallel {
            inputs.into_par_iter().filter_map(run).collect()
        } else {
            inputs.into_iter().filter_map(run).collect()
        }
    }
}

/// Where a kernel sets up its own scratch memory, LLVM has two kinds of stack, and ours is not its default.
fn check_stack_is_agreed(options: &Options, module: &Module, graph: &CallGraph) -> Result<(), Diagnostic> {
    const FEATURE: &str = "+enable-flat-scratch";
    let mut functions = graph.order().iter().map(|&id| &module.functions[id]);
    let shared = functions.find(|function| function.is_external() || function.attributes.exported);
    let is_agreed = options.attributes.contains(FEATURE) || module.features.iter().any(|it| it.contains(FEATURE));
    let advice = format!("on this processor, compile it and the other objects with `--mattr {FEATURE}`");
    let refusal =
        |it: &Function| Diagnostic::new(it.position, format!("`{}` links with other objects; {advice}", it.name));
    shared.filter(|_| !is_agreed).map(refusal).map_or(Ok(()), Err)
}
