//! The bytes and half words of a dword that stands for several narrow accesses.

use crate::edit::Cursor;
use crate::simplify::HALVES;
use gpuc_frontend::ir::{Function, Narrowing, Opcode, Type, Value};

/// Where the result of a narrow load now is.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub dword: Value,
    /// Its lowest bit.
    pub shift: u64,
    pub narrowing: Narrowing,
}

impl Field {
    pub fn extract(self, cursor: &mut Cursor) -> Value {
        let width = if matches!(self.narrowing, Narrowing::U8 | Narrowing::S8) { 8 } else { 16 };
        let above = 32 - self.shift - width;
        let mut apply = |opcode, value, constant| {
            if constant == 0 { value } else { cursor.binary_constant(opcode, value, constant) }
        };
        if matches!(self.narrowing, Narrowing::S8 | Narrowing::S16) {
            let raised = apply(Opcode::Shl, self.dword, above);
            apply(Opcode::AShr, raised, 32 - width)
        } else {
            let lowered = apply(Opcode::LShr, self.dword, self.shift);
            apply(Opcode::And, lowered, if above == 0 { 0 } else { (1 << width) - 1 })
        }
    }
}

/// Writes a use of a half word as an `f16` or a `bf16` so that it reads the dword itself. Gives its new value.
pub(super) fn read_directly(
    cursor: &mut Cursor,
    user: Value,
    field_of: impl Fn(Value) -> Option<Field>,
) -> Option<Value> {
    let function = &*cursor.function;
    let half_word = |value| field_of(value).filter(|field| matches!(field.narrowing, Narrowing::U16 | Narrowing::S16));
    let &[source, constant] = function.operands(user) else { return None };
    match (function[user].opcode, function.constant_bits(constant)?) {
        (Opcode::ExtractElement, 0) if function[source].ty == HALVES => {
            let field = half_word(made_by(function, source, Opcode::Bitcast)?)?;
            let halves = cursor.reinterpret(field.dword, HALVES);
            Some(cursor.extract(halves, field.shift as u32 / 16))
        }
        (Opcode::Shl, 16) => Some(match half_word(source)? {
            Field { dword, shift: 0, .. } => cursor.binary_constant(Opcode::Shl, dword, 16),
            Field { dword, .. } => cursor.binary_constant(Opcode::And, dword, 0xffff_0000),
        }),
        _ => None,
    }
}

/// One dword from the low halves of two.
pub(super) fn pack(cursor: &mut Cursor, dwords: [Value; 2]) -> Value {
    let halves = dwords.map(|dword| {
        let source = made_by(cursor.function, dword, Opcode::Bitcast).filter(|&source| cursor.ty(source) == HALVES);
        let halves = source.unwrap_or_else(|| cursor.reinterpret(dword, HALVES));
        made_by(cursor.function, halves, Opcode::Compose).unwrap_or_else(|| cursor.extract(halves, 0))
    });
    let packed = cursor.emit(Opcode::Compose, HALVES, &halves);
    cursor.reinterpret(packed, Type::I32)
}

/// The first operand of an instruction that has the opcode.
fn made_by(function: &Function, value: Value, opcode: Opcode) -> Option<Value> {
    (function[value].opcode == opcode).then(|| function.operands(value)[0])
}
