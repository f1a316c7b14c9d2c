//! Instructions, other than calls and memory accesses.

use super::{Reader, unsupported};
use crate::ir::{Flags, FloatCondition, IntCondition, Opcode, Type, Value};
use crate::text::Parsed;
use smallvec::SmallVec;

/// How the operands of an operation that touches no memory are written.
#[derive(Clone, Copy)]
pub enum Form {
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
pub fn form_of(word: &str) -> Option<Form> {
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

impl Reader<'_, '_> {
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
                b"load" => self.load()?,
                b"store" => self.store()?,
                b"atomicrmw" => self.atomic()?,
                b"cmpxchg" => self.compare_exchange()?,
                b"fence" => self.fence()?,
                b"call" => return self.call(),
                b"tail" | b"musttail" | b"notail" => return self.cursor.expect_word("call").and_then(|()| self.call()),
                b"alloca" => self.alloca()?,
                b"phi" => self.flags().and_then(|_| self.phi())?,
                b"br" => self.branch()?,
                b"switch" => self.switch()?,
                b"ret" => self.ret()?,
                b"unreachable" => self.import.terminator(Opcode::Unreachable, &[]),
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

    /// Reads the metadata that ends an instruction.
    #[inline]
    pub(super) fn finish(&mut self, value: Option<Value>) -> Parsed<Option<Value>> {
        if self.cursor.peek() == b',' {
            self.attachments(value)?;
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
    pub(super) fn operation(&mut self, form: Form, flags: Flags) -> Parsed<Value> {
        let condition = if let Form::Compare(opcode) = form { self.condition(opcode)? } else { 0 };
        let ty = self.ty()?;
        if let Form::ElementPointer = form {
            return self.element_pointer(ty, flags);
        }
        let first = self.operand(ty)?;
        Ok(match form {
            Form::Unary(Opcode::Freeze) => self.import.freeze(first),
            Form::Unary(opcode) => self.import.arithmetic(opcode, flags, [first]),
            Form::Binary(opcode) | Form::Compare(opcode) => {
                self.cursor.expect(b',')?;
                let operands = [first, self.operand(ty)?];
                match form {
                    Form::Compare(_) => self.import.compare(opcode, condition, flags, operands),
                    _ => self.import.arithmetic(opcode, flags, operands),
                }
            }
            Form::Cast(opcode) => {
                self.cursor.expect_word("to")?;
                let result = self.ty()?;
                self.import.cast(opcode, flags, first, result)
            }
            Form::ExtractElement => self.next_operand().map(|index| self.import.extract_element(first, index))?,
            Form::Select | Form::InsertElement | Form::Shuffle => {
                let operands = [first, self.next_operand()?, self.next_operand()?];
                match form {
                    Form::Select => self.import.arithmetic(Opcode::Select, flags, operands),
                    Form::InsertElement => self.import.insert_element(operands),
                    _ => self.import.shuffle(operands)?,
                }
            }
            Form::ExtractValue => self.path().and_then(|path| self.import.extract_value(first, &path))?,
            Form::InsertValue => {
                let (field, path) = (self.next_operand()?, self.path()?);
                self.import.insert_value(first, field, &path)?
            }
            Form::ElementPointer => unreachable!("it was read above"),
        })
    }

    fn condition(&mut self, opcode: Opcode) -> Parsed<u64> {
        let start = self.cursor;
        let condition = match opcode {
            Opcode::ICmp => IntCondition::from_name(self.cursor.word()).map(|condition| condition as u64),
            _ => FloatCondition::from_name(self.cursor.word()).map(|condition| condition as u64),
        };
        condition.map_or_else(|| start.expected("a condition"), Ok)
    }

    /// The indices of a field of an aggregate.
    fn path(&mut self) -> Parsed<SmallVec<[u64; 4]>> {
        let mut path = SmallVec::new();
        while self.eat_comma_before_operand() {
            self.cursor.check_list(path.len())?;
            path.push(self.cursor.number()?);
        }
        Ok(path)
    }

    fn edge(&mut self) -> Parsed<()> {
        self.cursor.expect_word("label")?;
        let target = self.label()?;
        self.import.edge(target)
    }

    fn branch(&mut self) -> Parsed<Value> {
        if self.cursor.peek() == b'l' {
            self.edge()?;
            return Ok(self.import.terminator(Opcode::Jump, &[]));
        }
        let condition = self.typed_operand()?;
        for _ in 0..2 {
            self.cursor.expect(b',')?;
            self.edge()?;
        }
        Ok(self.import.terminator(Opcode::Branch, &[condition]))
    }

    fn switch(&mut self) -> Parsed<Value> {
        let first = self.import.stack.len();
        loop {
            let value = self.typed_operand()?;
            self.cursor.check_list(self.import.stack.len() - first)?;
            self.import.stack.push(value);
            self.cursor.expect(b',')?;
            self.edge()?;
            if self.import.stack.len() == first + 1 {
                self.cursor.expect(b'[')?;
            }
            if self.cursor.eat(b']') {
                return Ok(self.import.switch(first));
            }
        }
    }

    fn ret(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        let value = if ty == Type::VOID { None } else { Some(self.operand(ty)?) };
        Ok(self.import.terminator(Opcode::Return, value.as_slice()))
    }
}
