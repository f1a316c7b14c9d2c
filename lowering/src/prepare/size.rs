//! Refuses a kernel that would take too long: one with too many edges, or whose large values split into too many pieces.

use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Aggregates, Function, Opcode, Type, Value};
use gpuc_frontend::{Diagnostic, limits};

/// A value of up to this many scalars costs about what any instruction does, and is not counted.
const FEW_SCALARS: u64 = 16;

pub(super) fn check_size(aggregates: &Aggregates, function: &Function) -> Result<(), Diagnostic> {
    let edges = function.blocks().map(|block| function.outgoing_edges(block).len()).sum();
    limits::check(edges, limits::COMPILED_EDGES, "the number of edges to compile in this function", function.position)?;
    check_pieces(aggregates, function)
}

fn check_pieces(aggregates: &Aggregates, function: &Function) -> Result<(), Diagnostic> {
    let is_large = |value: Value| pieces(aggregates, function[value].ty) > 0;
    let is_costly = |value: Value| is_large(value) || super::bulk_memory::is_bulk(function[value].opcode);
    if !(0..function.value_count()).map(Value::new).any(is_costly) {
        return Ok(());
    }
    let of_all = |values: &[Value]| values.iter().map(|&value| pieces(aggregates, function[value].ty)).sum::<u64>();
    let mut total = 0;
    for block in function.blocks() {
        let arguments = function.outgoing_edges(block).iter().map(|&edge| of_all(function.edge_arguments(edge)));
        total += of_all(function.parameters(block)) + arguments.sum::<u64>();
        for &instruction in function.instructions(block) {
            let (node, operands) = (&function[instruction], function.operands(instruction));
            total += match node.opcode {
                Opcode::ExtractElement if function.constant_bits(operands[1]).is_some() => 0,
                Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet => {
                    super::bulk_memory::expanded_size(function.constant_bits(operands[2]))
                }
                _ => pieces(aggregates, node.ty) + of_all(operands),
            };
            let what = "the number of pieces in this kernel's large vectors, aggregates, integers and copies";
            limits::check(total, limits::PIECES, what, node.position)?;
        }
    }
    Ok(())
}

#[inline]
fn pieces(aggregates: &Aggregates, ty: Type) -> u64 {
    match aggregates.scalar_count(ty) {
        0..=FEW_SCALARS => 0,
        // A product of wide integers is of each part with each other.
        scalars if ty.element_bits() > 64 => scalars * u64::from(ty.element_bits() / 8),
        scalars => scalars,
    }
}
