//! Decides which subroutines are inlined, and which are compiled as functions of their own.

use super::{CallGraph, Convention, lds, make_repeated_allocas_dynamic};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Edge, Function, FunctionId, FunctionKind, Intrinsic, Module};

/// A body of so few values costs about what a call does.
const TINY: u64 = 64;
/// The values that the further copies of one function may add. So many compile in about a tenth of a second.
const MOST_GROWTH: u64 = 50_000;

/// Whether the output will be linked with other objects, which may call what the module exports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exports {
    Kept,
    Dropped,
}

pub struct Plan {
    pub graph: CallGraph,
    /// The subroutines that need code of their own, each with a kernel that may run it, if there is one.
    pub subroutines: Vec<(FunctionId, Option<FunctionId>)>,
}

/// Marks the functions that stay as `no_inline`, and gives each its address. `runs_alike` says whether two kernels can
/// share a function's code.
pub fn plan(
    module: &mut Module,
    exports: Exports,
    convention: &Convention,
    runs_alike: impl Fn(FunctionId, FunctionId) -> bool,
) -> Result<Plan, Diagnostic> {
    for function in module.functions.values_mut().filter(|function| function.kind == FunctionKind::Subroutine) {
        function.attributes.exported &= exports == Exports::Kept;
        make_repeated_allocas_dynamic(function);
    }
    let mut graph = CallGraph::new(module);
    if lds::withdraw_exports(module, &graph) {
        graph = CallGraph::new(module);
    }
    choose_calls(module, &graph);
    let needs_code = |&id: &FunctionId| {
        let Function { kind, attributes, .. } = &module.functions[id];
        *kind == FunctionKind::Subroutine
            && (attributes.no_inline || attributes.exported || module.known_address(id).is_some())
    };
    let called: Vec<_> = graph.order.iter().copied().filter(needs_code).collect();
    if called.is_empty() {
        return Ok(Plan { graph, subroutines: Vec::new() });
    }
    note_unread_inputs(module, &graph, convention);
    note_other_code(module, &graph);
    lds::place_shared_variables(module, &graph, &called);
    let kernels = find_kernels(module, &graph, &called, runs_alike)?;
    let mut subroutines = Vec::new();
    for id in called {
        let address = module.function_address(id);
        let function = &module.functions[id];
        let symbol = &mut module.globals[address];
        (symbol.exported, symbol.linkage) = (function.attributes.exported, function.attributes.linkage.clone());
        symbol.position = function.position;
        if !function.is_external() {
            subroutines.push((id, kernels[id]));
            kernels[id].into_iter().for_each(|kernel| adopt_float_mode(module, id, kernel));
        }
    }
    Ok(Plan { graph, subroutines })
}

/// Its number of values, or of the values that would usually have as many operands.
pub(crate) fn size_of_body(function: &Function) -> u64 {
    let arguments = (0..function.edge_count()).map(|edge| 1 + function.edge_arguments(Edge::new(edge)).len());
    let operands = function.operand_words() + arguments.sum::<usize>();
    function.value_count().max(operands / 4) as u64
}

fn choose_calls(module: &mut Module, graph: &CallGraph) {
    // A change of the float mode must be seen by the operations round it.
    let changes_mode = graph.gather(|id| module.functions[id].summary().has(Intrinsic::SetReg), false, |a, b| a | b);
    // With the calls that are inlined.
    let mut sizes = SecondaryMap::<FunctionId, u64>::new();
    for &id in &graph.order {
        let function = &mut module.functions[id];
        let size = graph.callees(id).fold(size_of_body(function), |size, callee| size.saturating_add(sizes[callee]));
        let growth = size.saturating_mul(graph.callers(id).count().saturating_sub(1) as u64);
        let is_forced = function.attributes.always_inline || changes_mode[id.index()];
        let is_replaceable = function.attributes.no_inline && function.attributes.linkage.weak;
        let is_wanted = is_forced || !function.attributes.no_inline && (size <= TINY || growth <= MOST_GROWTH);
        let is_inlined = is_wanted && !is_replaceable && function.block_count() > 0 && !graph.is_recursive(id);
        function.attributes.no_inline =
            !is_inlined && function.kind == FunctionKind::Subroutine && function.attributes.refusal.is_none();
        sizes[id] = if is_inlined { size } else { 0 };
    }
}

fn note_unread_inputs(module: &mut Module, graph: &CallGraph, convention: &Convention) {
    let own = |id| {
        let summary = module.functions[id].summary();
        convention.inputs().enumerate().fold(0, |all, (bit, input)| all | u16::from(summary.has(input)) << bit)
    };
    let read = graph.gather(own, u16::MAX, |a, b| a | b);
    for (id, function) in module.functions.iter_mut() {
        function.attributes.derived.unread_inputs = !read[id.index()];
    }
}

fn note_other_code(module: &mut Module, graph: &CallGraph) {
    let reaches_external = graph.gather(|id| module.functions[id].is_external(), false, |a, b| a | b);
    let is_open = |&id: &FunctionId| reaches_external[id.index()] || module.functions[id].attributes.exported;
    let mut meeting = EntitySet::new();
    graph.walk(graph.order.iter().copied().filter(is_open), |id| meeting.insert(id));
    for (id, function) in module.functions.iter_mut() {
        function.attributes.derived.meets_other_code = meeting.contains(id);
    }
}

/// For each function on the way to one that is called, a kernel that may run it.
fn find_kernels(
    module: &Module,
    graph: &CallGraph,
    called: &[FunctionId],
    runs_alike: impl Fn(FunctionId, FunctionId) -> bool,
) -> Result<SecondaryMap<FunctionId, Option<FunctionId>>, Diagnostic> {
    let mut is_called = SecondaryMap::<_, bool>::new();
    for &id in called.iter().filter(|&&id| module.functions[id].block_count() > 0) {
        is_called[id] = module.functions[id].attributes.no_inline || module.known_address(id).is_some();
    }
    let leads_to_call = graph.gather(|id| is_called[id], false, |a, b| a | b);
    let float_mode = |id: FunctionId| {
        let attributes = &module.functions[id].attributes;
        (attributes.f32_denormals, attributes.other_denormals, attributes.no_ieee_mode, attributes.no_dx10_clamp)
    };
    let (mut kernels, mut conflict) = (SecondaryMap::<_, Option<FunctionId>>::new(), None);
    for kernel in module.kernels() {
        graph.walk([kernel].into_iter(), |id| {
            let Some(other) = kernels[id] else {
                kernels[id] = Some(kernel).filter(|_| leads_to_call[id.index()]);
                return kernels[id].is_some();
            };
            if float_mode(kernel) != float_mode(other) || !runs_alike(kernel, other) {
                conflict = Some([id, other, kernel]);
            }
            false
        });
    }
    let Some([shared, first, second]) = conflict.map(|ids| ids.map(|id| &module.functions[id])) else {
        return Ok(kernels);
    };
    let message =
        format!("`{}` and `{}` both call `{}`, but differ in wave size or mode", first.name, second.name, shared.name);
    Err(Diagnostic::new(shared.position, message))
}

/// Only a kernel's descriptor sets the mode.
fn adopt_float_mode(module: &mut Module, subroutine: FunctionId, kernel: FunctionId) {
    let from = module.functions[kernel].attributes.clone();
    let to = &mut module.functions[subroutine].attributes;
    (to.f32_denormals, to.other_denormals) = (from.f32_denormals, from.other_denormals);
    (to.no_ieee_mode, to.no_dx10_clamp) = (from.no_ieee_mode, from.no_dx10_clamp);
}
