//! Loads and stores of any size, as accesses of whole dwords and then of two bytes and of one.

use super::legal::MAX_ACCESS_DWORDS;
use super::{Term, Terms};
use crate::simplify::dword_count;
use gpuc_frontend::ir::{Access, Narrowing, Node, Opcode::*, Type};

/// One of the accesses that stand for a larger one.
struct Chunk {
    offset: u32,
    bytes: u32,
    ty: Type,
}

fn chunks(ty: Type) -> impl Iterator<Item = Chunk> {
    let (size, mut offset) = (ty.bits().div_ceil(8), 0);
    let element = if ty.element() == Type::F32 { Type::F32 } else { Type::I32 };
    std::iter::from_fn(move || {
        let bytes = match size - offset {
            0 => return None,
            left @ 1..4 => left.min(2),
            left => 4 * (left / 4).min(MAX_ACCESS_DWORDS),
        };
        offset += bytes;
        Some(Chunk { offset: offset - bytes, bytes, ty: if bytes > 4 { element.vector(bytes / 4) } else { element } })
    })
}

/// The access for the part that lies `offset` bytes into another.
pub(super) fn access_at(access: Access, offset: u64) -> Access {
    Access { alignment: 1 << (u64::from(access.alignment) | offset).trailing_zeros(), ..access }
}

/// `node`'s narrowing, if it has one, says that the value is best sign-extended.
fn access_of(node: &Node, chunk: &Chunk) -> u64 {
    let narrowing = match (chunk.bytes, node.access().narrowing) {
        (1, Narrowing::None) => Narrowing::U8,
        (2, Narrowing::None) => Narrowing::U16,
        (_, given) => given,
    };
    Access { narrowing, ..access_at(node.access(), chunk.offset.into()) }.to_immediate()
}

pub(super) fn load<'a>(node: &Node, address: Term<'a>) -> Option<Term<'a>> {
    if address.ty.bits() > 64 {
        return None;
    }
    let mut dwords = Terms::new();
    for chunk in chunks(node.ty) {
        let place = address.offset(chunk.offset.into());
        let loaded = from_whole_dword(node.access(), place, chunk.bytes).unwrap_or_else(|| {
            address.builder.build(Node::new(Load, chunk.ty).with_immediate(access_of(node, &chunk)), &[place])
        });
        match dwords.last_mut() {
            Some(last) if chunk.offset % 4 != 0 => *last = (*last & 0xffff) | (loaded << 16),
            _ => dwords.extend(loaded.dwords()),
        }
    }
    Some(address.builder.join(node.ty, dwords))
}

/// Reads constant bytes as the aligned dword round them, because only dwords can be loaded into scalar registers.
fn from_whole_dword(access: Access, address: Term, bytes: u32) -> Option<Term> {
    let (base, offset) = address.made_with_constant(Offset).unwrap_or((address, 0));
    let is_in_segment = matches!(base.opcode(), Intrinsic(_)) && base.known().trailing_zeros() >= 2;
    if bytes >= 4 || !access.is_plain() || !is_in_segment || offset % 4 + u64::from(bytes) > 4 {
        return None;
    }
    let whole = Access { alignment: 4, narrowing: Narrowing::None, ..access };
    let load = Node::new(Load, Type::I32).with_immediate(whole.to_immediate());
    Some(address.builder.build(load, &[base.offset(offset & !3)]) >> (8 * (offset % 4)))
}

pub(super) fn store<'a>(node: &Node, address: Term<'a>, value: Term<'a>) -> Option<Term<'a>> {
    if address.ty.bits() > 64 {
        return None;
    }
    let bits = value.ty.bits();
    let value = if bits.is_multiple_of(8) { value } else { value.unsigned(Type::int(bits.next_multiple_of(8))) };
    let store = |chunk: Chunk| {
        let dwords = (0..dword_count(chunk.ty)).map(|index| value.dword(chunk.offset / 4 + index));
        let data = address.builder.join(chunk.ty, dwords);
        let data = if chunk.offset.is_multiple_of(4) { data } else { data >> 16 };
        let data = match data.made_with_constant(And) {
            Some((unmasked, mask)) if chunk.bytes < 4 && (!mask).trailing_zeros() >= 8 * chunk.bytes => unmasked,
            _ => data,
        };
        address
            .builder
            .build(node.with_immediate(access_of(node, &chunk)), &[address.offset(chunk.offset.into()), data])
    };
    chunks(value.ty).map(store).reduce(|_, last| last)
}
