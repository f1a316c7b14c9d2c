//! Writes MachineIR from words: machine instructions with their operands in the registers that they need.
//!
//! It knows the ISA's rows and the place that is being written, but no value of the IR. Selection decides what to emit.

mod arithmetic;
mod copies;
mod instructions;
mod operands;
mod snippets;
mod word;

pub(crate) use arithmetic::{MaskInstruction, instructions, is_shift};
pub(crate) use instructions::operation;
pub(crate) use snippets::Outline;
pub(crate) use word::{Dword, Dwords, Word, any_vector};

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};
use gpuc_cfg::{CycleNest, DominatorTree};
use gpuc_frontend::ir::{Block, Value};
use gpuc_isa_amdgpu::Target;
use gpuc_mir as mir;

/// Where instructions go.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    /// The last block of the IR that was entered.
    pub block: Block,
    pub mir_block: mir::Block,
    /// The condition that SCC holds here.
    pub scc: Option<Value>,
}

pub(crate) struct Emitter<'a> {
    pub target: &'a Target,
    pub mir: mir::Builder,
    pub at: Cursor,
    /// The block of the MIR that has each block's instructions.
    pub bodies: Buffer<mir::Block>,
    dominators: &'a DominatorTree,
    cycles: &'a CycleNest,
    /// Values are numbered in the order in which they are made, so a number tells what is older.
    newest: mir::Value,
    last_parameter: mir::Value,
    emitted: u32,
    /// Whether a value is defined at an odd place of a tuple.
    pub is_odd_part: Table<mir::Value, bool>,
    copies: copies::Copies,
    recording: Option<snippets::Recording>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        target: &'a Target,
        dominators: &'a DominatorTree,
        cycles: &'a CycleNest,
        blocks: usize,
        instructions: usize,
    ) -> Self {
        Self {
            target,
            mir: mir::Builder::with_capacity(instructions),
            at: Cursor { block: Block::new(0), mir_block: mir::Block::new(0), scc: None },
            bodies: Buffer::filled(mir::Block::new(0), blocks),
            dominators,
            cycles,
            newest: mir::Value::new(0),
            last_parameter: mir::Value::new(0),
            emitted: 0,
            is_odd_part: Table::new(),
            copies: Default::default(),
            recording: None,
        }
    }

    pub fn mask_dwords(&self) -> usize {
        self.target.wave.mask_dwords().into()
    }

    /// All parameters are made before any instruction.
    pub fn new_parameter(&mut self, block: mir::Block, class: mir::Class) -> Dword {
        self.newest = self.mir.parameter(block, class);
        self.last_parameter = self.newest;
        Dword::in_file(class.file(), self.newest)
    }

    /// Goes to the end of a block that has been written already, and gives the place to come back to.
    pub fn visit(&mut self, block: Block) -> Cursor {
        std::mem::replace(&mut self.at, Cursor { block, mir_block: self.bodies[block.index()], scc: None })
    }
}
