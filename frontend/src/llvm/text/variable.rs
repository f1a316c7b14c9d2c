//! Global variables. An initializer is read straight into bytes.

use super::Reader;
use super::instruction::form_of;
use super::outline::skip_token;
use crate::ir::{Global, Initializer, Type, Value};
use crate::llvm::import::{Image, SymbolId};
use crate::text::{Parsed, fail, scalar_bits, unescape};

impl Reader<'_, '_> {
    pub(super) fn variable(&mut self, symbol: SymbolId) -> Parsed<Global> {
        let ty = self.ty()?;
        let mut global = self.import.variable(symbol, ty)?;
        if global.initializer != Initializer::External {
            global.initializer = self.initializer(ty)?;
        }
        while !self.cursor.at_end() && (self.cursor.peek() == b',' || !self.cursor.starts_line()) {
            let position = self.cursor.position();
            if self.cursor.eat_word("align") {
                global.alignment = self.cursor.exact_alignment()?;
            } else if self.cursor.peek() == b'!' {
                self.symbol_metadata(Some(&mut global))?;
            } else if let Some(placement) = self.placement()? {
                placement.apply(&mut global.linkage, position)?;
            } else {
                skip_token(&mut self.cursor, "the end of the variable")?;
            }
        }
        Ok(global)
    }

    /// An aliasee follows a comma, and has no type before it if it is an expression.
    pub(super) fn initializer_or_aliasee(&mut self) -> Parsed<(Type, Value)> {
        let ty = self.ty()?;
        let value = if !self.cursor.eat(b',') {
            self.operand(ty)?
        } else if let Some(form) = form_of(self.cursor.peek_word()) {
            self.cursor.word();
            self.constant_expression(form)?
        } else {
            self.typed_operand()?
        };
        Ok((ty, value))
    }

    fn initializer(&mut self, ty: Type) -> Parsed<Initializer> {
        if self.cursor.eat_word("undef") || self.cursor.eat_word("poison") {
            return Ok(Initializer::Undefined);
        }
        if self.cursor.eat_word("zeroinitializer") {
            return Ok(Initializer::Zero);
        }
        let mut image = self.import.begin_initializer(ty)?;
        self.fill(&mut image, ty, 0)?;
        self.import.end_initializer(image)
    }

    fn fill(&mut self, image: &mut Image, ty: Type, offset: u64) -> Parsed<()> {
        let (position, start) = (self.cursor.position(), offset as usize);
        if matches!(self.cursor.peek(), b'0'..=b'9' | b'-') && matches!(ty.bits(), 8 | 16 | 32 | 64) {
            let (bits, length) = (scalar_bits(&mut self.cursor, ty)?, ty.bits() as usize / 8);
            image.bytes[start..start + length].copy_from_slice(&bits.to_le_bytes()[..length]);
            return Ok(());
        }
        if !ty.is_aggregate() {
            let value = self.operand(ty)?;
            return self.import.write(image, value, offset * 8, position);
        }
        let expected = self.import.module.aggregates.field_count(ty);
        let count = match self.cursor.word() {
            "zeroinitializer" | "undef" | "poison" => expected,
            "null" if self.import.is_fat_type(ty) => expected,
            "c" if self.import.module.aggregates.size(ty) == expected => {
                let bytes = unescape(self.cursor.string()?);
                let mut places = image.bytes[start..start + expected as usize].iter_mut();
                bytes.map(|byte| places.next().map(|place| *place = byte)).count() as u64
            }
            "" => self.elements(ty, |reader, index| {
                let (position, written) = (reader.cursor.position(), reader.ty()?);
                match reader.import.module.aggregates.field(ty, index) {
                    Some((field, within)) if field == written => reader.fill(image, field, offset + within),
                    _ => fail(position, "the variable's type has no such element"),
                }
            })?,
            _ => return fail(position, "expected the elements of an array or a structure"),
        };
        if count == expected { Ok(()) } else { fail(position, format!("expected {expected} elements, found {count}")) }
    }
}
