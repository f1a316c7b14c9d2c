//! Moves arithmetic down to the block that needs it, so that its result is not live through a loop that does not.
//!
//! Moving an instruction keeps its operands live instead of its result, so it moves only if its *weight* is at most
//! one: the values that it depends on and that cannot follow it, each shared equally among its users. It never
//! enters or leaves a cycle.

use super::{Shape, can_move};
use crate::prepare::edit::instructions;
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Block, Function, Properties, Type, Value};

/// The weight of one live value.
const ONE: u32 = 1 << 12;
/// How far up the dominator tree a block in the right cycle is looked for.
const MOST_STEPS: usize = 16;

pub(super) fn sink_to_uses(function: &mut Function, shape: &Shape) {
    let weights = weigh(function);
    // The nearest common dominator of each value's uses, and then the block to which it moves.
    let mut homes: Vec<Option<Block>> = vec![None; function.value_count()];
    let mut arriving = Vec::new();
    for block in function.blocks().rev() {
        let passed = function.outgoing_edges(block).iter().flat_map(|&edge| function.edge_arguments(edge));
        passed.for_each(|&value| note_use(function, shape, &mut homes, value, block));
        let arrived = arriving.len();
        for &instruction in function.instructions(block).iter().rev() {
            let is_light =
                || weights[instruction.index()] <= if function[instruction].ty == Type::I1 { ONE / 2 } else { ONE };
            let wanted = homes[instruction.index()].filter(|&home| home != block && is_light());
            let home = wanted.and_then(|home| in_same_cycle(shape, home, block)).filter(|&home| home != block);
            homes[instruction.index()] = home;
            arriving.extend(home.map(|home| (home, instruction)));
            for &operand in function.operands(instruction) {
                note_use(function, shape, &mut homes, operand, home.unwrap_or(block));
            }
        }
        if arriving.len() > arrived {
            function.retain_instructions(block, |instruction| homes[instruction.index()].is_none());
        }
    }
    arriving.reverse();
    arriving.sort_by_key(|&(home, _)| home);
    for group in arriving.chunk_by(|first, second| first.0 == second.0) {
        receive(function, group[0].0, group.iter().map(|&(_, instruction)| instruction));
    }
}

/// An instruction that cannot move weighs more than one.
fn weigh(function: &Function) -> Vec<u32> {
    let mut uses = vec![0_u32; function.value_count()];
    let edges = function.blocks().flat_map(|block| function.outgoing_edges(block));
    let operands = instructions(function).flat_map(|instruction| function.operands(instruction));
    operands.chain(edges.flat_map(|&edge| function.edge_arguments(edge))).for_each(|value| uses[value.index()] += 1);
    let mut weights = vec![u32::MAX; function.value_count()];
    for instruction in instructions(function).filter(|&instruction| can_move(&function[instruction])) {
        let operands =
            function.operands(instruction).iter().filter(|&&operand| !function[operand].is(Properties::CONSTANT));
        let weight = operands.map(|operand| weights[operand.index()].min(ONE) / uses[operand.index()]).sum();
        // An id is a register that the wave starts with, which no move can shorten.
        weights[instruction.index()] = if function.operands(instruction).is_empty() { u32::MAX } else { weight };
    }
    weights
}

#[inline]
fn note_use(function: &Function, shape: &Shape, homes: &mut [Option<Block>], value: Value, user: Block) {
    let home = &mut homes[value.index()];
    *home = match *home {
        Some(other) if other != user && function.block_of(value).is_some() => {
            shape.tree.nearest_common_dominator(other, user)
        }
        _ => Some(user),
    };
}

/// The nearest dominator of `block` that is in the same cycles as `source`, which dominates it.
fn in_same_cycle(shape: &Shape, block: Block, source: Block) -> Option<Block> {
    let dominators = std::iter::successors(Some(block), |&block| shape.tree.immediate_dominator(block));
    dominators.take(MOST_STEPS).find(|&block| shape.cycles.cycle_of(block) == shape.cycles.cycle_of(source))
}

/// Puts each arriving instruction just before its first use, or else before the terminator.
fn receive(function: &mut Function, block: Block, arriving: impl Iterator<Item = Value> + Clone) {
    let mut waiting: rustc_hash::FxHashSet<Value> = arriving.clone().collect();
    let mut own = function.take_instructions(block);
    let terminator = own.pop();
    let mut stack = Vec::new();
    for (root, is_own) in own.into_iter().map(|own| (own, true)).chain(arriving.map(|late| (late, false))) {
        stack.extend((is_own || waiting.remove(&root)).then_some(root));
        while let Some(&top) = stack.last() {
            match function.operands(top).iter().find(|operand| waiting.remove(operand)) {
                Some(&operand) => stack.push(operand),
                None => {
                    stack.pop();
                    function.place(block, top);
                }
            }
        }
    }
    terminator.into_iter().for_each(|terminator| function.place(block, terminator));
}
