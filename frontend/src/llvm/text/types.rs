//! Types. A typed pointer of older LLVM is read as an opaque one.

use super::{Reader, unsupported};
use crate::ir::{AddressSpace, Aggregate, Type};
use crate::llvm::import::address_space;
use crate::text::{Parsed, closing_bracket, fail};

impl Reader<'_, '_> {
    /// The commonest types are tried first, as LLVM spells them.
    #[inline]
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let ty = match self.cursor.peek() {
            b'i' => self.cursor.int_type()?,
            b'f' if self.cursor.eat_word("float") => Type::F32,
            b'p' if self.cursor.eat_bytes(b"ptr addrspace(1)") => Type::pointer(AddressSpace::Global),
            b'p' if self.cursor.eat_bytes(b"ptr addrspace(4)") => Type::pointer(AddressSpace::Constant),
            b'<' if self.cursor.eat_bytes(b"<4 x float>") => Type::F32.vector(4),
            b'<' if self.cursor.eat_bytes(b"<2 x float>") => Type::F32.vector(2),
            b'p' if self.cursor.eat_bytes(b"ptr addrspace(3)") => Type::pointer(AddressSpace::Local),
            b'h' if self.cursor.eat_word("half") => Type::F16,
            b'<' if let Some(vector) = self.plain_vector() => vector,
            _ => self.other_type()?,
        };
        if matches!(self.cursor.peek(), b'*' | b'(' | b'a') { self.suffixes(ty) } else { Ok(ty) }
    }

    /// A vector of one of the commonest elements. Anything else is left to be read in full.
    #[inline(never)]
    fn plain_vector(&mut self) -> Option<Type> {
        let mut cursor = self.cursor;
        let length = cursor.eat_number(1).filter(|length| (1..=Type::MAX_VECTOR_LENGTH.into()).contains(length))?;
        let element = match cursor.eat(b'x').then(|| cursor.peek())? {
            b'f' if cursor.eat_bytes(b"float>") => Type::F32,
            b'h' if cursor.eat_bytes(b"half>") => Type::F16,
            b'b' if cursor.eat_bytes(b"bfloat>") => Type::BF16,
            b'i' if cursor.eat_bytes(b"i32>") => Type::I32,
            _ => return None,
        };
        self.cursor = cursor;
        Some(element.vector(length as u32))
    }

    /// Tells a type from the attributes that may come before it.
    pub(super) fn at_type(&self) -> bool {
        match self.cursor.peek() {
            b'i' => self.cursor.peek_second().is_ascii_digit(),
            b'a'..=b'z' => {
                let word = self.cursor.peek_word();
                matches!(word, "ptr" | "float" | "void" | "half" | "bfloat" | "double") || is_foreign_type(word)
            }
            _ => true,
        }
    }

    #[inline(never)]
    fn other_type(&mut self) -> Parsed<Type> {
        let start = self.cursor;
        match self.cursor.peek() {
            b'<' | b'[' | b'{' | b'%' => self.nested(Self::compound_type),
            b'p' if self.cursor.eat_word("ptr") => {
                let (position, space) = (self.cursor.position(), self.space_number()?);
                self.import.pointer_type(space, position)
            }
            _ => match self.cursor.word() {
                "void" => Ok(Type::VOID),
                "half" => Ok(Type::F16),
                "bfloat" => Ok(Type::BF16),
                "double" => Ok(Type::F64),
                // Nothing can be loaded from it, but a typed pointer may point to it.
                "opaque" => {
                    Ok(self.import.module.aggregates.intern(Aggregate::Struct { fields: Vec::new(), packed: false }))
                }
                word if is_foreign_type(word) => unsupported(start.position(), format!("the type `{word}`")),
                _ => start.expected("a type"),
            },
        }
    }

    /// An optional `addrspace(N)`.
    #[inline]
    fn space_number(&mut self) -> Parsed<u32> {
        if !self.cursor.eat_word("addrspace") {
            return Ok(0);
        }
        self.cursor.expect(b'(')?;
        let number = self.cursor.number()?;
        self.cursor.expect(b')').map(|()| number)
    }

    pub(super) fn address_space(&mut self) -> Parsed<AddressSpace> {
        let position = self.cursor.position();
        address_space(self.space_number()?, position)
    }

    /// Stars make a pointer. The parameters of a function type are dropped, which leaves its result.
    #[inline(never)]
    fn suffixes(&mut self, mut ty: Type) -> Parsed<Type> {
        loop {
            if self.cursor.peek() == b'(' {
                self.parameter_types = Some(self.cursor);
                self.cursor.skip_brackets()?;
            } else if self.cursor.peek() == b'*' || self.cursor.rest().starts_with(b"addrspace(") {
                (ty, self.parameter_types) = (Type::pointer(self.address_space()?), None);
                self.cursor.expect(b'*')?;
            } else {
                return Ok(ty);
            }
        }
    }

    fn compound_type(&mut self) -> Parsed<Type> {
        let (position, open) = (self.cursor.position(), self.cursor.peek());
        if open == b'%' {
            return self.named_type();
        }
        self.cursor.advance(1);
        if open == b'{' || (open == b'<' && self.cursor.eat(b'{')) {
            let mut fields = Vec::new();
            while self.cursor.next_item(b'}', fields.len())? {
                fields.push(self.ty()?);
            }
            if open == b'<' {
                self.cursor.expect(b'>')?;
            }
            return Ok(self
                .import
                .module
                .aggregates
                .checked(Aggregate::Struct { fields, packed: open == b'<' }, position)?);
        }
        if self.cursor.eat_word("vscale") {
            return unsupported(position, "a scalable vector");
        }
        let length = self.cursor.number()?;
        self.cursor.expect(b'x')?;
        let element = self.ty()?;
        self.cursor.expect(closing_bracket(open))?;
        Ok(match open {
            b'<' => self.import.vector_type(element, length, position)?,
            _ => self.import.module.aggregates.checked(Aggregate::Array { element, length }, position)?,
        })
    }

    fn named_type(&mut self) -> Parsed<Type> {
        let (position, name) = (self.cursor.position(), self.cursor.identifier(1)?);
        if self.cursor.peek() == b'*' || self.cursor.rest().starts_with(b"addrspace(") {
            // What a typed pointer points to does not matter, and may be the type that holds the pointer.
            return Ok(Type::I8);
        }
        if let Some(&ty) = self.cache.named_types.get(name) {
            return Ok(ty);
        }
        let Some(&start) = self.outline.types.get(name) else {
            return fail(position, format!("the type `%{name}` is not defined"));
        };
        let ty = self.at(start, Self::ty)?;
        self.cache.named_types.insert(name, ty);
        Ok(ty)
    }
}

fn is_foreign_type(word: &str) -> bool {
    matches!(word, "fp128" | "x86_fp80" | "ppc_fp128" | "x86_amx" | "token" | "metadata" | "label" | "target")
}
