//! Operands. A constant expression becomes ordinary instructions before its user.

use super::instruction::{Form, form_of};
use super::outline::Symbol;
use super::{Reader, unsupported};
use crate::Position;
use crate::ir::{AddressSpace, Node, Opcode, Properties, Type, Value};
use crate::text::{Extent, Parsed, fail, literal, unescape};

impl Reader<'_> {
    #[inline]
    pub(super) fn emit(&mut self, node: Node, operands: &[Value]) -> Value {
        let instruction = self.body.function.create(node.at(self.position), operands);
        self.place(instruction)
    }

    /// As `emit`, with the operands that are on the stack from `first` on.
    pub(super) fn emit_stacked(&mut self, node: Node, first: usize) -> Value {
        let instruction = self.body.function.create(node.at(self.position), &self.stack[first..]);
        self.stack.truncate(first);
        self.place(instruction)
    }

    #[inline]
    fn place(&mut self, instruction: Value) -> Value {
        if self.state.in_phi {
            self.state.prelude.push(instruction);
        } else {
            self.body.function.place(self.body.block, instruction);
        }
        instruction
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.body.function[value].ty
    }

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
            self.body.value(name, ty, position)
        } else {
            self.literal_or_constant(ty)?
        };
        if self.type_of(value) == ty { Ok(value) } else { self.mismatch(position, value, ty) }
    }

    #[cold]
    fn mismatch(&self, position: Position, value: Value, expected: Type) -> Parsed<Value> {
        let [found, expected] = [self.type_of(value), expected].map(|ty| self.module.aggregates.display(ty));
        fail(position, format!("this value has type `{found}`, not `{expected}`"))
    }

    #[inline(never)]
    fn literal_or_constant(&mut self, ty: Type) -> Parsed<Value> {
        self.body.check_size(self.position)?;
        match self.cursor.peek() {
            b'0'..=b'9' | b'-' | b'+' => literal(&mut self.cursor, &mut self.body.function, ty),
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
            "poison" | "undef" => Ok(self.body.function.undefined(ty)),
            "zeroinitializer" => Ok(self.body.function.constant(ty, 0)),
            "splat" if ty.is_vector() => {
                self.cursor.expect(b'(')?;
                let element = self.typed_operand()?;
                self.cursor.expect(b')')?;
                self.splat(element, ty.length())
            }
            "c" => {
                let first = self.stack.len();
                for byte in unescape(self.cursor.string()?) {
                    self.cursor.check_list(self.stack.len() - first)?;
                    self.stack.push(self.body.function.constant(Type::I8, byte.into()));
                }
                Ok(self.compose(ty, first))
            }
            word @ ("blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth" | "asm") => {
                unsupported(start.position(), format!("`{word}`"))
            }
            word => match form_of(word) {
                Some(form) => self.constant_expression(form),
                None => {
                    self.cursor = start;
                    literal(&mut self.cursor, &mut self.body.function, ty)
                }
            },
        }
    }

    fn constant_expression(&mut self, form: Form) -> Parsed<Value> {
        let flags = self.flags()?;
        self.cursor.expect(b'(')?;
        let value = match form {
            Form::Binary(opcode) => {
                let operands = [self.typed_operand()?, self.next_operand()?];
                self.emit(Node::new(opcode, self.type_of(operands[0])).with_flags(flags), &operands)
            }
            _ => self.operation(form, flags)?,
        };
        self.cursor.expect(b')')?;
        Ok(value)
    }

    pub(super) fn splat(&mut self, element: Value, length: u32) -> Parsed<Value> {
        let ty = self.type_of(element).checked_vector(length.into(), self.position)?;
        if let Some(bits) = self.body.function.constant_bits(element) {
            return Ok(self.body.function.constant(ty, bits));
        }
        let first = self.stack.len();
        self.stack.resize(first + length as usize, element);
        Ok(self.compose(ty, first))
    }

    fn compound(&mut self, ty: Type) -> Parsed<Value> {
        if !ty.is_vector() && !ty.is_aggregate() {
            return self.cursor.expected(&format!("a value of type `{ty:?}`"));
        }
        let first = self.stack.len();
        self.elements(ty, |reader, index| {
            reader.cursor.check_list(index as usize + 1)?;
            let element = reader.typed_operand()?;
            reader.stack.push(element);
            Ok(())
        })?;
        Ok(self.compose(ty, first))
    }

    /// Reads the brackets and commas of a vector or an aggregate, and gives the number of its elements.
    pub(super) fn elements(&mut self, ty: Type, mut element: impl FnMut(&mut Self, u64) -> Parsed<()>) -> Parsed<u64> {
        let is_packed = ty.is_aggregate() && self.cursor.eat(b'<');
        let close = match self.cursor.peek() {
            open @ (b'<' | b'[' | b'{') => open + 2,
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

    fn compose(&mut self, ty: Type, first: usize) -> Value {
        let function = &mut self.body.function;
        let is_constant = |&part: &Value| function[part].is(Properties::CONSTANT) && !is_placeholder(&function[part]);
        if !self.stack[first..].iter().all(is_constant) {
            return self.emit_stacked(Node::new(Opcode::Compose, ty), first);
        }
        let value = function.create(Node::new(Opcode::CompoundConstant, ty).at(self.position), &self.stack[first..]);
        self.stack.truncate(first);
        value
    }

    fn address(&mut self, ty: Type) -> Parsed<Value> {
        let (position, name) = (self.cursor.position(), self.cursor.identifier(1)?);
        match self.symbol(name, position)? {
            // A variable with no address space is in global memory.
            (name, Symbol::Variable(start)) if ty == Type::pointer(AddressSpace::Flat) => {
                let id = self.global_id(name, start);
                let address = self.body.function.global_address(Type::pointer(AddressSpace::Global), id);
                Ok(self.emit(Node::new(Opcode::AddressSpaceCast, ty), &[address]))
            }
            (name, Symbol::Variable(start)) => {
                let id = self.global_id(name, start);
                Ok(self.body.function.global_address(ty, id))
            }
            _ if self.extent == Extent::Everything => Ok(self.body.function.undefined(ty)),
            _ => unsupported(position, format!("the address of a function, `@{name}`,")),
        }
    }
}

/// Only a value that is used before its definition is `Undefined` and has a position.
fn is_placeholder(node: &Node) -> bool {
    node.opcode == Opcode::Undefined && node.position.offset().is_some()
}
