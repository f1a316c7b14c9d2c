//! SSA construction: turns variables that are assigned many times into values and block parameters.
//!
//! A variable may need a parameter in the iterated frontier of its assignments (Cytron and others, 1991). One is made
//! only when a read is found to depend on it, so the result is pruned without a pass for liveness, and a variable
//! costs time for its own assignments, reads and frontier, whatever the size of the function.

use crate::support::{Forest, Lists};
use crate::{Block, Cfg, DominatorTree, IteratedFrontiers, Value};
use cranelift_entity::{EntityRef, entity_impl};
use std::collections::HashMap;

/// Something that can be assigned more than once. The client numbers variables densely from zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

/// The changes that [`Variables::resolve`] makes to the client's function.
pub trait SsaEditor {
    /// Appends a parameter for the variable to a block.
    fn add_parameter(&mut self, block: Block, variable: Variable) -> Value;

    /// Appends an argument to the edge at this index among those out of `from`.
    fn add_argument(&mut self, from: Block, edge: usize, argument: Value);

    /// What the variable holds before it is assigned.
    fn undefined(&mut self, variable: Variable) -> Value;
}

/// Records assignments and reads while a function is built. Blocks may be filled in any order, and edges may be added
/// at any time, but the calls for one block must follow the order of its instructions.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    count: usize,
    /// What each variable holds at the end of each block that has named it so far.
    current: HashMap<(Variable, Block), Value>,
    assignments: Vec<(Variable, Block)>,
    /// The reads of what a variable holds on entry to a block, with their placeholders.
    reads: Vec<(Variable, Block, Value)>,
}

impl Variables {
    /// From here on in `block`, the variable holds `value`.
    pub fn assign(&mut self, variable: Variable, block: Block, value: Value) {
        self.count = self.count.max(variable.index() + 1);
        self.current.insert((variable, block), value);
        self.assignments.push((variable, block));
    }

    /// What the variable holds at this point of `block`. If that comes from another block, the answer is a new value
    /// from `placeholder`, to be replaced after [`Self::resolve`].
    pub fn read(&mut self, variable: Variable, block: Block, placeholder: impl FnOnce() -> Value) -> Value {
        self.count = self.count.max(variable.index() + 1);
        *self.current.entry((variable, block)).or_insert_with(|| {
            let value = placeholder();
            self.reads.push((variable, block, value));
            value
        })
    }

    /// Adds the parameters and arguments that the reads need, and pairs each placeholder with the value to put in its
    /// place, which is never a placeholder. The new arguments need that replacement too.
    ///
    /// No edge may lead to the entry. In an unreachable block, variables start undefined.
    pub fn resolve(self, cfg: &dyn Cfg, editor: &mut dyn SsaEditor) -> Vec<(Value, Value)> {
        if self.reads.is_empty() {
            return Vec::new();
        }
        let tree = DominatorTree::compute(cfg);
        let mut frontiers = IteratedFrontiers::new(cfg, &tree);
        let incoming = incoming_edges(cfg);
        let assignments = Lists::group(self.count, self.assignments.iter().map(|&(name, block)| (name.index(), block)));
        let reads =
            Lists::group(self.count, self.reads.iter().map(|&(name, block, value)| (name.index(), (block, value))));
        let mut found = Vec::with_capacity(self.reads.len());
        for variable in (0..self.count).filter(|&index| !reads[index].is_empty()).map(Variable::new) {
            let assigned = &assignments[variable.index()];
            let ends = assigned.iter().map(|&block| (block, Site::End(self.current[&(variable, block)])));
            let joins = frontiers.compute(assigned.iter().copied()).iter().map(|&block| (block, Site::Start(None)));
            let mut search = Search::new(&tree, variable, joins.chain(ends));
            for &(block, placeholder) in &reads[variable.index()] {
                found.push((block, placeholder, search.value_at(block, Point::Start, editor)));
            }
            search.fill_edges(&incoming, editor);
        }
        see_through_placeholders(&tree, found)
    }
}

fn incoming_edges(cfg: &dyn Cfg) -> Lists<(Block, usize)> {
    let edges_of = |from| cfg.edge_targets(from).iter().enumerate().map(move |(edge, to)| (to.index(), (from, edge)));
    Lists::group(cfg.block_count(), (0..cfg.block_count()).map(Block::new).flat_map(edges_of))
}

/// A placeholder can stand for another only if that one's block dominates its own, so preorder settles each in turn.
fn see_through_placeholders(tree: &DominatorTree, mut found: Vec<(Block, Value, Value)>) -> Vec<(Value, Value)> {
    found.sort_by_key(|&(block, ..)| tree.span(block).start);
    let mut settled = HashMap::with_capacity(found.len());
    let settle = |(_, placeholder, value)| {
        let value = settled.get(&value).copied().unwrap_or(value);
        settled.insert(placeholder, value);
        (placeholder, value)
    };
    found.into_iter().map(settle).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    Start,
    End,
}

/// A point of a block at which the variable gets a new value.
#[derive(Clone, Copy)]
enum Site {
    /// A join, with its parameter once that is needed.
    Start(Option<Value>),
    End(Value),
}

impl Site {
    fn point(self) -> Point {
        if matches!(self, Self::Start(_)) { Point::Start } else { Point::End }
    }
}

/// Finds the site of one variable that reaches a point.
struct Search<'a> {
    tree: &'a DominatorTree,
    variable: Variable,
    /// In preorder of the dominator tree.
    sites: Vec<(Block, Site)>,
    /// Each site under the nearest one that dominates it.
    nest: Forest,
    /// The blocks whose edges lack an argument for a new parameter.
    unfilled: Vec<Block>,
}

impl<'a> Search<'a> {
    fn new(tree: &'a DominatorTree, variable: Variable, sites: impl Iterator<Item = (Block, Site)>) -> Self {
        let mut sites: Vec<_> = sites.filter(|&(block, _)| tree.is_reachable(block)).collect();
        sites.sort_unstable_by_key(|&(block, site)| (tree.span(block).start, site.point()));
        let mut search = Self { tree, variable, nest: Forest::with_capacity(sites.len()), sites, unfilled: Vec::new() };
        for index in 0..search.sites.len() {
            search.nest.push(search.dominating_site(index, search.sites[index].0));
        }
        search
    }

    /// The last of the first `count` sites that dominates `block`. None of them may come after it in preorder.
    fn dominating_site(&self, count: usize, block: Block) -> Option<u32> {
        self.nest.lowest(count.checked_sub(1)? as u32, |site| self.tree.dominates(self.sites[site as usize].0, block))
    }

    fn value_at(&mut self, block: Block, point: Point, editor: &mut dyn SsaEditor) -> Value {
        let key = (self.tree.span(block).start, point);
        let earlier = self.sites.partition_point(|&(block, site)| (self.tree.span(block).start, site.point()) <= key);
        let Some(index) = self.dominating_site(earlier, block) else { return editor.undefined(self.variable) };
        match &mut self.sites[index as usize] {
            (_, Site::End(value)) => *value,
            (join, Site::Start(parameter)) => *parameter.get_or_insert_with(|| {
                self.unfilled.push(*join);
                editor.add_parameter(*join, self.variable)
            }),
        }
    }

    fn fill_edges(&mut self, incoming: &Lists<(Block, usize)>, editor: &mut dyn SsaEditor) {
        while let Some(join) = self.unfilled.pop() {
            for &(from, edge) in &incoming[join.index()] {
                let argument = self.value_at(from, Point::End, editor);
                editor.add_argument(from, edge, argument);
            }
        }
    }
}
