//! Draws a CFG as SVG. The blocks are already in an order in which each cycle is an interval, so the layout is a
//! column: a cycle is a box round its rows, forward edges pass on the right, and back edges on the left.

use super::page::escaped;
use std::fmt::{self, Display, Formatter};

const ROW_HEIGHT: usize = 46;
const NODE_HEIGHT: usize = 24;
const NODE_WIDTH: usize = 150;
const TRACK_WIDTH: usize = 10;
const MARGIN: usize = 14;
/// The letters that fit in a node.
const LABEL_LENGTH: usize = 19;

/// The kind of a node, an edge or a cycle, which is its CSS class.
pub(super) type Class = &'static str;

pub(super) struct Node {
    pub label: String,
    pub class: Class,
}

/// An edge, or the first and last rows of a cycle.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub from: usize,
    pub to: usize,
    pub class: Class,
}

pub(super) struct Diagram {
    /// A node links to this, followed by its row.
    pub link: String,
    pub rows: Vec<Option<Node>>,
    pub edges: Vec<Span>,
    /// Outer ones first.
    pub cycles: Vec<Span>,
}

/// Gives each span a track from 1, further out than the shorter ones that it overlaps.
fn assign_tracks(spans: &[Span], used: &mut [usize]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..spans.len()).rev().collect();
    order.sort_by_key(|&index| spans[index].from.abs_diff(spans[index].to));
    let mut tracks = vec![0; spans.len()];
    for index in order {
        let Span { from, to, .. } = spans[index];
        let rows = &mut used[from.min(to)..=from.max(to)];
        tracks[index] = 1 + rows.iter().max().expect("a span has a row");
        rows.fill(tracks[index]);
    }
    tracks
}

fn top(row: usize) -> usize {
    MARGIN + row * ROW_HEIGHT
}

impl Display for Diagram {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_straight =
            |edge: &Span| edge.from < edge.to && self.rows[edge.from + 1..edge.to].iter().all(Option::is_none);
        let (straight, bent): (Vec<Span>, Vec<Span>) = self.edges.iter().partition(|edge| is_straight(edge));
        let (forward, backward): (Vec<Span>, Vec<Span>) = bent.iter().partition(|edge| edge.from < edge.to);
        let [mut left, mut right, mut round] = [(); 3].map(|()| vec![0; self.rows.len()]);
        let (forward_tracks, backward_tracks) =
            (assign_tracks(&forward, &mut right), assign_tracks(&backward, &mut left));
        let cycle_tracks = assign_tracks(&self.cycles, &mut round);
        let [left, right] =
            [left, right].map(|used| MARGIN + TRACK_WIDTH * (1 + used.iter().chain(&round).max().unwrap_or(&0)));

        writeln!(f, r#"<svg width="{}" height="{}">"#, left + NODE_WIDTH + right, top(self.rows.len()))?;
        self.cycles.iter().zip(cycle_tracks).try_for_each(|(&cycle, track)| write_cycle(f, cycle, left, track))?;
        for Span { from, to, class } in straight {
            let (x, start, end) = (left + NODE_WIDTH / 2, top(from) + NODE_HEIGHT, top(to));
            writeln!(f, r#"<path class="edge {class}" d="M{x} {start}V{end}"/>"#)?;
        }
        for (&edge, track) in forward.iter().zip(forward_tracks) {
            write_bent_edge(f, edge, left + NODE_WIDTH, left + NODE_WIDTH + TRACK_WIDTH * track + 4)?;
        }
        for (&edge, track) in backward.iter().zip(backward_tracks) {
            write_bent_edge(f, edge, left, left - TRACK_WIDTH * track - 4)?;
        }
        self.write_nodes(f, left)?;
        writeln!(f, "</svg>")
    }
}

impl Diagram {
    fn write_nodes(&self, f: &mut Formatter, x: usize) -> fmt::Result {
        for (row, Node { label, class }) in
            self.rows.iter().enumerate().filter_map(|(row, node)| Some((row, node.as_ref()?)))
        {
            let (y, middle) = (top(row), x + NODE_WIDTH / 2);
            let shown: String =
                label.chars().take(LABEL_LENGTH).chain(label.chars().nth(LABEL_LENGTH).map(|_| '…')).collect();
            write!(f, r##"<a class="node {class}" href="#{}{row}"><title>{}</title>"##, self.link, escaped(label))?;
            write!(f, r#"<rect x="{x}" y="{y}" width="{NODE_WIDTH}" height="{NODE_HEIGHT}" rx="4"/>"#)?;
            writeln!(f, r#"<text x="{middle}" y="{}">{}</text></a>"#, y + NODE_HEIGHT / 2, escaped(&shown))?;
        }
        Ok(())
    }
}

fn write_cycle(f: &mut Formatter, Span { from, to, class }: Span, left: usize, track: usize) -> fmt::Result {
    let (side, above) = (TRACK_WIDTH * track + 9, (1 + 3 * track).min(10));
    let (x, y) = (left - side, top(from) - above);
    let (width, height) = (NODE_WIDTH + 2 * side, top(to) + NODE_HEIGHT + above - y);
    writeln!(f, r#"<rect class="cycle {class}" x="{x}" y="{y}" width="{width}" height="{height}" rx="8"/>"#)
}

/// It leaves low and arrives high, so that a self loop has a height.
fn write_bent_edge(f: &mut Formatter, Span { from, to, class }: Span, side: usize, track: usize) -> fmt::Result {
    let (start, end) = (top(from) + NODE_HEIGHT * 3 / 4, top(to) + NODE_HEIGHT / 4);
    writeln!(f, r#"<path class="edge {class}" d="M{side} {start}H{track}V{end}H{side}"/>"#)
}
