//! The `.ir` language, which `docs/language.md` describes: the whole IR, in a form that people can type.

mod print;
mod read;
mod words;

pub use print::{Printer, print, print_function};
pub(crate) use read::read;

/// The number after `gpuc` on the first line.
const FORMAT_VERSION: u32 = 1;
