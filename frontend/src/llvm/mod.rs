//! LLVM IR, in and out. `text` and `bitcode` only decode; `import` gives what they decode its meaning.

mod bitcode;
mod import;
mod print;
mod text;

pub(crate) use bitcode::is_bitcode;
#[cfg(test)]
pub(crate) use import::intrinsic::is_specific_intrinsic;
pub use import::is_our_triple;
pub use print::print_ll;

use crate::ir::Module;
use crate::text::{Cursor, Extent, Parsed};
use crate::{Diagnostic, Position};
use import::{Decoder, Importer};

/// A module that has not been looked at yet. The positions of no two overlap.
#[derive(Clone, Copy)]
pub(crate) enum Encoded<'a> {
    Text(Cursor<'a>),
    /// With its first position.
    Bitcode(&'a [u8], u32),
}

impl<'a> Encoded<'a> {
    /// Takes positions from `next` on.
    pub(crate) fn bitcode(bytes: &'a [u8], next: &mut usize) -> Self {
        let first = std::mem::replace(next, *next + bitcode::positions(bytes));
        Self::Bitcode(bytes, first as u32)
    }

    fn open(self, name: Option<&str>, importer: &mut Importer<'a>) -> Parsed<Box<dyn Decoder<'a> + 'a>> {
        Ok(match self {
            Self::Text(cursor) => {
                importer.begin_input(name, name.map(|_| cursor.position()));
                Box::new(text::Text::open(cursor, importer)?)
            }
            Self::Bitcode(bytes, first) => {
                importer.begin_input(name, Some(Position::at(first)));
                Box::new(bitcode::Bitcode::open(bytes, first, importer)?)
            }
        })
    }
}

/// Libraries are opened only if the module lacks something.
pub(crate) fn read<'a>(main: Encoded<'a>, libraries: &[(&str, Encoded<'a>)], extent: Extent) -> Parsed<Module> {
    let mut importer = Importer::new(extent);
    let mut import = || {
        let mut decoders = smallvec::SmallVec::<[_; 4]>::from_iter([main.open(None, &mut importer)?]);
        if !libraries.is_empty() && importer.symbols.any_may_be_linked() {
            for &(name, library) in libraries {
                decoders.push(library.open(Some(name), &mut importer)?);
            }
        }
        importer.import(&mut decoders)
    };
    let result = import();
    importer.finish(result)
}

#[cold]
fn unsupported<T>(position: Position, construct: impl std::fmt::Display) -> Parsed<T> {
    Err(Box::new(Diagnostic::unsupported(position, construct)))
}
