//! SSA construction for the IR.

use crate::ir::{Block, Function, Type, Value};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gpuc_cfg::{SsaEditor, Variable, Variables};

/// Adds the parameters and arguments that the reads of `variables` need, and replaces their placeholders.
pub fn resolve_variables(function: &mut Function, variables: Variables, type_of: &dyn Fn(Variable) -> Type) {
    let mut replacements: SecondaryMap<Value, PackedOption<Value>> = SecondaryMap::new();
    for (placeholder, value) in variables.resolve(&super::graph(function), &mut VariableEditor { function, type_of }) {
        replacements[placeholder] = value.into();
    }
    for block in function.blocks() {
        map_uses(function, block, |_, value| replacements[value].expand().unwrap_or(value));
    }
}

/// Rewrites the operands of a block's instructions and the arguments of its edges.
pub fn map_uses(function: &mut Function, block: Block, mut map: impl FnMut(&mut Function, Value) -> Value) {
    for index in 0..function.instructions(block).len() {
        let instruction = function.instructions(block)[index];
        for slot in 0..function.operands(instruction).len() {
            function.operands_mut(instruction)[slot] = map(function, function.operands(instruction)[slot]);
        }
    }
    for index in 0..function.outgoing_edges(block).len() {
        let edge = function.outgoing_edges(block)[index];
        for slot in 0..function.edge_arguments(edge).len() {
            function.edge_arguments_mut(edge)[slot] = map(function, function.edge_arguments(edge)[slot]);
        }
    }
}

struct VariableEditor<'a> {
    function: &'a mut Function,
    type_of: &'a dyn Fn(Variable) -> Type,
}

impl SsaEditor for VariableEditor<'_> {
    fn add_parameter(&mut self, block: Block, variable: Variable) -> Value {
        self.function.add_parameter(block, (self.type_of)(variable))
    }

    fn add_argument(&mut self, from: Block, edge: usize, argument: Value) {
        self.function.add_edge_argument(self.function.outgoing_edges(from)[edge], argument);
    }

    fn undefined(&mut self, variable: Variable) -> Value {
        self.function.undefined((self.type_of)(variable))
    }
}
