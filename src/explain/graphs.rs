//! A kernel just before selection, as the report shows it. Each wave block is a row of both diagrams and of the code.

use super::diagram::{Class, Diagram, Node, Span};
use super::page::escaped;
use crate::ir::{Block, Function, Module, Value};
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_frontend::Printer;
use gpuc_lowering::wave::{Exit, Role};
use gpuc_target_amdgpu::select::Lowered;
use std::collections::{BTreeMap, HashMap};

pub(super) struct Graphs {
    pub thread: Diagram,
    pub wave: Diagram,
    /// The IR of each row, as HTML.
    pub code: Vec<String>,
}

fn class(is_divergent: bool) -> Class {
    if is_divergent { "divergent" } else { "uniform" }
}

impl Graphs {
    /// `link` followed by a number names each row of the code.
    pub fn new(module: &Module, originals: &Originals, lowered: Lowered, link: &str) -> Self {
        let named = with_names_of_input(lowered.function, originals);
        let printer = Printer::new(module, &named);
        let code = lowered.wave.blocks.values().map(|data| match data.role {
            Role::Body(block) => marked_code(lowered, &printer, block),
            Role::Control | Role::Gate(_) => "<i>changes which lanes are active</i>".to_owned(),
            Role::End => "<i>ends the wave</i>".to_owned(),
        });
        Self {
            thread: thread_diagram(lowered, &printer, link),
            wave: wave_diagram(lowered, &printer, link),
            code: code.collect(),
        }
    }
}

/// The values of the input by their positions, each with its function and block.
pub(super) type Originals<'a> = HashMap<usize, (&'a Function, Block, Value)>;

pub(super) fn originals(module: &Module) -> Originals<'_> {
    let mut originals = HashMap::new();
    for input in module.functions.values() {
        for block in input.blocks() {
            for &value in input.parameters(block).iter().chain(input.instructions(block)) {
                originals.extend(input[value].position.offset().map(|offset| (offset, (input, block, value))));
            }
        }
    }
    originals
}

/// The passes keep positions and drop names. A value gets the name of the input's value with its position and opcode,
/// and a block that of the input's block with its terminator.
fn with_names_of_input(function: &Function, originals: &Originals) -> Function {
    let original = |value: Value| originals.get(&function[value].position.offset()?).copied();
    let mut named = function.clone();
    for block in function.blocks() {
        if let Some(name) = original(function.terminator(block)).and_then(|(input, block, _)| input.block_name(block)) {
            named.set_block_name(block, name);
        }
        for &value in function.parameters(block).iter().chain(function.instructions(block)) {
            let alike = original(value).filter(|&(input, _, old)| input[old].opcode == function[value].opcode);
            if let Some(name) = alike.and_then(|(input, _, old)| input.value_name(old)) {
                named.set_value_name(value, name);
            }
        }
    }
    named
}

fn marked_code(Lowered { function, uniformity, .. }: Lowered, printer: &Printer, block: Block) -> String {
    let line =
        |text: String, is_divergent| format!("<span class=\"{}\">{}</span>\n", class(is_divergent), escaped(&text));
    let is_divergent = |value| {
        uniformity.is_divergent(value) || value == function.terminator(block) && uniformity.is_divergent_branch(block)
    };
    let header =
        line(printer.block_header(block).to_string(), function.parameters(block).iter().copied().any(is_divergent));
    let body = function
        .instructions(block)
        .iter()
        .map(|&value| line(format!("  {}", printer.instruction(value)), is_divergent(value)));
    [header].into_iter().chain(body).collect()
}

fn thread_diagram(
    Lowered { function, cycles, uniformity, wave, .. }: Lowered,
    printer: &Printer,
    link: &str,
) -> Diagram {
    // The blocks that only return have no wave block, and share the last row.
    let mut row_of = SecondaryMap::with_default(wave.blocks.len() - 1);
    for (row, data) in wave.blocks.values().enumerate() {
        if let Role::Body(block) = data.role {
            row_of[block] = row;
        }
    }
    let (mut rows, mut edges) = (Vec::from_iter(wave.blocks.keys().map(|_| None)), Vec::new());
    for &block in cycles.order() {
        let (from, class) = (row_of[block], class(uniformity.is_divergent_branch(block)));
        rows[from] = Some(Node { label: printer.block_name(block).to_owned(), class });
        edges.extend(function.outgoing_edges(block).iter().map(|&edge| Span {
            from,
            to: row_of[function.edge_target(edge)],
            class,
        }));
    }
    let span = |cycle| {
        let last = cycles.order()[cycles.interval(cycle).end - 1];
        Span {
            from: row_of[cycles.header(cycle)],
            to: row_of[last],
            class: class(uniformity.has_divergent_exit(cycle)),
        }
    };
    Diagram { link: link.to_owned(), rows, edges, cycles: cycles.cycles().map(span).collect() }
}

fn wave_diagram(Lowered { wave, .. }: Lowered, printer: &Printer, link: &str) -> Diagram {
    let (mut rows, mut edges, mut cycles) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (from, data) in wave.blocks.values().enumerate() {
        let (label, kind) = match data.role {
            Role::Body(block) => (printer.block_name(block), if data.lanes_may_wait { "masked" } else { "uniform" }),
            Role::Control | Role::Gate(_) => ("exec", "control"),
            Role::End => ("end", "control"),
        };
        rows.push(Some(Node { label: label.to_owned(), class: kind }));
        let class = class(matches!(data.exit, Exit::IfEmpty(_) | Exit::IfActive(_)));
        for to in data.exit.edges().iter().map(|&edge| wave.edges[edge].target.index()) {
            edges.push(Span { from, to, class });
            cycles.extend((to <= from).then_some((to, Span { from: to, to: from, class })));
        }
    }
    Diagram { link: link.to_owned(), rows, edges, cycles: cycles.into_values().collect() }
}
