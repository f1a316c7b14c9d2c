//! Moves the test at the start of a loop to its end, with a copy in front of the loop.
//!
//! The threads that ran the header in one iteration now run its copy at the end of the iteration before, in a block
//! that all back edges lead to. So the same threads meet in it.
//!
//! ```text
//! head(%i):                          branch 0 < %n, head(0), done
//!   branch %i < %n, body, done     head(%i):
//! body:                        =>    ...
//!   ...                              branch %i + 1 < %n, head(%i + 1), done
//!   jump head(%i + 1)
//! ```

use super::close::{MOST_EXITS, close, join_edges};
use super::copy::Copier;
use super::{Loops, Shape};
use crate::edit::{Cursor, Edges, Values, jump_along, split_edge};
use crate::optimize::weight::cost;
use gpuc_buffers::Buffer;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Block, Function, Node, Opcode, Opcode::*, Type, Unrolling, Value};

/// The most that a header may hold, and cost, to be copied.
const MOST_INSTRUCTIONS: usize = 64;
const MOST_COST: u64 = 24;

/// Tells whether it changed a loop.
pub(in crate::optimize) fn rotate(function: &mut Function, analyses: &mut Analyses, loops: &Loops) -> bool {
    let chosen = loops.choose(|shape| can_rotate(function, shape).then_some(()));
    if chosen.is_empty() || loops.has_fragile_cycle(function) {
        return false;
    }
    let shapes: Vec<_> = chosen.into_iter().map(|(shape, ())| shape).collect();
    let preheaders = close(function, analyses.of(function).dominators(), &shapes);
    let mut copier = Copier::new(function);
    shapes.into_iter().zip(preheaders).for_each(|(shape, preheader)| turn(function, &mut copier, shape, preheader));
    true
}

pub(super) fn is_tested_first(function: &Function, shape: Shape) -> bool {
    let leaves = |block| shape.exits_of(function, block).next().is_some();
    leaves(shape.header()) && !shape.back_edges().iter().any(|&(latch, _)| leaves(latch))
}

fn can_rotate(function: &Function, shape: Shape) -> bool {
    let header = function.instructions(shape.header());
    shape.can_change()
        && is_tested_first(function, shape)
        && header.len() <= MOST_INSTRUCTIONS
        && header.iter().map(|&instruction| cost(function, instruction)).sum::<u64>() <= MOST_COST
        && header.iter().all(|&it| is_recomputed(&function[it]) || !function[it].ty.is_aggregate())
        && shape.exit_count(function) <= MOST_EXITS
}

/// Whether the body computes again what the header did, so that a counter stays one parameter.
fn is_recomputed(node: &Node) -> bool {
    matches!(node.opcode, Add | Sub | Mul | Shl | ICmp | Offset | ZExt | SExt | Trunc | Bitcast | ExtractField)
}

fn turn(function: &mut Function, copier: &mut Copier, shape: Shape, preheader: Block) {
    let header = shape.header();
    let stays = function.outgoing_edges(header).iter().position(|&edge| shape.contains(function.edge_target(edge)));
    let stays = stays.expect("a header leads into its loop");
    let hint = take_hint(function, shape);
    let latch = join_edges(function, header, shape.back_edges());
    let (&branch, body) = function.instructions(header).split_last().expect("every block has a terminator");
    let is_carried = |&value: &Value| !is_recomputed(&function[value]) && function[value].ty != Type::VOID;
    let carried: Buffer<_> =
        function.parameters(header).iter().copied().chain(body.iter().copied().filter(is_carried)).collect();
    for block in [preheader, latch] {
        let arguments = Values::from_slice(function.edge_arguments(function.outgoing_edges(block)[0]));
        let (mut cursor, _) = Cursor::reopen(function, block);
        cursor.function.set_outgoing_edges(block, &[]);
        copier.copy(&mut cursor, &[header], &arguments);
        let test = copier.copy_terminator(&mut cursor, header);
        let (edge, next) = (function.outgoing_edges(block)[stays], carried.iter().map(|&value| copier.value(value)));
        function.set_edge_target(edge, header);
        function.set_edge_arguments(edge, &next.collect::<Values>());
        function[test].set_unrolling(if block == latch { hint } else { Unrolling::Unspecified });
        if block == preheader {
            split_edge(function, edge);
        }
    }
    copier.forget(function, header);
    for instruction in function.take_instructions(header) {
        if instruction == branch || is_recomputed(&function[instruction]) {
            function.place(header, instruction);
        } else {
            function.set_operands(instruction, &[]);
            function.set_opcode(instruction, Opcode::Parameter);
            (function[instruction].immediate, function[instruction].flags) = Default::default();
        }
    }
    function.set_parameters(header, &carried);
    jump_along(function, header, Edges::from_slice(function.outgoing_edges(header))[stays]);
}

fn take_hint(function: &mut Function, shape: Shape) -> Unrolling {
    let hinted = shape.hinted_terminator(function);
    let hint = hinted.map_or(Unrolling::Unspecified, |terminator| function[terminator].unrolling());
    hinted.into_iter().for_each(|terminator| function[terminator].set_unrolling(Unrolling::Unspecified));
    hint
}
