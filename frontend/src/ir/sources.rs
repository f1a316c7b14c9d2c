//! Where positions come from, beyond the text of the input: bitcode, linked files, and the source that `!dbg` names.

use crate::{Diagnostic, Position};
use std::fmt::Write;

/// A place in the program that the input was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// An index of [`Sources::files`].
    pub file: u32,
    /// From 1, as is the column. Zero is unknown.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub directory: String,
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub(crate) files: Vec<SourceFile>,
    /// This and the next two are in the order of their positions.
    pub(crate) lines: Vec<(Position, SourceLine)>,
    /// Where each input starts that is not the main text, with its name if it was linked.
    pub(crate) inputs: Vec<(Position, Option<String>)>,
    /// Where the functions and variables of those inputs start.
    pub(crate) symbols: Vec<(Position, String)>,
}

fn last_up_to<T>(list: &[(Position, T)], position: Position) -> Option<&(Position, T)> {
    list[..list.partition_point(|&(start, _)| start <= position)].last().filter(|_| position != Position::UNKNOWN)
}

impl Sources {
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// Of the instruction or the function that is at a position.
    pub fn line(&self, position: Position) -> Option<SourceLine> {
        last_up_to(&self.lines, position).filter(|(found, _)| *found == position).map(|&(_, line)| line)
    }

    pub(crate) fn sort(&mut self) {
        self.inputs.sort_by_key(|&(position, _)| position);
        self.lines.sort_by_key(|&(position, _)| position);
        self.symbols.sort_by_key(|&(position, _)| position);
    }

    /// Says in the message where it belongs, if the main text has no line to show for it.
    pub fn place(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let Diagnostic { message, position, .. } = &mut diagnostic;
        let Some((start, file)) = last_up_to(&self.inputs, *position) else { return diagnostic };
        let symbol = last_up_to(&self.symbols, *position).filter(|(own, _)| own >= start).map(|(_, name)| name);
        let line = self.line(*position).filter(|line| line.line != 0);
        let _ = match (symbol, file) {
            (Some(symbol), Some(file)) => write!(message, " (in `@{symbol}` of {file}"),
            (Some(symbol), None) => write!(message, " (in `@{symbol}`"),
            (None, Some(file)) => write!(message, " (in {file}"),
            (None, None) => return diagnostic,
        };
        if let Some(SourceLine { file, line, column }) = line {
            let _ = write!(message, ", at {}:{line}:{column}", self.files[file as usize].name);
        }
        message.push(')');
        diagnostic
    }
}
