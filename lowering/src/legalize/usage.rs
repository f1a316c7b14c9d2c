//! How the original function uses each value, found in one walk from its end to its start.

use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Function, Opcode::*, Value};

/// Stands for all elements, those of a vector too long for the mask included.
const ALL: u16 = u16::MAX;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// It saturates.
    pub count: u8,
    pub is_sign_extended: bool,
    /// A bit for each element of a vector that something reads.
    elements: u16,
}

impl Usage {
    pub fn reads(self, element: usize) -> bool {
        self.elements == ALL || element < u16::BITS as usize && self.elements >> element & 1 != 0
    }
}

pub(super) fn usage(function: &Function) -> Buffer<Usage> {
    let mut usage = Buffer::filled(Usage::default(), function.value_count());
    for block in function.blocks().rev() {
        for &edge in function.outgoing_edges(block) {
            let target = function.edge_target(edge);
            for (&argument, parameter) in function.edge_arguments(edge).iter().zip(function.parameters(target)) {
                let elements = if target.index() > block.index() { usage[parameter.index()].elements } else { ALL };
                record(&mut usage[argument.index()], elements, false);
            }
        }
        for &instruction in function.instructions(block).iter().rev() {
            let is_signed = matches!(function[instruction].opcode, SExt | SiToFp);
            let wanted = usage[instruction.index()].elements;
            for (place, &operand) in function.operands(instruction).iter().enumerate() {
                let is_short = (2..u16::BITS).contains(&function[operand].ty.length());
                let elements = if is_short { elements_read(function, instruction, place, wanted) } else { ALL };
                record(&mut usage[operand.index()], elements, is_signed);
            }
        }
    }
    usage
}

#[inline]
fn record(usage: &mut Usage, elements: u16, is_signed: bool) {
    usage.count = usage.count.saturating_add(1);
    usage.elements |= elements;
    usage.is_sign_extended |= is_signed;
}

/// The elements of the operand at `place` that are needed for the `wanted` ones of the result.
fn elements_read(function: &Function, instruction: Value, place: usize, wanted: u16) -> u16 {
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let bit = |index: u64| 1_u16.checked_shl(index.try_into().ok()?);
    let chosen = |index: Value| bit(function.constant_bits(index)?);
    match node.opcode {
        ExtractElement => chosen(operands[1]).unwrap_or(ALL),
        InsertElement => wanted & !chosen(operands[2]).unwrap_or(0),
        Shuffle if function[operands[2]].opcode == CompoundConstant => {
            let length = u64::from(function[operands[0]].ty.length());
            let picks = function.operands(operands[2]).iter().enumerate();
            let picks = picks.filter(|&(element, _)| Usage { elements: wanted, ..Usage::default() }.reads(element));
            let indices = picks.filter_map(|(_, &index)| function.constant_bits(index));
            indices.filter(|index| index / length == place as u64).fold(0, |all, index| all | 1 << (index % length))
        }
        Shuffle | Bitcast | Opaque | AtomicRmw | CmpXchg | Intrinsic(_) => ALL,
        _ if node.ty.is_vector() => wanted,
        _ => ALL,
    }
}
