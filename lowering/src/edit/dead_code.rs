//! Drops the instructions and parameters that nothing with an effect depends on, dead cycles of parameters included.

use super::graph::IncomingEdges;
use super::tidy::retain_parameters;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Function, Node, Opcode, Properties, Value};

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

/// Uses mostly follow their definitions, so one walk backward finds nearly all. It reads memory in order, which a search
/// from the effects would not. Only a value that is needed after the walk has passed it is searched from.
fn mark_live(function: &Function, incoming: &IncomingEdges) -> Buffer<bool> {
    let (live, places) = (Buffer::filled(false, function.value_count()), Buffer::filled(AHEAD, function.value_count()));
    let mut marks = Marks { function, incoming, live, places, late: Buffer::new() };
    for block in function.blocks().rev() {
        for &instruction in function.instructions(block).iter().rev() {
            marks.places[instruction.index()] = 0;
            if marks.live[instruction.index()] || has_effect(&function[instruction]) {
                marks.live[instruction.index()] = true;
                function.operands(instruction).iter().for_each(|&operand| marks.mark(operand));
            }
        }
        for (place, &parameter) in (0..).zip(function.parameters(block)) {
            marks.places[parameter.index()] = place;
            if marks.live[parameter.index()] {
                marks.mark_arguments(block, place);
            }
        }
    }
    while let Some(value) = marks.late.pop() {
        if function[value].opcode == Opcode::Parameter {
            let block = function.block_of(value).expect("a parameter is in a block");
            marks.mark_arguments(block, marks.places[value.index()]);
        } else {
            function.operands(value).iter().for_each(|&operand| marks.mark(operand));
        }
    }
    marks.live
}

/// The place of a value that the walk has not come to.
const AHEAD: u32 = u32::MAX;

struct Marks<'a> {
    function: &'a Function,
    incoming: &'a IncomingEdges,
    live: Buffer<bool>,
    /// Of each parameter among those of its block.
    places: Buffer<u32>,
    late: Buffer<Value>,
}

impl Marks<'_> {
    #[inline]
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value.index()], true) & (self.places[value.index()] != AHEAD) {
            self.late.push(value);
        }
    }

    fn mark_arguments(&mut self, block: Block, place: u32) {
        for &(_, edge) in self.incoming.of(block) {
            self.mark(self.function.edge_arguments(edge)[place as usize]);
        }
    }
}
