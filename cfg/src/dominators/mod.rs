//! Dominance: A dominates B if every path from the entry to B passes A.

mod control;
mod definitions;
mod dynamic;
mod frontiers;
mod incremental;
mod post;
mod semi_nca;
mod tree;

pub use control::ControlDependence;
pub use definitions::Definitions;
pub use dynamic::DynamicDominators;
pub use frontiers::IteratedFrontiers;
pub use post::PostDominatorTree;
pub use tree::DominatorTree;
