//! The view of a function's values that the analyses of SSA form read.

use crate::{Block, Inst, Value};

/// How a result relates to the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Divergence {
    /// It is uniform if its operands are.
    Inherited,
    /// It may differ between lanes whatever its operands: a lane's index, the result of an atomic operation.
    Source,
    /// It is the same in all active lanes whatever its operands: a ballot, a read of one lane.
    Never,
}

/// SSA form with block parameters, over the blocks of a [`Cfg`](crate::Cfg).
///
/// Values are numbered `0..value_count()`. One that no block defines is a constant. Equal constants should be one
/// value, or lanes that bring them to a join count as bringing different values. A phi is a parameter, and its
/// operands are the arguments of the edges.
pub trait Ssa {
    /// One more than the largest value.
    fn value_count(&self) -> usize;

    /// Shows the visitor the block's parameters, its instructions, its terminator and its edges, in that order.
    fn visit_block(&self, block: Block, visitor: &mut dyn SsaVisitor);
}

/// What an [`Ssa`] reports the contents of a block to.
pub trait SsaVisitor {
    /// The next parameter. Those of the entry are the function's arguments.
    fn parameter(&mut self, value: Value, divergence: Divergence);

    /// The next instruction.
    fn instruction(&mut self, instruction: Inst, results: &[Value], operands: &[Value], divergence: Divergence);

    /// The terminator, whose operands choose the edge.
    fn terminator(&mut self, instruction: Inst, operands: &[Value], divergence: Divergence);

    /// The next edge of [`Cfg::edge_targets`](crate::Cfg::edge_targets), with an argument for each parameter of its
    /// target.
    fn edge(&mut self, arguments: &[Value]);
}
