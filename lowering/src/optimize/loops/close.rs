//! Makes loops ready to be copied. Each gets a preheader, and each exit a block whose parameters are all that the rest
//! of the function sees of the loop (loop-closed SSA form). The new blocks have one incoming edge or join edges that
//! met anyway, so the same threads meet.

use super::Shape;
use crate::edit::{Cursor, Edges, Values, split_edge};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_cfg::{DominatorTree, Variable, Variables};
use gpuc_frontend::analysis::{map_uses, resolve_variables};
use gpuc_frontend::ir::{Block, Edge, Function, Node, Opcode, Value};

/// Each exit passes on each value that leaves, so a loop with more is not copied.
pub(super) const MOST_EXITS: usize = 16;

/// No loop may hold another. Gives their preheaders, which end in a jump.
pub(super) fn close(function: &mut Function, dominators: &DominatorTree, shapes: &[Shape]) -> Buffer<Block> {
    let mut owners = Buffer::filled(None, function.block_count());
    let preheaders = shapes.iter().map(|&shape| add_preheader(function, shape)).collect();
    let mut exits = Vec::new();
    for (index, &shape) in shapes.iter().enumerate() {
        let mut own = Buffer::new();
        for &block in shape.blocks() {
            owners[block.index()] = Some(index);
            let edges: Edges = shape.exits_of(function, block).collect();
            own.extend(edges.into_iter().map(|edge| (block, edge)));
        }
        for &(_, edge) in &own {
            split_edge(function, edge);
        }
        exits.push(own);
    }
    let mut closer = Closer { dominators, exits, passed: HashMap::new(), variables: None, leaving: Buffer::new() };
    let owner = |block: Block| owners.get(block.index()).copied().flatten();
    for block in function.blocks() {
        map_uses(function, block, |function, value| match function.block_of(value).and_then(owner) {
            Some(home) if Some(home) != owner(block) => closer.read_outside(function, home, value, block),
            _ => value,
        });
    }
    if let Some(variables) = closer.variables {
        let types: Buffer<_> = closer.leaving.iter().map(|&value| function[value].ty).collect();
        resolve_variables(function, variables, &|variable| types[variable.index()]);
    }
    preheaders
}

pub(super) fn add_preheader(function: &mut Function, shape: Shape) -> Block {
    match shape.entrance() {
        Some((_, edge)) => split_edge(function, edge),
        None => join_edges(function, shape.header(), shape.entering_edges()),
    }
}

/// Leads some of the edges to a block through a new one.
pub(super) fn join_edges(function: &mut Function, target: Block, edges: &[(Block, Edge)]) -> Block {
    let block = function.add_block();
    let parameters = add_parameters_like(function, block, target);
    edges.iter().for_each(|&(_, edge)| function.set_edge_target(edge, block));
    Cursor::new(function, block).jump(target, &parameters);
    block
}

pub(super) fn add_parameters_like(function: &mut Function, block: Block, model: Block) -> Values {
    let parameters = Values::from_slice(function.parameters(model));
    parameters.iter().map(|&parameter| function.add_parameter(block, function[parameter].ty)).collect()
}

struct Closer<'a> {
    dominators: &'a DominatorTree,
    /// Of each loop, with their sources.
    exits: Vec<Buffer<(Block, Edge)>>,
    /// What stands outside its loop for each value that leaves.
    passed: HashMap<Value, Passed>,
    variables: Option<Variables>,
    /// The value of each variable.
    leaving: Buffer<Value>,
}

#[derive(Clone, Copy)]
enum Passed {
    ByOneExit(Value),
    BySeveral(Variable),
}

impl Closer<'_> {
    fn read_outside(&mut self, function: &mut Function, home: usize, value: Value, block: Block) -> Value {
        let passed = self.passed.get(&value).copied().unwrap_or_else(|| self.pass(function, home, value));
        match passed {
            Passed::ByOneExit(parameter) => parameter,
            Passed::BySeveral(variable) => {
                let placeholder = || function.create(Node::new(Opcode::Undefined, function[value].ty), &[]);
                self.variables.get_or_insert_default().read(variable, block, placeholder)
            }
        }
    }

    fn pass(&mut self, function: &mut Function, home: usize, value: Value) -> Passed {
        let (defined, mut parameters) = (function.block_of(value).expect("it is in a loop"), Values::new());
        for &(_, edge) in self.exits[home].iter().filter(|&&(from, _)| self.dominators.dominates(defined, from)) {
            function.add_edge_argument(edge, value);
            parameters.push(function.add_parameter(function.edge_target(edge), function[value].ty));
        }
        let passed = if let [only] = parameters[..] {
            Passed::ByOneExit(only)
        } else {
            let (variable, variables) = (Variable::new(self.leaving.len()), self.variables.get_or_insert_default());
            self.leaving.push(value);
            for parameter in parameters {
                variables.assign(variable, function.block_of(parameter).expect("it was just added"), parameter);
            }
            Passed::BySeveral(variable)
        };
        self.passed.insert(value, passed);
        passed
    }
}
