//! Calls.

use super::Reader;
use crate::ir::{AddressSpace, Type, Value};
use crate::llvm::import::{Call, Callee};
use crate::text::{Parsed, unescape, unescaped};

#[derive(Clone, Copy, PartialEq)]
enum Bundles {
    Skipped,
    Checked,
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn call(&mut self) -> Parsed<Option<Value>> {
        let flags = self.flags()?;
        while !self.at_type() {
            self.skip_attribute()?;
        }
        self.parameter_types = None;
        let result = if self.cursor.eat_word("token") { Type::VOID } else { self.ty()? };
        let mut call = Call::new(result, flags);
        if self.cursor.eat_word("asm") {
            let value = self.inline_assembly(&mut call)?;
            return self.finish(Some(value));
        }
        let parameter_types = self.parameter_types;
        let (name, callee) = self.callee()?;
        let value = if callee.takes_arguments() {
            if let (Some(types), Callee::Defined(_) | Callee::Indirect(_)) = (parameter_types, callee) {
                call.fixed = self.at(types, Self::fixed_parameter_count)?;
            }
            if call.needs_passing(callee) {
                self.described_arguments(&mut call)
            } else {
                self.call_arguments(&mut call)
            }?;
            Some(match callee {
                Callee::External => self.import.call(&unescaped(name), callee, &mut call)?,
                _ => self.import.call(name, callee, &mut call)?,
            })
        } else {
            self.cursor.skip_parentheses()?;
            self.call_attributes(Bundles::Skipped)?;
            self.import.call_without_arguments(callee, result)?
        };
        self.finish(value)
    }

    fn inline_assembly(&mut self, call: &mut Call<'a>) -> Parsed<Value> {
        let mut is_volatile = false;
        while self.cursor.peek().is_ascii_lowercase() {
            is_volatile |= self.cursor.word() == "sideeffect";
        }
        let code: Vec<u8> = unescape(self.cursor.string()?).collect();
        self.cursor.expect(b',')?;
        let constraints = unescaped(self.cursor.string()?);
        self.call_arguments(call)?;
        Ok(self.import.inline_assembly(&code, &constraints, is_volatile, call))
    }

    fn callee(&mut self) -> Parsed<(&'a str, Callee)> {
        let position = self.cursor.position();
        if self.cursor.peek() != b'@' {
            let address = self.operand(Type::pointer(AddressSpace::Flat))?;
            return Ok(("indirect", self.import.indirect_callee(address)));
        }
        let name = self.cursor.identifier(1)?;
        if let Some(&callee) = self.cache.callees.get(name) {
            return Ok((name, callee));
        }
        // An intrinsic need not be declared.
        let callee = match name.starts_with("llvm.") {
            true => self.import.intrinsic(name)?,
            false => self.import.callee(self.outline.symbol(name, position)?, position)?,
        };
        self.cache.callees.reserve(self.outline.symbol_count().saturating_sub(self.cache.callees.len()));
        self.cache.callees.insert(name, callee);
        Ok((name, callee))
    }

    fn call_arguments(&mut self, call: &mut Call<'a>) -> Parsed<()> {
        self.cursor.expect(b'(')?;
        while self.cursor.next_item(b')', call.arguments.len() + call.metadata.len())? {
            if self.cursor.peek() == b'm' && self.cursor.eat_word("metadata") {
                call.metadata.push(self.metadata()?);
                continue;
            }
            let ty = self.ty()?;
            while !self.at_operand() {
                if self.cursor.eat_word("align") {
                    call.set_alignment(call.arguments.len(), self.attribute_alignment()?);
                } else {
                    self.skip_attribute()?;
                }
            }
            call.arguments.push(self.operand(ty)?);
        }
        self.call_attributes(Bundles::Checked)
    }

    /// Nothing unless the list of types ends with `...`.
    fn fixed_parameter_count(&mut self) -> Parsed<Option<usize>> {
        self.cursor.expect(b'(')?;
        let mut count = 0;
        while self.cursor.next_item(b')', count)? {
            if self.cursor.eat_word("...") {
                return Ok(Some(count));
            }
            self.ty()?;
            count += 1;
        }
        Ok(None)
    }

    fn described_arguments(&mut self, call: &mut Call<'a>) -> Parsed<()> {
        self.cursor.expect(b'(')?;
        while self.cursor.next_item(b')', call.arguments.len())? {
            let argument = self.argument()?;
            call.arguments.push(self.operand(argument.ty)?);
            call.passing.push(argument);
        }
        self.call_attributes(Bundles::Checked)
    }

    fn operand_bundles(&mut self, bundles: Bundles) -> Parsed<()> {
        let (position, mut inside) = (self.cursor.position(), self.cursor);
        self.cursor.skip_brackets()?;
        inside.advance(1);
        while bundles == Bundles::Checked && inside.peek() == b'"' {
            self.import.operand_bundle(inside.string()?, position)?;
            inside.skip_parentheses()?;
            inside.eat(b',');
        }
        Ok(())
    }

    /// A call's own attributes are promises and hints.
    fn call_attributes(&mut self, bundles: Bundles) -> Parsed<()> {
        loop {
            match self.cursor.peek() {
                b'#' if self.cursor.eat_number(1).is_some() => {}
                b'[' => self.operand_bundles(bundles)?,
                b'a'..=b'z' | b'"' if !self.cursor.starts_line() => match self.cursor.peek_word() {
                    "ret" | "br" | "switch" | "unreachable" | "store" | "fence" | "call" | "tail" => return Ok(()),
                    _ => self.skip_attribute()?,
                },
                _ => return Ok(()),
            }
        }
    }
}
