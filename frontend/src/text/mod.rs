//! What the two readers share, and the choice between them.

mod body;
mod comments;
mod cursor;
mod initializers;
mod literal;
mod spelling;
mod strings;

pub(crate) use body::{Body, Label};
pub(crate) use cursor::{Cursor, Parsed, closing_bracket, fail};
pub(crate) use initializers::Initializers;
pub(crate) use literal::{literal, narrow, scalar_bits};
pub(crate) use spelling::{Numbers, Spelling, integer, separated};
pub(crate) use strings::{escaped, plain_name, quoted, unescape, unescaped};

use crate::ir::Module;
use crate::{Diagnostic, Position, language, limits, llvm, verify};
use std::borrow::Cow;

/// Which functions of a text are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Kernels,
    Everything,
}

/// Reads and verifies `.ir` or `.ll` text, to compile it. Of `.ll`, only kernels and what they use are looked at.
pub fn read(text: &str) -> Result<Module, Diagnostic> {
    read_extent(text, Extent::Kernels)
}

/// Reads and verifies every function, to analyse it. What gpuc cannot compile becomes a call where that is possible.
pub fn read_all(text: &str) -> Result<Module, Diagnostic> {
    read_extent(text, Extent::Everything)
}

fn read_extent(text: &str, extent: Extent) -> Result<Module, Diagnostic> {
    check_size(text.len())?;
    let text = comments::blank_block_comments(text)?;
    let cursor = Cursor::new(&text);
    if cursor.at_end() {
        return Err(Diagnostic::new(Position::UNKNOWN, "the input is empty: give it a kernel, as `.ir` or `.ll` text"));
    }
    let module = if cursor.peek_word() == "gpuc" { language::read(cursor)? } else { llvm::read(cursor, extent)? };
    verify(&module)?;
    Ok(module)
}

fn check_size(bytes: usize) -> Result<(), Diagnostic> {
    Ok(limits::check(bytes, limits::TEXT_BYTES, "the size of the input in bytes", Position::UNKNOWN)?)
}

/// The text of a file, or what else the file is. Bytes that are not UTF-8, as in an old comment, are replaced.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    check_size(bytes.len())?;
    let problem = match bytes {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            "the input is LLVM bitcode: turn it into text with `llvm-dis`, or give clang `-S -emit-llvm`"
        }
        [0x7f, b'E', b'L', b'F', ..] => "the input is an ELF object: gpuc compiles `.ir` and `.ll` text",
        [0x03, 0x02, 0x23, 0x07, ..] => "the input is SPIR-V: gpuc compiles `.ir` and `.ll` text",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the input is UTF-16 text: save it as UTF-8",
        _ if memchr::memchr(0, bytes).is_some() => "the input is a binary file: gpuc compiles `.ir` and `.ll` text",
        _ => return Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)),
    };
    Err(Diagnostic::new(Position::UNKNOWN, problem))
}
