//! LDS that a called function uses must lie at one address in every kernel. Those variables come first, and each kernel
//! reserves as far as the last that it may reach.

use super::CallGraph;
use cranelift_entity::{EntityRef, EntitySet};
use gpuc_frontend::ir::{AddressSpace, Function, FunctionId, GlobalId, Module, Opcode, Value};

/// The kernels of another object would not reserve a function's LDS, so it cannot be offered to them. Says whether
/// there was such a function.
pub(super) fn withdraw_exports(module: &mut Module, graph: &CallGraph) -> bool {
    let is_exported = |function: &Function| function.attributes.exported;
    if !module.functions.values().any(is_exported) {
        return false;
    }
    let uses_lds = graph.gather(|id| variables(module, &module.functions[id]).next().is_some(), false, |a, b| a | b);
    let mut has_withdrawn = false;
    for (_, function) in module.functions.iter_mut().filter(|(id, _)| uses_lds[id.index()]) {
        has_withdrawn |= std::mem::take(&mut function.attributes.exported);
    }
    has_withdrawn
}

pub(super) fn place_shared_variables(module: &mut Module, graph: &CallGraph, called: &[FunctionId]) {
    let (mut seen, mut shared) = (EntitySet::new(), Vec::new());
    graph.walk(called.iter().copied(), |id| {
        let is_new = seen.insert(id);
        shared.extend(is_new.then(|| variables(module, &module.functions[id])).into_iter().flatten());
        is_new
    });
    if shared.is_empty() {
        return;
    }
    // What a launch adds follows all that a kernel has, which must then be the same for each.
    if shared.iter().any(|&id| module.globals[id].is_dynamic()) {
        shared.extend(graph.order.iter().flat_map(|&id| variables(module, &module.functions[id])));
    }
    // Small variables come first, so that a kernel which needs no more stays small.
    shared.sort_unstable_by_key(|&id| (module.globals[id].is_dynamic(), module.globals[id].size, id));
    shared.dedup();
    let end_of = |module: &Module, id: GlobalId| {
        module.globals[id].fixed_address.map_or(0, |start| u64::from(start) + module.globals[id].size)
    };
    let reserved = module.functions.values().map(|function| function.attributes.reserved_lds.into());
    let mut end = module.globals.keys().map(|id| end_of(module, id)).chain(reserved).max().unwrap_or(0);
    let dynamic = shared.iter().map(|&id| &module.globals[id]).filter(|global| global.is_dynamic());
    let dynamic_alignment = dynamic.map(|global| global.alignment).max().unwrap_or(1);
    for &id in &shared {
        let global = &mut module.globals[id];
        if global.fixed_address.is_none() {
            let start =
                end.next_multiple_of(if global.is_dynamic() { dynamic_alignment } else { global.alignment }.into());
            (global.fixed_address, end) = (Some(start.min(u32::MAX.into()) as u32), start + global.size);
        }
    }
    let own_end =
        |id| variables(module, &module.functions[id]).map(|variable| Some(end_of(module, variable))).max().flatten();
    let ends = graph.gather(own_end, None, Option::max);
    for (id, function) in module.functions.iter_mut() {
        let (attributes, end) = (&mut function.attributes, ends[id.index()]);
        attributes.reserved_lds = attributes.reserved_lds.max(end.unwrap_or(0).min(u32::MAX.into()) as u32);
    }
}

fn variables(module: &Module, function: &Function) -> impl Iterator<Item = GlobalId> {
    let nodes = (0..function.value_count()).map(|index| &function[Value::new(index)]);
    let globals = nodes.filter(|node| node.opcode == Opcode::GlobalAddress).map(|node| node.global());
    globals.filter(|&id| module.globals[id].space == AddressSpace::Local)
}
