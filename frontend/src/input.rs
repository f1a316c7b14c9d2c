//! Tells what an input is, and hands it to its reader.

use crate::ir::Module;
use crate::llvm::{self, Encoded};
use crate::text::{Cursor, Extent, Parsed, blank_block_comments, fail};
use crate::{Diagnostic, Position, language, limits, verify};
use std::borrow::Cow;
use std::sync::Arc;

/// The contents of a file that may hold a module.
pub enum Input<'a> {
    /// `.ir` or `.ll`.
    Text(Cow<'a, str>),
    Bitcode(&'a [u8]),
}

/// LLVM IR, as text or bitcode, from which a module takes what it uses and does not define.
#[derive(Clone)]
pub struct Library {
    /// What messages call it.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl std::fmt::Debug for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name.fmt(f)
    }
}

/// Reads and verifies `.ir` or `.ll` text, to compile it. Of `.ll`, only kernels and what they use are looked at.
pub fn read(text: &str) -> Result<Module, Diagnostic> {
    Input::Text(text.into()).read(&[])
}

/// Reads and verifies every function, to analyse it. What gpuc cannot compile becomes a call where that is possible.
pub fn read_all(text: &str) -> Result<Module, Diagnostic> {
    Input::Text(text.into()).read_all(&[])
}

/// Says what else the file is, if it holds no module. Bytes that are not UTF-8, as in an old comment, are replaced.
pub fn decode(bytes: &[u8]) -> Result<Input<'_>, Diagnostic> {
    check_size(bytes.len())?;
    let problem = match bytes {
        _ if llvm::is_bitcode(bytes) => return Ok(Input::Bitcode(bytes)),
        [0x7f, b'E', b'L', b'F', ..] => "the input is an ELF object: gpuc compiles `.ir`, `.ll` and `.bc` files",
        [0x03, 0x02, 0x23, 0x07, ..] => "the input is SPIR-V: gpuc compiles `.ir`, `.ll` and `.bc` files",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the input is UTF-16 text: save it as UTF-8",
        _ if memchr::memchr(0, bytes).is_some() => {
            "the input is a binary file: gpuc compiles `.ir`, `.ll` and `.bc` files"
        }
        _ => {
            return Ok(Input::Text(
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed),
            ));
        }
    };
    Err(Diagnostic::new(Position::UNKNOWN, problem))
}

fn check_size(bytes: usize) -> Parsed<()> {
    limits::check(bytes, limits::TEXT_BYTES, "the size of the input in bytes", Position::UNKNOWN)
}

impl Input<'_> {
    /// What positions count in. Those in bitcode and in libraries lie beyond its end.
    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    /// As [`read`].
    pub fn read(&self, libraries: &[Library]) -> Result<Module, Diagnostic> {
        self.read_extent(libraries, Extent::Kernels)
    }

    /// As [`read_all`].
    pub fn read_all(&self, libraries: &[Library]) -> Result<Module, Diagnostic> {
        self.read_extent(libraries, Extent::Everything)
    }

    fn read_extent(&self, libraries: &[Library], extent: Extent) -> Result<Module, Diagnostic> {
        check_size(self.text().len())?;
        let text = blank_block_comments(self.text())?;
        let cursor = Cursor::new(&text);
        let module = match self {
            Self::Text(_) if cursor.at_end() => {
                return Err(Diagnostic::new(
                    Position::UNKNOWN,
                    "the input is empty: give it a kernel, as `.ir` or `.ll` text",
                ));
            }
            Self::Text(_) if cursor.peek_word() == "gpuc" => read_own_language(cursor, libraries)?,
            _ => self.read_llvm(cursor, libraries, extent)?,
        };
        verify(&module).map_err(|diagnostic| module.place(diagnostic))?;
        Ok(module)
    }

    fn read_llvm(&self, cursor: Cursor<'_>, libraries: &[Library], extent: Extent) -> Parsed<Module> {
        let bytes = libraries.iter().map(|library| library.bytes.len()).sum();
        limits::check(bytes, limits::TEXT_BYTES, "the size of the linked files in bytes", Position::UNKNOWN)?;
        // A text's positions are its offsets, so the libraries that are text follow a gap as long as the input.
        let (mut joined, mut ranges) = (String::new(), Vec::new());
        for library in libraries {
            let of_library =
                |error: &Diagnostic| Diagnostic::new(Position::UNKNOWN, format!("{error} (in {})", library.name));
            ranges.push(match decode(&library.bytes).map_err(|error| of_library(&error))? {
                Input::Bitcode(_) => None,
                Input::Text(text) => {
                    joined.push_str(&"\n".repeat(if joined.is_empty() { self.text().len() + 1 } else { 1 }));
                    let start = joined.len();
                    joined.push_str(
                        &blank_block_comments(text.trim_start_matches('\u{feff}'))
                            .map_err(|error| of_library(&error))?,
                    );
                    Some(start..joined.len())
                }
            });
        }
        let mut next = joined.len().max(self.text().len()) + 1;
        let main =
            if let Self::Bitcode(bytes) = self { Encoded::bitcode(bytes, &mut next) } else { Encoded::Text(cursor) };
        let linked = libraries.iter().zip(ranges.clone()).map(|(library, range)| match range {
            Some(range) => (&*library.name, Encoded::Text(Cursor::new(&joined[..range.end]).moved_to(range.start))),
            None => (&*library.name, Encoded::bitcode(&library.bytes, &mut next)),
        });
        llvm::read(main, &linked.collect::<Vec<_>>(), extent).map_err(|mut error| {
            let offset = error.position.offset().unwrap_or(usize::MAX);
            if let Some(range) = ranges.iter().flatten().find(|range| range.contains(&offset)) {
                let line = 1 + memchr::memchr_iter(b'\n', &joined.as_bytes()[range.start..offset]).count();
                error.message = format!("{}, line {line})", error.message.trim_end_matches(')'));
            }
            error
        })
    }
}

fn read_own_language(cursor: Cursor<'_>, libraries: &[Library]) -> Parsed<Module> {
    let module = language::read(cursor)?;
    match module.functions.values().find(|function| function.block_count() == 0 && !libraries.is_empty()) {
        Some(external) => {
            fail(external.position, "only LLVM IR can be linked: write this module with `--emit ll` first")
        }
        None => Ok(module),
    }
}
