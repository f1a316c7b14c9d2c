//! The largest input that is accepted. Each limit is far above what real kernels need.

use crate::{Diagnostic, Position};

pub const TEXT_BYTES: usize = 256 << 20;
/// Instructions, parameters and constants together, in one module.
pub const VALUES: usize = 5_000_000;
/// In one function.
pub const BLOCKS: usize = 2_000_000;
/// Of types in types, and of constants in constants.
pub const NESTING: u32 = 128;
/// The types that one type names when it is written out in full.
pub const TYPE_PARTS: u64 = 1 << 20;
/// The scalars in one value of an aggregate type. A type that is only used in memory may have more.
pub const AGGREGATE_SCALARS: u64 = 1 << 16;
/// The bytes of all initializers that are not all zeros.
pub const INITIALIZER_BYTES: u64 = 128 << 20;
/// The bytes of one global variable.
pub const GLOBAL_BYTES: u64 = 1 << 30;
pub const ALIGNMENT: u32 = 1 << 16;

#[cold]
pub(crate) fn exceeded(position: Position, what: &str, limit: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(position, format!("{what} is over the limit of {limit}"))
}
