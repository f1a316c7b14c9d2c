//! As much of the debug information as a table of lines needs.

use super::Reader;
use super::outline::skip_token;
use crate::Position;
use crate::ir::SourceLine;
use crate::text::{Cursor, Parsed, unescaped};

/// From a location to its scope, and from there to its file.
const STEPS_TO_FILE: u32 = 2;

/// The fields that matter, of a location, a scope or a file.
#[derive(Default)]
struct Fields<'a> {
    line: u32,
    column: u32,
    /// The numbers of nodes.
    scope: Option<u64>,
    file: Option<u64>,
    filename: &'a str,
    directory: &'a str,
}

impl<'a> Reader<'_, 'a> {
    /// Reads the node after `!dbg`: the location of an instruction, or the subprogram of a function.
    pub(super) fn debug_attachment(&mut self, position: Position) -> Parsed<()> {
        let start = self.cursor;
        let line = match self.node_number() {
            Some(number) => self.numbered_line(number, STEPS_TO_FILE),
            None => self.skip_node().map(|()| self.line(start, STEPS_TO_FILE))?,
        };
        self.import.set_source_line(position, line);
        Ok(())
    }

    #[inline]
    fn numbered_line(&mut self, number: u64, steps: u32) -> Option<SourceLine> {
        if let Some((_, line)) = self.cache.last_line.filter(|&(last, _)| last == number) {
            return line;
        }
        let line = self.cache.lines.get(&number).copied().unwrap_or_else(|| {
            let line = self.outline.node(number).and_then(|start| self.line(start, steps));
            self.cache.lines.insert(number, line);
            line
        });
        self.cache.last_line.insert((number, line)).1
    }

    /// A location has the file of its scope, and a scope that of its file. `steps` is how far that may lead.
    fn line(&mut self, start: Cursor<'a>, steps: u32) -> Option<SourceLine> {
        let Fields { line, column, scope, file, filename, directory } = fields(start).ok()?;
        let file = match file.or(scope) {
            Some(number) => self.numbered_line(number, steps.checked_sub(1)?)?.file,
            None => self.import.source_file(&unescaped(directory), &unescaped(filename))?,
        };
        Some(SourceLine { file, line, column })
    }
}

/// Of a node such as `!DILocation(line: 3, scope: !7)`.
fn fields(mut cursor: Cursor<'_>) -> Parsed<Fields<'_>> {
    let mut fields = Fields::default();
    cursor.expect(b'!')?;
    cursor.word();
    cursor.expect(b'(')?;
    loop {
        let name = cursor.word();
        cursor.expect(b':')?;
        match (name, cursor.peek()) {
            ("line", _) => fields.line = cursor.number()?,
            ("column", _) => fields.column = cursor.number()?,
            ("scope", b'!') => fields.scope = cursor.eat_number(1),
            ("file", b'!') => fields.file = cursor.eat_number(1),
            ("filename", _) => fields.filename = cursor.string()?,
            ("directory", _) => fields.directory = cursor.string()?,
            _ => {}
        }
        while !cursor.eat(b',') {
            if cursor.peek() == b')' {
                return Ok(fields);
            }
            if !cursor.eat(b'|') {
                skip_token(&mut cursor, "a field")?;
            }
        }
    }
}
