//! Flat data structures that the analyses share.

mod chains;
mod forest;
mod max_tree;
mod sets;

pub(crate) use chains::Chains;
pub(crate) use forest::Forest;
pub(crate) use gpuc_buffers::Lists;
pub(crate) use max_tree::MaxTree;
pub(crate) use sets::DisjointSets;

/// The index that names nothing.
pub(crate) const NONE: u32 = u32::MAX;
