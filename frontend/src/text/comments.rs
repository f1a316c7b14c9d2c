//! Comments between `/*` and `*/`. They become spaces before the text is read, so that positions stay as they are
//! and the cursor need only know of `;`.

use super::{Parsed, fail};
use crate::Position;
use std::borrow::Cow;

pub(crate) fn blank_block_comments(text: &str) -> Parsed<Cow<'_, str>> {
    let bytes = text.as_bytes();
    if memchr::memmem::find(bytes, b"/*").is_none() {
        return Ok(text.into());
    }
    let (mut blanked, mut from) = (String::with_capacity(text.len()), 0);
    while let Some(start) = memchr::memchr3(b'/', b'"', b';', &bytes[from..]).map(|distance| from + distance) {
        let rest = &bytes[start + 1..];
        let skipped = match (bytes[start], rest.first()) {
            (b'"', _) => memchr::memchr(b'"', rest).map_or(rest.len(), |length| length + 1),
            (b';', _) => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            (_, Some(b'*')) => {
                let Some(length) = memchr::memmem::find(&rest[1..], b"*/") else {
                    return fail(Position::at(start as u32), "this comment has no end");
                };
                let blank = |&byte: &u8| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
                blanked.push_str(&text[blanked.len()..start]);
                blanked.extend(bytes[start..][..length + 4].iter().map(blank));
                length + 3
            }
            _ => 0,
        };
        from = start + 1 + skipped;
    }
    blanked.push_str(&text[blanked.len()..]);
    Ok(blanked.into())
}
