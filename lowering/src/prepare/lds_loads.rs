//! Turns each load straight into LDS into a load, and a store to the lane's slot.

use crate::edit::{self, Cursor};
use gpuc_frontend::ir::{Access, Function, Intrinsic, Narrowing, Node, Opcode, Ordering, Scope, Type, Value};

pub(super) fn expand_lds_loads(function: &mut Function) {
    let wanted = |function: &Function, value: Value| {
        matches!(function[value].opcode, Opcode::Intrinsic(Intrinsic::LoadToLds | Intrinsic::BufferLoadToLds))
    };
    edit::expand(function, wanted, |cursor, instruction| {
        if cursor.function[instruction].opcode == Opcode::Intrinsic(Intrinsic::LoadToLds) {
            let [source, lds, size, offset] = cursor.operands(instruction);
            let address = add_offset(cursor, source, offset, 1);
            transfer(cursor, Opcode::Load, &[address], [lds, size, offset]);
        } else {
            let [resource, index, lane_offset, scalar_offset, policy, lds, size, offset] = cursor.operands(instruction);
            let lane_offset = cursor.binary(Opcode::Add, lane_offset, offset);
            let source = [resource, index, lane_offset, scalar_offset, policy];
            transfer(cursor, Opcode::Intrinsic(Intrinsic::BufferLoad), &source, [lds, size, offset]);
        }
        None
    });
}

fn add_offset(cursor: &mut Cursor<'_>, pointer: Value, index: Value, stride: u64) -> Value {
    cursor.append(Node::new(Opcode::Offset, cursor.ty(pointer)).with_immediate(stride), &[pointer, index])
}

fn transfer(cursor: &mut Cursor<'_>, load: Opcode, source: &[Value], [lds, size, offset]: [Value; 3]) {
    let size = cursor.function.constant_bits(size).expect("the size is a constant");
    let (ty, access) = match size {
        1 => (Type::I32, Access { narrowing: Narrowing::U8, ..Access::aligned(1) }),
        2 => (Type::I32, Access { narrowing: Narrowing::U16, ..Access::aligned(2) }),
        4 => (Type::I32, Access::aligned(4)),
        _ => (Type::I32.vector(size as u32 / 4), Access::aligned(4)),
    };
    let data = cursor.access(load, ty, access, source);
    let [all, mut lane] = [u64::MAX, 0].map(|bits| cursor.constant(Type::I32, bits));
    for half in [Intrinsic::MbcntLo, Intrinsic::MbcntHi] {
        lane = cursor.emit(Opcode::Intrinsic(half), Type::I32, &[all, lane]);
    }
    let slot = add_offset(cursor, lds, lane, Intrinsic::lds_slot_bytes(size).expect("the size is verified"));
    let address = add_offset(cursor, slot, offset, 1);
    cursor.store(address, data, Access::aligned(4));
    // The program waits for the transfer as for a load alone, so the fence completes the store here.
    let release =
        Access { ordering: Ordering::Release, scope: Scope::Workgroup, local_only: true, ..Access::aligned(1) };
    cursor.access(Opcode::Fence, Type::VOID, release, &[]);
}
