//! Puts a loop round each buffer access whose resource or scalar offset differs by lane, and each call whose callee does.
//!
//! ```text
//! header: first = readfirstlane operand; same = first == operand; branch same, body, latch(undefined)
//! body:   result = access first; jump latch(result)
//! latch:  branch same, exit, header
//! ```
//!
//! The access is inside the cycle, so each iteration serves the lanes that agree with the first.

use super::dwords;
use crate::edit::{Cursor, Values, expand, instructions, order_blocks};
use crate::prepare::provenance::is_buffer_access;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::analysis::{Analyses, uniformity};
use gpuc_frontend::ir::{Function, IntCondition, Intrinsic, Node, Opcode, Type, Value};
use smallvec::SmallVec;

/// The operands that must be the same in all lanes: a resource and a scalar offset, or a callee.
fn scalar_operands(node: &Node) -> &'static [usize] {
    match node.opcode {
        Opcode::Intrinsic(Intrinsic::CallWithRegisters) => &[0],
        Opcode::Intrinsic(load) if load.is_buffer_load_to_lds() => &[0, 3],
        _ if is_buffer_access(node) => &[0, 3],
        _ => &[],
    }
}

pub(super) fn insert_waterfalls(function: &mut Function, analyses: &mut Analyses) {
    use Intrinsic::*;
    let with_scalar_operands = [
        BufferLoad,
        BufferStore,
        BufferLoadFormat,
        BufferStoreFormat,
        BufferAtomic,
        BufferCmpXchg,
        BufferLoadToLds,
        AsyncBufferLoadToLds,
        CallWithRegisters,
    ];
    if !function.summary().has_any(with_scalar_operands) {
        return;
    }
    let accesses: Buffer<_> =
        instructions(function).filter(|&value| !scalar_operands(&function[value]).is_empty()).collect();
    let flow = analyses.of(function);
    let (cycles, uniformity) = (flow.cycles(), uniformity(function, &flow.graph, flow.cycles()));
    let divergent_operands = |access: Value| {
        let (block, operands) = (function.block_of(access)?, function.operands(access));
        let is_divergent = |&index: &usize| uniformity.is_divergent_use(cycles, operands[index], block);
        let found: SmallVec<[usize; 2]> =
            scalar_operands(&function[access]).iter().copied().filter(is_divergent).collect();
        (!found.is_empty()).then_some((access, found))
    };
    let divergent: HashMap<_, _> = accesses.into_iter().filter_map(divergent_operands).collect();
    if !divergent.is_empty() {
        let wanted = |_: &Function, instruction| divergent.contains_key(&instruction);
        expand(function, wanted, |cursor, access| write_loop(cursor, access, &divergent[&access]));
        order_blocks(function);
    }
}

fn write_loop(cursor: &mut Cursor, access: Value, divergent: &[usize]) -> Option<Value> {
    let node = cursor.function[access];
    let mut operands = Values::from_slice(cursor.function.operands(access));
    cursor.enter_block([]);
    let header = cursor.block;
    let mut same = None;
    for &index in divergent {
        let mut words = dwords::split(cursor, operands[index]);
        for word in &mut words {
            let first = cursor.emit(Opcode::Intrinsic(Intrinsic::ReadFirstLane), Type::I32, &[*word]);
            let equal = cursor.compare(IntCondition::Eq, std::mem::replace(word, first), first);
            same = Some(same.map_or(equal, |same| cursor.binary(Opcode::And, same, equal)));
        }
        operands[index] = dwords::join(cursor, &words, cursor.ty(operands[index]));
    }
    let same = same.expect("some operand is divergent");
    let [body, latch] = [(); 2].map(|()| cursor.function.add_block());
    let missing = Buffer::filled(cursor.function.undefined(Type::I32), node.ty.bits() as usize / 32);
    cursor.branch(same, (body, &[]), (latch, &missing));

    cursor.block = body;
    let result = cursor.append(node, &operands);
    let words = if missing.is_empty() { Values::new() } else { dwords::split(cursor, result) };
    cursor.jump(latch, &words);

    cursor.block = latch;
    let words: Values = words.iter().map(|_| cursor.function.add_parameter(latch, Type::I32)).collect();
    let waiting = cursor.binary_constant(Opcode::Xor, same, 1);
    cursor.repeat_while(waiting, header, &[]);
    (!words.is_empty()).then(|| dwords::join(cursor, &words, node.ty))
}
