//! The largest input that is accepted. Each limit is far above what real kernels need, and low enough that an input
//! just below it takes no more than about 20 seconds and 2 GiB.

use crate::{Diagnostic, Position};

/// The size of the input.
pub const TEXT_BYTES: usize = 128 << 20;
/// The text that is read again wherever it is referred to, such as LLVM's attribute groups and metadata.
pub const REREAD_BYTES: usize = 128 << 20;
/// Instructions, parameters and constants together, in one module.
pub const VALUES: usize = 3_500_000;
/// The operands of instructions, constants and edges, in one module.
pub const OPERANDS: usize = 16_000_000;
/// In one function.
pub const BLOCKS: usize = 1_500_000;
/// In one function.
pub const EDGES: usize = 3_000_000;
/// In one function that is compiled, with all that is inlined into it. A larger one can still be read and analysed.
pub const COMPILED_EDGES: usize = 800_000;
/// The items of one list, such as the cases of a switch. An initializer may have more.
pub const LIST_ITEMS: usize = 1_500_000;
/// Functions and variables together, in one module.
pub const SYMBOLS: usize = 200_000;
/// The kernels of one module that is compiled.
pub const COMPILED_KERNELS: usize = 100_000;
/// LLVM's named types, attribute groups and metadata tuples together, in one module.
pub const DEFINITIONS: usize = 2_000_000;
/// Of types in types, and of constants in constants.
pub const NESTING: u32 = 128;
/// The types that one type names when it is written out in full, and those that a module's types name directly.
pub const TYPE_PARTS: u64 = 1 << 20;
/// The scalars in one value of an aggregate type. A type that is only used in memory may have more.
pub const AGGREGATE_SCALARS: u64 = 1 << 16;
/// The instructions, parameters and constants that inlining adds to a kernel.
pub const INLINED_VALUES: u64 = 2_000_000;
/// In the arguments and the result of a function that is not inlined.
pub const PASSED_SCALARS: u64 = 4096;
/// The scalars that a kernel's instructions take and give in values of more than 16, and the steps of its copies.
pub const PIECES: u64 = 16_000_000;
/// The instructions that splitting and expanding operations add to a kernel.
pub const EXPANDED_VALUES: usize = 2_000_000;
/// The instructions that a module's functions have after inlining and after expansion, those that are then dropped included.
pub const BUILT_VALUES: usize = 16_000_000;
/// In one module. Within a function, eight blocks or arguments of edges count as one more.
pub const MACHINE_INSTRUCTIONS: usize = 4_500_000;
/// The instructions that the `strict.wwm`s of a function depend on, each counted for every one that does.
pub const WHOLE_WAVE_VALUES: usize = 1_000_000;
/// The blocks that an analysis lists as text or JSON, each counted for every cycle that holds it.
pub const LISTED_BLOCKS: usize = 20_000_000;
/// The bytes of all initializers that are not all zeros.
pub const INITIALIZER_BYTES: u64 = 128 << 20;
/// The bytes of one global variable.
pub const GLOBAL_BYTES: u64 = 1 << 30;
/// A larger alignment in a text is read as this one.
pub const ALIGNMENT: u32 = 1 << 16;

#[inline]
#[doc(hidden)]
pub fn check<T>(amount: T, limit: T, what: &str, position: Position) -> Result<(), Box<Diagnostic>>
where
    T: Ord + std::fmt::Display,
{
    if amount > limit { Err(exceeded(position, what, limit)) } else { Ok(()) }
}

#[cold]
fn exceeded(position: Position, what: &str, limit: impl std::fmt::Display) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(position, format!("{what} is over the limit of {limit}")))
}
