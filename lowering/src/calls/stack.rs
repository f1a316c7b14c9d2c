//! Allocas whose size or number is known only at run time.
//!
//! The end of the stack becomes an ordinary variable, so each thread has its own and divergence cannot confuse it. Only
//! a call needs one stack pointer for the wave. A callee saves registers in inactive lanes too, so that pointer lies
//! past all that any lane has allocated so far.

use crate::edit::{Cursor, expand, instructions};
use gpuc_cfg::CycleNest;
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Access, AddressSpace, Function, Intrinsic, Node, Opcode, Type, Value};

pub(super) const PRIVATE: Type = Type::pointer(AddressSpace::Private);

/// An alloca in a cycle gives new memory each time round.
pub(crate) fn make_repeated_allocas_dynamic(function: &mut Function) {
    let is_late = |function: &Function, value: Value| {
        function[value].opcode == Opcode::Alloca && function.block_of(value) != Some(function.entry())
    };
    if !function.summary().has(Opcode::Alloca) || !instructions(function).any(|value| is_late(function, value)) {
        return;
    }
    let cycles = CycleNest::compute(&graph(function));
    let is_repeated = |function: &Function, value: Value| {
        is_late(function, value) && function.block_of(value).is_some_and(|block| cycles.cycle_of(block).is_some())
    };
    expand(function, is_repeated, |cursor, alloca| {
        let node = cursor.function[alloca];
        let size = cursor.constant(Type::I32, node.alloca_size().into());
        Some(cursor.access(Opcode::DynamicAlloca, PRIVATE, node.access(), &[size]))
    });
}

/// Says whether there was anything to do.
pub(crate) fn lower_dynamic_allocas(function: &mut Function) -> bool {
    const OPERATIONS: [Opcode; 3] = [Opcode::DynamicAlloca, Opcode::StackSave, Opcode::StackRestore];
    if !function.summary().has_any(OPERATIONS) {
        return false;
    }
    let has_calls = function.summary().has_any([Opcode::Call, Opcode::CallIndirect]);
    function.attributes.derived.has_dynamic_stack = function.summary().has(Opcode::DynamicAlloca);
    let access = Access::aligned(4);
    let end = at_start(function, |cursor| {
        let (end, top) =
            (cursor.append(Node::alloca(4, 4), &[]), cursor.emit(Intrinsic::StackTop.into(), PRIVATE, &[]));
        cursor.store(end, top, access);
        end
    });
    let wanted = |function: &Function, value: Value| OPERATIONS.contains(&function[value].opcode);
    expand(function, wanted, |cursor, instruction| match cursor.function[instruction].opcode {
        Opcode::StackSave => Some(cursor.load(PRIVATE, end, access)),
        Opcode::StackRestore => {
            let [saved] = cursor.operands(instruction);
            cursor.store(end, saved, access);
            None
        }
        _ => {
            let ([size], alignment) = (cursor.operands(instruction), cursor.function[instruction].access().alignment);
            let old = cursor.load(Type::I32, end, access);
            let start = round_up(cursor, old, alignment);
            let new = cursor.binary(Opcode::Add, start, size);
            cursor.store(end, new, access);
            if has_calls {
                let reduce =
                    Node::new(Intrinsic::WaveReduce.into(), Type::I32).with_immediate(Opcode::UMax.to_immediate());
                let greatest = cursor.append(reduce, &[new]);
                cursor.emit(Intrinsic::HighWaterMark.into(), Type::I32, &[greatest]);
            }
            Some(cursor.reinterpret(start, PRIVATE))
        }
    });
    true
}

pub(super) fn round_up(cursor: &mut Cursor, value: Value, alignment: u32) -> Value {
    let beyond = cursor.binary_constant(Opcode::Add, value, u64::from(alignment) - 1);
    cursor.binary_constant(Opcode::And, beyond, u64::from(alignment).wrapping_neg())
}

/// Writes before the function's first instruction.
pub(super) fn at_start<T>(function: &mut Function, write: impl FnOnce(&mut Cursor) -> T) -> T {
    let (entry, position) = (function.entry(), function.position);
    let rest = function.take_instructions(entry);
    let mut cursor = Cursor { function, block: entry, position };
    let result = write(&mut cursor);
    rest.into_iter().for_each(|instruction| cursor.keep(instruction));
    result
}
