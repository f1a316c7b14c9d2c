//! Turns `memcpy`, `memmove` and `memset` into wide loads and stores: in a straight line if the length is a small
//! constant, and otherwise in a loop of wide accesses with a tail of narrow ones.

use crate::edit::{Cursor, expand};
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Access, AddressSpace, Function, IntCondition, Opcode, Type, Value};

/// The bytes of the widest access.
const WIDE: u64 = 16;
/// The most bytes that are handled without a loop.
const STRAIGHT: u64 = 256;
/// The same for private memory, which can only live in registers if it is accessed at constant offsets.
const STRAIGHT_PRIVATE: u64 = 1024;
/// How many loads of a copy are in flight together.
const BATCH: usize = 4;

pub(super) fn is_bulk(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet)
}

/// A measure of what one transfer turns into: its bytes, as far as they may be handled without a loop.
pub(super) fn expanded_size(length: Option<u64>) -> u64 {
    length.map_or(STRAIGHT, |bytes| bytes.min(STRAIGHT_PRIVATE))
}

pub(super) fn expand_bulk_memory(function: &mut Function) {
    expand(
        function,
        |function, instruction| is_bulk(function[instruction].opcode),
        |cursor, instruction| {
            let [destination, source, length] = cursor.operands(instruction);
            let node = cursor.function[instruction];
            let source = match node.opcode {
                Opcode::MemSet => Source::Fill(repeat_byte(cursor, source)),
                Opcode::MemMove if may_overlap(cursor.ty(destination), cursor.ty(source)) => {
                    Source::Overlapping(source)
                }
                _ => Source::Apart(source),
            };
            Transfer { destination, source, access: node.access() }.write(cursor, length);
            None
        },
    );
}

fn may_overlap(first: Type, second: Type) -> bool {
    let own_memory =
        |ty: Type| ty.address_space().filter(|&space| matches!(space, AddressSpace::Local | AddressSpace::Private));
    own_memory(first) == own_memory(second) || [first, second].contains(&Type::pointer(AddressSpace::Flat))
}

fn repeat_byte(cursor: &mut Cursor, byte: Value) -> Value {
    const EACH_BYTE: u64 = 0x0101_0101;
    if let Some(bits) = cursor.function.constant_bits(byte) {
        return cursor.constant(Type::I32, bits * EACH_BYTE);
    }
    let dword = cursor.resize(byte, Type::I32);
    cursor.binary_constant(Opcode::Mul, dword, EACH_BYTE)
}

#[derive(Clone, Copy)]
enum Source {
    /// A dword with the same value in each byte.
    Fill(Value),
    Apart(Value),
    Overlapping(Value),
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy)]
struct Transfer {
    destination: Value,
    source: Source,
    access: Access,
}

impl Transfer {
    fn write(self, cursor: &mut Cursor, length: Value) {
        let types = [self.destination, self.source_pointer().unwrap_or(self.destination)].map(|value| cursor.ty(value));
        let straight = if types.contains(&Type::pointer(AddressSpace::Private)) { STRAIGHT_PRIVATE } else { STRAIGHT };
        let index = Type::int(types[0].bits().min(types[1].bits()));
        let length = match cursor.function.constant_bits(length) {
            Some(bytes) if bytes <= straight => return self.write_straight(cursor, 0, bytes),
            Some(bytes) => cursor.constant(index, bytes),
            None => cursor.resize(length, index),
        };
        let Source::Overlapping(source) = self.source else { return self.write_loops(cursor, length, Direction::Up) };
        let common = if types[0] == types[1] { types[0] } else { Type::pointer(AddressSpace::Flat) };
        let [to, from] =
            [self.destination, source].map(|pointer| cursor.cast(Opcode::AddressSpaceCast, pointer, common));
        let upward = cursor.compare(IntCondition::Ult, to, from);
        let [up, down, after] = [(); 3].map(|()| cursor.function.add_block());
        cursor.branch(upward, (up, &[]), (down, &[]));
        for (block, direction) in [(up, Direction::Up), (down, Direction::Down)] {
            cursor.block = block;
            self.write_loops(cursor, length, direction);
            cursor.jump(after, &[]);
        }
        cursor.block = after;
    }

    fn source_pointer(self) -> Option<Value> {
        match self.source {
            Source::Fill(_) => None,
            Source::Apart(pointer) | Source::Overlapping(pointer) => Some(pointer),
        }
    }

    fn write_loops(self, cursor: &mut Cursor, length: Value, direction: Direction) {
        let (index, known) = (cursor.ty(length), cursor.function.constant_bits(length));
        let start = cursor.constant(index, 0);
        let middle = match known {
            Some(bytes) => cursor.constant(index, bytes & !(WIDE - 1)),
            None => cursor.binary_constant(Opcode::And, length, !(WIDE - 1)),
        };
        if direction == Direction::Up {
            self.write_loop(cursor, [start, middle], WIDE, direction);
        }
        match known {
            Some(bytes) => self.write_straight(cursor, bytes & !(WIDE - 1), bytes),
            None => self.write_loop(cursor, [middle, length], 1, direction),
        }
        if direction == Direction::Down {
            self.write_loop(cursor, [start, middle], WIDE, direction);
        }
    }

    /// Handles the bytes from `low` to `high`, `step` at a time. If `high` is a constant, there are some.
    fn write_loop(self, cursor: &mut Cursor, [low, high]: [Value; 2], step: u64, direction: Direction) {
        let after = cursor.function.add_block();
        if cursor.function.constant_bits(high).is_none() {
            let some = cursor.compare(IntCondition::Ne, low, high);
            let before = cursor.function.add_block();
            cursor.branch(some, (before, &[]), (after, &[]));
            cursor.block = before;
        }
        let (first, last, advance) =
            if direction == Direction::Up { (low, high, step) } else { (high, low, step.wrapping_neg()) };
        let [current] = cursor.enter_block([first]);
        let next = cursor.binary_constant(Opcode::Add, current, advance);
        self.advanced(cursor, if direction == Direction::Up { current } else { next }, step)
            .write_straight(cursor, 0, step);
        let more = cursor.compare(IntCondition::Ne, next, last);
        cursor.branch(more, (cursor.block, &[next]), (after, &[]));
        cursor.block = after;
    }

    /// The same transfer from some bytes further on, a multiple of `step`.
    fn advanced(self, cursor: &mut Cursor, bytes: Value, step: u64) -> Self {
        let source = self.source_pointer().map_or(self.source, |pointer| Source::Apart(cursor.offset(pointer, bytes)));
        Self { destination: cursor.offset(self.destination, bytes), source, access: self.access_at(step) }
    }

    fn write_straight(self, cursor: &mut Cursor, start: u64, end: u64) {
        let pieces: Buffer<_> = pieces(start, end).collect();
        let batch = if matches!(self.source, Source::Overlapping(_)) { usize::MAX } else { BATCH };
        for pieces in pieces.chunks(batch) {
            let values: Buffer<_> = pieces.iter().map(|&(offset, ty)| self.read(cursor, offset, ty)).collect();
            for (&(offset, _), value) in pieces.iter().zip(values) {
                let address = cursor.offset_constant(self.destination, offset);
                cursor.store(address, value, self.access_at(offset));
            }
        }
    }

    fn read(self, cursor: &mut Cursor, offset: u64, ty: Type) -> Value {
        match self.source {
            Source::Fill(dword) if ty.is_vector() => {
                cursor.emit(Opcode::Compose, ty, &Buffer::filled(dword, ty.length() as usize))
            }
            Source::Fill(dword) => cursor.resize(dword, ty),
            Source::Apart(pointer) | Source::Overlapping(pointer) => {
                let address = cursor.offset_constant(pointer, offset);
                cursor.load(ty, address, self.access_at(offset))
            }
        }
    }

    fn access_at(self, offset: u64) -> Access {
        Access { alignment: 1 << (offset | u64::from(self.access.alignment)).trailing_zeros(), ..self.access }
    }
}

/// The offsets and types of the fewest accesses that cover a range of bytes.
fn pieces(mut offset: u64, end: u64) -> impl Iterator<Item = (u64, Type)> {
    std::iter::from_fn(move || {
        let ty = match end - offset {
            0 => return None,
            1 => Type::I8,
            2..4 => Type::I16,
            4..8 => Type::I32,
            left => Type::I32.vector(left.min(WIDE) as u32 / 4),
        };
        let start = offset;
        offset += u64::from(ty.bits() / 8);
        Some((start, ty))
    })
}
