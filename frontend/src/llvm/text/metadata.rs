//! Metadata. Only the tuples that the importer has a use for are read.

use super::Reader;
use crate::ir::{Global, Value};
use crate::llvm::import::{Attachment, Importer, Item, Mark};
use crate::text::{Parsed, scalar_bits, unescaped};

impl<'a> Reader<'_, 'a> {
    /// The `, !name !node` pairs that end an instruction, which gave `value`.
    #[inline(never)]
    pub(super) fn attachments(&mut self, value: Option<Value>) -> Parsed<()> {
        while self.cursor.eat(b',') {
            if self.cursor.peek() != b'!' {
                return self.cursor.expected("metadata or the end of the instruction");
            }
            if self.cursor.eat_word("!dbg") {
                self.debug_attachment(self.import.position)?;
                continue;
            }
            match (Attachment::named(self.cursor.identifier(1)?), value) {
                (Some(attachment), Some(value)) => {
                    let mark = self.mark(attachment)?;
                    self.import.mark(value, mark);
                }
                _ => self.skip_node()?,
            }
        }
        Ok(())
    }

    fn mark(&mut self, attachment: Attachment) -> Parsed<Mark> {
        if let Attachment::Plain(mark) = attachment {
            return self.skip_node().map(|()| mark);
        }
        let start = self.cursor;
        let number = self.node_number();
        if let Some(&mark) = number.and_then(|number| self.cache.marks.get(&(attachment, number))) {
            return Ok(mark);
        }
        self.cursor = start;
        let mark = attachment.mark(&self.node()?);
        self.cache.marks.extend(number.map(|number| ((attachment, number), mark)));
        Ok(mark)
    }

    /// Takes a name such as `!7`, if one comes next.
    #[inline(always)]
    pub(super) fn node_number(&mut self) -> Option<u64> {
        if self.cursor.peek() == b'!' { self.cursor.eat_number(1) } else { None }
    }

    #[inline]
    pub(super) fn skip_node(&mut self) -> Parsed<()> {
        if self.cursor.peek() != b'!' {
            return self.cursor.expected("a metadata node");
        }
        if self.cursor.eat_number(1).is_none() {
            self.cursor.advance(1);
            self.cursor.word();
            if !matches!(self.cursor.peek(), b'{' | b'(') {
                return self.cursor.expected("a metadata node");
            }
            self.cursor.skip_brackets()?;
        }
        Ok(())
    }

    /// A `!name !node` pair of a variable, or else of the function that is being read.
    pub(super) fn symbol_metadata(&mut self, variable: Option<&mut Global>) -> Parsed<()> {
        let (position, name) = (self.cursor.position(), self.cursor.identifier(1)?);
        if name == "dbg" && variable.is_none() {
            return self.debug_attachment(self.import.body.function.position);
        }
        if !Importer::obeys_metadata(name) {
            return self.skip_node();
        }
        let node = self.node()?;
        match variable {
            Some(global) => self.import.variable_metadata(global, name, &node, position),
            None => self.import.function_metadata(name, node, position),
        }
    }

    /// The items of `!7` or of `!{...}`.
    pub(super) fn node(&mut self) -> Parsed<Vec<Item<'a>>> {
        Ok(if let Item::Tuple(items) = self.metadata()? { items } else { Vec::new() })
    }

    pub(super) fn metadata(&mut self) -> Parsed<Item<'a>> {
        self.item(Item::LEVELS)
    }

    fn tuple(&mut self, levels: u32) -> Parsed<Item<'a>> {
        self.cursor.expect(b'!')?;
        self.cursor.expect(b'{')?;
        let mut items = Vec::with_capacity(8);
        while self.cursor.next_item(b'}', items.len())? {
            items.push(self.item(levels - 1)?);
        }
        self.import.count_items(items.len(), self.cursor.position())?;
        Ok(Item::Tuple(items))
    }

    fn item(&mut self, levels: u32) -> Parsed<Item<'a>> {
        if self.cursor.peek() == b'!' {
            return match self.cursor.peek_second() {
                b'"' => Ok(Item::Text(unescaped(self.cursor.identifier(1)?))),
                b'{' if levels > 0 => self.tuple(levels),
                _ if let Some(number) = self.cursor.eat_number(1) => match self.outline.node(number) {
                    Some(start) if levels > 0 && start.peek_second() == b'{' => {
                        self.at(start, |reader| reader.tuple(levels))
                    }
                    _ => Ok(Item::Other),
                },
                _ => self.skip_node().map(|()| Item::Other),
            };
        }
        if matches!(self.cursor.peek_word(), "i1" | "i8" | "i16" | "i32" | "i64" | "float") {
            let ty = self.ty()?;
            if let Ok(bits) = scalar_bits(&mut self.cursor, ty) {
                return Ok(Item::number_of(ty, bits));
            }
        }
        while !matches!(self.cursor.peek(), b',' | b'}' | b')') {
            super::outline::skip_token(&mut self.cursor, "metadata")?;
        }
        Ok(Item::Other)
    }
}
