//! A function's signature and blocks.

use super::Reader;
use crate::ir::{Name, Type, Value};
use crate::llvm::import::{SymbolId, SymbolKind};
use crate::text::{Label, Parsed, fail};

impl<'a> Reader<'_, 'a> {
    pub(super) fn function(&mut self, symbol: SymbolId, bytes: usize) -> Parsed<()> {
        self.import.begin_function(symbol, Type::VOID, bytes);
        self.function_prefix()?;
        self.import.body.function.result = self.ty()?;
        if self.cursor.peek() != b'@' {
            return self.cursor.expected("the function's name");
        }
        self.cursor.identifier(1)?;
        self.arguments()?;
        if self.import.symbols[symbol].kind == SymbolKind::Declaration {
            return Ok(());
        }
        self.function_attributes()?;
        self.import.end_attributes(symbol)?;
        self.blocks()
    }

    fn arguments(&mut self) -> Parsed<()> {
        self.cursor.expect(b'(')?;
        while self.cursor.next_item(b')', self.import.body.function.arguments.len())? {
            let position = self.cursor.position();
            if self.cursor.eat_word("...") {
                self.import.variable_arguments(position)?;
                return self.cursor.expect(b')');
            }
            let argument = self.argument()?;
            let parameter = self.import.argument(argument, position)?;
            let name = if self.cursor.peek() == b'%' { Some(self.cursor.name(1)?) } else { None };
            let name = self.name_or_number(name);
            self.import.body.define(name, parameter, position)?;
        }
        Ok(())
    }

    #[inline]
    fn name_or_number(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.wrapping_add(1);
        }
        name
    }

    fn blocks(&mut self) -> Parsed<()> {
        let mut block = self.import.body.function.entry();
        loop {
            let start = self.cursor;
            let label = self.cursor.name(0).ok().filter(|_| self.cursor.eat(b':'));
            if label.is_none() {
                self.cursor = start;
            }
            let name = self.name_or_number(label);
            self.import.body.begin_block(block, name, start.position())?;
            while !self.import.body.is_terminated() {
                self.statement()?;
            }
            while self.cursor.eat_word("uselistorder") {
                self.cursor.skip_line();
            }
            if self.cursor.eat(b'}') {
                return Ok(());
            }
            block = self.import.body.function.add_block();
        }
    }

    fn statement(&mut self) -> Parsed<()> {
        self.import.position = self.cursor.position();
        self.import.body.check_size(self.import.position)?;
        let mut name = None;
        if self.cursor.peek() == b'%' {
            name = Some(self.cursor.name(1)?);
            self.cursor.expect(b'=')?;
        }
        match self.instruction()? {
            Some(value) if self.import.body.function[value].ty != Type::VOID => {
                let name = self.name_or_number(name);
                self.import.body.define(name, value, self.import.position)
            }
            Some(_) if name.is_some() => fail(self.import.position, "this instruction has no result to name"),
            None if name.is_some() => {
                self.name_or_number(name);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn label(&mut self) -> Parsed<Label> {
        let position = self.cursor.position();
        if self.cursor.peek() != b'%' {
            return self.cursor.expected("the name of a block");
        }
        let name = self.cursor.name(1)?;
        self.import.body.label(name, position)
    }

    pub(super) fn phi(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.import.begin_phi()?;
        while self.cursor.eat(b'[') {
            let value = self.operand(ty)?;
            self.cursor.expect(b',')?;
            let label = self.label()?;
            self.cursor.expect(b']')?;
            self.import.add_phi_entry(value, label)?;
            self.eat_comma_before_operand();
        }
        Ok(self.import.end_phi(ty))
    }
}
