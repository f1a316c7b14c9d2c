//! Operands. One whose type is not evident is skipped at first, and read when the others have implied its type.

use super::Reader;
use crate::ir::implied::part_type;
use crate::ir::{Node, Opcode, Type, Value};
use crate::text::{Cursor, Parsed, fail, literal};

#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Typed(Value),
    Untyped(Cursor<'a>),
}

pub(super) type Operands<'a> = smallvec::SmallVec<[Operand<'a>; 4]>;

impl<'a> Reader<'a> {
    pub(super) fn operand(&mut self) -> Parsed<Operand<'a>> {
        let start = self.cursor;
        match start.peek() {
            b'(' => return self.bracketed_type().and_then(|ty| self.value(ty, 0)).map(Operand::Typed),
            b'@' => return self.global_address().map(Operand::Typed),
            b'%' => {
                let name = self.cursor.name(1)?;
                return Ok(self.body.known_value(name).map_or(Operand::Untyped(start), Operand::Typed));
            }
            b'[' => self.cursor.skip_brackets()?,
            _ => self.skip_literal()?,
        }
        Ok(Operand::Untyped(start))
    }

    fn skip_literal(&mut self) -> Parsed<()> {
        let word = self.cursor.peek_word();
        let is_named =
            matches!(word, "true" | "false" | "null" | "undef" | "zero" | "inf" | "nan") || word.starts_with("f0x");
        if !is_named && !matches!(self.cursor.peek(), b'0'..=b'9' | b'-' | b'+') {
            return self.cursor.expected("an operand, such as `%x`, `5` or `(i64) 5`");
        }
        self.cursor.numeral();
        Ok(())
    }

    pub(super) fn bracketed_operands(&mut self) -> Parsed<Operands<'a>> {
        self.cursor.expect(b'(')?;
        let mut operands = Operands::new();
        while self.cursor.next_item(b')', operands.len())? {
            operands.push(self.operand()?);
        }
        Ok(operands)
    }

    /// A number that nothing gives a type to is an `i32` or an `f32`.
    pub(super) fn resolve(&mut self, operand: Operand<'a>, implied: Option<Type>) -> Parsed<Value> {
        let start = match operand {
            Operand::Typed(value) => return Ok(value),
            Operand::Untyped(start) => start,
        };
        let after = std::mem::replace(&mut self.cursor, start);
        let ty = match (implied, start.peek_numeral()) {
            (Some(Type::VOID), _) => return fail(start.position(), "no value is expected here"),
            (Some(ty), _) => ty,
            _ if start.peek() == b'%' => {
                let name = self.cursor.name(1)?;
                return fail(start.position(), format!("`%{name}` is not defined above this line"));
            }
            (_, "true" | "false") => Type::I1,
            (_, "" | "null" | "undef" | "zero") => {
                return fail(start.position(), "this constant needs a type, as in `(i64) zero`");
            }
            (_, numeral) if numeral.contains('.') || numeral.ends_with("inf") || numeral == "nan" => Type::F32,
            _ => Type::I32,
        };
        let value = self.value(ty, 0)?;
        self.cursor = after;
        Ok(value)
    }

    fn global_address(&mut self) -> Parsed<Value> {
        let id = self.variable()?;
        Ok(self.body.function.global_address(Type::pointer(self.module.globals[id].space), id))
    }

    fn value(&mut self, ty: Type, depth: u32) -> Parsed<Value> {
        let position = self.cursor.position();
        self.body.check_size(position)?;
        match self.cursor.peek() {
            b'%' if depth > 0 => fail(position, "a constant cannot hold a value: use `compose`"),
            b'%' => self.cursor.name(1).map(|name| self.body.value(name, ty, position)),
            b'@' => self.global_address(),
            b'[' => self.compound(ty, depth),
            _ if self.cursor.eat_word("undef") => Ok(self.body.function.undefined(ty)),
            _ if self.cursor.eat_word("zero") => Ok(self.body.function.constant(ty, 0)),
            _ if !ty.is_vector() => literal(&mut self.cursor, &mut self.body.function, ty),
            _ => {
                let element = literal(&mut self.cursor, &mut self.body.function, ty.element())?;
                let bits = self.body.function.constant_bits(element);
                bits.map_or_else(
                    || fail(position, "write out each element of this vector"),
                    |bits| Ok(self.body.function.constant(ty, bits)),
                )
            }
        }
    }

    /// It nests no deeper than its type.
    fn compound(&mut self, ty: Type, depth: u32) -> Parsed<Value> {
        let (position, mut parts) = (self.cursor.position(), Vec::new());
        self.cursor.advance(1);
        while self.cursor.next_item(b']', parts.len())? {
            let Some(part) = part_type(&self.module, ty, parts.len()) else {
                return fail(
                    self.cursor.position(),
                    format!("`{}` has no such part", self.module.aggregates.display(ty)),
                );
            };
            parts.push(self.value(part, depth + 1)?);
        }
        Ok(self.body.function.create(Node::new(Opcode::CompoundConstant, ty).at(position), &parts))
    }
}
