//! Moves what only one arm of a branch uses to the start of that arm.
//!
//! A front end may load all of a tile in front of the branch that multiplies it. All of it would then be in registers at
//! once, where within one block the scheduler loads it piece by piece. A load moves only if nothing after it writes.

use super::loops::Loops;
use crate::edit::{IncomingEdges, can_speculate};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Function, Opcode, Properties, Value};

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    In(Block),
    Scattered,
}

pub(super) fn sink(function: &mut Function, loops: &Loops) {
    if function.block_count() == 1 {
        return;
    }
    let (incoming, mut users) = (IncomingEdges::compute(function), Buffer::filled(Users::None, function.value_count()));
    let note = |users: &mut [Users], values: &[Value], block: Block| {
        for value in values {
            let is_alone = [Users::None, Users::In(block)].contains(&users[value.index()]);
            users[value.index()] = if is_alone { Users::In(block) } else { Users::Scattered };
        }
    };
    let cycle = |block| loops.round(block).map(|shape| shape.cycle);
    let mut sunk = Buffer::new();
    // Backwards, so that every use of a value is seen before it. Nothing moves twice: it counts as used where it was.
    for block in function.blocks().rev() {
        let edges = function.outgoing_edges(block);
        edges.iter().for_each(|&edge| note(&mut users, function.edge_arguments(edge), block));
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
            sunk.extend((home != block).then_some((home, instruction)));
            for operand in function.operands(instruction) {
                let is_local = function.block_of(*operand) == Some(block);
                note(&mut users, &[*operand], if is_local { home } else { block });
            }
        }
    }
    // Only loads are worth it. Arithmetic goes with them, and otherwise stays where the scheduler can spread it.
    sunk.sort_by_key(|&(arm, _)| arm);
    let mut moves = Buffer::filled(false, function.value_count());
    for group in sunk.chunk_by(|first, second| first.0 == second.0) {
        if group.iter().any(|&(_, instruction)| function[instruction].opcode == Opcode::Load) {
            let (arm, from) = (group[0].0, incoming.of(group[0].0)[0].0);
            group.iter().for_each(|&(_, instruction)| moves[instruction.index()] = true);
            function.retain_instructions(from, |instruction| !moves[instruction.index()]);
            let own = function.take_instructions(arm);
            group.iter().rev().map(|&(_, it)| it).chain(own).for_each(|instruction| function.place(arm, instruction));
            group.iter().for_each(|&(_, instruction)| moves[instruction.index()] = false);
        }
    }
}
