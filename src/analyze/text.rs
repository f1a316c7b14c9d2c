//! The form for people: a table of the blocks, then the cycles, then what is divergent.

use super::Subject;
use std::io::{self, Write};

/// A longer name pushes its row aside instead of widening every row.
const WIDEST_COLUMN: usize = 40;

pub(super) fn write(functions: &[Subject], out: &mut dyn Write) -> io::Result<()> {
    for (index, function) in functions.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        let remark = if function.is_irreducible() { " (irreducible)" } else { "" };
        writeln!(out, "{gap}function {}{remark}", shown(&function.name))?;
        write_blocks(function, out)?;
        write_cycles(function, out)?;
        writeln!(out, "  divergent values: {}", list(function.all_divergent_values()))?;
        writeln!(out, "  divergent branches: {}", list(function.divergent_branches()))?;
    }
    Ok(())
}

fn write_blocks(function: &Subject, out: &mut dyn Write) -> io::Result<()> {
    let row = |&block| {
        let root = if function.dominators.is_reachable(block) { "-" } else { "(unreachable)" };
        let (dominator, post_dominator) = (function.dominator(block), function.post_dominator(block));
        [function.name_of(block), dominator.unwrap_or(root), post_dominator.unwrap_or("-")].map(shown)
    };
    let heading = ["block", "dominator", "post-dominator"].map(shown);
    let rows: Vec<_> = [heading].into_iter().chain(function.blocks.iter().map(row)).collect();
    let [first, second] = [0, 1]
        .map(|column| rows.iter().fold(0, |width, row| row[column].chars().count().max(width)).min(WIDEST_COLUMN));
    rows.iter().try_for_each(|[block, above, below]| writeln!(out, "  {block:first$}  {above:second$}  {below}"))
}

fn write_cycles(function: &Subject, out: &mut dyn Write) -> io::Result<()> {
    let Subject { cycles, graph, uniformity, .. } = function;
    for cycle in cycles.cycles() {
        let remark = if uniformity.has_divergent_exit(cycle) { ", divergent exit" } else { "" };
        writeln!(
            out,
            "  cycle {} (depth {}{remark})",
            shown(function.name_of(cycles.header(cycle))),
            cycles.depth(cycle)
        )?;
        writeln!(out, "    entries: {}", list(function.entries(cycle)))?;
        writeln!(out, "    blocks: {}", list(function.members(cycle)))?;
        writeln!(out, "    exits: {}", list(function.names(cycles.exits(graph, cycle))))?;
    }
    Ok(())
}

/// Quotes a name that could be taken for several, or that could steer a terminal.
fn shown(name: &str) -> String {
    if name.contains(|letter: char| letter.is_whitespace() || letter.is_control() || letter == ',') {
        format!("{name:?}")
    } else {
        name.to_owned()
    }
}

fn list(names: Vec<&str>) -> String {
    if names.is_empty() { "-".to_owned() } else { names.into_iter().map(shown).collect::<Vec<_>>().join(", ") }
}
