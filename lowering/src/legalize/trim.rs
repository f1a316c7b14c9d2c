//! Shortens each wide load to the dwords that are used.

use super::memory::access_at;
use crate::simplify::KnownBits;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Flags, Function, Node, Opcode, Type, Value};

pub(super) fn trim_loads(function: &mut Function, known: &mut KnownBits) {
    let is_wide = |node: &Node| node.opcode == Opcode::Load && node.ty.is_vector() && node.ty.bits() > 32;
    let mut used = Buffer::filled(0_u16, function.value_count());
    let (mut loads, mut extracts) = (Buffer::new(), Buffer::new());
    for &value in function.blocks().flat_map(|block| function.instructions(block)) {
        let (node, operands) = (&function[value], function.operands(value));
        if is_wide(node) && node.access().is_plain() {
            loads.push(value);
        } else if node.opcode == Opcode::ExtractElement && is_wide(&function[operands[0]]) {
            used[operands[0].index()] |= 1 << function[operands[1]].immediate;
            extracts.push(value);
        } else if !loads.is_empty() {
            operands.iter().for_each(|operand| used[operand.index()] = u16::MAX);
        }
    }
    loads.retain(|&load| span(used[load.index()]).1 < function[load].ty.length());
    if loads.is_empty() {
        return;
    }
    let mut trimmed = Buffer::filled(false, function.value_count());
    loads.iter().for_each(|load| trimmed[load.index()] = true);
    for extract in extracts {
        let &[load, index] = function.operands(extract) else { unreachable!("an extraction has two operands") };
        if trimmed[load.index()] {
            let (first, count) = span(used[load.index()]);
            let index = function.constant(Type::I32, function[index].immediate - u64::from(first));
            if count == 1 {
                // The load will give the element itself.
                function.set_operands(extract, &[load]);
                function.set_opcode(extract, Opcode::Bitcast);
            } else {
                function.set_operands(extract, &[load, index]);
            }
        }
    }
    loads.dedup_by_key(|load| function.block_of(*load));
    for block in loads.iter().filter_map(|&load| function.block_of(load)).collect::<Buffer<_>>() {
        for value in function.take_instructions(block) {
            if trimmed[value.index()] {
                shorten(function, value, span(used[value.index()]));
                known.forget(value, function[value].ty);
            }
            function.place(block, value);
        }
    }
}

/// The first dword that is used, and how many reach to the last.
fn span(used: u16) -> (u32, u32) {
    (used.trailing_zeros(), (u16::BITS - used.leading_zeros()).saturating_sub(used.trailing_zeros()))
}

fn shorten(function: &mut Function, load: Value, (first, count): (u32, u32)) {
    let (node, bytes) = (&mut function[load], 4 * u64::from(first));
    node.ty = if count == 1 { node.ty.element() } else { node.ty.element().vector(count) };
    node.immediate = access_at(node.access(), bytes).to_immediate();
    if bytes == 0 {
        return;
    }
    let address = function.operands(load)[0];
    let (base, earlier, flags) = match (function[address].opcode, function.operands(address)) {
        (Opcode::Offset, &[base, index]) if function[index].opcode == Opcode::Constant => {
            (base, function[index].immediate, function[address].flags)
        }
        _ => (address, 0, Flags::NO_SIGNED_WRAP),
    };
    let ty = function[address].ty;
    let index = function.constant(Type::int(ty.bits()), earlier.wrapping_add(bytes));
    let offset = Node::new(Opcode::Offset, ty).with_immediate(1).with_flags(flags).at(function[load].position);
    let block = function.block_of(load).expect("an instruction is in a block");
    function.operands_mut(load)[0] = function.append(block, offset, &[base, index]);
}
