//! Finds where each top-level thing starts, without reading it.

use crate::ir::FunctionKind;
use crate::llvm::import::{Exposure, Importer, Symbol, SymbolId, SymbolKind, convention_name};
use crate::text::{Cursor, Parsed, fail, unescaped};
use crate::{Position, limits};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap};
use rustc_hash::FxHashMap;

/// A small module has no more than this many things of each kind.
const USUAL_COUNT: usize = 48;

#[derive(Default)]
pub(super) struct Outline<'a> {
    symbols: FxHashMap<&'a str, SymbolId>,
    /// For each symbol: where a function starts and how long it is, or where the type of a variable or an alias starts.
    spans: Buffer<(Position, usize)>,
    first_symbol: usize,
    pub(super) types: FxHashMap<&'a str, Cursor<'a>>,
    attribute_groups: HashMap<u64, Position>,
    /// Where each node of metadata starts, or zero. Numbers that would leave it mostly empty are in `far_nodes`.
    nodes: Buffer<u32>,
    far_nodes: FxHashMap<u64, u32>,
    tuple_count: usize,
    text: Option<Cursor<'a>>,
    pub(super) named_metadata: FxHashMap<&'a str, Cursor<'a>>,
}

impl<'a> Outline<'a> {
    pub(super) fn scan(mut cursor: Cursor<'a>, import: &mut Importer<'a>) -> Parsed<Self> {
        let mut outline = Self { text: Some(cursor), ..Self::default() };
        import.symbols.reserve(USUAL_COUNT);
        outline.symbols.reserve(USUAL_COUNT);
        let mut may_continue = false;
        while !cursor.at_end() {
            let start = cursor;
            outline.check_size(start)?;
            if outline.assignment(&mut cursor, import)? {
                may_continue = true;
                continue;
            }
            cursor = start;
            match cursor.word() {
                "define" => outline.definition(&mut cursor, start, import)?,
                "declare" => {
                    let mut exposure = Exposure::default();
                    exposure.take(cursor.peek_word());
                    let name = function_name(&mut cursor)?;
                    outline.add_symbol(import, name, (SymbolKind::Declaration, exposure), start, (start, 0))?;
                    cursor = start;
                    cursor.skip_line();
                    may_continue = true;
                    continue;
                }
                "attributes" => outline.attribute_group(&mut cursor)?,
                "target" if let field @ ("triple" | "datalayout") = cursor.word() => {
                    cursor.expect(b'=')?;
                    let (position, text) = (cursor.position(), cursor.string()?);
                    if field == "triple" { import.triple(text, position) } else { import.data_layout(text, position) }?;
                }
                word @ ("target" | "source_filename" | "module" | "uselistorder" | "uselistorder_bb") => {
                    if word == "module" {
                        import.refuse(start.position(), "module-level assembly")?;
                    }
                    cursor = start;
                    cursor.skip_line();
                }
                "kernel" | "function" => {
                    return fail(start.position(), "an `.ir` file starts with its format version, `gpuc 1`");
                }
                _ if may_continue => {
                    cursor = start;
                    cursor.skip_line();
                    continue;
                }
                _ => return start.expected("LLVM IR, or `gpuc 1` at the start of an `.ir` file"),
            }
            may_continue = false;
        }
        outline.check_size(cursor)?;
        Ok(outline)
    }

    fn check_size(&self, cursor: Cursor<'a>) -> Parsed<()> {
        let definitions = self.types.len()
            + self.attribute_groups.len()
            + self.tuple_count
            + self.far_nodes.len()
            + self.named_metadata.len();
        let what = "the number of types, attribute groups and metadata tuples";
        limits::check(definitions, limits::DEFINITIONS, what, cursor.position())
    }

    fn add_node(&mut self, number: u64, start: Cursor<'a>) {
        let offset = start.position().offset().unwrap_or(0);
        if number > offset as u64 / 4 + 1024 {
            self.far_nodes.insert(number, offset as u32);
            return;
        }
        let length = self.nodes.len().max(number as usize + 1);
        self.nodes.resize(length, 0);
        self.nodes[number as usize] = offset as u32;
        self.tuple_count += usize::from(start.peek_second() == b'{');
    }

    pub(super) fn node(&self, number: u64) -> Option<Cursor<'a>> {
        let near = self.nodes.get(number as usize).filter(|&&offset| offset != 0);
        Some(self.text?.moved_to(*near.or_else(|| self.far_nodes.get(&number))? as usize))
    }

    pub(super) fn symbol_count(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn symbol(&self, name: &str, position: Position) -> Parsed<SymbolId> {
        self.symbols.get(name).map_or_else(|| fail(position, format!("`@{name}` is not defined")), |&id| Ok(id))
    }

    pub(super) fn span(&self, symbol: SymbolId) -> (Cursor<'a>, usize) {
        let (start, bytes) = self.spans[symbol.index() - self.first_symbol];
        (self.cursor_at(start), bytes)
    }

    fn cursor_at(&self, position: Position) -> Cursor<'a> {
        self.text.zip(position.offset()).map(|(text, offset)| text.moved_to(offset)).expect("it is a place in the text")
    }

    pub(super) fn attribute_group_at(&self, number: u64) -> Option<Cursor<'a>> {
        self.attribute_groups.get(&number).map(|&start| self.cursor_at(start))
    }

    fn add_symbol(
        &mut self,
        import: &mut Importer<'a>,
        name: &'a str,
        (kind, exposure): (SymbolKind, Exposure),
        start: Cursor<'a>,
        span: (Cursor<'a>, usize),
    ) -> Parsed<()> {
        let id = import.symbols.add(Symbol { name: unescaped(name), kind, exposure, position: start.position() })?;
        if self.symbols.insert(name, id).is_some() {
            return fail(start.position(), format!("`@{name}` is defined twice"));
        }
        self.first_symbol = id.index() - self.spans.len();
        self.spans.push((span.0.position(), span.1));
        Ok(())
    }

    /// Takes the first line of anything of the form `name = ...`, and says whether it was that.
    fn assignment(&mut self, cursor: &mut Cursor<'a>, import: &mut Importer<'a>) -> Parsed<bool> {
        let (start, sigil) = (*cursor, cursor.peek());
        if !matches!(sigil, b'!' | b'@' | b'%' | b'$' | b'^') {
            return Ok(false);
        }
        let number = if sigil == b'!' { cursor.eat_number(1) } else { None };
        let Ok(name) = (if number.is_some() { Ok("") } else { cursor.identifier(1) }) else { return Ok(false) };
        if !cursor.eat(b'=') {
            return Ok(false);
        }
        match (sigil, number) {
            (b'!', Some(number)) => {
                cursor.eat_word("distinct");
                self.add_node(number, *cursor);
            }
            (b'!', None) => _ = self.named_metadata.insert(name, *cursor),
            (b'@', _) => {
                let (start, header) = (*cursor, variable_header(cursor)?);
                self.add_symbol(import, name, header, start, (*cursor, 0))?;
            }
            (b'%', _) => {
                cursor.expect_word("type")?;
                self.types.insert(name, *cursor);
            }
            (b'$', _) if cursor.eat_word("comdat") => import.comdat(cursor.peek_word(), start.position())?,
            _ => {}
        }
        cursor.skip_line();
        Ok(true)
    }

    fn definition(&mut self, cursor: &mut Cursor<'a>, start: Cursor<'a>, import: &mut Importer<'a>) -> Parsed<()> {
        let (mut kind, mut exposure) = (FunctionKind::Subroutine, Exposure::default());
        while cursor.peek().is_ascii_lowercase() {
            let word = keyword(cursor);
            if !exposure.take(word) && import.function_kind(word, start.position())? == FunctionKind::Kernel {
                kind = FunctionKind::Kernel;
            }
        }
        let name = function_name(cursor)?;
        while cursor.peek() != b'{' {
            skip_token(cursor, "the function's body")?;
        }
        cursor.skip_brackets()?;
        let span = (start, start.until(*cursor).len());
        self.add_symbol(import, name, (SymbolKind::Function(kind), exposure), start, span)
    }

    fn attribute_group(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        cursor.expect(b'#')?;
        let number = cursor.number()?;
        cursor.expect(b'=')?;
        let start = *cursor;
        cursor.expect(b'{')?;
        self.attribute_groups.insert(number, cursor.position());
        match memchr::memchr(b'}', cursor.rest()) {
            Some(length) if matches!(cursor.rest().get(length + 1), None | Some(b'\n' | b'\r')) => {
                cursor.advance(length + 1);
                Ok(())
            }
            _ => {
                *cursor = start;
                cursor.skip_brackets()
            }
        }
    }
}

/// A word before a function's name. A calling convention that is written as a number gives its name.
pub(super) fn keyword<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let word = cursor.word();
    let number = match word.strip_prefix("cc") {
        Some("") => cursor.eat_number(0),
        digits => digits.and_then(|digits| digits.parse().ok()),
    };
    number.map_or(word, |number| convention_name(number))
}

/// Everything between the `=` and the type of a variable or an alias.
fn variable_header(cursor: &mut Cursor<'_>) -> Parsed<(SymbolKind, Exposure)> {
    let (mut exposure, mut space, mut is_written_by_host) = (Exposure::default(), 0, false);
    let kind = loop {
        let start = *cursor;
        match cursor.word() {
            "addrspace" => {
                cursor.expect(b'(')?;
                space = cursor.number()?;
                cursor.expect(b')')?;
            }
            "externally_initialized" => is_written_by_host = true,
            "thread_local" => break SymbolKind::Refused("thread_local"),
            "ifunc" => break SymbolKind::Refused("ifunc"),
            "alias" => break SymbolKind::Alias,
            word @ ("global" | "constant") => {
                break SymbolKind::Variable { space, is_read_only: word == "constant" && !is_written_by_host };
            }
            "" => return start.expected("`global` or `constant`"),
            word => _ = exposure.take(word),
        }
    };
    Ok((kind, exposure))
}

fn function_name<'a>(cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
    while cursor.peek() != b'@' {
        skip_token(cursor, "the function's name")?;
    }
    cursor.identifier(1)
}

/// Moves past a word, a string, a whole bracket or a sign, on the way to `goal`.
pub(super) fn skip_token(cursor: &mut Cursor<'_>, goal: &str) -> Parsed<()> {
    match cursor.peek() {
        b'"' => _ = cursor.string()?,
        b'(' | b'[' | b'{' => cursor.skip_brackets()?,
        b'!' if cursor.peek_second() == b'{' => {
            cursor.advance(1);
            cursor.skip_brackets()?;
        }
        b'!' | b'#' | b'%' | b'@' | b'=' | b'<' | b'>' | b'*' | b',' | b'+' => cursor.advance(1),
        _ if cursor.word().is_empty() => return cursor.expected(goal),
        _ => {}
    }
    Ok(())
}
