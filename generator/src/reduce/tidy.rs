//! Clears away what an edit has made needless. It shares no code with the compiler, whose faults it has to keep.

use cranelift_entity::SecondaryMap;
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Edge, Function, Opcode, Properties, Value};

pub type Replacements = SecondaryMap<Value, Option<Value>>;

pub fn set_terminator(function: &mut Function, block: Block, opcode: Opcode, operands: &[Value], edges: &[Edge]) {
    let terminator = function.terminator(block);
    function.set_opcode(terminator, opcode);
    function.set_operands(terminator, operands);
    function.set_outgoing_edges(block, edges);
}

fn all_edges(function: &Function) -> Vec<Edge> {
    function.blocks().flat_map(|block| function.outgoing_edges(block)).copied().collect()
}

fn all_instructions(function: &Function) -> Vec<Value> {
    function.blocks().flat_map(|block| function.instructions(block)).copied().collect()
}

fn incoming_edges(function: &Function) -> SecondaryMap<Block, Vec<Edge>> {
    let mut incoming = SecondaryMap::<_, Vec<_>>::new();
    all_edges(function).into_iter().for_each(|edge| incoming[function.edge_target(edge)].push(edge));
    incoming
}

pub fn used_values(function: &Function) -> SecondaryMap<Value, bool> {
    let operands = all_instructions(function).into_iter().flat_map(|value| function.operands(value));
    let arguments = all_edges(function).into_iter().flat_map(|edge| function.edge_arguments(edge));
    let mut used = SecondaryMap::new();
    operands.chain(arguments).for_each(|&value| used[value] = true);
    used
}

pub fn replace_uses(function: &mut Function, replacements: &Replacements) {
    let replace = |value: &mut Value| {
        while let Some(other) = replacements[*value] {
            *value = other;
        }
    };
    all_instructions(function).into_iter().for_each(|value| function.operands_mut(value).iter_mut().for_each(replace));
    all_edges(function).into_iter().for_each(|edge| function.edge_arguments_mut(edge).iter_mut().for_each(replace));
}

fn remove_unreachable_blocks(function: &mut Function) {
    let mut reachable = gpuc_cfg::post_order(&graph(function));
    reachable.sort();
    function.keep_blocks(&reachable);
}

/// Removes the blocks, instructions and parameters that nothing with an effect needs.
pub fn remove_dead_code(function: &mut Function) {
    remove_unreachable_blocks(function);
    let incoming = incoming_edges(function);
    let mut live = SecondaryMap::<Value, bool>::new();
    let mut work = all_instructions(function);
    work.retain(|&value| function[value].is(Properties::TERMINATOR | Properties::WRITES | Properties::EFFECT));
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        work.extend(function.operands(value));
        let Some(block) = function.block_of(value) else { continue };
        if let Some(index) = function.parameters(block).iter().position(|&parameter| parameter == value) {
            work.extend(incoming[block].iter().map(|&edge| function.edge_arguments(edge)[index]));
        }
    }
    for block in function.blocks() {
        function.retain_instructions(block, |value| live[value]);
        let kept: Vec<_> =
            function.parameters(block).iter().map(|&value| live[value] || block == function.entry()).collect();
        let filter = |values: &[Value]| -> Vec<_> {
            values.iter().zip(&kept).filter_map(|(&value, &kept)| kept.then_some(value)).collect()
        };
        function.set_parameters(block, &filter(function.parameters(block)));
        for &edge in &incoming[block] {
            function.set_edge_arguments(edge, &filter(function.edge_arguments(edge)));
        }
    }
}

/// Drops the parameters of blocks with one edge, and joins such a block to one that only jumps to it.
pub fn merge_blocks(function: &mut Function) {
    let (incoming, mut replacements) = (incoming_edges(function), Replacements::default());
    for block in function.blocks() {
        if let [edge] = incoming[block][..] {
            let pairs = function.parameters(block).iter().zip(function.edge_arguments(edge));
            pairs.for_each(|(&parameter, &argument)| replacements[parameter] = Some(argument));
        }
    }
    replace_uses(function, &replacements);
    for block in gpuc_cfg::reverse_post_order(&graph(function)) {
        while let &[edge] = function.outgoing_edges(block) {
            let (next, jump) = (function.edge_target(edge), function.terminator(block));
            if incoming[next].len() > 1 {
                break;
            }
            let edges = function.outgoing_edges(next).to_vec();
            function.retain_instructions(block, |value| value != jump);
            function.take_instructions(next).into_iter().for_each(|value| function.place(block, value));
            function.set_outgoing_edges(block, &edges);
            function.set_outgoing_edges(next, &[]);
        }
    }
    remove_dead_code(function);
}
