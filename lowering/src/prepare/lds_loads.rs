//! Loads straight into LDS. One that the target has no instruction for becomes a load, and a store to the lane's slot.
//!
//! A program may wait for the others with `s.waitcnt`, by counting the accesses that it has written since. Later passes
//! drop, merge and move ordinary accesses, so each such count is restated here as a number of loads into LDS, which
//! keep their order.

use super::Capabilities;
use super::provenance::address_of;
use crate::edit::{self, Cursor};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::{
    Access, AddressSpace, Function, Intrinsic, Module, Narrowing, Node, Opcode, Ordering, Scope, Type, Value,
};

/// For each number of the latest accesses, how many of them are loads into LDS on the path with fewest.
type Recent = [u8; 64];

pub(super) fn prepare_lds_loads(module: &Module, function: &mut Function, capabilities: &dyn Capabilities) {
    expand_missing(function, capabilities);
    if function.summary().has(Intrinsic::Waitcnt) {
        restate_counts(module, function, capabilities);
    }
}

fn lds_operand(node: &Node) -> Option<usize> {
    if let Opcode::Intrinsic(intrinsic) = node.opcode { intrinsic.lds_operand() } else { None }
}

fn expand_missing(function: &mut Function, capabilities: &dyn Capabilities) {
    let is_missing = |function: &Function, value: Value| {
        let Some(lds) = lds_operand(&function[value]) else { return false };
        let operands = function.operands(value);
        let [size, offset] = [1, 2].map(|index| function[operands[lds + index]].immediate);
        let space = function[operands[0]].ty.address_space().unwrap_or(AddressSpace::BufferResource);
        !capabilities.loads_into_lds(space, size, offset as i32)
    };
    edit::expand(function, is_missing, |cursor, instruction| {
        if matches!(cursor.function[instruction].opcode, Opcode::Intrinsic(load) if load.is_buffer_load_to_lds()) {
            let [resource, index, lane_offset, scalar_offset, policy, lds, size, offset] = cursor.operands(instruction);
            let lane_offset = cursor.binary(Opcode::Add, lane_offset, offset);
            let source = [resource, index, lane_offset, scalar_offset, policy];
            transfer(cursor, Opcode::Intrinsic(Intrinsic::BufferLoad), &source, [lds, size, offset]);
        } else {
            let [source, lds, size, offset] = cursor.operands(instruction);
            let address = add_offset(cursor, source, offset, 1);
            transfer(cursor, Opcode::Load, &[address], [lds, size, offset]);
        }
        None
    });
}

fn restate_counts(module: &Module, function: &mut Function, capabilities: &dyn Capabilities) {
    let (mut counts, none_yet): (HashMap<Value, u8>, Recent) = (HashMap::default(), std::array::from_fn(|n| n as u8));
    let (mut starts, mut is_pending) =
        (Buffer::filled(none_yet, function.block_count()), Buffer::filled(true, function.block_count()));
    let mut pending: Buffer<_> = function.blocks().rev().collect();
    while let Some(block) = pending.pop() {
        is_pending[block.index()] = false;
        let mut recent = starts[block.index()];
        for &instruction in function.instructions(block) {
            let into_lds = u8::from(lds_operand(&function[instruction]).is_some());
            for _ in 0..ordinary_accesses(module, function, instruction) + u64::from(into_lds) {
                recent = std::array::from_fn(|count| count.checked_sub(1).map_or(0, |fewer| recent[fewer] + into_lds));
            }
            if function[instruction].opcode == Opcode::Intrinsic(Intrinsic::Waitcnt) {
                let left = capabilities.accesses_left_by(function[function.operands(instruction)[0]].immediate as u16);
                counts.extend(left.map(|left| (instruction, recent[usize::from(left).min(recent.len() - 1)])));
            }
        }
        for target in function.outgoing_edges(block).iter().map(|&edge| function.edge_target(edge)) {
            let start = &mut starts[target.index()];
            let merged = std::array::from_fn(|count| start[count].min(recent[count]));
            if std::mem::replace(start, merged) != merged && !std::mem::replace(&mut is_pending[target.index()], true) {
                pending.push(target);
            }
        }
    }
    edit::expand(
        function,
        |_, wait| counts.contains_key(&wait),
        |cursor, wait| {
            cursor.keep(wait);
            let count = cursor.constant(Type::I32, counts[&wait].into());
            cursor.emit(Opcode::Intrinsic(Intrinsic::WaitLdsLoads), Type::VOID, &[count]);
            None
        },
    );
}

/// How many instructions a program would take this for, of 16 bytes each, up to as many as a count can tell apart.
fn ordinary_accesses(module: &Module, function: &Function, instruction: Value) -> u64 {
    let Some(address) = address_of(function, instruction) else { return 0 };
    let data = match function.operands(instruction).last() {
        Some(&stored) if function[instruction].ty == Type::VOID => stored,
        _ => instruction,
    };
    match function[address].ty.address_space() {
        Some(AddressSpace::Local | AddressSpace::Private) => 0,
        _ => module.aggregates.size(function[data].ty).div_ceil(16).min(size_of::<Recent>() as u64),
    }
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
