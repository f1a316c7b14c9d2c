//! Drops the instructions and parameters that nothing with an effect depends on, dead cycles of parameters included.

use super::cursor::instructions;
use super::graph::IncomingEdges;
use super::tidy::retain_parameters;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Function, Node, Opcode, Properties, Value};

pub(crate) fn remove_dead_code(function: &mut Function) {
    let incoming = IncomingEdges::compute(function);
    let live = mark_live(function, &incoming);
    for block in function.blocks() {
        function.retain_instructions(block, |instruction| live[instruction.index()]);
        if block != function.entry() {
            retain_parameters(function, block, &incoming, |parameter| live[parameter.index()]);
        }
    }
}

/// Whether an instruction must run even if nothing uses its result.
fn has_effect(node: &Node) -> bool {
    let properties = node.opcode.properties();
    properties.intersects(Properties::EFFECT | Properties::WRITES | Properties::TERMINATOR)
        || properties.contains(Properties::READS) && !node.access().is_plain()
}

fn mark_live(function: &Function, incoming: &IncomingEdges) -> Buffer<bool> {
    let mut places = Buffer::filled(0_u32, function.value_count());
    for block in function.blocks() {
        for (place, parameter) in (0..).zip(function.parameters(block)) {
            places[parameter.index()] = place;
        }
    }
    let mut live = Buffer::filled(false, function.value_count());
    let mut pending: Buffer<Value> = instructions(function).filter(|&value| has_effect(&function[value])).collect();
    pending.iter().for_each(|root| live[root.index()] = true);
    while let Some(value) = pending.pop() {
        let mut mark = |used: Value| {
            if !std::mem::replace(&mut live[used.index()], true) {
                pending.push(used);
            }
        };
        if function[value].opcode == Opcode::Parameter {
            let block = function.block_of(value).expect("a parameter is in a block");
            let place = places[value.index()] as usize;
            incoming.of(block).iter().for_each(|&(_, edge)| mark(function.edge_arguments(edge)[place]));
        } else {
            function.operands(value).iter().copied().for_each(mark);
        }
    }
    live
}
