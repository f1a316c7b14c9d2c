//! Decodes bitcode, as LLVM 17 and later write it.
//!
//! Opening a file reads its types, symbols, constants and metadata, and notes where its attributes and functions are.
//! Those are decoded when the importer asks. Operands are given to the importer in the order of the text form, so that
//! both forms of a module become the same IR.

mod attributes;
mod call;
mod codes;
mod constants;
mod function;
mod instruction;
mod metadata;
mod outline;
mod stream;
mod tables;
mod types;
mod variable;

use super::import::{Decoder, Importer, Item, SymbolId};
use crate::Position;
use crate::ir::{Global, Type, Value};
use crate::text::{Parsed, fail};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use stream::{Span, Stream};

const MAGIC: [u8; 4] = *b"BC\xc0\xde";
const WRAPPER_MAGIC: [u8; 4] = 0x0b17_c0deu32.to_le_bytes();

/// A position counts this many bits, which is the least that an instruction takes.
const BITS_IN_POSITION: usize = 4;

pub(crate) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&WRAPPER_MAGIC)
}

/// How many positions a file takes.
pub(super) fn positions(bytes: &[u8]) -> usize {
    8 * bytes.len() / BITS_IN_POSITION + 1
}

pub(super) struct Bitcode<'a> {
    stream: Stream<'a>,
    first_position: u32,
    /// The operands of the records that are kept.
    pool: Buffer<u64>,
    types: types::Types,
    attributes: attributes::Attributes,
    metadata: metadata::Metadata<'a>,
    /// The module's symbols and constants by their numbers, then the constants of the function that is being read.
    constants: Buffer<constants::Constant>,
    symbols: Buffer<outline::Definition>,
    first_symbol: usize,
    sections: Vec<String>,
    /// The address space of an `alloca` that names none.
    stack_space: u64,
    /// The blocks whose records are found when one is first asked for, in the order of `Table`.
    tables: [tables::Index; 4],
}

/// Decodes one function, variable or list.
struct Reader<'r, 'a> {
    file: &'r mut Bitcode<'a>,
    import: &'r mut Importer<'a>,
    /// The number of the first value that is not the module's.
    first_local: u64,
    /// The numbers of the function's constants, which lie between its arguments and its instructions.
    local_constants: std::ops::Range<u64>,
    next_value: u64,
    nesting: u32,
}

/// The operands of a record that are still to be read.
#[derive(Clone, Copy)]
struct Operands<'r>(&'r [u64]);

impl<'r> Operands<'r> {
    #[inline(always)]
    fn next(&mut self) -> Parsed<u64> {
        self.optional().map_or_else(|| damaged("a record is too short"), Ok)
    }

    #[inline(always)]
    fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn take(&mut self, count: u64) -> Parsed<&'r [u64]> {
        self.0.split_off(..count as usize).map_or_else(|| damaged("a record is too short"), Ok)
    }
}

/// A string that has a byte in each operand.
fn string(operands: &[u64]) -> String {
    let bytes = operands.iter().map(|&byte| byte as u8).collect();
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// As `string`, for one that is only looked at.
fn with_string<T>(operands: &[u64], look: impl FnOnce(&str) -> T) -> T {
    let mut room = [0; 64];
    let Some(bytes) = room.get_mut(..operands.len()) else { return look(&string(operands)) };
    bytes.iter_mut().zip(operands).for_each(|(byte, &operand)| *byte = operand as u8);
    match str::from_utf8(bytes) {
        Ok(text) => look(text),
        Err(_) => look(&String::from_utf8_lossy(bytes)),
    }
}

#[cold]
fn damaged<T>(what: impl std::fmt::Display) -> Parsed<T> {
    fail(Position::UNKNOWN, format!("the bitcode is damaged: {what}"))
}

impl<'a> Bitcode<'a> {
    fn position(&self, bit: usize) -> Position {
        Position::at(self.first_position + (bit / BITS_IN_POSITION) as u32)
    }

    fn keep(&mut self, operands: &[u64]) -> Parsed<Span> {
        let (start, end) = (self.pool.len(), self.pool.len() + operands.len());
        crate::limits::check(
            end,
            crate::limits::OPERANDS,
            "the size of the constants and metadata",
            Position::UNKNOWN,
        )?;
        self.pool.extend_from_slice(operands);
        Ok(Span::new(start..end))
    }

    fn definition(&self, symbol: SymbolId) -> outline::Definition {
        self.symbols[symbol.index() - self.first_symbol]
    }

    fn reader<'r>(&'r mut self, import: &'r mut Importer<'a>) -> Reader<'r, 'a> {
        let first_local = self.constants.len() as u64;
        Reader { file: self, import, first_local, local_constants: 0..0, next_value: first_local, nesting: 0 }
    }
}

impl<'a> Decoder<'a> for Bitcode<'a> {
    fn function(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<()> {
        let (pool, constants) = (self.pool.len(), self.constants.len());
        let result = self.reader(importer).function(symbol);
        self.pool.truncate(pool);
        self.constants.truncate(constants);
        self.metadata.end_function();
        result
    }

    fn variable(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<Global> {
        self.reader(importer).variable(symbol)
    }

    fn constant(&mut self, importer: &mut Importer<'a>, symbol: SymbolId) -> Parsed<(Type, Value)> {
        self.reader(importer).initializer_or_aliasee(symbol)
    }

    fn named_metadata(&mut self, importer: &mut Importer<'a>, name: &str) -> Parsed<Option<(Position, Vec<Item<'a>>)>> {
        let position = self.position(0);
        Ok(self.reader(importer).named_metadata(name)?.map(|nodes| (position, nodes)))
    }
}
