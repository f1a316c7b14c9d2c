//! Checks the rules that the passes rely on.

mod structure;
mod values;

use std::fmt::{self, Display, Formatter};

use crate::{Block, Function, Listing};

/// Checks the shape of blocks and instructions, and that values are in SSA form.
pub fn verify(function: &Function) -> Result<(), Fault> {
    structure::verify(function)?;
    values::verify(function)
}

/// A broken rule, and where it is broken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The block.
    pub block: Block,
    /// The index of the instruction in the block, unless the fault is in its parameters or edges.
    pub index: Option<usize>,
    /// What is wrong.
    pub message: String,
}

impl Fault {
    /// The fault, followed by the offending instruction.
    pub fn describe(&self, listing: &Listing) -> String {
        let instruction = self.index.map(|index| &listing.function.instructions(self.block)[index]);
        instruction.map_or_else(|| self.to_string(), |it| format!("{self}: {}", listing.instruction(it)))
    }
}

impl Display for Fault {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.block, self.message)
    }
}

impl std::error::Error for Fault {}

/// What a check finds wrong, before it is known where.
pub(crate) type Verdict = Result<(), String>;

pub(crate) fn ensure<M: Into<String>>(holds: bool, message: impl FnOnce() -> M) -> Verdict {
    if holds { Ok(()) } else { Err(message().into()) }
}

pub(crate) fn locate(verdict: Verdict, block: Block, index: Option<usize>) -> Result<(), Fault> {
    verdict.map_err(|message| Fault { block, index, message })
}
