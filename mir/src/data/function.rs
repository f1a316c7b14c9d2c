//! A kernel: blocks in layout order, joined by two graphs.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use gpuc_buffers::{Buffer, Lists, Reused};

use super::{Block, Class, ClobberId, File, Instruction, Opcode, Operand, Physical, Properties, RegisterSet, Value};

/// An edge of one of the two graphs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge(u32);
entity_impl!(Edge, "edge");

/// The part that a block plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// Mask code between thread blocks. It is not in the thread CFG and has no vector values.
    WaveOnly,
    /// A block of the thread CFG that runs while no lane waits elsewhere.
    Converged,
    /// A block of the thread CFG that may run while other lanes wait elsewhere.
    Diverged,
}

/// What an edge gives to a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A value of the parameter's file.
    Value(Value),
    /// A constant.
    Constant(u32),
}

impl Argument {
    /// The value, unless this is a constant.
    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Constant(_) => None,
        }
    }
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// The wave CFG or the thread CFG, with the parameters and arguments of its register file.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(super) ends: Reused<PrimaryMap<Edge, (Block, Block)>>,
    pub(super) outgoing: Lists<Edge>,
    pub(super) incoming: Lists<Edge>,
    pub(crate) parameters: Lists<Value>,
    pub(crate) arguments: Lists<(Value, Argument)>,
}

impl Graph {
    /// All edges.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge> + Clone + use<> {
        (0..self.ends.len()).map(Edge::new)
    }

    /// A copy for the analyses of [`gpuc_cfg`]. Wave-only blocks are unreachable in the thread CFG.
    pub fn snapshot(&self) -> gpuc_cfg::Graph {
        let targets = |block| self.outgoing(block).iter().map(|&edge| self.target(edge));
        gpuc_cfg::Graph::new(self.outgoing.count(), Block::new(0), targets)
    }

    /// The block that `edge` leaves.
    pub fn source(&self, edge: Edge) -> Block {
        self.ends[edge].0
    }

    /// The block that `edge` enters.
    pub fn target(&self, edge: Edge) -> Block {
        self.ends[edge].1
    }

    /// The edges that leave `block`: of two, the one taken when the condition holds is first.
    pub fn outgoing(&self, block: Block) -> &[Edge] {
        &self.outgoing[block.index()]
    }

    /// The edges that enter `block`.
    pub fn incoming(&self, block: Block) -> &[Edge] {
        &self.incoming[block.index()]
    }

    /// The values that the edges leaving `block` pass on.
    pub(crate) fn passed_values(&self, block: Block) -> impl Iterator<Item = Value> {
        self.outgoing(block).iter().flat_map(|&edge| self.arguments(edge)).filter_map(|(_, argument)| argument.value())
    }

    /// The parameters of `block` in this graph's file.
    pub fn parameters(&self, block: Block) -> &[Value] {
        &self.parameters[block.index()]
    }

    /// Parameters of the target of `edge`, each with what it gets. The others are undefined.
    pub fn arguments(&self, edge: Edge) -> &[(Value, Argument)] {
        &self.arguments[edge.index()]
    }
}

/// A kernel in MachineIR.
///
/// A block's number is its place in the layout, which is topological but for back edges, with each
/// cycle contiguous.
///
/// A value's definition comes before its uses in the layout. A vector value's also dominates them
/// in the thread CFG. The wave may skip a scalar value's, and the value is then undefined.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub(super) classes: Reused<PrimaryMap<Value, Class>>,
    pub(super) kinds: Reused<PrimaryMap<Block, BlockKind>>,
    pub(crate) instructions: Lists<Instruction>,
    pub(crate) operands: Buffer<Operand>,
    pub(super) tuples: Buffer<Value>,
    /// Those of each instruction, side by side.
    pub(crate) values: Buffer<Value>,
    pub(super) named: RegisterSet,
    pub(crate) clobbers: Reused<PrimaryMap<ClobberId, [RegisterSet; 2]>>,
    pub(crate) graphs: [Graph; 2],
    pub(crate) scalar_thread_arguments: Lists<(Value, Argument)>,
}

impl Function {
    /// The blocks in layout order. The first is the entry.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone + use<> {
        (0..self.kinds.len()).map(Block::new)
    }

    /// The part that `block` plays.
    pub fn kind(&self, block: Block) -> BlockKind {
        self.kinds[block]
    }

    /// The path of the program counter.
    pub fn wave_cfg(&self) -> &Graph {
        self.cfg_of(File::Scalar)
    }

    /// The paths of the lanes.
    pub fn thread_cfg(&self) -> &Graph {
        self.cfg_of(File::Vector)
    }

    /// The CFG along which the values of `file` live.
    pub fn cfg_of(&self, file: File) -> &Graph {
        &self.graphs[file as usize]
    }

    /// The cycles of the thread CFG, under the headers that the code was made for.
    pub fn thread_cycles(&self) -> gpuc_cfg::CycleNest {
        self.cycles_of(File::Vector)
    }

    /// An irreducible cycle could have other headers, so cycles are read from the layout: each block leads to the
    /// next, and only back edges are added.
    pub(crate) fn cycles_of(&self, file: File) -> gpuc_cfg::CycleNest {
        let graph = self.cfg_of(file);
        let targets = |block: Block| {
            let mut later = (block.index() + 1..self.kinds.len()).map(Block::new);
            let next = self.is_in_cfg_of(block, file).then(|| later.find(|&next| self.is_in_cfg_of(next, file)));
            let targets = graph.outgoing(block).iter().map(|&edge| graph.target(edge));
            targets.filter(move |&target| target <= block).chain(next.flatten())
        };
        gpuc_cfg::CycleNest::compute(&gpuc_cfg::Graph::new(self.kinds.len(), Block::new(0), targets))
    }

    /// The registers of `file` that `id` stands for.
    pub fn clobbered(&self, id: ClobberId, file: File) -> RegisterSet {
        self.clobbers[id][file as usize]
    }

    /// Whether any instruction, live or dead, clobbers registers, as a call does.
    #[inline]
    pub(crate) fn has_clobbers(&self) -> bool {
        self.clobbers.len() > 1
    }

    /// The registers of `file` that any instruction, live or dead, clobbers. [`Usage`](crate::Usage) omits them.
    pub fn all_clobbered(&self, file: File) -> RegisterSet {
        self.clobbers.values().fold(RegisterSet::default(), |all, sets| all | sets[file as usize])
    }

    /// What the lanes on `thread_edge` bring for the scalar parameters of its target.
    pub fn scalar_thread_arguments(&self, thread_edge: Edge) -> &[(Value, Argument)] {
        &self.scalar_thread_arguments[thread_edge.index()]
    }

    /// Values are numbered `0..value_count()`.
    pub fn value_count(&self) -> usize {
        self.classes.len()
    }

    /// What `value` holds.
    pub fn class(&self, value: Value) -> Class {
        self.classes[value]
    }

    /// The number of instructions in all blocks.
    pub fn instruction_count(&self) -> usize {
        self.instructions.items().len()
    }

    /// Its instructions, with one more for every eight blocks or arguments. Time and memory grow about as this does.
    pub fn size(&self) -> usize {
        let arguments: usize = self.graphs.iter().map(|graph| graph.arguments.items().len()).sum();
        size(self.instruction_count(), self.kinds.len() + arguments)
    }

    /// The operand with this number.
    pub fn operand(&self, number: usize) -> &Operand {
        &self.operands[number]
    }

    /// Whether any instruction, live or dead, has named `register`.
    pub fn names(&self, register: Physical) -> bool {
        self.named.contains(register.index())
    }

    /// The instructions of `block`.
    pub fn instructions(&self, block: Block) -> &[Instruction] {
        &self.instructions[block.index()]
    }

    /// The last instruction of `block`, unless the block ends in a plain jump.
    pub fn terminator(&self, block: Block) -> Option<&Instruction> {
        self.instructions(block).last().filter(|last| last.has(Properties::TERMINATOR))
    }

    /// Whether `block` ends in [`Opcode::DIVERGENT_BRANCH`].
    pub fn diverges(&self, block: Block) -> bool {
        self.terminator(block).is_some_and(|last| last.operation.opcode == Opcode::DIVERGENT_BRANCH)
    }

    /// Whether `block` is in the thread CFG.
    pub fn is_thread_block(&self, block: Block) -> bool {
        self.kind(block) != BlockKind::WaveOnly
    }

    /// Whether `block` is in the CFG along which the values of `file` live.
    pub fn is_in_cfg_of(&self, block: Block, file: File) -> bool {
        file == File::Scalar || self.is_thread_block(block)
    }

    /// The values that a recomputable `instruction` defines, each with its constant.
    pub(crate) fn constants(&self, instruction: &Instruction) -> impl Iterator<Item = (Value, u32)> {
        let recomputable = instruction.has(Properties::RECOMPUTABLE);
        let bits = if recomputable { self.uses(instruction)[0].as_constant() } else { None };
        let parts = if bits.is_some() { self.parts(&self.definitions(instruction)[0]) } else { &[] };
        let bits = bits.unwrap_or(0);
        parts.iter().copied().zip([bits as u32, (bits >> 32) as u32])
    }

    /// The operands that `instruction` writes.
    pub fn definitions(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.definition_indices()]
    }

    /// The operands that `instruction` reads.
    pub fn uses(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.use_indices()]
    }

    /// The values of all operands that `instruction` writes.
    #[inline]
    pub fn defined_values(&self, instruction: &Instruction) -> &[Value] {
        let first = instruction.first_value as usize;
        &self.values[first..first + usize::from(instruction.defined_value_count)]
    }

    /// The values of all operands that `instruction` reads.
    #[inline]
    pub fn used_values(&self, instruction: &Instruction) -> &[Value] {
        let first = instruction.first_value as usize + usize::from(instruction.defined_value_count);
        &self.values[first..first + usize::from(instruction.used_value_count)]
    }

    /// The values of `operand`: none for a constant or a physical register.
    #[inline]
    pub fn parts<'a>(&'a self, operand: &'a Operand) -> &'a [Value] {
        operand.parts(&self.tuples)
    }

    /// The file of the values of `operand`, one of this function's, if it has any.
    #[inline]
    pub fn file(&self, operand: &Operand) -> Option<File> {
        operand.file()
    }
}

#[inline]
pub(super) fn size(instructions: usize, blocks_and_arguments: usize) -> usize {
    instructions + blocks_and_arguments / 8
}
