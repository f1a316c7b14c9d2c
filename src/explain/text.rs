//! Shows findings on the lines of the input.

use super::causes::{Chain, Findings, Step};
use crate::error::LONGEST_SHOWN_LINE;
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use gpuc_frontend::{Diagnostic, Position};

/// A text, with an index of its lines so that quoting one does not read the others.
pub(super) struct Source {
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let later = text
            .match_indices(['\n', '\r'])
            .filter(|&(end, _)| !text[end..].starts_with("\r\n"))
            .map(|(end, _)| end + 1);
        Self { text: text.to_owned(), line_starts: [first].into_iter().chain(later).collect() }
    }

    /// From 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line of a position, with the word there marked.
    fn quote<'a>(
        &'a self,
        position: Position,
        mark: AnnotationKind,
        label: &'a str,
    ) -> Option<Snippet<'a, Annotation<'a>>> {
        let offset = position.offset()?;
        let number = self.line_number(offset);
        let line_start = self.line_starts[number.checked_sub(1)?];
        let line_end = self.line_starts.get(number).map_or(self.text.len(), |&next| next);
        let line = self.text[line_start..line_end].trim_end_matches(['\n', '\r']);
        if line.len() > LONGEST_SHOWN_LINE {
            return None;
        }
        let start = offset - line_start;
        let marked = line.get(start..)?.split([' ', '\t', ',', ':', ')', '=']).next()?;
        let annotation = mark.span(start..start + marked.len()).label((!label.is_empty()).then_some(label));
        Some(Snippet::source(line).line_start(number).annotation(annotation))
    }
}

pub(super) fn render(findings: &Findings, source: &Source, path: &str, coloured: bool) -> String {
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    let warnings = findings.warnings.iter().map(|warning| remark_group(Level::WARNING, warning, source, path));
    let unrolling_notes = findings.unrolling_notes.iter().map(|note| remark_group(Level::NOTE, note, source, path));
    let groups =
        warnings.chain(unrolling_notes).chain(findings.chains.iter().map(|chain| chain_group(chain, source, path)));
    groups.fold(summary(findings), |text, group| text + "\n" + &renderer.render(&[group]) + "\n")
}

fn summary(findings: &Findings) -> String {
    let name = findings.name.escape_debug();
    match (findings.chains.len(), findings.branch_count) {
        (_, 0) => format!("@{name} has no branch\n"),
        (0, _) => format!("@{name} has no divergent branch\n"),
        (1, 1) => format!("@{name} has one branch, and it is divergent\n"),
        (1, all) => format!("@{name} has {all} branches, and one is divergent\n"),
        (divergent, all) => format!("@{name} has {all} branches, and {divergent} are divergent\n"),
    }
}

fn remark_group<'a>(level: Level<'a>, remark: &'a Diagnostic, source: &'a Source, path: &'a str) -> Group<'a> {
    let quote = source.quote(remark.position, AnnotationKind::Primary, "");
    level.primary_title(&remark.message).elements(quote.map(|quote| quote.path(path)))
}

fn chain_group<'a>(chain: &'a Chain, source: &'a Source, path: &'a str) -> Group<'a> {
    let mut group = Group::with_title(Level::NOTE.primary_title(&chain.title));
    for (index, Step { position, reason }) in chain.steps.iter().enumerate() {
        let is_end = index == 0 || index + 1 == chain.steps.len();
        let mark = if is_end { AnnotationKind::Primary } else { AnnotationKind::Context };
        group = match source.quote(*position, mark, reason) {
            Some(quote) => group.element(quote.path(path)),
            // The library cleans titles and labels of control characters, but not messages.
            None => group.element(Level::NOTE.no_name().message(reason.replace(char::is_control, "\u{fffd}"))),
        };
    }
    group.element(Level::NOTE.with_name("cost").message(chain.effect))
}
