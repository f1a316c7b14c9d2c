//! Counting and editing edges. Two edges between the same blocks are two things, and each function says whether it
//! means one or all. An edit that fails changes nothing.

use crate::{Block, Cfg, Inst, Value};
use std::fmt;

/// One edge. Removing an edge renumbers the later ones of its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    /// Its source.
    pub from: Block,
    /// Its index among the edges out of its source.
    pub index: usize,
}

/// Why an edit is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditError {
    /// The source has fewer edges.
    NoSuchEdge(Edge),
    /// The client says that the edge must keep its target, as that of an indirect branch must.
    NotSplittable(Edge),
    /// The client says that the instruction must not be copied, as a barrier must not.
    NotClonable(Inst),
    /// The block cannot be the target of an edge with these arguments.
    WrongArguments(Block),
}

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEdge(Edge { from, index }) => write!(f, "{from} has no edge {index}"),
            Self::NotSplittable(Edge { from, index }) => write!(f, "edge {index} of {from} must keep its target"),
            Self::NotClonable(instruction) => write!(f, "{instruction} must not be copied"),
            Self::WrongArguments(block) => write!(f, "{block} does not take an edge with these arguments"),
        }
    }
}

impl std::error::Error for EditError {}

/// The steps that edits are made of. The functions of this module check first, and call these only with edges that
/// exist and arguments that fit.
pub trait EdgeEditor {
    /// How many edges leave the block.
    fn outgoing_count(&self, from: Block) -> usize;

    /// Where the edge leads.
    fn target(&self, edge: Edge) -> Block;

    /// What the edge passes to the parameters of its target.
    fn arguments(&self, edge: Edge) -> &[Value];

    /// Whether an edge with these arguments may lead to the block.
    fn accepts(&self, target: Block, arguments: &[Value]) -> bool;

    /// Whether the edge may be given another target.
    fn is_splittable(&self, _edge: Edge) -> bool {
        true
    }

    /// An instruction of the block that must not be copied.
    fn unclonable_instruction(&self, _block: Block) -> Option<Inst> {
        None
    }

    /// Gives the edge another target and other arguments.
    fn set_edge(&mut self, edge: Edge, target: Block, arguments: &[Value]);

    /// Drops the edge from its terminator, which must stay well formed.
    fn delete_edge(&mut self, edge: Edge);

    /// Adds a block without parameters that only jumps to `target`.
    fn add_jump_block(&mut self, target: Block, arguments: &[Value]) -> Block;

    /// Adds a copy of a block, with copies of its edges.
    fn clone_block(&mut self, block: Block) -> Block;
}

/// How many edges lead to the block.
pub fn incoming_edge_count(cfg: &dyn Cfg, block: Block) -> usize {
    cfg.edge_sources(block).len()
}

/// The blocks with an edge to this one, each once, sorted.
pub fn unique_predecessors(cfg: &dyn Cfg, block: Block) -> Vec<Block> {
    let mut sources = cfg.edge_sources(block).to_vec();
    sources.sort_unstable();
    sources.dedup();
    sources
}

/// Whether other edges both leave the edge's source and reach its target, so that neither block can hold code for this
/// edge alone. Parallel edges are critical, and the start of the function counts as a way into the entry.
pub fn is_critical(cfg: &dyn Cfg, edge: Edge) -> bool {
    let targets = cfg.edge_targets(edge.from);
    let has_other_way_in = |&target| target == cfg.entry() || incoming_edge_count(cfg, target) > 1;
    targets.len() > 1 && targets.get(edge.index).is_some_and(has_other_way_in)
}

/// Every critical edge, sorted.
pub fn critical_edges(cfg: &dyn Cfg) -> impl Iterator<Item = Edge> {
    let edges = cfg.blocks().flat_map(|from| (0..cfg.edge_targets(from).len()).map(move |index| Edge { from, index }));
    edges.filter(|&edge| is_critical(cfg, edge))
}

/// Removes one edge with its arguments.
pub fn remove_edge(editor: &mut dyn EdgeEditor, edge: Edge) -> Result<(), EditError> {
    check_exists(editor, edge)?;
    editor.delete_edge(edge);
    Ok(())
}

/// Removes every edge from one block to another, and says how many there were.
pub fn remove_all(editor: &mut dyn EdgeEditor, from: Block, to: Block) -> usize {
    let edges = edges_between(editor, from, to);
    edges.iter().rev().for_each(|&edge| editor.delete_edge(edge));
    edges.len()
}

/// Sends one edge to another block, with the arguments that that block takes.
pub fn redirect_edge(
    editor: &mut dyn EdgeEditor,
    edge: Edge,
    target: Block,
    arguments: &[Value],
) -> Result<(), EditError> {
    check_redirection(editor, edge, target, arguments)?;
    editor.set_edge(edge, target, arguments);
    Ok(())
}

/// Sends every edge from `from` to `old` to `new` instead, each with the arguments that it has, and says how many there
/// were.
pub fn redirect_all(editor: &mut dyn EdgeEditor, from: Block, old: Block, new: Block) -> Result<usize, EditError> {
    let edges = edges_between(editor, from, old);
    edges.iter().try_for_each(|&edge| check_redirection(editor, edge, new, editor.arguments(edge)))?;
    edges.iter().for_each(|&edge| retarget(editor, edge, new));
    Ok(edges.len())
}

/// Puts a new block on one edge, leaving any parallel edge alone. The arguments move to the new block's edge.
pub fn split_edge(editor: &mut dyn EdgeEditor, edge: Edge) -> Result<Block, EditError> {
    check_splittable(editor, edge)?;
    let arguments = editor.arguments(edge).to_vec();
    let block = editor.add_jump_block(editor.target(edge), &arguments);
    editor.set_edge(edge, block, &[]);
    Ok(block)
}

/// Splits every critical edge of `cfg`, a snapshot of what `editor` edits, and gives the new blocks.
pub fn split_critical_edges(editor: &mut dyn EdgeEditor, cfg: &dyn Cfg) -> Result<Vec<Block>, EditError> {
    critical_edges(cfg).try_for_each(|edge| check_splittable(editor, edge))?;
    critical_edges(cfg).map(|edge| split_edge(editor, edge)).collect()
}

/// Gives one edge its own copy of its target. This is the step of tail duplication, and of making a cycle reducible.
pub fn clone_target(editor: &mut dyn EdgeEditor, edge: Edge) -> Result<Block, EditError> {
    check_splittable(editor, edge)?;
    if let Some(instruction) = editor.unclonable_instruction(editor.target(edge)) {
        return Err(EditError::NotClonable(instruction));
    }
    let copy = editor.clone_block(editor.target(edge));
    retarget(editor, edge, copy);
    Ok(copy)
}

fn retarget(editor: &mut dyn EdgeEditor, edge: Edge, target: Block) {
    let arguments = editor.arguments(edge).to_vec();
    editor.set_edge(edge, target, &arguments);
}

fn edges_between(editor: &dyn EdgeEditor, from: Block, to: Block) -> Vec<Edge> {
    (0..editor.outgoing_count(from))
        .map(|index| Edge { from, index })
        .filter(|&edge| editor.target(edge) == to)
        .collect()
}

fn check_exists(editor: &dyn EdgeEditor, edge: Edge) -> Result<(), EditError> {
    if edge.index < editor.outgoing_count(edge.from) { Ok(()) } else { Err(EditError::NoSuchEdge(edge)) }
}

fn check_splittable(editor: &dyn EdgeEditor, edge: Edge) -> Result<(), EditError> {
    check_exists(editor, edge)?;
    if editor.is_splittable(edge) { Ok(()) } else { Err(EditError::NotSplittable(edge)) }
}

fn check_redirection(editor: &dyn EdgeEditor, edge: Edge, target: Block, arguments: &[Value]) -> Result<(), EditError> {
    check_splittable(editor, edge)?;
    if editor.accepts(target, arguments) { Ok(()) } else { Err(EditError::WrongArguments(target)) }
}
