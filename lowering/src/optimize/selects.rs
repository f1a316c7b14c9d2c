//! Turns a branch round a few cheap instructions into selects.
//!
//! The instructions move in front of the branch and lose their promises. That leaves the arms empty, and
//! [`tidy`](crate::edit::tidy) does the rest. Only blocks with one incoming edge go, so the cycle nest stays.

use super::weight::cost;
use crate::edit::{Cursor, can_speculate, only_edge_taken};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Edge, Flags, Function, Opcode};

/// What the arms and the selects may cost together: about what a divergent branch does.
const MOST_COST: u64 = 6;
const MOST_INSTRUCTIONS: usize = 8;

/// Tells whether it moved anything.
pub(super) fn flatten_diamonds(function: &mut Function) -> bool {
    let mut edge_counts = Buffer::filled(0_u32, function.block_count());
    for &edge in function.blocks().flat_map(|block| function.outgoing_edges(block)) {
        edge_counts[function.edge_target(edge).index()] += 1;
    }
    let mut changed = false;
    for block in function.blocks() {
        let &[yes, no] = function.outgoing_edges(block) else { continue };
        if only_edge_taken(function, block).is_some() {
            continue;
        }
        let arms = [yes, no].map(|edge| arm(function, &edge_counts, edge));
        if arms != [None; 2] && pays(function, [yes, no], arms) {
            let (mut cursor, branch) = Cursor::reopen(function, block);
            arms.into_iter().flatten().for_each(|arm| empty(&mut cursor, arm));
            cursor.keep(branch);
            changed = true;
        }
    }
    changed
}

/// The edge's target, if it is short, only this edge leads to it and it ends in a plain jump.
fn arm(function: &Function, edge_counts: &[u32], edge: Edge) -> Option<Block> {
    let arm = function.edge_target(edge);
    let (&last, body) = function.instructions(arm).split_last()?;
    (edge_counts[arm.index()] == 1
        && function[last].is_plain_jump()
        && function.parameters(arm).is_empty()
        && body.len() <= MOST_INSTRUCTIONS
        && body.iter().all(|&instruction| can_speculate(&function[instruction])))
    .then_some(arm)
}

fn pays(function: &Function, edges: [Edge; 2], arms: [Option<Block>; 2]) -> bool {
    let [yes, no] = [0, 1].map(|side| arms[side].map_or(edges[side], |arm| function.outgoing_edges(arm)[0]));
    if function.edge_target(yes) != function.edge_target(no) {
        return false;
    }
    let differing = std::iter::zip(function.edge_arguments(yes), function.edge_arguments(no)).filter(|(a, b)| a != b);
    let selects = differing.map(|(&value, _)| match function[value].ty {
        ty if ty.is_aggregate() => MOST_COST,
        ty => ty.bits().div_ceil(32).into(),
    });
    let moved = arms.into_iter().flatten().flat_map(|arm| function.instructions(arm));
    selects.chain(moved.map(|&instruction| cost(function, instruction))).sum::<u64>() <= MOST_COST
}

fn empty(cursor: &mut Cursor, arm: Block) {
    for instruction in cursor.function.take_instructions(arm) {
        if cursor.function[instruction].opcode == Opcode::Jump {
            cursor.function.place(arm, instruction);
        } else {
            cursor.function[instruction].flags -= Flags::POISONING;
            cursor.keep(instruction);
        }
    }
}
