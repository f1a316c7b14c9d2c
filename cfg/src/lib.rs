#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod cycles;
mod dominators;
pub mod edges;
mod graph;
mod handles;
mod order;
mod ssa;
mod support;
mod uniformity;
mod variables;
mod views;

pub use cranelift_entity;
pub use cycles::{Cycle, CycleNest, NaturalLoops};
pub use dominators::{
    ControlDependence, Definitions, DominatorTree, DynamicDominators, IteratedFrontiers, PostDominatorTree,
};
pub use graph::{Cfg, Graph};
pub use handles::{Block, Inst, Value};
pub use order::{post_order, reverse_post_order, reverse_post_order_into};
pub use ssa::{Divergence, Ssa, SsaVisitor};
pub use uniformity::{Cause, Uniformity};
pub use variables::{SsaEditor, Variable, Variables};
pub use views::{Reversed, Update, Updated};
