//! Decodes LLVM's text form.
//!
//! It first finds where each top-level thing starts, at the speed of a search. Functions and variables are read when
//! the importer asks for them, and types, attributes and metadata when something refers to them.

mod attributes;
mod call;
mod debug;
mod function;
mod instruction;
mod memory;
mod metadata;
mod operand;
mod outline;
mod types;
mod variable;

pub(super) use instruction::{Form, form_of};

use super::import::{Attachment, Callee, Decoder, Importer, Item, Mark, SymbolId};
use super::unsupported;
use crate::ir::{Global, SourceLine, Type, Value};
use crate::text::{Cursor, Parsed};
use crate::{Position, limits};
use gpuc_buffers::HashMap;
use outline::Outline;
use rustc_hash::FxHashMap;

pub(super) struct Text<'a> {
    outline: Outline<'a>,
    cache: Cache<'a>,
}

/// What has been looked up already.
#[derive(Default)]
struct Cache<'a> {
    callees: FxHashMap<&'a str, Callee>,
    named_types: FxHashMap<&'a str, Type>,
    marks: HashMap<(Attachment, u64), Mark>,
    /// Of each node of debug information.
    lines: HashMap<u64, Option<SourceLine>>,
    last_line: Option<(u64, Option<SourceLine>)>,
    reread_bytes: usize,
}

/// Reads one function, variable or list.
struct Reader<'r, 'a> {
    cursor: Cursor<'a>,
    import: &'r mut Importer<'a>,
    outline: &'r Outline<'a>,
    cache: &'r mut Cache<'a>,
    nesting: u32,
    /// The name of the next value or block that the text does not name.
    next_number: u32,
    /// Those of the function type that was read last.
    parameter_types: Option<Cursor<'a>>,
}

impl<'a> Text<'a> {
    pub(super) fn open(cursor: Cursor<'a>, importer: &mut Importer<'a>) -> Parsed<Self> {
        Ok(Self { outline: Outline::scan(cursor, importer)?, cache: Cache::default() })
    }

    fn reader<'r>(&'r mut self, import: &'r mut Importer<'a>, cursor: Cursor<'a>) -> Reader<'r, 'a> {
        Reader {
            cursor,
            import,
            outline: &self.outline,
            cache: &mut self.cache,
            nesting: 0,
            next_number: 0,
            parameter_types: None,
        }
    }
}

impl<'a> Decoder<'a> for Text<'a> {
    fn function(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<()> {
        let (start, bytes) = self.outline.span(symbol);
        self.reader(importer, start).function(symbol, bytes)
    }

    fn variable(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<Global> {
        self.reader(importer, self.outline.span(symbol).0).variable(symbol)
    }

    fn constant(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<(Type, Value)> {
        self.reader(importer, self.outline.span(symbol).0).initializer_or_aliasee()
    }

    fn named_metadata(&mut self, importer: &mut Importer<'a>, name: &str) -> Parsed<Option<(Position, Vec<Item<'a>>)>> {
        let Some(&start) = self.outline.named_metadata.get(name) else { return Ok(None) };
        Ok(Some((start.position(), self.reader(importer, start).node()?)))
    }
}

impl<'a> Reader<'_, 'a> {
    /// Reads something elsewhere in the text, and comes back.
    fn at<T>(&mut self, start: Cursor<'a>, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let here = std::mem::replace(&mut self.cursor, start);
        let result = read(self);
        self.cache.reread_bytes += start.rest().len().saturating_sub(self.cursor.rest().len());
        self.cursor = here;
        let what = "the size in bytes of the text that is referred to, counted for each use,";
        limits::check(self.cache.reread_bytes, limits::REREAD_BYTES, what, start.position())?;
        result
    }

    /// Bounds the reader's recursion.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        limits::check(self.nesting + 1, limits::NESTING, "this nesting", self.cursor.position())?;
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }
}
