//! The source lines that `!dbg` gives. Debug information that makes no sense is left out.

use super::Importer;
use crate::Position;
use crate::ir::{SourceFile, SourceLine};

/// A debugger could not open a longer path, and many files may share one.
const LONGEST_PATH: usize = 4096;
const MOST_FILES: usize = 10_000;

impl Importer<'_> {
    /// The number of a file. The formats of line tables end a name with a zero.
    pub fn source_file(&mut self, directory: &str, name: &str) -> Option<u32> {
        let is_proper = |text: &str| text.len() <= LONGEST_PATH && !text.contains('\0');
        if name.is_empty() || !is_proper(directory) || !is_proper(name) || self.file_numbers.len() >= MOST_FILES {
            return None;
        }
        let file = SourceFile { directory: directory.to_owned(), name: name.to_owned() };
        Some(*self.file_numbers.entry(file).or_insert_with_key(|file| {
            self.sources.files.push(file.clone());
            self.sources.files.len() as u32 - 1
        }))
    }

    #[inline]
    pub fn set_source_line(&mut self, position: Position, line: Option<SourceLine>) {
        // Tools keep a column in 16 bits, and LLVM too takes a greater one for unknown.
        let line = line.map(|line| SourceLine { column: if line.column >> 16 == 0 { line.column } else { 0 }, ..line });
        let lines = &mut self.sources.lines;
        if lines.last().is_none_or(|&(last, _)| last != position) {
            lines.extend(line.map(|line| (position, line)));
        }
    }
}
