//! Takes legal values apart into dwords and puts them together again, with operations that cost nothing.

use crate::edit::{Cursor, Values};
use gpuc_frontend::ir::{Opcode, Type, Value};

pub(super) fn tuple(dwords: u32) -> Type {
    if dwords == 1 { Type::I32 } else { Type::I32.vector(dwords) }
}

pub(super) fn split(cursor: &mut Cursor, value: Value) -> Values {
    let count = cursor.ty(value).bits() / 32;
    let whole = cursor.reinterpret(value, tuple(count));
    (0..count).map(|index| dword(cursor, whole, index)).collect()
}

/// One dword of an `i32` or a tuple.
pub(super) fn dword(cursor: &mut Cursor, whole: Value, index: u32) -> Value {
    match cursor.function[whole].opcode {
        _ if cursor.ty(whole) == Type::I32 => whole,
        Opcode::Compose => cursor.function.operands(whole)[index as usize],
        _ => cursor.extract(whole, index),
    }
}

pub(super) fn join(cursor: &mut Cursor, dwords: &[Value], ty: Type) -> Value {
    let whole = match *dwords {
        [only] => only,
        _ => cursor.emit(Opcode::Compose, tuple(dwords.len() as u32), dwords),
    };
    cursor.reinterpret(whole, ty)
}
