//! Improves legal IR where legalization has exposed something to gain, and adds the loops that divergent buffer
//! resources need.

mod anchors;
mod dwords;
mod footprint;
mod hoist;
mod merge;
mod narrow;
mod waterfall;

use crate::legalize::Legal;
use crate::prepare::dead_code::remove_dead_code;
use crate::prepare::tidy::tidy;

/// Keeps all that [`prepare`](crate::prepare::prepare) guarantees, and the IR legal.
pub fn polish(Legal { function, known }: &mut Legal) {
    // Legalization leaves no dead code, and most kernels gain none here.
    if tidy(function) | anchors::anchor_addresses(function) | merge::merge_accesses(function) {
        remove_dead_code(function);
    }
    hoist::hoist_invariants(function);
    waterfall::insert_waterfalls(function);
    known.catch_up(function);
}
