//! The names of values and blocks, kept without an allocation for each.

use gpuc_buffers::{Buffer, Reused};
use std::fmt;

/// A name as the text gave it, without `%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Name<'a> {
    Number(u32),
    Text(&'a str),
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Zero for no name, a number with the top bit set, or else one more than an index of [`Names::ends`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NameId(u32);

const NUMBERED: u32 = 1 << 31;

#[derive(Clone, Default)]
pub(super) struct Names {
    text: Reused<String>,
    ends: Buffer<usize>,
}

impl Names {
    #[inline(always)]
    pub(super) fn add(&mut self, name: Name<'_>) -> NameId {
        match name {
            Name::Number(number) if number < NUMBERED => NameId(NUMBERED | number),
            Name::Number(number) => self.add_text(&number.to_string()),
            Name::Text(text) => self.add_text(text),
        }
    }

    fn add_text(&mut self, text: &str) -> NameId {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        NameId(self.ends.len() as u32)
    }

    pub(super) fn get(&self, NameId(id): NameId) -> Option<Name<'_>> {
        if id >= NUMBERED {
            return Some(Name::Number(id - NUMBERED));
        }
        let index = (id as usize).checked_sub(1)?;
        let end = *self.ends.get(index)?;
        Some(Name::Text(&self.text[self.ends[..index].last().copied().unwrap_or(0)..end]))
    }
}
