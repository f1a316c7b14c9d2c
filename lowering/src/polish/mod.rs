//! Improves legal IR where legalization has exposed something to gain, and adds the loops that divergent buffer
//! resources and callees need.

mod anchors;
mod dwords;
mod hoist;
mod merge;
mod narrow;
mod sink;
mod waterfall;
mod whole_wave;

pub use whole_wave::isolate_whole_wave_code;

use crate::edit::{remove_dead_code, tidy};
use crate::legalize::Legal;
use gpuc_frontend::analysis::Analyses;

/// Keeps all that [`prepare`](crate::prepare::prepare) guarantees, and the IR legal. Tells whether it merged accesses
/// of less than a dword.
pub fn polish(Legal { function, known }: &mut Legal, analyses: &mut Analyses) -> bool {
    // Legalization leaves no dead code, and most kernels gain none here.
    let lost_edges = tidy(function);
    let moved_addresses = anchors::anchor_addresses(function);
    let merged_narrow = merge::merge_accesses(function);
    if lost_edges || moved_addresses || merged_narrow {
        remove_dead_code(function);
    }
    hoist::hoist_invariants(function, analyses);
    sink::sink(function, analyses);
    waterfall::insert_waterfalls(function, analyses);
    known.catch_up(function);
    merged_narrow
}
