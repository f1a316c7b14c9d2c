//! Moves what only one arm of a branch uses to the start of that arm.
//!
//! A front end may load all of a tile in front of the branch that multiplies it. All of it would then be in registers
//! at once, where within one block the scheduler loads it piece by piece. A load moves only if nothing after it writes.

use super::loops::Loops;
use crate::edit::{IncomingEdges, Users, can_speculate};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Function, Opcode, Properties, Value};

/// Needs the blocks in reverse post-order.
pub(super) fn sink(function: &mut Function, loops: &Loops) {
    if function.block_count() == 1 {
        return;
    }
    let incoming = IncomingEdges::compute(function);
    let movable = find_movable(function, loops, &incoming);
    move_with_loads(function, &incoming, movable);
}

/// The instructions that could go to an arm, last first, each after that arm.
fn find_movable(function: &Function, loops: &Loops, incoming: &IncomingEdges) -> Buffer<(Block, Value)> {
    let (mut users, mut movable) = (Buffer::filled(Users::None, function.value_count()), Buffer::new());
    let cycle = |block| loops.innermost(block).map(|shape| shape.cycle);
    // Backwards, so that every use of a value is seen before it. Nothing moves twice: it counts as used where it was.
    for block in function.blocks().rev() {
        for argument in function.outgoing_edges(block).iter().flat_map(|&edge| function.edge_arguments(edge)) {
            users[argument.index()].add(block);
        }
        let is_arm =
            |arm: Block| matches!(incoming.of(arm), [(from, _)] if *from == block) && cycle(arm) == cycle(block);
        let mut is_written = false;
        for &instruction in function.instructions(block).iter().rev() {
            let node = &function[instruction];
            let can_move =
                can_speculate(node) || node.opcode == Opcode::Load && node.access().is_plain() && !is_written;
            is_written |= node.is(Properties::WRITES | Properties::EFFECT)
                || node.opcode == Opcode::Load && !node.access().is_plain();
            let home = match users[instruction.index()] {
                Users::In(arm) if can_move && is_arm(arm) => arm,
                _ => block,
            };
            movable.extend((home != block).then_some((home, instruction)));
            for &operand in function.operands(instruction) {
                let is_local = function.block_of(operand) == Some(block);
                users[operand.index()].add(if is_local { home } else { block });
            }
        }
    }
    movable
}

/// Only loads are worth it. Arithmetic goes with them, and otherwise stays where the scheduler can spread it.
fn move_with_loads(function: &mut Function, incoming: &IncomingEdges, mut movable: Buffer<(Block, Value)>) {
    movable.sort_by_key(|&(arm, _)| arm);
    let mut moves = Buffer::filled(false, function.value_count());
    for group in movable.chunk_by(|first, second| first.0 == second.0) {
        let (arm, instructions) = (group[0].0, group.iter().rev().map(|&(_, instruction)| instruction));
        if instructions.clone().any(|instruction| function[instruction].opcode == Opcode::Load) {
            let (from, _) = incoming.of(arm)[0];
            instructions.clone().for_each(|instruction| moves[instruction.index()] = true);
            function.retain_instructions(from, |instruction| !moves[instruction.index()]);
            instructions.clone().for_each(|instruction| moves[instruction.index()] = false);
            let own = function.take_instructions(arm);
            instructions.chain(own).for_each(|instruction| function.place(arm, instruction));
        }
    }
}
