//! Errors and warnings as values, and their text for people.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gpuc_frontend::{Diagnostic, Position};
use std::fmt;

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
    /// None for a module that was built in memory, and where no one place is at fault.
    pub location: Option<Location>,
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

impl Location {
    pub(crate) fn find(text: &[u8], position: Position) -> Option<Self> {
        let (before, after) = text.split_at_checked(position.offset()?)?;
        let start = before.rsplit(|&byte| byte == b'\n').next()?;
        let start = String::from_utf8_lossy(start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start));
        let rest = String::from_utf8_lossy(after.split(|byte| b"\r\n".contains(byte)).next()?);
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        Some(Self { line, column: 1 + start.chars().count(), text: (start + rest).into() })
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), location: None }
    }

    pub(crate) fn internal(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format_args!("internal error, which is a bug in gpuc: {what}"))
    }

    /// `text` is what the diagnostic's position counts in.
    pub(crate) fn refusal(diagnostic: Diagnostic, text: &[u8]) -> Self {
        Self {
            kind: ErrorKind::Input,
            location: Location::find(text, diagnostic.position),
            message: diagnostic.message,
        }
    }

    /// The message with its line shown, as the command prints it. `path` is what to call the input.
    pub fn render(&self, path: &str, coloured: bool) -> String {
        render(Level::ERROR, &self.message, self.location.as_ref(), path, coloured)
    }
}

impl Warning {
    pub(crate) fn new(diagnostic: Diagnostic, text: &[u8]) -> Self {
        Self { location: Location::find(text, diagnostic.position), message: diagnostic.message }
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
