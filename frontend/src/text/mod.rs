//! What the readers and the printers of `.ir` and of LLVM IR share.

mod body;
mod comments;
mod cursor;
mod initializers;
mod literal;
mod name_map;
mod spelling;
mod strings;

pub(crate) use body::{Body, Label};
pub(crate) use comments::blank_block_comments;
pub(crate) use cursor::{Cursor, Parsed, closing_bracket, fail};
pub(crate) use initializers::Initializers;
pub(crate) use literal::{literal, narrow, scalar_bits};
pub(crate) use spelling::{Numbers, Spelling, integer, separated};
pub(crate) use strings::{escaped, plain_name, quoted, unescape, unescaped};

/// Which functions of a text are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Kernels,
    Everything,
}
