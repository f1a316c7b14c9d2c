//! Which values and branches may differ between the lanes of a wave.
//!
//! Lanes are converged when they run the same block in the same iteration of every cycle round it. A value is uniform
//! if converged lanes always agree on it. Divergence starts at the sources that the client names, and spreads in three
//! ways:
//!
//! - from an operand to a result or a branch, and from an argument to a parameter;
//! - from a branch to a parameter, where lanes that it parted meet again with different arguments;
//! - from a branch to a cycle that some lanes leave while others go round, and so to every use outside that cycle of
//!   a value from inside it.
//!
//! [`flow`] records the uses, [`forward`] is the graph in which lanes meet, [`joins`] follows the lanes of one branch
//! through it, and [`solver`] runs all this to a fixed point.

mod flow;
mod forward;
mod joins;
mod solver;

use crate::support::Forest;
use crate::{Block, Cfg, Cycle, CycleNest, Ssa, Value};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::Buffer;

/// Why a value or a branch is divergent. Following causes always ends at a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The client named it as a source of divergence.
    Source,
    /// This operand, or this argument of an edge, is divergent.
    Operand(Value),
    /// Lanes that this block's branch parted meet at the parameter with different arguments.
    Join(Block),
    /// It uses `value` outside `cycle`, which lanes leave in different iterations.
    Temporal {
        /// The operand, which is defined in the cycle.
        value: Value,
        /// A cycle with a divergent exit.
        cycle: Cycle,
    },
}

/// The divergent values, branches and cycle exits of a function. Unreachable code is uniform.
///
/// The answers hold for code that runs the cycles of the [`CycleNest`] that they were computed with: under other
/// headers, other lanes meet.
#[derive(Clone, Debug)]
pub struct Uniformity {
    value_count: usize,
    /// For each value, then for each block's branch.
    causes: Buffer<Option<Cause>>,
    /// The block of each value.
    homes: Buffer<PackedOption<Block>>,
    /// For each cycle, a branch that makes its exit divergent.
    exit_causes: Buffer<Option<Block>>,
    /// For each cycle, the innermost one with a divergent exit among itself and those round it.
    divergent_cycles: Buffer<Option<Cycle>>,
    /// The cycles, each under the nearest one round it that has a divergent exit.
    divergent_nest: Forest,
    is_exact: bool,
}

impl Uniformity {
    /// Takes near-linear time. To keep to that on a large graph with a tangle of long edges, it may call more values
    /// divergent inside the tangle than the definition does.
    pub fn compute(cfg: &dyn Cfg, ssa: &dyn Ssa, cycles: &CycleNest) -> Self {
        solver::solve(cfg, cycles, flow::Flow::record(cfg, ssa, cycles, None))
    }

    /// Uniformity relative to one loop, whose iterations are taken to be the lanes, as when it is vectorized. The
    /// parameters of its header are sources, like those that the client names inside it, and all outside it is uniform.
    ///
    /// An inner loop has the same trip count in all those lanes unless [`Self::has_divergent_exit`] holds of it.
    pub fn compute_within(cfg: &dyn Cfg, ssa: &dyn Ssa, cycles: &CycleNest, cycle: Cycle) -> Self {
        solver::solve(cfg, cycles, flow::Flow::record(cfg, ssa, cycles, Some(cycle)))
    }

    /// False if the graph was so large and tangled that some of what is called divergent may be uniform. What is
    /// called uniform always is.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Whether lanes that define the value together may disagree on it.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.cause(value).is_some()
    }

    /// Whether lanes that run the block together may leave it by different edges.
    #[inline]
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.branch_cause(block).is_some()
    }

    /// Whether some lanes may leave the cycle while others go round it again.
    #[inline]
    pub fn has_divergent_exit(&self, cycle: Cycle) -> bool {
        self.exit_cause(cycle).is_some()
    }

    /// Whether lanes that use the value together in `user` may disagree on it, for either reason.
    #[inline]
    pub fn is_divergent_use(&self, cycles: &CycleNest, value: Value, user: Block) -> bool {
        self.is_divergent(value) || self.is_temporally_divergent(cycles, value, user)
    }

    /// Whether `user` is outside a cycle that defines the value and has a divergent exit, in constant time. The
    /// arguments of an edge are used in its target.
    #[inline]
    pub fn is_temporally_divergent(&self, cycles: &CycleNest, value: Value, user: Block) -> bool {
        self.homes[value.index()].expand().is_some_and(|home| self.innermost_left(cycles, home, user).is_some())
    }

    /// The outermost cycle that makes the use temporally divergent, in logarithmic time.
    pub fn temporal_cycle(&self, cycles: &CycleNest, value: Value, user: Block) -> Option<Cycle> {
        self.divergent_cycle_left(cycles, self.homes[value.index()].expand()?, user)
    }

    /// The outermost cycle with a divergent exit that holds `from` but not `to`. It takes constant time if there is
    /// none, and else logarithmic time.
    #[inline]
    pub fn divergent_cycle_left(&self, cycles: &CycleNest, from: Block, to: Block) -> Option<Cycle> {
        let innermost = self.innermost_left(cycles, from, to)?.as_u32();
        let is_left = |above| !cycles.contains(Cycle::from_u32(above), to);
        Some(Cycle::from_u32(self.divergent_nest.highest(innermost, is_left)))
    }

    /// Why the value is divergent, if it is.
    #[inline]
    pub fn cause(&self, value: Value) -> Option<Cause> {
        self.causes[..self.value_count][value.index()]
    }

    /// Why the block's branch is divergent, if it is.
    #[inline]
    pub fn branch_cause(&self, block: Block) -> Option<Cause> {
        self.causes[self.value_count + block.index()]
    }

    /// A block whose divergent branch lets some lanes leave the cycle while others go round it again.
    #[inline]
    pub fn exit_cause(&self, cycle: Cycle) -> Option<Block> {
        self.exit_causes[cycle.index()]
    }

    #[inline]
    fn innermost_left(&self, cycles: &CycleNest, from: Block, to: Block) -> Option<Cycle> {
        self.divergent_cycles[cycles.cycle_of(from)?.index()].filter(|&cycle| !cycles.contains(cycle, to))
    }
}
