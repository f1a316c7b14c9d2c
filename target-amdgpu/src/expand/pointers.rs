//! Casts between address spaces, and buffer resources (AMDGPUUsage, "Address Spaces").

use super::input;
use gpuc_frontend::ir::{
    Access, AddressSpace, AddressSpace::*, IntCondition::*, Intrinsic, Narrowing, Node, Opcode, Type,
};
use gpuc_lowering::legalize::{Term, Terms, container};

/// The operands of a buffer access before its data.
const ADDRESS_OPERANDS: usize = 5;
const OFFSET_OPERAND: usize = 2;

/// LDS and private memory each fill a window of flat addresses, and their null pointer is all ones.
pub(super) fn cast(pointer: Term, to: Type) -> Option<Term> {
    let (builder, low) = (pointer.builder, pointer.dword(0));
    let halves = match (pointer.ty.address_space()?, to.address_space()?) {
        (from, to) if from == to => return Some(pointer),
        (from @ (Local | Private), Flat) if is_object(pointer) => [low, aperture(pointer, from)],
        (from @ (Local | Private), Flat) => [low, aperture(pointer, from)].map(|half| low.icmp(Ne, -1).select(half, 0)),
        (Flat, Local | Private) => [pointer.icmp(Ne, 0_u64).select(low, -1), low],
        (Constant32, Flat | Global | Constant) | (Flat | Global | Constant, Constant32) => [low, low.like(0)],
        // No address is valid in both, so the result may not be used. Code that tests the space first has such casts.
        (from, to) if from != BufferResource && to != BufferResource => [low.like(0); 2],
        _ => return None,
    };
    Some(builder.join(to, halves))
}

/// Whether a pointer is certainly not null.
fn is_object(mut pointer: Term) -> bool {
    for _ in 0..2 {
        pointer = pointer.made_by(Opcode::Offset).unwrap_or(pointer);
    }
    matches!(pointer.opcode(), Opcode::Alloca | Opcode::GlobalAddress)
}

fn aperture(pointer: Term, space: AddressSpace) -> Term {
    input(
        pointer.builder,
        if space == Local { Intrinsic::SharedAperture } else { Intrinsic::PrivateAperture },
        Type::I32,
    )
}

pub(super) fn is_in(pointer: Term, space: AddressSpace) -> Term {
    pointer.dword(1).icmp(Eq, aperture(pointer, space))
}

pub(super) fn buffer_resource<'a>(ty: Type, operands: &[Term<'a>]) -> Term<'a> {
    let &[base, stride, records, flags] = operands else { unreachable!("a buffer resource is made of four operands") };
    let high = (base.dword(1) & 0xffff) | (stride.dword(0) << 16);
    base.builder.join(ty, [base.dword(0), high, records.dword(0), flags])
}

pub(super) fn buffer_access<'a>(node: &Node, operands: &[Term<'a>]) -> Term<'a> {
    let builder = operands[0].builder;
    let data = operands.get(ADDRESS_OPERANDS);
    let ty = data.map_or(node.ty, |data| data.ty);
    let access = |offset: u32, bytes: u32, moved: Type, data: &[Term<'a>]| {
        let mut parts: Terms = operands[..ADDRESS_OPERANDS].iter().chain(data).map(|operand| operand.held()).collect();
        parts[OFFSET_OPERAND] = parts[OFFSET_OPERAND] + offset;
        let narrowing = match bytes {
            1 => Narrowing::U8,
            2 => Narrowing::U16,
            _ => node.access().narrowing,
        };
        let part = Node::new(node.opcode, if node.ty == Type::VOID { node.ty } else { moved });
        builder.emit(part.with_immediate(Access { narrowing, ..node.access() }.to_immediate()), &parts)
    };
    let size = ty.bits().div_ceil(8);
    if ty.bits().is_multiple_of(32) && size <= 64 {
        return access(0, size, container(ty), &operands[ADDRESS_OPERANDS..]).seen_as(node.ty);
    }
    // An odd size goes a dword at a time, and then in two bytes and in one.
    let data = data.map(|data| if ty.bits().is_multiple_of(8) { *data } else { data.unsigned(Type::int(8 * size)) });
    let dword = |index: u32| {
        let part = |skipped: u32, bytes: u32| {
            access(
                4 * index + skipped,
                bytes,
                Type::I32,
                data.map(|data| data.dword(index) >> (8 * skipped)).as_slice(),
            )
        };
        match size - 4 * index {
            3 if data.is_none() => part(0, 2) | (part(2, 1) << 16),
            3 => [part(0, 2), part(2, 1)][1],
            left => part(0, left.min(4)),
        }
    };
    let dwords: Terms = (0..size.div_ceil(4)).map(dword).collect();
    if data.is_some() { dwords[0] } else { builder.join(ty, dwords) }
}
