//! Types.

use super::Reader;
use crate::ir::{AddressSpace, Aggregate, Type};
use crate::limits;
use crate::text::Parsed;

impl Reader<'_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, depth: u32) -> Parsed<Type> {
        let (start, position) = (self.cursor, self.cursor.position());
        limits::check(depth, limits::NESTING, "this nesting", position)?;
        let packed = self.cursor.eat_word("packed");
        if packed || start.peek() == b'{' {
            self.cursor.expect(b'{')?;
            let mut fields = Vec::new();
            while self.cursor.next_item(b'}', fields.len())? {
                fields.push(self.nested_type(depth + 1)?);
            }
            return Ok(self.module.aggregates.checked(Aggregate::Struct { fields, packed }, position)?);
        }
        match start.peek() {
            b'<' => {
                let (length, element) = self.repetition(b'>', depth)?;
                Ok(element.checked_vector(length, position)?)
            }
            b'[' => {
                let (length, element) = self.repetition(b']', depth)?;
                Ok(self.module.aggregates.checked(Aggregate::Array { element, length }, position)?)
            }
            b'i' if start.peek_second().is_ascii_digit() => self.cursor.int_type(),
            _ => match self.cursor.word() {
                "f16" => Ok(Type::F16),
                "bf16" => Ok(Type::BF16),
                "f32" => Ok(Type::F32),
                "f64" => Ok(Type::F64),
                "ptr" => self.address_space().map(Type::pointer),
                _ => start.expected("a type such as `i32`, `f32` or `ptr(global)`"),
            },
        }
    }

    fn repetition(&mut self, close: u8, depth: u32) -> Parsed<(u64, Type)> {
        self.cursor.advance(1);
        let length = self.cursor.number()?;
        self.cursor.expect(b'x')?;
        let element = self.nested_type(depth + 1)?;
        self.cursor.expect(close)?;
        Ok((length, element))
    }

    fn address_space(&mut self) -> Parsed<AddressSpace> {
        if !self.cursor.eat(b'(') {
            return Ok(AddressSpace::Flat);
        }
        let start = self.cursor;
        let Some(space) = AddressSpace::from_name(self.cursor.word()) else {
            return start.expected("an address space: `global`, `constant`, `local`, `private` or `buffer`");
        };
        self.cursor.expect(b')')?;
        Ok(space)
    }
}
