//! Errors and warnings as values, and their text for people.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gpuc_frontend::ir::Sources;
use gpuc_frontend::{Diagnostic, Position};
use std::fmt;

/// A message about a longer line gives its place alone.
pub(crate) const LONGEST_SHOWN_LINE: usize = 10_000;

/// Whose mistake an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is malformed, past a limit, or uses what is not supported.
    Input,
    /// The options name an unknown processor or attribute.
    Options,
    /// A bug in gpuc, found before it could produce wrong code.
    Internal,
}

/// A place in the input text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The whole line, without its ending.
    pub text: String,
}

/// Why a compilation failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Whose mistake it is.
    pub kind: ErrorKind,
    /// One sentence, without the location.
    pub message: String,
    /// None for bitcode, for a library and for a module that was built in memory, and where no one place is at fault.
    pub location: Option<Location>,
    position: Position,
}

/// Something that is legal, and nearly always a mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// One sentence, without the location.
    pub message: String,
    /// None for a module that was built in memory.
    pub location: Option<Location>,
}

/// Finds the lines of positions. It takes linear time in all if they come in order.
pub(crate) struct Locator<'a> {
    text: &'a [u8],
    /// The number and the start of the line that was found last.
    line: usize,
    start: usize,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        Self { text, line: 1, start: if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 } }
    }

    pub(crate) fn find(&mut self, position: Position) -> Option<Location> {
        let (text, offset) = (self.text, position.offset().filter(|&offset| offset <= self.text.len())?);
        if offset < self.start {
            *self = Self::new(text);
        }
        let from = self.start;
        for end in memchr::memchr2_iter(b'\n', b'\r', text.get(from..offset)?).map(|index| from + index) {
            self.line += usize::from(!text[end..].starts_with(b"\r\n"));
            self.start = end + 1;
        }
        let end = memchr::memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |length| offset + length);
        let column = 1 + String::from_utf8_lossy(&text[self.start..offset]).chars().count();
        Some(Location { line: self.line, column, text: String::from_utf8_lossy(&text[self.start..end]).into() })
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), location: None, position: Position::UNKNOWN }
    }

    pub(crate) fn internal(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format_args!("internal error, which is a bug in gpuc: {what}"))
    }

    /// `text` is what the diagnostic's position counts in.
    pub(crate) fn refusal(diagnostic: Diagnostic, text: &[u8]) -> Self {
        Self {
            kind: ErrorKind::Input,
            location: Locator::new(text).find(diagnostic.position),
            message: diagnostic.message,
            position: diagnostic.position,
        }
    }

    /// Names the function and the file in the message, if the error is in bitcode or in a library.
    pub(crate) fn placed(self, sources: Option<&Sources>) -> Self {
        let Some(sources) = sources else { return self };
        Self { message: sources.place(Diagnostic::new(self.position, self.message)).message, ..self }
    }

    /// The message with its line shown, as the command prints it. `path` is what to call the input.
    pub fn render(&self, path: &str, coloured: bool) -> String {
        render(Level::ERROR, &self.message, self.location.as_ref(), path, coloured)
    }
}

impl Warning {
    pub(crate) fn new(diagnostic: Diagnostic, sources: Option<&Sources>, locator: &mut Locator<'_>) -> Self {
        let diagnostic = match sources {
            Some(sources) => sources.place(diagnostic),
            None => diagnostic,
        };
        Self { location: locator.find(diagnostic.position), message: diagnostic.message }
    }

    /// See [`Error::render`].
    pub fn render(&self, path: &str, coloured: bool) -> String {
        render(Level::WARNING, &self.message, self.location.as_ref(), path, coloured)
    }
}

fn render(level: Level<'_>, message: &str, location: Option<&Location>, path: &str, coloured: bool) -> String {
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    let Some(Location { line, column, text }) = location else {
        return renderer
            .render(&[annotate_snippets::Group::with_title(level.primary_title(format!("{path}: {message}")))]);
    };
    if text.len() > LONGEST_SHOWN_LINE {
        return render(level, message, None, &format!("{path}:{line}:{column}"), coloured);
    }
    let start = text.char_indices().nth(column - 1).map_or(text.len(), |(start, _)| start);
    let end = text[start..].find([' ', '\t', ',', '(', ')']).map_or(text.len(), |length| start + length);
    let snippet =
        Snippet::source(text).line_start(*line).path(path).annotation(AnnotationKind::Primary.span(start..end));
    renderer.render(&[level.primary_title(message).element(snippet)])
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { line, column, .. }) = self.location {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
