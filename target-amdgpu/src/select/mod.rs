//! Instruction selection: legal IR and its wave CFG to MachineIR.
//!
//! One walk in layout order gives each value its dwords. An operation runs on the scalar unit when none of its operands
//! is in a vector register, so uniform work stays there without being asked to. Patterns look back at the instructions
//! that made their operands, and what they make needless is left for dead-code removal.

mod address;
mod atomics;
mod buffer;
mod conditions;
mod control;
mod copies;
mod dispatch;
mod edges;
mod emit;
mod float;
mod float_fusion;
mod frame;
mod fusion;
mod inputs;
mod integer;
mod intrinsics;
mod lanes;
mod matrix;
mod memory;
mod operands;
mod ordering;
mod packed;
mod subdword;
mod values;
mod wide;
mod word;

pub use frame::Frame;
pub(crate) use frame::check_scratch;
pub use inputs::Entry;

use cranelift_entity::{EntityRef, EntitySet};
use gpuc_cfg::{CycleNest, DominatorTree, Uniformity};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Block, Function, Module, Opcode, Value};
use gpuc_isa_amdgpu::{Opcode as Machine, Target};
use gpuc_lowering::simplify::KnownBits;
use gpuc_lowering::wave::{Masks, Role, WaveBlock, WaveCfg};
use gpuc_mir::{self as mir, BlockKind};
use rustc_hash::FxHashMap;
use word::{Dword, Word};

/// A kernel in legal IR, with all that has been worked out about it.
#[derive(Clone, Copy)]
pub struct Lowered<'a> {
    pub function: &'a Function,
    pub known: &'a KnownBits,
    pub dominators: &'a DominatorTree,
    pub cycles: &'a CycleNest,
    pub uniformity: &'a Uniformity,
    pub wave: &'a WaveCfg,
    pub masks: &'a Masks,
}

pub struct Selected {
    pub function: mir::Function,
    pub entry: Entry,
    pub frame: Frame,
    /// The globals that the kernel names and another object defines.
    pub imports: Vec<u32>,
}

pub fn select(target: &Target, module: &Module, lowered: Lowered<'_>) -> Result<Selected, Diagnostic> {
    let mut selector = Selector::new(target, lowered);
    selector.survey();
    let globals = selector.declare_constants();
    selector.declare_blocks();
    selector.declare_parameters();
    selector.receive_inputs();
    selector.place_globals(module, globals)?;
    for block in lowered.wave.blocks.keys() {
        selector.select_block(block)?;
    }
    // The braces drop the selector's tables before finishing makes more.
    let Selector { mir, entry, frame, imports, .. } = { selector };
    Ok(Selected { function: mir.finish(), entry, frame, imports })
}

struct Selector<'a> {
    target: &'a Target,
    function: &'a Function,
    dominators: &'a DominatorTree,
    cycles: &'a CycleNest,
    uniformity: &'a Uniformity,
    wave: &'a WaveCfg,
    masks: &'a Masks,
    known: &'a KnownBits,
    use_counts: Vec<u32>,
    has_divergent_exits: bool,
    mask_dwords: usize,

    mir: mir::Builder,
    entry: Entry,
    frame: Frame,
    imports: Vec<u32>,
    bodies: Vec<mir::Block>,
    /// Where instructions go: the last block of the function that was entered, and the block of the MIR.
    block: Block,
    mir_block: mir::Block,
    lanes_may_wait: bool,
    emitted: u32,
    newest: mir::Value,
    last_parameter: mir::Value,
    /// The condition that SCC holds.
    scc: Option<Value>,
    /// The last index in this block that was turned into a set bit, and that bit.
    one_hot: Option<(Value, Word)>,
    divergence: Option<control::Divergence>,

    homes: Vec<values::Home>,
    pool: Vec<Dword>,
    idle_bits: Vec<conditions::IdleBits>,
    mask_words: Vec<Word>,
    /// The values that are defined at an odd place of a tuple.
    odd_parts: EntitySet<mir::Value>,
    scalar_flow: edges::ScalarFlow,
    copies: copies::Copies,
    moved_bases: FxHashMap<(Block, Word, i64), Word>,
    /// For a block and a base: the last flat address that was accessed, and its distance from the base.
    flat_anchors: FxHashMap<(Block, Value), (Word, i64)>,
    matrix_instructions: FxHashMap<u64, Option<Machine>>,
}

impl<'a> Selector<'a> {
    fn new(target: &'a Target, lowered: Lowered<'a>) -> Self {
        let Lowered { function, known, dominators, cycles, uniformity, wave, masks } = lowered;
        let values = function.value_count();
        let mut pool = Vec::with_capacity(2 * values);
        pool.push(Dword::UNDEFINED);
        Self {
            target,
            function,
            dominators,
            cycles,
            uniformity,
            wave,
            masks,
            known,
            use_counts: vec![0; values],
            has_divergent_exits: cycles.cycles().any(|cycle| uniformity.has_divergent_exit(cycle)),
            mask_dwords: target.wave.mask_dwords().into(),
            mir: mir::Builder::with_capacity(values + 3 * wave.blocks.len()),
            entry: Default::default(),
            frame: Default::default(),
            imports: Vec::new(),
            bodies: vec![mir::Block::new(0); function.block_count()],
            block: function.entry(),
            mir_block: mir::Block::new(0),
            lanes_may_wait: false,
            emitted: 0,
            newest: mir::Value::new(0),
            last_parameter: mir::Value::new(0),
            scc: None,
            one_hot: None,
            divergence: None,
            homes: vec![values::Home::NONE; values],
            pool,
            idle_bits: vec![Default::default(); values],
            mask_words: vec![Word::UNDEFINED; masks.count()],
            odd_parts: EntitySet::with_capacity(2 * values),
            scalar_flow: Default::default(),
            copies: Default::default(),
            moved_bases: FxHashMap::default(),
            flat_anchors: FxHashMap::default(),
            matrix_instructions: FxHashMap::default(),
        }
    }

    /// Counts the uses of each value, and notes the inputs that the kernel reads.
    fn survey(&mut self) {
        let function = self.function;
        let mut count = |uses: &[Value]| uses.iter().for_each(|value| self.use_counts[value.index()] += 1);
        for &block in self.cycles.order() {
            function.outgoing_edges(block).iter().for_each(|&edge| count(function.edge_arguments(edge)));
            for &instruction in function.instructions(block) {
                count(function.operands(instruction));
                match function[instruction].opcode {
                    Opcode::Intrinsic(intrinsic) => self.entry.note(intrinsic),
                    Opcode::Load | Opcode::Store => {
                        self.homes[function.operands(instruction)[0].index()].address_uses += 1
                    }
                    _ => {}
                }
            }
        }
    }

    /// Gives each constant its word. Returns the addresses of the globals that the kernel uses.
    fn declare_constants(&mut self) -> Vec<Value> {
        let mut globals = Vec::new();
        for (index, home) in self.homes.iter_mut().enumerate() {
            let node = &self.function[Value::new(index)];
            match node.opcode {
                Opcode::Constant => home.word = values::first_word(Word::constant(node.immediate), node.ty),
                Opcode::GlobalAddress if self.use_counts[index] > 0 => globals.push(Value::new(index)),
                _ => {}
            }
        }
        globals
    }

    fn declare_blocks(&mut self) {
        for data in self.wave.blocks.values() {
            let block = self.mir.block(match data.role {
                Role::Control | Role::Gate(_) => BlockKind::WaveOnly,
                _ if data.lanes_may_wait => BlockKind::Diverged,
                _ => BlockKind::Converged,
            });
            if let Role::Body(body) = data.role {
                self.bodies[body.index()] = block;
            }
        }
    }

    fn select_block(&mut self, block: WaveBlock) -> Result<(), Diagnostic> {
        let data = &self.wave.blocks[block];
        (self.mir_block, self.scc, self.one_hot) = (edges::mir_block(block), None, None);
        self.lanes_may_wait = data.lanes_may_wait;
        self.masks.operations(block).iter().for_each(|&operation| self.select_mask_operation(operation));
        if let Role::Body(body) = data.role {
            self.select_body(body)?;
            self.leave_thread_block(body, data.exit);
        }
        self.select_exit(data.exit);
        data.exit.edges().iter().for_each(|&edge| self.add_wave_edge(block, edge));
        Ok(())
    }

    fn select_body(&mut self, block: Block) -> Result<(), Diagnostic> {
        self.block = block;
        if let Some(cycle) = self.cycles.cycle_headed_by(block) {
            self.find_preheader(cycle);
        }
        self.convert_parameters(block);
        let (_, instructions) = self.function.instructions(block).split_last().expect("every block has a terminator");
        instructions.iter().try_for_each(|&instruction| self.select_instruction(instruction))
    }
}
