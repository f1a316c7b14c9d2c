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
    // The builder leaves an address as a base plus a variable, plus a constant.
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
    let (address, data) = operands.split_at(ADDRESS_OPERANDS);
    let access = BufferAccess { node, address };
    let ty = data.first().map_or(node.ty, |data| data.ty);
    let size = ty.bits().div_ceil(8);
    if ty.bits().is_multiple_of(32) && size <= 64 {
        return access.part(0, size, container(ty), data).seen_as(node.ty);
    }
    let Some(&data) = data.first() else {
        let dword = |start: u32| access.load_bytes(start, size - start);
        return address[0].builder.join(ty, (0..size).step_by(4).map(dword));
    };
    let data = if ty.bits().is_multiple_of(8) { data } else { data.unsigned(Type::int(8 * size)) };
    let stores = (0..size).step_by(4).map(|start| access.store_bytes(start, size - start, data.dword(start / 4)));
    stores.reduce(|_, last| last).expect("a value has a byte")
}

/// A buffer access gives whole dwords, which is what a waterfall loop passes on.
pub(super) fn load_half_component<'a>(node: &Node, operands: &[Term<'a>]) -> Term<'a> {
    let (builder, load) = (operands[0].builder, Node::new(node.opcode, Type::I32).with_immediate(node.immediate));
    let operands: Terms = operands.iter().map(|operand| operand.held()).collect();
    builder.join(node.ty, [builder.emit(load, &operands)])
}

/// An access that may be made in parts. An odd size goes a dword at a time, and then in two bytes and in one.
struct BufferAccess<'n, 'a> {
    node: &'n Node,
    address: &'n [Term<'a>],
}

impl<'a> BufferAccess<'_, 'a> {
    fn part(&self, start: u32, bytes: u32, moved: Type, data: &[Term<'a>]) -> Term<'a> {
        let mut operands: Terms = self.address.iter().chain(data).map(|operand| operand.held()).collect();
        operands[OFFSET_OPERAND] = operands[OFFSET_OPERAND] + start;
        let narrowing = match bytes {
            1 => Narrowing::U8,
            2 => Narrowing::U16,
            _ => self.node.access().narrowing,
        };
        let part = Node::new(self.node.opcode, if self.node.ty == Type::VOID { Type::VOID } else { moved });
        let access = Access { narrowing, ..self.node.access() };
        operands[0].builder.emit(part.with_immediate(access.to_immediate()), &operands)
    }

    /// Loads up to a dword of the bytes that are `left`.
    fn load_bytes(&self, start: u32, left: u32) -> Term<'a> {
        match left {
            3 => self.load_bytes(start, 2) | (self.load_bytes(start + 2, 1) << 16),
            _ => self.part(start, left.min(4), Type::I32, &[]),
        }
    }

    fn store_bytes(&self, start: u32, left: u32, dword: Term<'a>) -> Term<'a> {
        if left == 3 {
            self.store_bytes(start, 2, dword);
            return self.store_bytes(start + 2, 1, dword >> 16);
        }
        self.part(start, left.min(4), Type::I32, &[dword])
    }
}
