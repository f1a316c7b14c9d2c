//! The words, numbers and integer expressions of one line.

use super::{Parsed, is_number};

/// How deep brackets and signs may nest.
const MAX_DEPTH: u32 = 32;
/// From the loosest binding to the tightest, as in LLVM's assembler.
const OPERATORS: [&[&str]; 3] = [&["+", "-"], &["|", "^", "&"], &["*", "/", "%", "<<", ">>"]];

/// It always stands at a token, or at the end.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line.trim_ascii() }
    }

    pub fn is_done(self) -> bool {
        self.rest.is_empty()
    }

    pub fn at(self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        taken
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.at(text) && !self.take(text.len()).is_empty()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn expected<T>(self, what: &str) -> Parsed<T> {
        match self.rest.split_ascii_whitespace().next() {
            Some(found) => Err(format!("expected {what}, but found `{found:.40}`")),
            None => Err(format!("expected {what} before the end of the line")),
        }
    }

    /// Letters, digits, `_` and `.`. It may be empty.
    pub fn word(&mut self) -> &'a str {
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
        self.take(self.rest.bytes().take_while(is_inside).count())
    }

    pub fn peek_word(mut self) -> &'a str {
        self.word()
    }

    /// Takes `name(`, if that comes next.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut after = *self;
        let is_there = after.eat(name) && after.eat("(");
        if is_there {
            *self = after;
        }
        is_there
    }

    /// Takes `name:`, if that comes next.
    pub fn label(&mut self) -> Option<&'a str> {
        let mut after = *self;
        let name = after.word();
        (!name.is_empty() && after.eat(":")).then(|| {
            *self = after;
            name
        })
    }

    pub fn at_label_use(self) -> bool {
        let word = self.peek_word();
        word.starts_with(|first: char| !first.is_ascii_digit()) || word.strip_suffix(['b', 'f']).is_some_and(is_number)
    }

    pub fn at_number(mut self) -> bool {
        self.eat("-");
        self.rest.starts_with(|first: char| first.is_ascii_digit() || "(~+".contains(first))
    }

    /// Takes a number with a point or an exponent, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let mut previous = b'e';
        let is_inside = |&byte: &u8| {
            let follows_e = std::mem::replace(&mut previous, byte).eq_ignore_ascii_case(&b'e');
            matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E') || follows_e && matches!(byte, b'+' | b'-')
        };
        let text = &self.rest[..self.rest.bytes().take_while(is_inside).count()];
        let value = text.contains(['.', 'e', 'E']).then(|| text.parse().ok())??;
        self.take(text.len());
        Some(value)
    }

    pub fn expression(&mut self) -> Parsed<i64> {
        self.binary(0, 0)
    }

    /// An expression with no operator outside brackets.
    pub fn term(&mut self) -> Parsed<i64> {
        self.unary(0)
    }

    /// An expression from 0 to `most`.
    pub fn bounded(&mut self, most: u32) -> Parsed<u32> {
        let value = self.expression()?;
        u32::try_from(value).ok().filter(|&it| it <= most).ok_or_else(|| format!("{value} is not from 0 to {most}"))
    }

    /// The index of one of `names`.
    pub fn choice(&mut self, names: &[&str]) -> Parsed<u32> {
        let start = *self;
        let word = self.word();
        let index = names.iter().position(|&name| name == word);
        index.map_or_else(|| start.expected(&format!("one of {}", names.join(", "))), |index| Ok(index as u32))
    }

    fn binary(&mut self, level: usize, depth: u32) -> Parsed<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1, depth)?;
            left = apply(operator, left, right).ok_or_else(|| format!("`{left} {operator} {right}` has no value"))?;
        }
        Ok(left)
    }

    fn unary(&mut self, depth: u32) -> Parsed<i64> {
        if depth == MAX_DEPTH {
            Err("the expression is nested too deeply".into())
        } else if self.eat("-") {
            self.unary(depth + 1).map(i64::wrapping_neg)
        } else if self.eat("~") {
            self.unary(depth + 1).map(|value| !value)
        } else if self.eat("+") {
            self.unary(depth + 1)
        } else if self.eat("(") {
            let value = self.binary(0, depth + 1)?;
            self.expect(")").map(|()| value)
        } else {
            self.integer()
        }
    }

    fn integer(&mut self) -> Parsed<i64> {
        let start = *self;
        let word = self.word();
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', ..] => (word, 8),
            _ => (word, 10),
        };
        u64::from_str_radix(digits, radix).map_or_else(|_| start.expected("an integer"), |bits| Ok(bits as i64))
    }
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    match operator {
        "+" => Some(left.wrapping_add(right)),
        "-" => Some(left.wrapping_sub(right)),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "&" => Some(left & right),
        "*" => Some(left.wrapping_mul(right)),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "<<" => left.checked_shl(right.try_into().ok()?),
        _ => (left as u64).checked_shr(right.try_into().ok()?).map(u64::cast_signed),
    }
}
