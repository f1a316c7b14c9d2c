//! Quotes and escapes, both ways.

use super::cursor::IN_WORD;
use std::borrow::Cow;
use std::fmt::{self, Display};

/// A name, in quotes if it needs them.
pub(crate) fn quoted(name: &str) -> Cow<'_, str> {
    let is_word = name.bytes().all(|byte| IN_WORD[usize::from(byte)]);
    if is_word && name.starts_with(|first: char| !first.is_ascii_digit() && first != '-') {
        name.into()
    } else {
        escaped(name.as_bytes()).to_string().into()
    }
}

/// Bytes as a string with its quotes.
pub(crate) fn escaped(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("\"")?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_str("\"")
    })
}

/// A name with its escapes undone.
#[inline]
pub(crate) fn unescaped(escaped: &str) -> Cow<'_, str> {
    if escaped.contains('\\') {
        String::from_utf8_lossy(&unescape(escaped).collect::<Vec<_>>()).into_owned().into()
    } else {
        escaped.into()
    }
}

pub(crate) fn plain_name(escaped: &str) -> String {
    unescaped(escaped).into_owned()
}

/// The bytes of a string, in which `\\` is a backslash and `\4F` is a byte in hexadecimal.
pub(crate) fn unescape(escaped: &str) -> impl Iterator<Item = u8> {
    let mut rest = escaped.as_bytes();
    std::iter::from_fn(move || {
        let digit = |index: usize| char::from(*rest.get(index)?).to_digit(16);
        let (byte, length) = match (*rest.first()?, digit(1), digit(2)) {
            (b'\\', Some(high), Some(low)) => ((high * 16 + low) as u8, 3),
            (b'\\', ..) if rest.get(1) == Some(&b'\\') => (b'\\', 2),
            (byte, ..) => (byte, 1),
        };
        rest = &rest[length..];
        Some(byte)
    })
}
