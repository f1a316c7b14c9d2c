//! The container of bitcode: nested blocks of records, some of them abbreviated (LLVM's "Bitcode File Format").
//!
//! A [`Block`] is a small copyable place in the stream, so a function or a record can be skipped now and read later.

use super::damaged;
use crate::limits;
use crate::text::Parsed;
use gpuc_buffers::Buffer;
use std::ops::Range;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const SET_BLOCK_ID: u64 = 1;

/// LLVM's own stay far below both. Without them, a few bits could stand for any amount of work.
const MOST_FIELDS: u64 = 64;
const MOST_ABBREVIATIONS: usize = 128;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    /// In chunks of this width, whose top bit says that another follows.
    Variable(u32),
    Char6,
    /// Of the next field, which is the last.
    Array,
    Blob,
}

/// A run of items in one of the decoder's pools.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub id: u64,
    /// Of the next entry.
    pub bit: usize,
    pub end: usize,
    id_width: u32,
    abbreviations: Span,
}

impl Block {
    #[inline(always)]
    fn move_to(&mut self, bit: usize) -> Parsed<()> {
        self.bit = bit;
        if bit > self.end { damaged("a block ends too soon") } else { Ok(()) }
    }
}

pub(super) enum Entry {
    End,
    /// The outer block goes on after it.
    Block(Block),
    /// Its code. The operands are in the vector that was given.
    Record(u64),
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    fields: Buffer<Field>,
    /// Those of each block that has been entered are adjacent.
    abbreviations: Buffer<Span>,
    /// Those that every block of an id starts with.
    shared: Buffer<(u64, Span)>,
    /// Of the last record that had one.
    pub blob: &'a [u8],
}

/// What lies beyond the end reads as zeros, so that only each record's end needs a check.
struct Bits<'a> {
    bytes: &'a [u8],
    bit: usize,
}

impl Bits<'_> {
    /// At least the next 56 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.bit / 8;
        match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word) >> (self.bit % 8),
            None => peek_near_end(self.bytes, self.bit),
        }
    }

    /// Of at most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.bit += width as usize;
        value
    }

    #[inline(always)]
    fn variable(&mut self, width: u32) -> u64 {
        let (more, mut value, mut shift) = (1 << (width - 1), self.fixed(width), width - 1);
        if value < more {
            return value;
        }
        value -= more;
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    /// Reads numbers in 6-bit chunks. Most take one chunk or two, and the letters of a string go four at a time.
    #[inline(always)]
    fn numbers(&mut self, mut count: u64, numbers: &mut Vec<u64>) {
        const FOUR_PAIRS: u64 = 0o0001_0001_0001_0001;
        numbers.reserve(count as usize);
        while count > 0 {
            let word = self.peek();
            let pairs = word & (0o37 * FOUR_PAIRS) | (word & (0o37_00 * FOUR_PAIRS)) >> 1;
            if count >= 4 && word & (0o40_40 * FOUR_PAIRS) == 0o00_40 * FOUR_PAIRS {
                numbers.extend_from_slice(&[pairs & 0o7777, pairs >> 12 & 0o7777, pairs >> 24 & 0o7777, pairs >> 36]);
                (count, self.bit) = (count - 4, self.bit + 48);
                continue;
            }
            let number;
            (number, self.bit) = match (word & 0o40, word & 0o40_00) {
                (0, _) => (word & 0o37, self.bit + 6),
                (_, 0) => (pairs & 0o7777, self.bit + 12),
                _ => (self.variable(6), self.bit),
            };
            numbers.push(number);
            count -= 1;
        }
    }

    /// Moves past such numbers, nine chunks at a time.
    #[inline(always)]
    fn skip_numbers(&mut self, mut count: u64) {
        const EACH_CHUNK: u64 = 0o01_01_01_01_01_01_01_01_01;
        while count > 0 {
            let mut last_chunks = !self.peek() >> 5 & EACH_CHUNK;
            // The product has the sum of all chunks in its ninth.
            let ends = last_chunks.wrapping_mul(EACH_CHUNK) >> 48 & 0o77;
            if ends >= count {
                (1..count).for_each(|_| last_chunks &= last_chunks - 1);
                self.bit += last_chunks.trailing_zeros() as usize + 6;
                return;
            }
            (count, self.bit) = (count - ends, self.bit + 54);
        }
    }

    #[inline(always)]
    fn scalar(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    fn align(&mut self) {
        self.bit = self.bit.next_multiple_of(32);
    }

    /// Of a list whose items each take at least a bit.
    #[inline(always)]
    fn length(&mut self, end: usize) -> Parsed<u64> {
        match self.variable(6) {
            length if length > end.saturating_sub(self.bit) as u64 => damaged("a record is longer than its block"),
            length => Ok(length),
        }
    }
}

#[cold]
fn peek_near_end(bytes: &[u8], bit: usize) -> u64 {
    bytes.iter().skip(bit / 8).rfold(0, |high, &byte| high << 8 | u64::from(byte)) >> (bit % 8)
}

/// The lengths of the strings of metadata are a stream of their own.
pub(super) fn string_lengths(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let mut bits = Bits { bytes, bit: 0 };
    std::iter::from_fn(move || (bits.bit < 8 * bytes.len()).then(|| bits.variable(6)))
}

impl<'a> Stream<'a> {
    /// `bytes` start with the magic number. Gives the place after it.
    pub fn new(bytes: &'a [u8]) -> (Self, Block) {
        // Room for what LLVM defines in every file.
        let (fields, abbreviations, shared) =
            (Buffer::with_capacity(256), Buffer::with_capacity(64), Buffer::with_capacity(32));
        let top = Block { id: u64::MAX, bit: 32, end: 8 * bytes.len(), id_width: 2, abbreviations: Span::default() };
        (Self { bytes, fields, abbreviations, shared, blob: &[] }, top)
    }

    /// Makes a block that an entry gave ready to be read.
    pub fn enter(&mut self, mut block: Block) -> Parsed<Block> {
        let first = self.abbreviations.len();
        self.abbreviations.extend(self.shared.iter().filter(|(id, _)| *id == block.id).map(|&(_, fields)| fields));
        block.abbreviations = Span::new(first..self.abbreviations.len());
        self.check_size().map(|()| block)
    }

    fn check_size(&self) -> Parsed<()> {
        let size = self.abbreviations.len().max(self.fields.len());
        limits::check(size, limits::OPERANDS, "the size of the abbreviations", crate::Position::UNKNOWN)
    }

    /// Moves past the next record, and gives its first operand, or 0 if it has none.
    #[inline]
    pub fn skim(&mut self, block: &mut Block, operands: &mut Vec<u64>) -> Parsed<Option<u64>> {
        let mut bits = Bits { bytes: self.bytes, bit: block.bit };
        if bits.fixed(block.id_width) != UNABBREVIATED {
            return Ok(self.record(block, operands)?.map(|_| operands.first().copied().unwrap_or(0)));
        }
        let (_code, length) = (bits.variable(6), bits.length(block.end)?);
        let first = if length == 0 { 0 } else { bits.variable(6) };
        bits.skip_numbers(length.saturating_sub(1));
        block.move_to(bits.bit).map(|()| Some(first))
    }

    pub fn next(&mut self, block: &mut Block, operands: &mut Vec<u64>) -> Parsed<Entry> {
        let mut bits = Bits { bytes: self.bytes, bit: block.bit };
        operands.clear();
        let entry = loop {
            match bits.fixed(block.id_width) {
                END_BLOCK => break Entry::End,
                ENTER_BLOCK => break Entry::Block(skip_block(&mut bits)?),
                DEFINE_ABBREVIATION => self.add_abbreviation(&mut bits, block)?,
                UNABBREVIATED => {
                    let (code, length) = (bits.variable(6), bits.length(block.end)?);
                    check_length(length)?;
                    bits.numbers(length, operands);
                    break Entry::Record(code);
                }
                id => break Entry::Record(self.abbreviated(&mut bits, block, id - FIRST_ABBREVIATION, operands)?),
            }
        };
        block.move_to(bits.bit).map(|()| entry)
    }

    /// The next record's code. Blocks are skipped.
    pub fn record(&mut self, block: &mut Block, operands: &mut Vec<u64>) -> Parsed<Option<u64>> {
        loop {
            match self.next(block, operands)? {
                Entry::End => return Ok(None),
                Entry::Block(_) => {}
                Entry::Record(code) => return Ok(Some(code)),
            }
        }
    }

    #[inline(always)]
    fn abbreviated(&mut self, bits: &mut Bits<'a>, block: &Block, index: u64, operands: &mut Vec<u64>) -> Parsed<u64> {
        let Some(fields) = self.abbreviations[block.abbreviations.range()].get(index as usize) else {
            return damaged("a record has an abbreviation that is not defined");
        };
        let fields = &self.fields[fields.range()];
        let code = bits.scalar(fields[0]);
        for &field in &fields[1..] {
            match field {
                Field::Array => {
                    let (length, element) = (bits.length(block.end)?, fields[fields.len() - 1]);
                    check_length(length)?;
                    if let Field::Variable(6) = element {
                        bits.numbers(length, operands);
                        break;
                    }
                    for _ in 0..length {
                        operands.push(bits.scalar(element));
                    }
                    break;
                }
                Field::Blob => {
                    let length = bits.length(block.end)? as usize;
                    bits.align();
                    self.blob = self.bytes.get(bits.bit / 8..bits.bit / 8 + length).unwrap_or_default();
                    bits.bit += 8 * length;
                    bits.align();
                }
                _ => operands.push(bits.scalar(field)),
            }
        }
        Ok(code)
    }

    #[inline(never)]
    fn add_abbreviation(&mut self, bits: &mut Bits<'_>, block: &mut Block) -> Parsed<()> {
        let (fields, own) = (self.abbreviation(bits)?, block.abbreviations.range());
        if own.len() >= MOST_ABBREVIATIONS {
            return damaged("a block has too many abbreviations");
        }
        if own.end != self.abbreviations.len() {
            self.abbreviations.extend_from_within(own.clone());
        }
        self.abbreviations.push(fields);
        block.abbreviations = Span::new(self.abbreviations.len() - own.len() - 1..self.abbreviations.len());
        self.check_size()
    }

    fn abbreviation(&mut self, bits: &mut Bits<'_>) -> Parsed<Span> {
        let (first, count) = (self.fields.len(), bits.variable(5));
        for index in 0..count.min(MOST_FIELDS) {
            // A flag for a literal, or else an encoding in the three bits after it.
            let head = bits.peek();
            let encoding = (head & 1 == 0).then_some(head >> 1 & 7);
            bits.bit += if encoding.is_some() { 4 } else { 1 };
            self.fields.push(match encoding {
                None => Field::Literal(bits.variable(8)),
                Some(encoding @ (1 | 2)) => match bits.variable(5) {
                    0 => Field::Literal(0),
                    width @ 1..=32 if encoding == 1 => Field::Fixed(width as u32),
                    width @ 2..=32 => Field::Variable(width as u32),
                    _ => return damaged("an abbreviation has a field of an impossible width"),
                },
                Some(3) if index > 0 && index + 2 == count => Field::Array,
                Some(4) => Field::Char6,
                Some(5) if index > 0 && index + 1 == count => Field::Blob,
                _ => return damaged("an abbreviation has an impossible field"),
            });
        }
        match self.fields[first..] {
            [] | [.., Field::Array, Field::Literal(_) | Field::Blob] => damaged("an abbreviation has no data"),
            _ if count > MOST_FIELDS => damaged("an abbreviation has too many fields"),
            _ => Ok(Span::new(first..self.fields.len())),
        }
    }

    /// Reads the block that holds the abbreviations of others.
    pub fn read_block_info(&mut self, mut block: Block) -> Parsed<()> {
        let (mut subject, mut operands) = (None, Buffer::new());
        loop {
            let mut bits = Bits { bytes: self.bytes, bit: block.bit };
            if bits.fixed(block.id_width) == DEFINE_ABBREVIATION {
                let Some(id) = subject.filter(|_| self.shared.len() < MOST_ABBREVIATIONS) else {
                    return damaged("an abbreviation belongs to no block");
                };
                let fields = self.abbreviation(&mut bits)?;
                self.shared.push((id, fields));
                block.bit = bits.bit;
                continue;
            }
            match self.next(&mut block, &mut operands)? {
                Entry::End => return Ok(()),
                Entry::Record(SET_BLOCK_ID) => subject = operands.first().copied(),
                _ => {}
            }
        }
    }
}

#[inline(always)]
fn check_length(operands: u64) -> Parsed<()> {
    limits::check(operands, limits::OPERANDS as u64, "the length of a record", crate::Position::UNKNOWN)
}

fn skip_block(bits: &mut Bits<'_>) -> Parsed<Block> {
    let (id, id_width) = (bits.variable(8), bits.variable(4));
    bits.align();
    let (length, bit) = (32 * bits.fixed(32) as usize, bits.bit);
    bits.bit += length;
    if !(2..=32).contains(&id_width) {
        return damaged("a block has an impossible header");
    }
    Ok(Block { id, bit, end: bit + length, id_width: id_width as u32, abbreviations: Span::default() })
}
