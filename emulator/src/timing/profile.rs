//! Where the cycles went, by instruction.

use std::collections::BTreeMap;
use std::fmt;

use crate::program::Program;

/// What one instruction cost, over all waves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionCost {
    /// As a disassembler prints it.
    pub address: u64,
    pub instruction: String,
    pub executions: u64,
    /// What waves spent waiting to issue it, and issuing it.
    pub cycles: u64,
    /// The stall cycles that it ended.
    pub stall_cycles: u64,
}

impl InstructionCost {
    /// The line above a list of these.
    pub const HEADING: &str = " address  executions      cycles      stalls  instruction";
}

impl fmt::Display for InstructionCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, instruction, executions, cycles, stall_cycles } = self;
        write!(f, "{address:8x}{executions:12}{cycles:12}{stall_cycles:12}  {instruction}")
    }
}

#[derive(Default)]
pub(crate) struct Profile(BTreeMap<u64, InstructionCost>);

impl Profile {
    pub fn add(&mut self, address: u64, cycles: u64, stall_cycles: u64) {
        let cost = self.0.entry(address).or_default();
        cost.executions += 1;
        cost.cycles += cycles;
        cost.stall_cycles += stall_cycles;
    }

    pub fn into_list(self, program: &Program) -> Vec<InstructionCost> {
        let describe = |(address, cost)| {
            let (address, instruction) = program.describe(address);
            InstructionCost { address, instruction, ..cost }
        };
        self.0.into_iter().map(describe).collect()
    }
}
