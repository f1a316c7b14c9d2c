//! Rewrites the loads and stores of promoted allocas as reads and writes of their slots.

use super::layout::{Addressing, Layout, Slot, stored_size};
use crate::edit::{Cursor, Values};
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Aggregates, Function, IntCondition, Node, Opcode, Type, Value};

/// The value of each slot at the point that the rewrite has reached.
pub(super) struct Slots<'a> {
    aggregates: &'a Aggregates,
    layout: &'a Layout,
    values: Buffer<Value>,
    /// What each write has replaced.
    history: Buffer<(usize, Value)>,
}

impl<'a> Slots<'a> {
    pub fn new(aggregates: &'a Aggregates, function: &mut Function, layout: &'a Layout) -> Self {
        let start =
            |&Slot { ty, partial }: &Slot| if partial { function.constant(ty, 0) } else { function.undefined(ty) };
        Self { aggregates, layout, values: layout.slots.iter().map(start).collect(), history: Buffer::new() }
    }

    pub fn get(&self, slot: usize) -> Value {
        self.values[slot]
    }

    pub fn set(&mut self, slot: usize, value: Value) {
        self.history.push((slot, std::mem::replace(&mut self.values[slot], value)));
    }

    pub fn mark(&self) -> usize {
        self.history.len()
    }

    pub fn undo_to(&mut self, mark: usize) {
        for (slot, value) in self.history.drain(mark..).rev() {
            self.values[slot] = value;
        }
    }

    /// Gives the result of a load.
    pub fn rewrite(&mut self, cursor: &mut Cursor, instruction: Value) -> Option<Value> {
        let access = self.layout.access(instruction).expect("only promoted accesses are rewritten");
        let (slot, [address]) = (access.slots.start, cursor.operands(instruction));
        let stored = cursor.function.operands(instruction).get(1).copied();
        let (offsets, offset) = match (access.addressing, stored) {
            (Addressing::Whole, None) => return Some(self.get(slot)),
            (Addressing::Whole, Some(value)) => {
                self.set(slot, value);
                return None;
            }
            (Addressing::Fixed(offset), _) => ((offset..=offset).step_by(1), None),
            (Addressing::Indexed { first, stride, last }, _) => {
                ((first..=last).step_by(stride as usize), Some(cursor.cast(Opcode::PtrToInt, address, Type::I32)))
            }
        };
        let mut loaded = None;
        for candidate in offsets {
            let byte = slot * 4 + candidate as usize;
            let chosen = offset.map(|offset| cursor.compare_constant(IntCondition::Eq, offset, candidate.into()));
            if let Some(value) = stored {
                self.write(cursor, byte, value, chosen);
                continue;
            }
            let value = self.read(cursor, byte, cursor.ty(instruction));
            loaded = Some(chosen.zip(loaded).map_or(value, |(chosen, other)| cursor.select(chosen, value, other)));
        }
        loaded
    }

    /// Reads from the row of all slots, taken as dwords.
    fn read(&self, cursor: &mut Cursor, byte: usize, ty: Type) -> Value {
        if ty.is_aggregate() {
            let fields: Values =
                self.fields(ty).map(|(field, offset)| self.read(cursor, byte + offset, field)).collect();
            return cursor.emit(Opcode::Compose, ty, &fields);
        }
        let (size, unit) = self.units(byte, ty);
        let read_unit = |byte: usize| match unit {
            Type::I32 => self.get(byte / 4),
            _ => {
                let (units, index) = split_dword(cursor, self.get(byte / 4), byte, unit);
                cursor.extract(units, index)
            }
        };
        let units: Values = (byte..byte + size).step_by(unit.bits() as usize / 8).map(read_unit).collect();
        let mut value = match units[..] {
            [only] => only,
            _ => cursor.emit(Opcode::Compose, unit.vector(units.len() as u32), &units),
        };
        if cursor.ty(value).bits() != ty.bits() {
            value = cursor.reinterpret(value, Type::int(size as u32 * 8));
            value = cursor.resize(value, Type::int(ty.bits()));
        }
        cursor.reinterpret(value, ty)
    }

    /// Writes to the row of all slots, taken as dwords. With a condition, it does so only where that holds.
    fn write(&mut self, cursor: &mut Cursor, byte: usize, mut value: Value, condition: Option<Value>) {
        let ty = cursor.ty(value);
        for (index, (field, offset)) in (0..).zip(self.fields(ty)) {
            let part = cursor.append(Node::new(Opcode::ExtractField, field).with_immediate(index), &[value]);
            self.write(cursor, byte + offset, part, condition);
        }
        if ty.is_aggregate() {
            return;
        }
        let (size, unit) = self.units(byte, ty);
        if size as u32 * 8 != ty.bits() {
            value = cursor.reinterpret(value, Type::int(ty.bits()));
            value = cursor.resize(value, Type::int(size as u32 * 8));
        }
        let count = size as u32 * 8 / unit.bits();
        let units = cursor.reinterpret(value, if count == 1 { unit } else { unit.vector(count) });
        for (index, byte) in (0..count).zip((byte..).step_by(unit.bits() as usize / 8)) {
            let part = if count == 1 { units } else { cursor.extract(units, index) };
            let old = self.get(byte / 4);
            let new = if unit == Type::I32 { part } else { insert(cursor, old, byte, part) };
            self.set(byte / 4, condition.map_or(new, |condition| cursor.select(condition, new, old)));
        }
    }

    fn fields(&self, ty: Type) -> impl Iterator<Item = (Type, usize)> + use<'a> {
        let aggregates = self.aggregates;
        (0..).map_while(move |index| aggregates.field(ty, index)).map(|(field, offset)| (field, offset as usize))
    }

    /// The size of an access, and the widest integer of which it is made that never straddles two dwords.
    fn units(&self, byte: usize, ty: Type) -> (usize, Type) {
        let size = stored_size(self.aggregates, ty) as usize;
        (size, Type::int(8 << (byte | size | 4).trailing_zeros()))
    }
}

/// A dword as a vector of units, and the index of the one that starts at a byte of the row.
fn split_dword(cursor: &mut Cursor, dword: Value, byte: usize, unit: Type) -> (Value, u32) {
    (cursor.reinterpret(dword, unit.vector(32 / unit.bits())), byte as u32 % 4 * 8 / unit.bits())
}

fn insert(cursor: &mut Cursor, dword: Value, byte: usize, part: Value) -> Value {
    let (units, index) = split_dword(cursor, dword, byte, cursor.ty(part));
    let index = cursor.constant(Type::I32, index.into());
    let units = cursor.emit(Opcode::InsertElement, cursor.ty(units), &[units, part, index]);
    cursor.reinterpret(units, Type::I32)
}
