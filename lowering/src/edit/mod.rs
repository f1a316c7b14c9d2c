//! What the passes that change a function in place share.

mod convergence;
mod cursor;
mod dead_code;
mod footprint;
mod graph;
mod tidy;

pub(crate) use convergence::Convergence;
pub(crate) use cursor::{Cursor, Edges, Replacements, Values, can_speculate, expand, expand_block, instructions};
pub(crate) use dead_code::remove_dead_code;
pub(crate) use footprint::{Footprint, split_address};
pub(crate) use graph::{IncomingEdges, order_blocks, split_edge};
pub(crate) use tidy::{jump_along, only_edge_taken, tidy};
