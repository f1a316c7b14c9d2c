//! The edits of [`gpuc_cfg::edges`] on a function of the IR.

use super::variables::{map_uses, resolve_variables};
use crate::ir::{self, Block, Function, Node, Opcode, Properties, Type, Value};
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_cfg::edges::{Edge, EdgeEditor};
use gpuc_cfg::{Inst, Variable, Variables};
use rustc_hash::FxHashMap;

/// Lends `edit` an editor for the functions of [`gpuc_cfg::edges`], and leaves the function valid.
///
/// A terminator that loses an edge takes the others: a branch becomes a jump, a jump becomes `unreachable`, and a
/// switch without its default falls to its first case. After a block is cloned or an edge redirected, each use gets
/// the copy of its value that ran last, or an undefined value if none has run. That repair reads the whole function,
/// once for all the edits.
pub fn edit_edges<R>(function: &mut Function, edit: impl FnOnce(&mut dyn EdgeEditor) -> R) -> R {
    let mut editor = Editor { function, originals: FxHashMap::default(), newest_jump: None, has_new_paths: false };
    let result = edit(&mut editor);
    if editor.has_new_paths {
        editor.restore_dominance();
    }
    result
}

struct Editor<'a> {
    function: &'a mut Function,
    /// The value that each copy goes back to.
    originals: FxHashMap<Value, Value>,
    /// An edge that is sent here is being split, which opens no new path.
    newest_jump: Option<Block>,
    has_new_paths: bool,
}

impl Editor<'_> {
    fn handle(&self, edge: Edge) -> ir::Edge {
        self.function.outgoing_edges(edge.from)[edge.index]
    }

    fn definitions(&self, block: Block) -> Vec<Value> {
        [self.function.parameters(block), self.function.instructions(block)].concat()
    }

    fn original(&self, value: Value) -> Value {
        self.originals.get(&value).copied().unwrap_or(value)
    }

    /// Treats each value with its copies as one variable. A block holds at most one of them, before its uses there.
    fn restore_dominance(&mut self) {
        let mut variables = Variables::default();
        let mut types = SecondaryMap::with_default(Type::VOID);
        for block in self.function.blocks() {
            for value in self.definitions(block) {
                let variable = Variable::new(self.original(value).index());
                types[variable] = self.function[value].ty;
                variables.assign(variable, block, value);
            }
            map_uses(self.function, block, |function, value| {
                if function.block_of(value).is_none() {
                    return value;
                }
                let variable = Variable::new(self.originals.get(&value).unwrap_or(&value).index());
                variables
                    .read(variable, block, || function.create(Node::new(Opcode::Undefined, function[value].ty), &[]))
            });
        }
        resolve_variables(self.function, variables, &|variable| types[variable]);
    }
}

impl EdgeEditor for Editor<'_> {
    fn outgoing_count(&self, from: Block) -> usize {
        self.function.outgoing_edges(from).len()
    }

    fn target(&self, edge: Edge) -> Block {
        self.function.edge_target(self.handle(edge))
    }

    fn arguments(&self, edge: Edge) -> &[Value] {
        self.function.edge_arguments(self.handle(edge))
    }

    fn accepts(&self, target: Block, arguments: &[Value]) -> bool {
        let type_of = |value: &Value| self.function[*value].ty;
        target != self.function.entry()
            && self.function.parameters(target).iter().map(type_of).eq(arguments.iter().map(type_of))
    }

    /// Lanes that met at a convergent operation would not meet at two copies of it, and a copy of an allocation is
    /// other memory.
    fn unclonable_instruction(&self, block: Block) -> Option<Inst> {
        let is_unclonable = |node: &Node| node.is(Properties::CONVERGENT) || node.opcode == Opcode::Alloca;
        let found = self.function.instructions(block).iter().find(|&&value| is_unclonable(&self.function[value]))?;
        Some(Inst::new(found.index()))
    }

    fn set_edge(&mut self, edge: Edge, target: Block, arguments: &[Value]) {
        self.has_new_paths |= self.newest_jump.take() != Some(target);
        self.function.set_edge_target(self.handle(edge), target);
        self.function.set_edge_arguments(self.handle(edge), arguments);
    }

    fn delete_edge(&mut self, edge: Edge) {
        let terminator = self.function.terminator(edge.from);
        let mut edges = self.function.outgoing_edges(edge.from).to_vec();
        let mut operands = self.function.operands(terminator).to_vec();
        edges.remove(edge.index);
        if edges.len() < 2 {
            self.function.set_opcode(terminator, if edges.is_empty() { Opcode::Unreachable } else { Opcode::Jump });
            operands.clear();
        } else {
            // A switch's first operand is its value, so each case has the index of its edge. Without the default, the
            // first case takes its place and needs no constant.
            operands.remove(edge.index.max(1));
        }
        self.function.set_operands(terminator, &operands);
        self.function.set_outgoing_edges(edge.from, &edges);
    }

    fn add_jump_block(&mut self, target: Block, arguments: &[Value]) -> Block {
        let block = self.function.add_block();
        self.function.append(block, Node::new(Opcode::Jump, Type::VOID), &[]);
        self.function.add_edge(block, target, arguments);
        self.newest_jump = Some(block);
        block
    }

    /// The copies use the originals until the repair.
    fn clone_block(&mut self, block: Block) -> Block {
        let clone = self.function.add_block();
        for value in self.definitions(block) {
            let (node, operands) = (self.function[value], self.function.operands(value).to_vec());
            let copy = match node.opcode {
                Opcode::Parameter => self.function.add_parameter(clone, node.ty),
                _ => self.function.append(clone, node, &operands),
            };
            self.originals.insert(copy, self.original(value));
        }
        for edge in self.function.outgoing_edges(block).to_vec() {
            let arguments = self.function.edge_arguments(edge).to_vec();
            self.function.add_edge(clone, self.function.edge_target(edge), &arguments);
        }
        clone
    }
}
