//! Dominance: A dominates B if every path from the entry to B passes A.

mod frontiers;
mod semi_nca;
mod tree;

pub use frontiers::IteratedFrontiers;
pub use tree::DominatorTree;
