//! The attributes of functions and of their arguments.

use super::Reader;
use super::outline::{keyword, skip_token};
use crate::ir::{Argument, Type};
use crate::llvm::import::{Keyword, Placement};
use crate::text::{Parsed, scalar_bits, unescaped};

impl<'a> Reader<'_, 'a> {
    /// Moves past a word, with its number or its bracket.
    pub(super) fn skip_attribute(&mut self) -> Parsed<()> {
        if self.cursor.peek() == b'"' {
            self.cursor.string()?;
            if self.cursor.eat(b'=') {
                self.cursor.string()?;
            }
        } else if matches!(self.cursor.word(), "align" | "cc") && self.cursor.peek().is_ascii_digit() {
            self.cursor.word();
        } else if self.cursor.peek() == b'(' {
            self.cursor.skip_brackets()?;
        }
        Ok(())
    }

    /// The `16` or `(16)` after `align`.
    pub(super) fn attribute_alignment(&mut self) -> Parsed<u64> {
        let is_bracketed = self.cursor.eat(b'(');
        let alignment = self.cursor.stated_alignment()?;
        if is_bracketed {
            self.cursor.expect(b')')?;
        }
        Ok(alignment)
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        let mut argument = Argument::new(self.ty()?);
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') && !self.at_operand() {
            let start = self.cursor;
            let keyword = match self.cursor.word() {
                "align" => Keyword::Alignment(self.attribute_alignment()?),
                "range" if matches!(argument.ty, Type::I32 | Type::I64) => {
                    self.cursor.expect(b'(')?;
                    self.ty()?;
                    let low = scalar_bits(&mut self.cursor, argument.ty)?;
                    self.cursor.expect(b',')?;
                    let end = scalar_bits(&mut self.cursor, argument.ty)?;
                    self.cursor.expect(b')')?;
                    Keyword::Range([low, end])
                }
                word @ ("byref" | "byval") => {
                    self.cursor.expect(b'(')?;
                    let ty = self.ty()?;
                    self.cursor.expect(b')')?;
                    Keyword::Typed(word, ty)
                }
                word => {
                    let name = if word.is_empty() { self.cursor.string()? } else { word };
                    self.cursor = start;
                    self.skip_attribute()?;
                    Keyword::Plain(name)
                }
            };
            self.import.argument_attribute(&mut argument, keyword, start.position())?;
        }
        Ok(argument)
    }

    /// Everything between `define` and the result's type.
    pub(super) fn function_prefix(&mut self) -> Parsed<()> {
        while !self.at_type() {
            self.import.prefix(keyword(&mut self.cursor.clone()), self.cursor.position())?;
            self.skip_attribute()?;
            // A declaration has its metadata first.
            while self.cursor.eat(b'!') {
                self.cursor.word();
            }
        }
        Ok(())
    }

    /// Takes a section, a comdat or a partition, if one comes next.
    pub(super) fn placement(&mut self) -> Parsed<Option<Placement<'a>>> {
        Ok(Some(if self.cursor.eat_word("section") {
            Placement::Section(unescaped(self.cursor.string()?))
        } else if self.cursor.eat_word("comdat") {
            if self.cursor.peek() == b'(' {
                self.cursor.skip_brackets()?;
            }
            Placement::Comdat
        } else if self.cursor.eat_word("partition") {
            Placement::Partition
        } else {
            return Ok(None);
        }))
    }

    /// Everything between the arguments and the body.
    pub(super) fn function_attributes(&mut self) -> Parsed<()> {
        while !self.cursor.eat(b'{') {
            if self.cursor.eat(b'#') {
                let number = self.cursor.number()?;
                // LLVM too takes a group that is not defined as an empty one.
                if let Some(start) = self.outline.attribute_group_at(number) {
                    self.at(start, Self::attribute_group)?;
                }
            } else if self.cursor.peek() == b'!' {
                self.symbol_metadata(None)?;
            } else if let (position, Some(placement)) = (self.cursor.position(), self.placement()?) {
                placement.apply(&mut self.import.body.function.attributes.linkage, position)?;
            } else {
                self.function_attribute()?;
            }
        }
        Ok(())
    }

    fn attribute_group(&mut self) -> Parsed<()> {
        while self.cursor.peek() != b'}' {
            self.function_attribute()?;
        }
        Ok(())
    }

    fn function_attribute(&mut self) -> Parsed<()> {
        let position = self.cursor.position();
        if self.cursor.peek() == b'"' {
            let key = self.cursor.string()?;
            let value = if self.cursor.eat(b'=') { self.cursor.string()? } else { "" };
            return self.import.string_attribute(position, key, value);
        }
        let keyword = match self.cursor.word() {
            "" => return self.cursor.expected("an attribute"),
            "denormal_fpenv" => return self.denormal_environment(),
            "align" => {
                self.cursor.eat(b'=');
                Keyword::Alignment(self.attribute_alignment()?)
            }
            word => Keyword::Plain(word),
        };
        self.import.function_attribute(keyword, position)?;
        if let Keyword::Plain("personality" | "prefix" | "prologue") = keyword {
            self.ty()?;
            self.cursor.eat(b'@');
            skip_token(&mut self.cursor, "a constant")?;
        }
        if self.cursor.peek() == b'(' {
            self.cursor.skip_brackets()?;
        } else if self.cursor.eat(b'=') {
            self.cursor.word();
        }
        Ok(())
    }

    /// The newer spelling of the denormal modes: `(ieee, float: preservesign|ieee)`.
    fn denormal_environment(&mut self) -> Parsed<()> {
        let start = self.cursor;
        self.cursor.skip_parentheses()?;
        let list = start.until(self.cursor)[1..].split(')').next().unwrap_or_default();
        list.split(',').try_for_each(|entry| {
            let (of_f32, modes) = entry.split_once(':').map_or((false, entry), |(_, modes)| (true, modes));
            self.import.denormal_modes(of_f32, modes.split_once('|').unwrap_or((modes, modes)), start.position())
        })
    }
}
