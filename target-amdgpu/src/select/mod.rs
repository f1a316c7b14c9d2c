//! Instruction selection: legal IR and its wave CFG to MachineIR.
//!
//! One walk in layout order gives each value its dwords. An operation runs on the scalar unit when none of its operands
//! is in a vector register, so uniform work stays there without being asked to. Patterns look back at the instructions
//! that made their operands, and what they make needless is left for dead-code removal.

mod address;
mod assembly;
mod atomics;
mod buffer;
mod calls;
mod conditions;
mod control;
mod conversions;
mod dispatch;
mod edges;
mod effects;
mod float;
mod float_fusion;
mod fusion;
mod inputs;
mod integer;
mod intrinsics;
mod lanes;
mod lds_loads;
mod logic;
mod matrix;
mod memory;
mod packed;
mod scheduling;
mod subdword;
mod values;
mod whole_wave;
mod wide;

pub(crate) use atomics::has_atomic_instruction;
pub(crate) use lds_loads::lds_load_instruction;
pub use matrix::matrix_instruction;

use crate::abi::{Entry, Frame};
use crate::emitter::{Emitter, Word};
use crate::machine;
use crate::object::Callees;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::{CycleNest, DominatorTree, Uniformity};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Block, Function, FunctionKind, Intrinsic, Module, Opcode, Summary, Value};
use gpuc_isa_amdgpu::Target;
use gpuc_lowering::simplify::KnownBits;
use gpuc_lowering::wave::{Masks, Role, WaveBlock, WaveCfg};
use gpuc_mir::{self as mir, BlockKind};

/// A function in legal IR, with all that has been worked out about it.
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
}

pub fn select(
    target: &Target,
    module: &Module,
    lowered: Lowered<'_>,
    callees: &Callees,
) -> Result<Selected, Diagnostic> {
    let mut selector = Selector::new(target, module, lowered, callees);
    let reads = selector.survey();
    let mut addresses = selector.declare_constants();
    let entry = match lowered.function.kind {
        FunctionKind::Kernel => Entry::of_kernel(target, |input| reads.has(input)),
        _ => Entry::of_subroutine(target, |input| reads.has(input)),
    };
    selector.frame = Frame::new(target, module, lowered.function, &mut addresses)?;
    selector.declare_blocks();
    let entry = entry.with_preloaded(target, lowered.function, &module.aggregates);
    selector.declare_parameters();
    selector.receive_inputs(&entry);
    selector.open_frame(reads.has(Intrinsic::HighWaterMark));
    selector.define_addresses(&addresses);
    for block in lowered.wave.blocks.keys() {
        selector.select_block(block)?;
    }
    // The braces drop the selector's tables before finishing makes more.
    let Selector { out: Emitter { mir, .. }, frame, .. } = { selector };
    Ok(Selected { function: mir.finish(), entry, frame })
}

/// Picks instructions for the IR's values, and leaves writing them to the emitter.
struct Selector<'a> {
    target: &'a Target,
    module: &'a Module,
    function: &'a Function,
    cycles: &'a CycleNest,
    uniformity: &'a Uniformity,
    wave: &'a WaveCfg,
    masks: &'a Masks,
    known: &'a KnownBits,
    out: Emitter<'a>,
    frame: Frame,
    inputs: inputs::Inputs,
    linkage: calls::Linkage,
    values: values::Values,
    flow: edges::Flow,
    addresses: address::SharedAddresses,
    plans: assembly::Plans,
    /// The lanes that were active, within a run of whole-wave code.
    saved_exec: Option<Word>,
}

impl<'a> Selector<'a> {
    fn new(target: &'a Target, module: &'a Module, lowered: Lowered<'a>, callees: &Callees) -> Self {
        let Lowered { function, known, dominators, cycles, uniformity, wave, masks } = lowered;
        let instructions = function.value_count() + 3 * wave.blocks.len();
        Self {
            target,
            module,
            function,
            cycles,
            uniformity,
            wave,
            masks,
            known,
            out: Emitter::new(target, dominators, cycles, function.block_count(), instructions),
            frame: Frame::default(),
            inputs: Default::default(),
            linkage: calls::Linkage::new(callees.vector_registers()),
            values: values::Values::new(lowered),
            flow: edges::Flow::new(lowered),
            addresses: Default::default(),
            plans: Default::default(),
            saved_exec: None,
        }
    }

    /// Counts the uses of each value, and gives the operations that are left.
    fn survey(&mut self) -> Summary {
        let (function, mut summary) = (self.function, Summary::default());
        let values::Values { use_counts, homes, .. } = &mut self.values;
        let mut count = |uses: &[Value]| uses.iter().for_each(|value| use_counts[value.index()] += 1);
        for &block in self.cycles.order() {
            function.outgoing_edges(block).iter().for_each(|&edge| count(function.edge_arguments(edge)));
            for &instruction in function.instructions(block) {
                count(function.operands(instruction));
                summary.add(&function[instruction]);
                if matches!(function[instruction].opcode, Opcode::Load | Opcode::Store) {
                    homes[function.operands(instruction)[0].index()].address_uses += 1;
                }
            }
        }
        summary
    }

    /// Gives each constant its word. Returns the addresses of the globals that the function uses.
    fn declare_constants(&mut self) -> Buffer<Value> {
        let mut globals = Buffer::new();
        for (index, home) in self.values.homes.iter_mut().enumerate() {
            let node = &self.function[Value::new(index)];
            match node.opcode {
                Opcode::Constant => home.word = values::first_word(Word::constant(node.immediate), node.ty),
                Opcode::GlobalAddress if self.values.use_counts[index] > 0 => globals.push(Value::new(index)),
                _ => {}
            }
        }
        globals
    }

    fn declare_blocks(&mut self) {
        for data in self.wave.blocks.values() {
            let block = self.out.mir.block(match data.role {
                Role::Control | Role::Gate(_) => BlockKind::WaveOnly,
                _ if data.lanes_may_wait => BlockKind::Diverged,
                _ => BlockKind::Converged,
            });
            if let Role::Body(body) = data.role {
                self.out.bodies[body.index()] = block;
            }
        }
    }

    fn select_block(&mut self, block: WaveBlock) -> Result<(), Diagnostic> {
        let data = &self.wave.blocks[block];
        (self.out.at.mir_block, self.out.at.scc, self.values.one_hot) = (edges::mir_block(block), None, None);
        self.flow.lanes_may_wait = data.lanes_may_wait;
        self.masks.operations(block).iter().for_each(|&operation| self.select_mask_operation(operation));
        if let Role::Body(body) = data.role {
            self.select_body(body)?;
            self.leave_thread_block(body, data.exit);
        }
        self.select_exit(data.exit);
        data.exit.edges().iter().for_each(|&edge| self.add_wave_edge(block, edge));
        Ok(machine::check_size(self.out.mir.size(), self.function.position)?)
    }

    fn select_body(&mut self, block: Block) -> Result<(), Diagnostic> {
        self.out.at.block = block;
        if let Some(cycle) = self.cycles.cycle_headed_by(block) {
            self.out.find_preheader(cycle);
        }
        self.convert_parameters(block);
        let (&terminator, instructions) =
            self.function.instructions(block).split_last().expect("every block has a terminator");
        for &instruction in instructions {
            self.select_instruction(instruction)?;
            machine::check_size(self.out.mir.size(), self.function.position)?;
        }
        self.locate(terminator);
        Ok(())
    }

    /// What is emitted from now on comes from the place of this value in the input.
    fn locate(&mut self, value: Value) {
        self.out.mir.locate(mir::Origin(self.function[value].position.to_bits()));
    }
}
