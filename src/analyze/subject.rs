//! The analyses of one function of the IR or the MIR, in the terms that the formats share.

use crate::ir::Function;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use gpuc_cfg::{Block, Cfg, Cycle, CycleNest, DominatorTree, Graph, PostDominatorTree, Ssa, Uniformity};
use gpuc_frontend::analysis::{SsaView, block_label, graph, value_label};
use gpuc_mir::File;
use gpuc_target_amdgpu::machine;

pub(super) struct Subject {
    pub name: String,
    pub graph: Graph,
    /// The blocks to show.
    pub blocks: Vec<Block>,
    pub block_names: PrimaryMap<Block, String>,
    pub divergent_values: SecondaryMap<Block, Vec<String>>,
    pub dominators: DominatorTree,
    pub post_dominators: PostDominatorTree,
    pub cycles: CycleNest,
    pub uniformity: Uniformity,
}

impl Subject {
    pub fn of_ir(function: &Function) -> Self {
        let graph = graph(function);
        let mut subject = Self::new(&function.name, CycleNest::compute(&graph), graph, &SsaView(function));
        // One line of text can make several instructions, and only the last has its name.
        let is_written = |value| function.value_name(value).is_some() || function[value].position.offset().is_none();
        for block in function.blocks() {
            let values = function.parameters(block).iter().chain(function.instructions(block)).copied();
            let divergent = values.filter(|&value| subject.uniformity.is_divergent(value) && is_written(value));
            subject.divergent_values[block] = divergent.map(|value| value_label(function, value)).collect();
            subject.block_names[block] = block_label(function, block);
        }
        subject
    }

    pub fn of_mir(name: &str, function: &gpuc_mir::Function) -> Self {
        let (view, listing) = (machine::thread_view(function), machine::listing(function));
        let mut subject = Self::new(name, function.thread_cycles(), function.thread_cfg().snapshot(), &view);
        subject.blocks.retain(|&block| subject.cycles.is_reachable(block));
        for &block in &subject.blocks {
            let parameters =
                [File::Scalar, File::Vector].into_iter().flat_map(|file| function.cfg_of(file).parameters(block));
            let definitions =
                function.instructions(block).iter().flat_map(|instruction| function.definitions(instruction));
            let values = parameters.chain(definitions.flat_map(|operand| function.parts(operand))).copied();
            let divergent = values.filter(|&value| subject.uniformity.is_divergent(view.name(value)));
            subject.divergent_values[block] = divergent.map(|value| listing.value(value).replace('%', "")).collect();
        }
        subject
    }

    /// With every block under its handle's name, and no values.
    fn new(name: &str, cycles: CycleNest, graph: Graph, ssa: &dyn Ssa) -> Self {
        Self {
            name: name.to_owned(),
            blocks: graph.blocks().collect(),
            block_names: graph.blocks().map(|block| block.to_string()).collect(),
            divergent_values: SecondaryMap::new(),
            dominators: DominatorTree::compute(&graph),
            post_dominators: PostDominatorTree::compute(&graph),
            uniformity: Uniformity::compute(&graph, ssa, &cycles),
            graph,
            cycles,
        }
    }

    pub fn name_of(&self, block: Block) -> &str {
        &self.block_names[block]
    }

    pub fn names(&self, blocks: impl IntoIterator<Item = Block>) -> Vec<&str> {
        blocks.into_iter().map(|block| self.name_of(block)).collect()
    }

    pub fn dominator(&self, block: Block) -> Option<&str> {
        self.dominators.immediate_dominator(block).map(|parent| self.name_of(parent))
    }

    pub fn post_dominator(&self, block: Block) -> Option<&str> {
        self.post_dominators.immediate_post_dominator(block).map(|parent| self.name_of(parent))
    }

    pub fn entries(&self, cycle: Cycle) -> Vec<&str> {
        self.names(self.cycles.entries(&self.graph, cycle))
    }

    pub fn members(&self, cycle: Cycle) -> Vec<&str> {
        self.names(self.cycles.blocks(cycle).iter().copied())
    }

    /// The [`Self::members`] of all cycles together.
    pub fn listed_blocks(&self) -> usize {
        self.cycles.cycles().map(|cycle| self.cycles.blocks(cycle).len()).sum()
    }

    pub fn all_divergent_values(&self) -> Vec<&str> {
        self.divergent_values.values().flatten().map(String::as_str).collect()
    }

    pub fn divergent_branches(&self) -> Vec<&str> {
        self.names(self.graph.blocks().filter(|&block| self.uniformity.is_divergent_branch(block)))
    }

    /// Whether some edge enters a cycle elsewhere than at its header.
    pub fn is_irreducible(&self) -> bool {
        self.cycles.order().iter().any(|&from| {
            let enters_aside = |&to: &Block| {
                self.cycles.outermost_without(to, from).is_some_and(|cycle| self.cycles.header(cycle) != to)
            };
            self.graph.edge_targets(from).iter().any(enters_aside)
        })
    }
}
