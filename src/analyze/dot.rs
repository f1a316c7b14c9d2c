//! The Graphviz form. Nodes are named by number, so that names appear only in labels.

use super::Subject;
use gpuc_cfg::{Block, Cfg};
use std::io::{self, Write};

const DIVERGENT: &str = "color=\"#c2410c\"";

pub(super) fn write(functions: &[Subject], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph {{\n  node [shape=box];")?;
    for (number, function) in functions.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{number} {{\n    label=\"{}\";", escaped(&function.name))?;
        write_nodes(function, number, out)?;
        for &from in &function.blocks {
            let colour = if function.uniformity.is_divergent_branch(from) { DIVERGENT } else { "" };
            for to in function.graph.edge_targets(from) {
                writeln!(out, "    f{number}_{from} -> f{number}_{to} [{colour}];")?;
            }
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn write_nodes(function: &Subject, number: usize, out: &mut dyn Write) -> io::Result<()> {
    let cycles = &function.cycles;
    let mut open_until = Vec::new();
    for (position, &block) in cycles.order().iter().enumerate() {
        if let Some(cycle) = cycles.cycle_headed_by(block) {
            let colour = if function.uniformity.has_divergent_exit(cycle) { DIVERGENT } else { "color=gray" };
            writeln!(out, "    subgraph cluster_{number}_{cycle} {{ label=\"\"; style=rounded; {colour};")?;
            open_until.push(cycles.interval(cycle).end);
        }
        write_node(function, number, block, out)?;
        while open_until.pop_if(|end| *end == position + 1).is_some() {
            writeln!(out, "    }}")?;
        }
    }
    let mut unreachable = function.blocks.iter().filter(|&&block| !cycles.is_reachable(block));
    unreachable.try_for_each(|&block| write_node(function, number, block, out))
}

fn write_node(function: &Subject, number: usize, block: Block, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "    f{number}_{block} [label=\"{}\\n", escaped(function.name_of(block)))?;
    for value in &function.divergent_values[block] {
        write!(out, "divergent: {}\\l", escaped(value))?;
    }
    let style = match block {
        _ if function.uniformity.is_divergent_branch(block) => DIVERGENT,
        _ if !function.cycles.is_reachable(block) => "style=dashed",
        _ => "",
    };
    writeln!(out, "\" {style}];")
}

/// In a label, Graphviz reads both backslash escapes and HTML entities.
fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, "\u{fffd}")
}
