//! A place in a text. There are no tokens: a reader asks for what it expects, and the cursor then moves past white
//! space and comments, so that it always rests on the first byte of something.

use crate::ir::{Name, Type};
use crate::{Diagnostic, Position, limits};

/// The box keeps a result in registers.
pub(crate) type Parsed<T> = Result<T, Box<Diagnostic>>;

#[cold]
pub(crate) fn fail<T>(position: Position, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::new(position, message)))
}

const BYTE_ORDER_MARK: char = '\u{feff}';

pub(super) static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, offset: 0 };
        cursor.advance(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 });
        cursor
    }

    #[inline]
    pub(crate) fn position(&self) -> Position {
        Position::at(self.offset as u32)
    }

    /// At the first thing from an offset on.
    pub(crate) fn moved_to(mut self, offset: usize) -> Self {
        self.offset = offset;
        self.advance(0);
        self
    }

    /// The text from here up to a later cursor.
    pub(crate) fn until(&self, end: Self) -> &'a str {
        &self.text[self.offset..end.offset]
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    pub(crate) fn at_end(&self) -> bool {
        self.offset == self.text.len()
    }

    /// Zero at the end.
    #[inline]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.offset)
    }

    #[inline]
    pub(crate) fn peek_second(&self) -> u8 {
        self.byte(self.offset + 1)
    }

    #[inline]
    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    /// The next eight bytes as a little-endian number, or zero near the end of the text.
    #[inline(always)]
    fn peek_chunk(&self, skip: usize) -> u64 {
        Self { offset: self.offset + skip, ..*self }.peek_bytes().map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    fn peek_bytes<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.text.as_bytes().get(self.offset..)?.first_chunk()
    }

    /// Moves on by some bytes, then past white space and comments.
    #[inline(always)]
    pub(crate) fn advance(&mut self, bytes: usize) {
        let mut offset = self.offset + bytes;
        let mut next = self.byte(offset);
        if next == b' ' {
            offset += 1;
            next = self.byte(offset);
        }
        self.offset = offset;
        if !is_significant(next) {
            self.skip_blanks();
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        match self.peek_bytes() {
            Some(&[b'\n', b' ', b' ', next]) if is_significant(next) => self.offset += 3,
            _ => self.skip_any_blanks(),
        }
    }

    #[inline(never)]
    fn skip_any_blanks(&mut self) {
        let mut offset = self.offset;
        loop {
            match self.byte(offset) {
                b' ' | b'\n' | b'\t' | b'\r' => offset += 1,
                b';' => offset = self.line_end(offset),
                _ => break,
            }
        }
        self.offset = offset;
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    pub(crate) fn skip_line(&mut self) {
        self.offset = self.line_end(self.offset);
        self.skip_blanks();
    }

    pub(crate) fn starts_line(&self) -> bool {
        let before = self.text.as_bytes()[..self.offset].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        before.is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub(crate) fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.expected_byte(byte) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Parsed<()> {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    /// For a loop over a list: says whether an item follows, and takes the comma before it or the closing bracket.
    #[inline(always)]
    pub(crate) fn next_item(&mut self, close: u8, items_so_far: usize) -> Parsed<bool> {
        let goes_on = self.next_element(close, items_so_far == 0)?;
        self.check_list(items_so_far + usize::from(goes_on))?;
        Ok(goes_on)
    }

    #[inline]
    pub(crate) fn check_list(&self, items: usize) -> Parsed<()> {
        limits::check(items, limits::LIST_ITEMS, "the length of this list", self.position())
    }

    /// As `next_item`, for a list that may have any length.
    #[inline(always)]
    pub(crate) fn next_element(&mut self, close: u8, is_first: bool) -> Parsed<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if is_first || self.eat(b',') { Ok(true) } else { self.expected(&format!("`,` or `{}`", char::from(close))) }
    }

    #[inline(always)]
    fn word_end(&self, mut offset: usize) -> usize {
        let ends_word = |&byte: &u8| !IN_WORD[usize::from(byte)];
        // A search in a fixed number of bytes is unrolled, and checks no bounds.
        while let Some(bytes) = (Self { offset, ..*self }).peek_bytes::<16>() {
            match bytes.iter().position(ends_word) {
                Some(length) => return offset + length,
                None => offset += bytes.len(),
            }
        }
        let rest = &self.text.as_bytes()[offset..];
        offset + rest.iter().position(ends_word).unwrap_or(rest.len())
    }

    /// The letters, digits and `_.$-` that come next, if any.
    #[inline]
    pub(crate) fn peek_word(&self) -> &'a str {
        &self.text[self.offset..self.word_end(self.offset)]
    }

    #[inline]
    pub(crate) fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// As `peek_word`, with the plus signs that a float may have.
    #[inline]
    pub(crate) fn peek_numeral(&self) -> &'a str {
        let length = self.rest().iter().take_while(|&&byte| IN_WORD[usize::from(byte)] || byte == b'+').count();
        &self.text[self.offset..self.offset + length]
    }

    pub(crate) fn numeral(&mut self) -> &'a str {
        let numeral = self.peek_numeral();
        self.advance(numeral.len());
        numeral
    }

    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let found =
            self.rest().starts_with(word.as_bytes()) && !IN_WORD[usize::from(self.byte(self.offset + word.len()))];
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Takes exactly these bytes, for the usual spelling of something that has many.
    #[inline(always)]
    pub(crate) fn eat_bytes<const N: usize>(&mut self, bytes: &[u8; N]) -> bool {
        let found = self.peek_bytes() == Some(bytes);
        if found {
            self.advance(N);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    /// Takes a decimal number of up to 19 digits that starts `skip` bytes on, if there is one.
    #[inline(always)]
    pub(crate) fn eat_number(&mut self, skip: usize) -> Option<u64> {
        let chunk = self.peek_chunk(skip);
        let (value, length) = match chunk.to_le_bytes() {
            [digit @ b'0'..=b'9', next, ..] if !IN_WORD[usize::from(next)] => ((digit - b'0').into(), 1),
            _ => short_number(chunk).or_else(|| self.long_number(skip))?,
        };
        self.advance(skip + length);
        Some(value)
    }

    #[inline(never)]
    fn long_number(&self, skip: usize) -> Option<(u64, usize)> {
        let rest = self.rest().get(skip..)?;
        let digits = &rest[..rest.iter().take(19).take_while(|byte| byte.is_ascii_digit()).count()];
        let is_whole_word =
            !digits.is_empty() && rest.get(digits.len()).is_none_or(|&next| !IN_WORD[usize::from(next)]);
        is_whole_word
            .then(|| (digits.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0')), digits.len()))
    }

    #[inline(always)]
    pub(crate) fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let start = *self;
        match self.eat_number(0).map(T::try_from) {
            Some(Ok(number)) => Ok(number),
            _ if start.peek().is_ascii_digit() => {
                fail(start.position(), "this number is too large, or not a whole number")
            }
            _ => start.expected("a number"),
        }
    }

    pub(crate) fn signed_number(&mut self) -> Parsed<i64> {
        let is_negative = self.peek() == b'-';
        match self.eat_number(is_negative.into()) {
            Some(magnitude) => Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude } as i64),
            None => self.expected("a number"),
        }
    }

    /// The alignment of a variable or of an argument in memory, which decides where it lies.
    pub(crate) fn exact_alignment(&mut self) -> Parsed<u32> {
        let mut start = *self;
        limits::check(start.number::<u64>()?, limits::ALIGNMENT.into(), "this alignment", self.position())?;
        self.alignment()
    }

    /// A smaller promise is still true, and one above the limit is only ever made of a null pointer.
    #[inline]
    pub(crate) fn alignment(&mut self) -> Parsed<u32> {
        Ok(self.stated_alignment()?.min(limits::ALIGNMENT.into()) as u32)
    }

    pub(crate) fn stated_alignment(&mut self) -> Parsed<u64> {
        let position = self.position();
        match self.number::<u64>()? {
            bytes if bytes.is_power_of_two() => Ok(bytes),
            _ => fail(position, "an alignment must be a power of two"),
        }
    }

    /// What is between two quotes, still escaped.
    pub(crate) fn string(&mut self) -> Parsed<&'a str> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let start = self.offset + 1;
        let Some(length) = memchr::memchr(b'"', &self.rest()[1..]) else {
            return fail(self.position(), "this string has no end");
        };
        self.advance(length + 2);
        Ok(&self.text[start..start + length])
    }

    /// A word or a string that starts `skip` bytes on, after a sigil.
    #[inline]
    pub(crate) fn identifier(&mut self, skip: usize) -> Parsed<&'a str> {
        self.offset += skip;
        match self.word() {
            "" if self.peek() == b'"' => self.string(),
            "" => self.expected("a name"),
            word => Ok(word),
        }
    }

    /// As `identifier`, for the name of a value or a block.
    #[inline(always)]
    pub(crate) fn name(&mut self, skip: usize) -> Parsed<Name<'a>> {
        match short_number(self.peek_chunk(skip)) {
            Some((number, length)) => {
                self.advance(skip + length);
                Ok(Name::Number(number as u32))
            }
            None => self.long_name(skip),
        }
    }

    fn long_name(&mut self, skip: usize) -> Parsed<Name<'a>> {
        if self.byte(self.offset + skip).is_ascii_digit()
            && let Some((number, length)) = self.long_number(skip)
            && let Ok(number) = u32::try_from(number)
        {
            self.advance(skip + length);
            return Ok(Name::Number(number));
        }
        self.identifier(skip).map(Name::Text)
    }

    /// A type such as `i32`.
    #[inline(always)]
    pub(crate) fn int_type(&mut self) -> Parsed<Type> {
        if self.eat_word("i32") {
            Ok(Type::I32)
        } else if self.eat_word("i64") {
            Ok(Type::I64)
        } else {
            self.any_int_type()
        }
    }

    fn any_int_type(&mut self) -> Parsed<Type> {
        let position = self.position();
        match self.eat_number(1) {
            Some(bits) if (1..=Type::MAX_INT_BITS.into()).contains(&bits) => Ok(Type::int(bits as u32)),
            Some(_) => fail(position, format!("an integer has 1 to {} bits", Type::MAX_INT_BITS)),
            None => self.expected("a type"),
        }
    }

    pub(crate) fn skip_parentheses(&mut self) -> Parsed<()> {
        if self.peek() == b'(' { self.skip_brackets() } else { self.expected_byte(b'(') }
    }

    /// Moves from an opening bracket past its partner, at the speed of a search.
    pub(crate) fn skip_brackets(&mut self) -> Parsed<()> {
        let (open, position, bytes) = (self.peek(), self.position(), self.text.as_bytes());
        let close = closing_bracket(open);
        let (mut depth, mut from) = (0usize, self.offset);
        while let Some(distance) = memchr::memchr3(open, close, b'"', &bytes[from..]) {
            let found = from + distance;
            let comment_or_line =
                memchr::memrchr3(b';', b'\n', b'\r', &bytes[from..found]).map(|index| bytes[from + index]);
            from = found + 1;
            if comment_or_line == Some(b';') {
                from = self.line_end(found);
            } else if bytes[found] == b'"' {
                from = memchr::memchr(b'"', &bytes[from..]).map_or(bytes.len(), |length| from + length + 1);
            } else if bytes[found] == open {
                depth += 1;
            } else if depth > 1 {
                depth -= 1;
            } else {
                self.advance(from - self.offset);
                return Ok(());
            }
        }
        fail(position, format!("this `{}` is never closed", char::from(open)))
    }

    #[cold]
    pub(crate) fn expected<T>(&self, what: &str) -> Parsed<T> {
        if self.rest().starts_with(b"//") {
            return fail(self.position(), "a comment starts with `;`");
        }
        let found = match self.text[self.offset..].chars().next() {
            None => "the end of the input".to_owned(),
            Some(first) => {
                let second = self.offset + first.len_utf8();
                let has_tail = matches!(first, '%' | '@') || !self.peek_word().is_empty();
                let end = if has_tail { self.word_end(second).min(second + 40) } else { second };
                format!("`{}`", self.text[self.offset..end].escape_debug())
            }
        };
        fail(self.position(), format!("expected {what}, found {found}"))
    }
}

pub(crate) fn closing_bracket(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'<' => b'>',
        b'[' => b']',
        _ => b'}',
    }
}

/// Neither white space nor the start of a comment.
#[inline(always)]
fn is_significant(byte: u8) -> bool {
    byte > b' ' && byte != b';'
}

/// The value and the length of a word of one to seven digits at the start of eight bytes, found with no loop.
#[inline(always)]
fn short_number(bytes: u64) -> Option<(u64, usize)> {
    const EACH: u64 = u64::MAX / 255;
    let digits = bytes ^ (EACH * u64::from(b'0'));
    // The top bit of a byte that is above 9. A carry spoils only bytes after the first such.
    let others = (digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80);
    let bits = others.trailing_zeros() & !7;
    if bits == 0 || bits == 64 || IN_WORD[usize::from((bytes >> bits) as u8)] {
        return None;
    }
    let digits = digits << (64 - bits);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, bits as usize / 8))
}

#[cfg(test)]
mod tests {
    use super::Cursor;

    #[test]
    fn numbers_of_every_length_end_where_their_word_does() {
        for length in 1..=19 {
            let digits = &"9081726354900817263"[..length];
            for (rest, is_number) in [
                ("", true),
                (", 12345678", true),
                (":\u{e9}       ", true),
                ("/9999999", true),
                ("x       ", false),
                (".5      ", false),
            ] {
                let text = format!("%{digits}{rest}");
                let mut cursor = Cursor::new(&text);
                assert_eq!(cursor.eat_number(1), digits.parse().ok().filter(|_| is_number), "{text}");
                assert_eq!(cursor.rest(), if is_number { rest } else { &text }.as_bytes());
            }
        }
    }
}
