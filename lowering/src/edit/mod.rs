//! What the passes that change a function in place share.

mod convergence;
mod cursor;
mod dead_code;
mod graph;
mod tidy;

pub(crate) use convergence::Convergence;
pub(crate) use cursor::{Cursor, Replacements, Values, expand, expand_block, instructions};
pub(crate) use dead_code::remove_dead_code;
pub(crate) use graph::{IncomingEdges, order_blocks};
pub(crate) use tidy::{only_edge_taken, tidy};
