//! Operands and constants.

use super::instruction::{Form, form_of};
use super::{Reader, unsupported};
use crate::ir::{Type, Value};
use crate::text::{Parsed, closing_bracket, literal, unescape};

impl Reader<'_, '_> {
    /// Takes a comma, unless metadata follows it.
    #[inline]
    pub(super) fn eat_comma_before_operand(&mut self) -> bool {
        let mut after = self.cursor;
        let found = after.eat(b',') && after.peek() != b'!';
        if found {
            self.cursor = after;
        }
        found
    }

    #[inline]
    pub(super) fn typed_operand(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.operand(ty)
    }

    /// A comma, then a type and a value.
    #[inline]
    pub(super) fn next_operand(&mut self) -> Parsed<Value> {
        self.cursor.expect(b',')?;
        self.typed_operand()
    }

    #[inline(never)]
    pub(super) fn operand(&mut self, ty: Type) -> Parsed<Value> {
        let position = self.cursor.position();
        let value = if self.cursor.peek() == b'%' {
            let name = self.cursor.name(1)?;
            self.import.body.value(name, ty, position)
        } else {
            self.literal_or_constant(ty)?
        };
        if self.import.type_of(value) == ty { Ok(value) } else { self.import.mismatch(position, value, ty) }
    }

    #[inline(never)]
    fn literal_or_constant(&mut self, ty: Type) -> Parsed<Value> {
        self.import.body.check_size(self.import.position)?;
        match self.cursor.peek() {
            b'0'..=b'9' | b'-' | b'+' => literal(&mut self.cursor, &mut self.import.body.function, ty),
            _ => self.nested(|reader| reader.constant(ty)),
        }
    }

    /// Tells an operand from the attributes that may come before it.
    #[inline]
    pub(super) fn at_operand(&self) -> bool {
        if !self.cursor.peek().is_ascii_lowercase() {
            return self.cursor.peek() != b'"';
        }
        let word = self.cursor.peek_word();
        word != "noundef"
            && (matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "splat" | "c")
                || matches!(word, "blockaddress" | "none" | "inf" | "nan")
                || word.get(1..3) == Some("0x")
                || form_of(word).is_some())
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.cursor;
        match start.peek() {
            b'@' => return self.address(ty),
            b'<' | b'[' | b'{' => return self.compound(ty),
            _ => {}
        }
        match self.cursor.word() {
            "poison" | "undef" => Ok(self.import.body.function.undefined(ty)),
            "zeroinitializer" => Ok(self.import.body.function.constant(ty, 0)),
            "null" if self.import.is_fat_type(ty) => Ok(self.import.body.function.constant(ty, 0)),
            "splat" if ty.is_vector() => {
                self.cursor.expect(b'(')?;
                let element = self.typed_operand()?;
                self.cursor.expect(b')')?;
                self.import.splat(element, ty.length())
            }
            "c" => {
                let first = self.import.stack.len();
                for byte in unescape(self.cursor.string()?) {
                    self.cursor.check_list(self.import.stack.len() - first)?;
                    self.import.stack.push(self.import.body.function.constant(Type::I8, byte.into()));
                }
                Ok(self.import.compose(ty, first))
            }
            word @ ("blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth" | "asm") => {
                unsupported(start.position(), format!("`{word}`"))
            }
            word => match form_of(word) {
                Some(form) => self.constant_expression(form),
                None => {
                    self.cursor = start;
                    literal(&mut self.cursor, &mut self.import.body.function, ty)
                }
            },
        }
    }

    pub(super) fn constant_expression(&mut self, form: Form) -> Parsed<Value> {
        let flags = self.flags()?;
        self.cursor.expect(b'(')?;
        let value = match form {
            Form::Binary(opcode) => {
                let operands = [self.typed_operand()?, self.next_operand()?];
                self.import.arithmetic(opcode, flags, operands)
            }
            _ => self.operation(form, flags)?,
        };
        self.cursor.expect(b')')?;
        Ok(value)
    }

    fn compound(&mut self, ty: Type) -> Parsed<Value> {
        if !ty.is_vector() && !ty.is_aggregate() {
            return self.cursor.expected(&format!("a value of type `{ty:?}`"));
        }
        let first = self.import.stack.len();
        self.elements(ty, |reader, index| {
            reader.cursor.check_list(index as usize + 1)?;
            let element = reader.typed_operand()?;
            reader.import.stack.push(element);
            Ok(())
        })?;
        Ok(self.import.compose(ty, first))
    }

    /// Reads the brackets and commas of a vector or an aggregate, and gives the number of its elements.
    pub(super) fn elements(&mut self, ty: Type, mut element: impl FnMut(&mut Self, u64) -> Parsed<()>) -> Parsed<u64> {
        let is_packed = ty.is_aggregate() && self.cursor.eat(b'<');
        let close = match self.cursor.peek() {
            open @ (b'<' | b'[' | b'{') => closing_bracket(open),
            _ => return self.cursor.expected("`{`"),
        };
        self.cursor.advance(1);
        let mut count = 0;
        while self.cursor.next_element(close, count == 0)? {
            element(self, count)?;
            count += 1;
        }
        if is_packed {
            self.cursor.expect(b'>')?;
        }
        Ok(count)
    }

    fn address(&mut self, ty: Type) -> Parsed<Value> {
        let (position, name) = (self.cursor.position(), self.cursor.identifier(1)?);
        self.import.address(self.outline.symbol(name, position)?, ty, position)
    }
}
