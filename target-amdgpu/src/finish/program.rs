//! What register allocation hands over.

use gpuc_isa_amdgpu::{Counters, Instruction, Opcode, Target};

/// The name of a place that branches go to. The numbers should be dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// Any instruction but a branch, in its general form or with DPP or SDWA. It may hold a literal that only a shorter
    /// form has room for.
    Instruction(Instruction),
    /// Control falls through to it from the item before.
    Label(Label),
    /// `s_branch` or `s_cbranch_*`. SCC must be dead at the target, since a long branch changes it.
    Branch { opcode: Opcode, target: Label },
    /// Waits until all that these counters count is complete. Without a store counter, `VS` means `VM`.
    Wait(Counters),
    /// Puts the address of a symbol, plus `addend`, into the pair that starts at `sgpr`. Changes SCC.
    Address { sgpr: u8, symbol: u32, addend: i32 },
}

impl From<Instruction> for Item {
    fn from(instruction: Instruction) -> Self {
        Self::Instruction(instruction)
    }
}

/// A kernel with physical registers, in layout order. Running off its end ends the wave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    pub target: Target,
    pub items: Vec<Item>,
    /// The first of two scalar registers that hold nothing at any branch, or at any instruction that writes a lane mask.
    /// They count only if a long branch or an erratum needs them.
    pub scratch_pair: u8,
    /// The symbols that another object defines. Their addresses are loaded from the global offset table.
    pub imports: Vec<u32>,
}

impl Program {
    pub fn new(target: Target, scratch_pair: u8) -> Self {
        Self { target, items: Vec::new(), scratch_pair, imports: Vec::new() }
    }

    pub fn push(&mut self, item: impl Into<Item>) {
        self.items.push(item.into());
    }
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many dwords a short branch reaches either way. Tests lower it to get long branches from small kernels.
    pub branch_range: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self { branch_range: i16::MAX as u16 }
    }
}
