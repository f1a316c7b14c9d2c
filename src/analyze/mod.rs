//! What `gpuc analyze` reports: the dominators, post-dominators, cycles and uniformity of each function.

mod dot;
mod json;
mod text;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use gpuc_cfg::{Block, Cfg, Cycle, CycleNest, DominatorTree, Graph, PostDominatorTree, Uniformity, Value};
use gpuc_frontend::analysis::{block_label, graph, uniformity, value_label};
use gpuc_frontend::ir::{Function, Module};
use std::io::{self, Write};

/// How an [`Analysis`] is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// Tables for people.
    #[default]
    Text,
    /// One JSON object, with a list of functions.
    Json,
    /// A Graphviz graph, with a cluster for each function and each cycle.
    Dot,
}

/// The control flow and the divergence of some functions.
pub struct Analysis {
    functions: Vec<Subject>,
}

impl Analysis {
    /// Analyses each function that has a body, as it is written.
    pub fn of_module(module: &Module) -> Self {
        let defined = module.functions.values().filter(|function| function.block_count() > 0);
        Self { functions: defined.map(Subject::of_ir).collect() }
    }

    /// Writes a little at a time, so `out` should be buffered.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(&self.functions, out),
            Format::Json => json::write(&self.functions, out),
            Format::Dot => dot::write(&self.functions, out),
        }
    }
}

/// One function of either level, with all that the formats show.
struct Subject {
    name: String,
    graph: Graph,
    /// The blocks to show.
    blocks: Vec<Block>,
    block_names: PrimaryMap<Block, String>,
    divergent_values: SecondaryMap<Block, Vec<String>>,
    dominators: DominatorTree,
    post_dominators: PostDominatorTree,
    cycles: CycleNest,
    uniformity: Uniformity,
}

impl Subject {
    fn of_ir(function: &Function) -> Self {
        let graph = graph(function);
        let cycles = CycleNest::compute(&graph);
        let uniformity = uniformity(function, &graph, &cycles);
        let mut divergent_values = SecondaryMap::new();
        for block in function.blocks() {
            let values = function.parameters(block).iter().chain(function.instructions(block)).copied();
            let divergent = values.filter(|&value: &Value| uniformity.is_divergent(value));
            divergent_values[block] = divergent.map(|value| value_label(function, value)).collect();
        }
        Self {
            name: function.name.clone(),
            blocks: function.blocks().collect(),
            block_names: function.blocks().map(|block| block_label(function, block)).collect(),
            divergent_values,
            dominators: DominatorTree::compute(&graph),
            post_dominators: PostDominatorTree::compute(&graph),
            graph,
            cycles,
            uniformity,
        }
    }

    fn name_of(&self, block: Block) -> &str {
        &self.block_names[block]
    }

    fn names(&self, blocks: impl IntoIterator<Item = Block>) -> Vec<&str> {
        blocks.into_iter().map(|block| self.name_of(block)).collect()
    }

    fn dominator(&self, block: Block) -> Option<&str> {
        self.dominators.immediate_dominator(block).map(|parent| self.name_of(parent))
    }

    fn post_dominator(&self, block: Block) -> Option<&str> {
        self.post_dominators.immediate_post_dominator(block).map(|parent| self.name_of(parent))
    }

    fn entries(&self, cycle: Cycle) -> Vec<&str> {
        self.names(self.cycles.entries(&self.graph, cycle))
    }

    fn members(&self, cycle: Cycle) -> Vec<&str> {
        self.names(self.cycles.blocks(cycle).iter().copied())
    }

    fn all_divergent_values(&self) -> Vec<&str> {
        self.divergent_values.values().flatten().map(String::as_str).collect()
    }

    fn divergent_branches(&self) -> Vec<&str> {
        self.names(self.graph.blocks().filter(|&block| self.uniformity.is_divergent_branch(block)))
    }

    /// Whether some edge enters a cycle elsewhere than at its header.
    fn is_irreducible(&self) -> bool {
        self.cycles.order().iter().any(|&from| {
            let enters_aside = |&to: &Block| {
                self.cycles.outermost_without(to, from).is_some_and(|cycle| self.cycles.header(cycle) != to)
            };
            self.graph.edge_targets(from).iter().any(enters_aside)
        })
    }
}
