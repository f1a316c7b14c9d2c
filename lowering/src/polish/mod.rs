//! Improves legal IR where legalization has exposed something to gain.

use crate::prepare::{Capabilities, tidy};
use gpuc_frontend::ir::Function;

/// Keeps all that [`prepare`](crate::prepare::prepare) guarantees, and the IR legal.
pub fn polish(function: &mut Function, _capabilities: &dyn Capabilities) {
    tidy::tidy(function);
}
