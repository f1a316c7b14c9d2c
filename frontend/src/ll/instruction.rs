//! Instructions, other than calls and memory accesses.

use super::{Reader, unsupported};
use crate::ir::{Access, Flags, FloatCondition, IntCondition, Node, Opcode, Type, Value};
use crate::text::{Parsed, fail};

/// How the operands of an operation that touches no memory are written.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Unary(Opcode),
    Binary(Opcode),
    Cast(Opcode),
    Compare(Opcode),
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    ElementPointer,
}

#[inline(always)]
pub(super) fn form_of(word: &str) -> Option<Form> {
    use Form::{Binary, Cast, Compare, Unary};
    Some(match word.as_bytes() {
        b"fneg" => Unary(Opcode::FNeg),
        b"freeze" => Unary(Opcode::Freeze),
        b"add" => Binary(Opcode::Add),
        b"sub" => Binary(Opcode::Sub),
        b"mul" => Binary(Opcode::Mul),
        b"udiv" => Binary(Opcode::UDiv),
        b"sdiv" => Binary(Opcode::SDiv),
        b"urem" => Binary(Opcode::URem),
        b"srem" => Binary(Opcode::SRem),
        b"and" => Binary(Opcode::And),
        b"or" => Binary(Opcode::Or),
        b"xor" => Binary(Opcode::Xor),
        b"shl" => Binary(Opcode::Shl),
        b"lshr" => Binary(Opcode::LShr),
        b"ashr" => Binary(Opcode::AShr),
        b"fadd" => Binary(Opcode::FAdd),
        b"fsub" => Binary(Opcode::FSub),
        b"fmul" => Binary(Opcode::FMul),
        b"fdiv" => Binary(Opcode::FDiv),
        b"frem" => Binary(Opcode::FRem),
        b"trunc" => Cast(Opcode::Trunc),
        b"zext" => Cast(Opcode::ZExt),
        b"sext" => Cast(Opcode::SExt),
        b"fptrunc" => Cast(Opcode::FpTrunc),
        b"fpext" => Cast(Opcode::FpExt),
        b"fptoui" => Cast(Opcode::FpToUi),
        b"fptosi" => Cast(Opcode::FpToSi),
        b"uitofp" => Cast(Opcode::UiToFp),
        b"sitofp" => Cast(Opcode::SiToFp),
        b"ptrtoint" | b"ptrtoaddr" => Cast(Opcode::PtrToInt),
        b"inttoptr" => Cast(Opcode::IntToPtr),
        b"bitcast" => Cast(Opcode::Bitcast),
        b"addrspacecast" => Cast(Opcode::AddressSpaceCast),
        b"icmp" => Compare(Opcode::ICmp),
        b"fcmp" => Compare(Opcode::FCmp),
        b"select" => Form::Select,
        b"extractelement" => Form::ExtractElement,
        b"insertelement" => Form::InsertElement,
        b"shufflevector" => Form::Shuffle,
        b"extractvalue" => Form::ExtractValue,
        b"insertvalue" => Form::InsertValue,
        b"getelementptr" => Form::ElementPointer,
        _ => return None,
    })
}

impl Reader<'_> {
    /// Gives the last instruction or parameter that was made, unless the instruction is a hint.
    pub(super) fn instruction(&mut self) -> Parsed<Option<Value>> {
        let start = self.cursor;
        let word = self.cursor.word();
        let value = match form_of(word) {
            Some(form) => {
                let flags = self.flags()?;
                Some(self.operation(form, flags)?)
            }
            None => Some(match word.as_bytes() {
                b"load" => return self.load().map(Some),
                b"store" => return self.store().map(Some),
                b"atomicrmw" => return self.atomic().map(Some),
                b"cmpxchg" => return self.compare_exchange().map(Some),
                b"fence" => return self.fence().map(Some),
                b"call" => return self.call(),
                b"tail" | b"musttail" | b"notail" => return self.cursor.expect_word("call").and_then(|()| self.call()),
                b"alloca" => self.alloca()?,
                b"phi" => self.flags().and_then(|_| self.phi())?,
                b"br" => self.branch()?,
                b"switch" => self.switch()?,
                b"ret" => self.ret()?,
                b"unreachable" => self.emit(Node::new(Opcode::Unreachable, Type::VOID), &[]),
                b"" if self.cursor.eat(b'#') => return self.debug_record().map(|()| None),
                b"invoke" | b"callbr" | b"indirectbr" | b"resume" | b"landingpad" | b"va_arg" | b"catchswitch"
                | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                    return unsupported(start.position(), format!("the instruction `{word}`"));
                }
                _ if matches!(self.cursor.peek(), b':' | b'}') => {
                    return start.expected("a terminator to end the block");
                }
                _ => return start.expected("an instruction"),
            }),
        };
        self.finish(value)
    }

    /// Reads the metadata of an instruction that is no access.
    #[inline]
    pub(super) fn finish(&mut self, value: Option<Value>) -> Parsed<Option<Value>> {
        if self.cursor.peek() == b',' {
            let mut flags = Flags::empty();
            self.attachments(&mut flags, &mut Access::aligned(1))?;
            if let Some(value) = value {
                self.body.function[value].flags |= flags;
            }
        }
        Ok(value)
    }

    fn debug_record(&mut self) -> Parsed<()> {
        self.cursor.word();
        self.cursor.skip_parentheses()
    }

    #[inline(always)]
    pub(super) fn flags(&mut self) -> Parsed<Flags> {
        // Most instructions have no flag, and go on with one of these types.
        if matches!([self.cursor.peek(), self.cursor.peek_second()], [b'i', b'0'..=b'9'] | [b'f', b'l'] | [b'<', _]) {
            return Ok(Flags::empty());
        }
        self.any_flags()
    }

    #[inline(never)]
    fn any_flags(&mut self) -> Parsed<Flags> {
        let (cursor, mut flags) = (&mut self.cursor, Flags::empty());
        loop {
            flags |= match cursor.peek() {
                b'n' if cursor.eat_word("nsw") => Flags::NO_SIGNED_WRAP,
                b'n' if cursor.eat_word("nuw") => Flags::NO_UNSIGNED_WRAP,
                b'n' if cursor.eat_word("nsz") => Flags::NO_SIGNED_ZEROS,
                b'n' if cursor.eat_word("nnan") => Flags::NO_NANS,
                b'n' if cursor.eat_word("ninf") => Flags::NO_INFINITIES,
                b'n' if cursor.eat_word("nneg") => Flags::NON_NEGATIVE,
                b'n' if cursor.eat_word("nusw") => Flags::NO_SIGNED_WRAP,
                b'i' if cursor.eat_word("inbounds") => Flags::NO_SIGNED_WRAP,
                b'i' if cursor.eat_word("inrange") => cursor.skip_parentheses().map(|()| Flags::empty())?,
                b'a' if cursor.eat_word("arcp") => Flags::RECIPROCAL,
                b'a' if cursor.eat_word("afn") => Flags::APPROXIMATE,
                b'r' if cursor.eat_word("reassoc") => Flags::REASSOCIATE,
                b'c' if cursor.eat_word("contract") => Flags::CONTRACT,
                b'f' if cursor.eat_word("fast") => Flags::FAST,
                b'e' if cursor.eat_word("exact") => Flags::EXACT,
                b'd' if cursor.eat_word("disjoint") => Flags::DISJOINT,
                b's' if cursor.eat_word("samesign") => Flags::empty(),
                _ => return Ok(flags),
            };
        }
    }

    #[inline]
    pub(super) fn with_float_flags(&self, flags: Flags, ty: Type) -> Flags {
        if ty.is_float() { flags | self.state.float_flags } else { flags }
    }

    #[inline]
    pub(super) fn operation(&mut self, form: Form, flags: Flags) -> Parsed<Value> {
        let condition = if let Form::Compare(opcode) = form { self.condition(opcode)? } else { 0 };
        let ty = self.ty()?;
        if let Form::ElementPointer = form {
            return self.element_pointer(ty, flags);
        }
        let first = self.operand(ty)?;
        let float_flags = self.with_float_flags(flags, ty);
        let (node, operands): (_, &[_]) = match form {
            Form::Unary(Opcode::Freeze) => (Node::new(Opcode::Freeze, ty), &[first]),
            Form::Unary(opcode) => (Node::new(opcode, ty).with_flags(float_flags), &[first]),
            Form::Binary(opcode) | Form::Compare(opcode) => {
                self.cursor.expect(b',')?;
                let result = if let Form::Compare(_) = form { ty.with_element(Type::I1) } else { ty };
                (
                    Node::new(opcode, result).with_flags(float_flags).with_immediate(condition),
                    &[first, self.operand(ty)?],
                )
            }
            Form::Cast(opcode) => {
                self.cursor.expect_word("to")?;
                (Node::new(opcode, self.ty()?).with_flags(flags), &[first])
            }
            Form::Select => {
                let (yes, no) = (self.next_operand()?, self.next_operand()?);
                let ty = self.type_of(yes);
                (Node::new(Opcode::Select, ty).with_flags(self.with_float_flags(flags, ty)), &[first, yes, no])
            }
            Form::ExtractElement => (Node::new(Opcode::ExtractElement, ty.element()), &[first, self.next_operand()?]),
            Form::InsertElement => {
                (Node::new(Opcode::InsertElement, ty), &[first, self.next_operand()?, self.next_operand()?])
            }
            Form::Shuffle => {
                let (second, mask) = (self.next_operand()?, self.next_operand()?);
                let result = ty.element().checked_vector(self.type_of(mask).length().into(), self.position)?;
                (Node::new(Opcode::Shuffle, result), &[first, second, mask])
            }
            Form::ExtractValue => return self.extract_value(first),
            Form::InsertValue => return self.next_operand().and_then(|field| self.insert_value(first, field)),
            Form::ElementPointer => unreachable!("it was read above"),
        };
        Ok(self.emit(node, operands))
    }

    fn condition(&mut self, opcode: Opcode) -> Parsed<u64> {
        let start = self.cursor;
        let condition = match opcode {
            Opcode::ICmp => IntCondition::from_name(self.cursor.word()).map(|condition| condition as u64),
            _ => FloatCondition::from_name(self.cursor.word()).map(|condition| condition as u64),
        };
        condition.map_or_else(|| start.expected("a condition"), Ok)
    }

    /// The next index of a path into an aggregate, with the type that it leads to.
    fn field_index(&mut self, aggregate: Value) -> Parsed<(u64, Type)> {
        self.cursor.expect(b',')?;
        let (position, index) = (self.cursor.position(), self.cursor.number()?);
        match self.module.aggregates.field(self.type_of(aggregate), index) {
            Some((ty, _)) => Ok((index, ty)),
            None => fail(position, "there is no such field"),
        }
    }

    fn path_goes_on(&self) -> bool {
        let mut after = self.cursor;
        after.eat(b',') && after.peek().is_ascii_digit()
    }

    fn extract_value(&mut self, mut value: Value) -> Parsed<Value> {
        loop {
            let (index, ty) = self.field_index(value)?;
            value = self.emit(Node::new(Opcode::ExtractField, ty).with_immediate(index), &[value]);
            if !self.path_goes_on() {
                return Ok(value);
            }
        }
    }

    fn insert_value(&mut self, aggregate: Value, mut field: Value) -> Parsed<Value> {
        let (index, ty) = self.field_index(aggregate)?;
        if self.path_goes_on() {
            let inner = self.emit(Node::new(Opcode::ExtractField, ty).with_immediate(index), &[aggregate]);
            field = self.insert_value(inner, field)?;
        }
        Ok(self
            .emit(Node::new(Opcode::InsertField, self.type_of(aggregate)).with_immediate(index), &[aggregate, field]))
    }

    fn edge(&mut self) -> Parsed<()> {
        self.cursor.expect_word("label")?;
        let target = self.label()?;
        self.body.add_edge(target, self.position)
    }

    fn branch(&mut self) -> Parsed<Value> {
        if self.cursor.peek() == b'l' {
            self.edge()?;
            return Ok(self.emit(Node::new(Opcode::Jump, Type::VOID), &[]));
        }
        let condition = self.typed_operand()?;
        for _ in 0..2 {
            self.cursor.expect(b',')?;
            self.edge()?;
        }
        Ok(self.emit(Node::new(Opcode::Branch, Type::VOID), &[condition]))
    }

    fn switch(&mut self) -> Parsed<Value> {
        let first = self.stack.len();
        loop {
            let value = self.typed_operand()?;
            self.cursor.check_list(self.stack.len() - first)?;
            self.stack.push(value);
            self.cursor.expect(b',')?;
            self.edge()?;
            if self.stack.len() == first + 1 {
                self.cursor.expect(b'[')?;
            }
            if self.cursor.eat(b']') {
                return Ok(self.emit_stacked(Node::new(Opcode::Switch, Type::VOID), first));
            }
        }
    }

    fn ret(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        let value = if ty == Type::VOID { None } else { Some(self.operand(ty)?) };
        Ok(self.emit(Node::new(Opcode::Return, Type::VOID), value.as_slice()))
    }
}
