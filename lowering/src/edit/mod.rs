//! What the passes that change a function in place share.

mod convergence;
mod cursor;
mod dead_code;
mod footprint;
mod graph;
mod replacements;
mod tidy;
mod users;

pub(crate) use convergence::Convergence;
pub(crate) use cursor::{Cursor, Edges, Values, can_speculate, expand, expand_block, instructions};
pub(crate) use dead_code::remove_dead_code;
pub(crate) use footprint::{Footprint, split_address};
pub(crate) use graph::{IncomingEdges, has_back_edge, order_blocks, split_edge};
pub(crate) use replacements::Replacements;
pub(crate) use tidy::{jump_along, only_edge_taken, tidy};
pub(crate) use users::Users;
