//! A value as the dwords in which it is passed: each field and each element by itself, but for 16-bit elements, which
//! go in pairs. What is wider than a dword takes several, from the lowest.

use crate::edit::Cursor;
use gpuc_frontend::ir::{Aggregates, Node, Opcode, Type, Value};

/// How many dwords a value of the type takes. It saturates.
pub(super) fn count(aggregates: &Aggregates, ty: Type) -> u64 {
    match ty {
        Type::VOID => 0,
        _ if ty.is_aggregate() => {
            fields(aggregates, ty).fold(0, |sum, field| sum.saturating_add(count(aggregates, field)))
        }
        _ if goes_in_pairs(ty) => ty.length().div_ceil(2).into(),
        _ => (ty.length() * ty.element_bits().div_ceil(32)).into(),
    }
}

fn fields(aggregates: &Aggregates, ty: Type) -> impl Iterator<Item = Type> {
    (0..).map_while(move |index| Some(aggregates.field(ty, index)?.0))
}

fn goes_in_pairs(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits() == 16
}

pub(super) fn split(aggregates: &Aggregates, cursor: &mut Cursor, value: Value, signed: bool, dwords: &mut Vec<Value>) {
    let ty = cursor.ty(value);
    if ty.is_aggregate() {
        for (index, field) in (0..).zip(fields(aggregates, ty)) {
            let part = cursor.append(Node::new(Opcode::ExtractField, field).with_immediate(index), &[value]);
            split(aggregates, cursor, part, false, dwords);
        }
    } else if goes_in_pairs(ty) {
        for first in (0..ty.length()).step_by(2) {
            let pair = [first, (first + 1).min(ty.length() - 1)].map(|index| cursor.extract(value, index));
            let pair = cursor.emit(Opcode::Compose, ty.element().vector(2), &pair);
            dwords.push(cursor.reinterpret(pair, Type::I32));
        }
    } else if ty.is_vector() {
        for index in 0..ty.length() {
            let element = cursor.extract(value, index);
            split(aggregates, cursor, element, signed, dwords);
        }
    } else {
        let (bits, count) = (cursor.reinterpret(value, Type::int(ty.bits())), ty.bits().div_ceil(32));
        let whole = cursor.cast(if signed { Opcode::SExt } else { Opcode::ZExt }, bits, Type::int(32 * count));
        if count == 1 {
            return dwords.push(whole);
        }
        let tuple = cursor.reinterpret(whole, Type::I32.vector(count));
        dwords.extend((0..count).map(|index| cursor.extract(tuple, index)));
    }
}

/// The opposite of [`split`]. It takes as many dwords as it needs.
pub(super) fn join(
    aggregates: &Aggregates,
    cursor: &mut Cursor,
    ty: Type,
    dwords: &mut dyn Iterator<Item = Value>,
) -> Value {
    let mut parts: Vec<Value> = Vec::new();
    if ty.is_aggregate() {
        parts.extend(fields(aggregates, ty).map(|field| join(aggregates, cursor, field, dwords)));
    } else if goes_in_pairs(ty) {
        for dword in dwords.take(ty.length().div_ceil(2) as usize) {
            let pair = cursor.reinterpret(dword, ty.element().vector(2));
            parts.extend([0, 1].map(|index| cursor.extract(pair, index)));
        }
        parts.truncate(ty.length() as usize);
    } else if ty.is_vector() {
        parts.extend((0..ty.length()).map(|_| join(aggregates, cursor, ty.element(), dwords)));
    } else {
        let count = ty.bits().div_ceil(32);
        parts.extend(dwords.take(count as usize));
        let whole = if count == 1 { parts[0] } else { cursor.emit(Opcode::Compose, Type::I32.vector(count), &parts) };
        let whole = cursor.reinterpret(whole, Type::int(32 * count));
        let bits = cursor.resize(whole, Type::int(ty.bits()));
        return cursor.reinterpret(bits, ty);
    }
    cursor.emit(Opcode::Compose, ty, &parts)
}
