//! Dominators, post-dominators, cycles and uniformity for any control-flow graph.

mod cycles;
mod dominators;
mod graph;
mod handles;
mod order;
mod ssa;
mod support;
mod uniformity;

pub use cycles::{Cycle, CycleNest};
pub use dominators::{DominatorTree, IteratedFrontiers};
pub use graph::{Cfg, Graph};
pub use handles::{Block, Inst, Value};
pub use order::{post_order, reverse_post_order};
pub use ssa::{Divergence, Ssa, SsaVisitor};
pub use uniformity::{Cause, Uniformity};
