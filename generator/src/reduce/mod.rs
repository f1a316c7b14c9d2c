//! Shrinks a failing kernel: tries edits in ever smaller batches, and keeps each batch after which it still fails.

mod tidy;

use crate::Case;
use gpuc_frontend::ir::{Block, Function, FunctionId, Opcode, Properties, Type, Value};
use tidy::Replacements;

/// `fails` is only asked about cases that the interpreter runs to their end. It should insist on the same kind of
/// failure, or the result may show another fault, or a race that an edit has made.
pub fn reduce(case: &Case, fails: &mut dyn FnMut(&Case) -> bool) -> Case {
    let mut best = case.clone();
    if let Ok(outcome) = case.interpret() {
        best.launch.step_limit = 2 * outcome.steps + 100;
    }
    let mut reducer = Reducer { best, fails };
    loop {
        let mut has_shrunk = false;
        for id in case.module.functions.keys().rev() {
            for list in [cut_edges, drop_effects, make_constants, skip_instructions] {
                has_shrunk |= reducer.try_edits(id, list);
            }
            // These move no instruction, but could hide a fault that needs an empty block.
            has_shrunk |= reducer.try_change(id, tidy::merge_blocks);
        }
        if !has_shrunk {
            reducer.best.launch.step_limit = case.launch.step_limit;
            return reducer.best;
        }
    }
}

#[derive(Clone, Copy)]
enum Edit {
    /// Ends a block with a jump along one of its edges.
    KeepEdge(Block, usize),
    /// Takes a case out of a switch.
    DropCase(Block, usize),
    Return(Block),
    Drop(Value),
    Constant(Value, u64),
    /// Uses an operand in place of the result.
    Skip(Value, Value),
}

struct Reducer<'a> {
    best: Case,
    fails: &'a mut dyn FnMut(&Case) -> bool,
}

impl Reducer<'_> {
    fn try_edits(&mut self, id: FunctionId, list: fn(&Function) -> Vec<Edit>) -> bool {
        let mut edits = list(&self.best.module.functions[id]);
        let (mut batch, mut has_shrunk) = (edits.len().div_ceil(2), false);
        while batch > 0 {
            let mut start = 0;
            while start < edits.len() {
                let chosen = &edits[start..edits.len().min(start + batch)];
                if self.try_change(id, |function| apply(function, chosen)) {
                    (edits, has_shrunk) = (list(&self.best.module.functions[id]), true);
                } else {
                    start += batch;
                }
            }
            batch = if batch > 1 { batch.div_ceil(4) } else { 0 };
        }
        has_shrunk
    }

    fn try_change(&mut self, id: FunctionId, change: impl FnOnce(&mut Function)) -> bool {
        let mut candidate = self.best.clone();
        let function = &mut candidate.module.functions[id];
        let before = size(function);
        change(function);
        let is_better = size(function) < before && candidate.interpret().is_ok() && (self.fails)(&candidate);
        if is_better {
            self.best = candidate;
        }
        is_better
    }
}

fn size(function: &Function) -> usize {
    let of_block = |block| {
        let operands = function.instructions(block).iter().flat_map(|&value| function.operands(value));
        let arguments = function.outgoing_edges(block).iter().flat_map(|&edge| function.edge_arguments(edge));
        let variables = operands.chain(arguments).filter(|&&value| !function[value].is(Properties::CONSTANT)).count();
        variables
            + function.instructions(block).len()
            + function.outgoing_edges(block).len()
            + function.parameters(block).len()
    };
    function.blocks().map(of_block).sum()
}

fn apply(function: &mut Function, edits: &[Edit]) {
    let mut replacements = Replacements::default();
    for &edit in edits {
        match edit {
            Edit::KeepEdge(block, index) => {
                if let Some(&edge) = function.outgoing_edges(block).get(index) {
                    tidy::set_terminator(function, block, Opcode::Jump, &[], &[edge]);
                }
            }
            Edit::DropCase(block, index) if index < function.outgoing_edges(block).len() => {
                let mut operands = function.operands(function.terminator(block)).to_vec();
                let mut edges = function.outgoing_edges(block).to_vec();
                operands.remove(index);
                edges.remove(index);
                tidy::set_terminator(function, block, Opcode::Switch, &operands, &edges);
            }
            Edit::DropCase(..) => {}
            Edit::Return(block) => tidy::set_terminator(function, block, Opcode::Return, &[], &[]),
            Edit::Drop(value) => {
                let block = function.block_of(value).expect("an instruction is in a block");
                function.retain_instructions(block, |other| other != value);
            }
            Edit::Constant(value, bits) => replacements[value] = Some(function.constant(function[value].ty, bits)),
            Edit::Skip(value, operand) => replacements[value] = Some(operand),
        }
    }
    tidy::replace_uses(function, &replacements);
    tidy::remove_dead_code(function);
}

fn cut_edges(function: &Function) -> Vec<Edit> {
    let mut edits = Vec::new();
    for block in function.blocks() {
        let count = function.outgoing_edges(block).len();
        edits.extend((0..count).filter(|_| count > 1).map(|index| Edit::KeepEdge(block, index)));
        edits.extend((1..count).filter(|_| count > 2).map(|index| Edit::DropCase(block, index)));
    }
    if function.result == Type::VOID {
        edits.extend(function.blocks().filter(|&block| !function.outgoing_edges(block).is_empty()).map(Edit::Return));
    }
    edits
}

fn drop_effects(function: &Function) -> Vec<Edit> {
    let used = tidy::used_values(function);
    let droppable = |&value: &Value| !used[value] && !function[value].is(Properties::TERMINATOR);
    function
        .blocks()
        .flat_map(|block| function.instructions(block))
        .copied()
        .filter(droppable)
        .map(Edit::Drop)
        .collect()
}

fn make_constants(function: &Function) -> Vec<Edit> {
    let is_number = |&value: &Value| function[value].ty.is_int() || function[value].ty.is_float();
    let values: Vec<_> = editable_values(function).into_iter().filter(is_number).collect();
    [0, 1].into_iter().flat_map(|bits| values.iter().map(move |&value| Edit::Constant(value, bits))).collect()
}

fn skip_instructions(function: &Function) -> Vec<Edit> {
    let skips = |value: Value| {
        let is_alike = move |&&operand: &&Value| function[operand].ty == function[value].ty;
        function.operands(value).iter().filter(is_alike).map(move |&operand| Edit::Skip(value, operand))
    };
    editable_values(function).into_iter().flat_map(skips).collect()
}

/// Leaves out what the entry block's pointers are made from, which is what keeps the threads' memory apart.
fn editable_values(function: &Function) -> Vec<Value> {
    let mut editable = tidy::used_values(function);
    let mut pinned = function.instructions(function.entry()).to_vec();
    pinned.retain(|&value| function[value].opcode == Opcode::Offset && depends_only_on_ids(function, value));
    while let Some(value) = pinned.pop() {
        editable[value] = false;
        pinned.extend(function.operands(value));
    }
    let values =
        function.blocks().flat_map(|block| function.parameters(block).iter().chain(function.instructions(block)));
    values.copied().filter(|&value| editable[value]).collect()
}

fn depends_only_on_ids(function: &Function, value: Value) -> bool {
    use Opcode::{Add, Constant, GlobalAddress, Intrinsic, Mul, Offset, Parameter, SExt, Shl, ZExt};
    match function[value].opcode {
        Add | Mul | Shl | ZExt | SExt | Offset | Intrinsic(_) => {
            function.operands(value).iter().all(|&operand| depends_only_on_ids(function, operand))
        }
        opcode => matches!(opcode, Constant | GlobalAddress | Parameter),
    }
}
