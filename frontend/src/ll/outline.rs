//! Finds where each top-level thing starts, without reading it.

use super::data_layout::check_data_layout;
use super::linkage::Exposure;
use super::unsupported;
use crate::ir::FunctionKind;
use crate::limits;
use crate::text::{Cursor, Extent, Parsed, fail};
use rustc_hash::FxHashMap;

/// A small module has no more than this many things of each kind.
const USUAL_COUNT: usize = 48;

#[derive(Clone, Copy)]
pub(super) enum Symbol<'a> {
    /// It starts at `define`.
    Function {
        kind: FunctionKind,
        exposure: Exposure,
        start: Cursor<'a>,
        bytes: usize,
    },
    Declaration,
    /// A variable or an alias, which starts after the `=`.
    Variable(Cursor<'a>),
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    /// In the order of the text.
    pub(super) symbols: Vec<(&'a str, Symbol<'a>)>,
    symbol_indices: FxHashMap<&'a str, usize>,
    pub(super) types: FxHashMap<&'a str, Cursor<'a>>,
    pub(super) attribute_groups: FxHashMap<u64, Cursor<'a>>,
    /// Only the plain tuples: debug information is never looked at.
    pub(super) metadata: FxHashMap<u64, Cursor<'a>>,
    pub(super) named_metadata: FxHashMap<&'a str, Cursor<'a>>,
    /// Newer triples name the processor.
    pub(super) processor: Option<String>,
}

impl<'a> Outline<'a> {
    pub(super) fn scan(mut cursor: Cursor<'a>, extent: Extent) -> Parsed<Self> {
        let mut outline = Self::default();
        outline.symbols.reserve(USUAL_COUNT);
        outline.symbol_indices.reserve(USUAL_COUNT);
        outline.attribute_groups.reserve(USUAL_COUNT);
        outline.metadata.reserve(USUAL_COUNT);
        let mut may_continue = false;
        while !cursor.at_end() {
            let start = cursor;
            outline.check_size(start)?;
            if outline.assignment(&mut cursor)? {
                may_continue = true;
                continue;
            }
            cursor = start;
            match cursor.word() {
                "define" => outline.definition(&mut cursor, start, extent)?,
                "declare" => {
                    let name = function_name(&mut cursor)?;
                    outline.add_symbol(name, Symbol::Declaration, start)?;
                    cursor = start;
                    cursor.skip_line();
                    may_continue = true;
                    continue;
                }
                "attributes" => outline.attribute_group(&mut cursor)?,
                "target" if cursor.eat_word("triple") => outline.triple(&mut cursor, extent)?,
                "target" if extent == Extent::Kernels && cursor.eat_word("datalayout") => {
                    cursor.expect(b'=')?;
                    let position = cursor.position();
                    check_data_layout(cursor.string()?, position)?;
                }
                "module" if extent == Extent::Kernels => return unsupported(start.position(), "module-level assembly"),
                "target" | "source_filename" | "module" | "uselistorder" | "uselistorder_bb" => {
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
        let definitions =
            self.types.len() + self.attribute_groups.len() + self.metadata.len() + self.named_metadata.len();
        let what = "the number of types, attribute groups and metadata tuples";
        limits::check(definitions, limits::DEFINITIONS, what, cursor.position())?;
        limits::check(self.symbols.len(), limits::SYMBOLS, "the number of functions and variables", cursor.position())
    }

    pub(super) fn symbol(&self, name: &str) -> Option<Symbol<'a>> {
        self.symbol_indices.get(name).map(|&index| self.symbols[index].1)
    }

    fn add_symbol(&mut self, name: &'a str, symbol: Symbol<'a>, start: Cursor<'a>) -> Parsed<()> {
        if self.symbol_indices.insert(name, self.symbols.len()).is_some() {
            return fail(start.position(), format!("`@{name}` is defined twice"));
        }
        self.symbols.push((name, symbol));
        Ok(())
    }

    /// Takes the first line of anything of the form `name = ...`, and says whether it was that.
    fn assignment(&mut self, cursor: &mut Cursor<'a>) -> Parsed<bool> {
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
                if cursor.peek_second() == b'{' {
                    self.metadata.insert(number, *cursor);
                }
            }
            (b'!', None) => _ = self.named_metadata.insert(name, *cursor),
            (b'@', _) => self.add_symbol(name, Symbol::Variable(*cursor), start)?,
            (b'%', _) => {
                cursor.expect_word("type")?;
                self.types.insert(name, *cursor);
            }
            (b'$', _) if cursor.eat_word("comdat") && cursor.peek_word() != "any" => {
                return unsupported(start.position(), format!("a comdat of the kind `{}`", cursor.peek_word()));
            }
            _ => {}
        }
        cursor.skip_line();
        Ok(true)
    }

    fn definition(&mut self, cursor: &mut Cursor<'a>, start: Cursor<'a>, extent: Extent) -> Parsed<()> {
        let (mut kind, mut exposure) = (FunctionKind::Subroutine, Exposure::default());
        while cursor.peek().is_ascii_lowercase() {
            match cursor.word() {
                "amdgpu_kernel" | "spir_kernel" | "cc91" | "cc76" => kind = FunctionKind::Kernel,
                "cc" if matches!(cursor.word(), "91" | "76") => kind = FunctionKind::Kernel,
                stage @ ("amdgpu_vs" | "amdgpu_gs" | "amdgpu_ps" | "amdgpu_cs" | "amdgpu_hs" | "amdgpu_es"
                | "amdgpu_ls")
                    if extent == Extent::Kernels =>
                {
                    return unsupported(start.position(), format!("the graphics stage `{stage}`"));
                }
                word => _ = exposure.take(word),
            }
        }
        let name = function_name(cursor)?;
        while cursor.peek() != b'{' {
            skip_token(cursor, "the function's body")?;
        }
        cursor.skip_brackets()?;
        self.add_symbol(name, Symbol::Function { kind, exposure, start, bytes: start.until(*cursor).len() }, start)
    }

    fn attribute_group(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        cursor.expect(b'#')?;
        let number = cursor.number()?;
        cursor.expect(b'=')?;
        let start = *cursor;
        cursor.expect(b'{')?;
        self.attribute_groups.insert(number, *cursor);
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

    fn triple(&mut self, cursor: &mut Cursor<'a>, extent: Extent) -> Parsed<()> {
        cursor.expect(b'=')?;
        let (position, triple) = (cursor.position(), cursor.string()?);
        let architecture = triple.split('-').next().unwrap_or_default();
        if let Some(version) = architecture.strip_prefix("amdgpu").filter(|version| version.contains('.')) {
            self.processor = Some(format!("gfx{}", version.replace('.', "")));
        }
        if extent == Extent::Kernels && !triple.is_empty() && !is_our_triple(triple) {
            let advice = "have the front end target `amdgcn-amd-amdhsa`";
            return fail(position, format!("this is LLVM IR for another target, `{triple}`: {advice}"));
        }
        Ok(())
    }
}

/// Whether a target triple means an AMD GPU under the HSA runtime.
pub fn is_our_triple(triple: &str) -> bool {
    let mut parts = triple.split('-');
    let is_amd_gpu = parts.next().is_some_and(|first| first == "amdgcn" || first.starts_with("amdgpu"));
    is_amd_gpu && !parts.any(|part| matches!(part, "amdpal" | "mesa3d"))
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
