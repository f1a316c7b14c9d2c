//! LLVM IR, in and out. `text` only decodes; `import` gives what is decoded its meaning.

mod import;
mod print;
mod text;

#[cfg(test)]
pub(crate) use import::intrinsic::is_specific_intrinsic;
pub use import::is_our_triple;
pub use print::print_ll;

use crate::Position;
use crate::ir::Module;
use crate::text::{Cursor, Extent, Parsed, fail};
use import::Importer;

pub(crate) fn read(cursor: Cursor<'_>, extent: Extent) -> Parsed<Module> {
    let mut importer = Importer::new(extent);
    let mut decoder = text::Text::open(cursor, &mut importer)?;
    importer.import(&mut decoder)
}

#[cold]
fn unsupported<T>(position: Position, construct: impl std::fmt::Display) -> Parsed<T> {
    fail(position, format!("{construct} is not supported"))
}
