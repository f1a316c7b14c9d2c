//! Errors that an input can cause, with the place in the text that caused them.

use std::fmt;

/// A byte offset into the source text. Lines and columns are worked out only when a message is shown. What comes from
/// bitcode or from a library has a position beyond the text, which [`Sources`](crate::ir::Sources) knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(u32);

impl Position {
    /// The position of what was built through the API and has no text.
    pub const UNKNOWN: Self = Self(u32::MAX);

    pub fn at(offset: u32) -> Self {
        Self(offset)
    }

    /// For what carries positions without knowing them. [`Self::at`] gives the position back.
    pub fn to_bits(self) -> u32 {
        self.0
    }

    pub fn offset(self) -> Option<usize> {
        (self != Self::UNKNOWN).then_some(self.0 as usize)
    }
}

impl Default for Position {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

/// Why an input is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub message: String,
    pub position: Position,
    /// The input is well formed, as far as is known.
    pub(crate) is_unsupported: bool,
}

impl Diagnostic {
    #[cold]
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        Self { message: message.into(), position, is_unsupported: false }
    }

    #[cold]
    pub(crate) fn unsupported(position: Position, construct: impl fmt::Display) -> Self {
        Self { message: format!("{construct} is not supported"), position, is_unsupported: true }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl From<Box<Self>> for Diagnostic {
    fn from(boxed: Box<Self>) -> Self {
        *boxed
    }
}

/// Such as "1 operand" or "2 operands".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
