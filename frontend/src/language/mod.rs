//! The `.ir` language, which `docs/language.md` describes: the whole IR, in a form that people can type.

mod implied;
mod print;
mod words;

pub use print::{Printer, print, print_function};

/// The number after `gpuc` on the first line.
const FORMAT_VERSION: u32 = 1;
