//! What `gpuc analyze` reports: the dominators, post-dominators, cycles and uniformity of each function.

mod dot;
mod json;
mod text;

use crate::compiler::{decode, without_panics};
use crate::ir::{Function, FunctionId, Module};
use crate::pipeline::{make_legal, make_machine_ir};
use crate::stages::Stages;
use crate::{Compiler, Emit, Error};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use gpuc_cfg::{Block, Cfg, Cycle, CycleNest, DominatorTree, Graph, PostDominatorTree, Ssa, Uniformity};
use gpuc_frontend::analysis::{SsaView, block_label, graph, value_label};
use gpuc_mir::File;
use gpuc_target_amdgpu::machine;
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

/// What is analysed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Level {
    /// Every function, as it is written.
    #[default]
    Ir,
    /// The thread CFG of each kernel's MachineIR.
    Mir,
}

impl Compiler {
    /// Analyses text in gpuc's own language or in LLVM IR. Only [`Level::Mir`] needs code that gpuc can compile.
    ///
    /// ```
    /// use gpuc::analyze::{Format, Level};
    ///
    /// let text = "define i32 @double(i32 %x) {\n %y = add i32 %x, %x\n ret i32 %y\n}";
    /// let mut json = Vec::new();
    /// gpuc::Compiler::default().analyze(text, Level::Ir)?.write(Format::Json, &mut json)?;
    /// assert!(String::from_utf8(json)?.contains(r#""divergent_values":["x","y"]"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn analyze(&self, text: impl AsRef<[u8]>, level: Level) -> Result<Analysis, Error> {
        let text = decode(text.as_ref())?;
        let refusal = |diagnostic| Error::refusal(diagnostic, text.as_bytes());
        without_panics(|| match level {
            Level::Ir => Ok(Analysis::of_module(&gpuc_frontend::read_all(&text).map_err(refusal)?)),
            Level::Mir => self.analyze_machine_ir(&gpuc_frontend::read(&text).map_err(refusal)?, &text),
        })
    }

    fn analyze_machine_ir(&self, module: &Module, text: &str) -> Result<Analysis, Error> {
        let (options, target) = (self.options.clone().emit(Emit::Object), self.options.target(module)?);
        let analyze = |id: FunctionId| {
            let (name, stages) = (&module.functions[id].name, &mut Stages::new(&options));
            let selected = make_legal(stages, &target, module, id)
                .and_then(|(function, _)| make_machine_ir(stages, &target, module, &function));
            Ok(Subject::of_mir(name, &selected.map_err(|stop| stop.into_error(text.as_bytes(), name))?.function))
        };
        Ok(Analysis { functions: module.kernels().map(analyze).collect::<Result<_, Error>>()? })
    }
}

/// The control flow and the divergence of some functions.
pub struct Analysis {
    functions: Vec<Subject>,
}

impl Analysis {
    /// Analyses each function that has a body, as it is written. The module must be valid.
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
        let mut subject = Self::new(&function.name, graph(function), &SsaView(function));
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

    fn of_mir(name: &str, function: &gpuc_mir::Function) -> Self {
        let (view, listing) = (machine::thread_view(function), machine::listing(function));
        let mut subject = Self::new(name, function.cfg(File::Vector), &view);
        subject.blocks.retain(|&block| subject.cycles.is_reachable(block));
        for &block in &subject.blocks {
            let parameters =
                [File::Scalar, File::Vector].into_iter().flat_map(|file| function.graph(file).parameters(block));
            let definitions =
                function.instructions(block).iter().flat_map(|instruction| function.definitions(instruction));
            let values = parameters.chain(definitions.flat_map(|operand| function.parts(operand))).copied();
            let divergent = values.filter(|&value| subject.uniformity.is_divergent(view.name(value)));
            subject.divergent_values[block] = divergent.map(|value| listing.value(value).replace('%', "")).collect();
        }
        subject
    }

    /// With every block under its handle's name, and no values.
    fn new(name: &str, graph: Graph, ssa: &dyn Ssa) -> Self {
        let cycles = CycleNest::compute(&graph);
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
