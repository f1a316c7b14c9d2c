//! The edges by which some lanes may leave a cycle while others go round it again.

use super::stops::{Stop, StopKind, Stops};
use gpuc_buffers::Buffer;
use gpuc_cfg::{CycleNest, Uniformity};
use gpuc_frontend::ir::Function;
use std::cmp::Reverse;
use std::ops::Range;

pub(super) struct DivergentExits {
    /// Target and source, sorted.
    by_target: Buffer<(Stop, Stop)>,
    /// The header of the outermost such cycle that is left, and the target. The first comes last.
    by_header: Buffer<(Stop, Stop)>,
}

impl DivergentExits {
    pub fn find(function: &Function, cycles: &CycleNest, uniformity: &Uniformity, stops: &Stops) -> Self {
        let (mut by_target, mut by_header) = (Buffer::new(), Buffer::new());
        for (source, &kind) in stops.kinds.iter() {
            let StopKind::Block(block) = kind else { continue };
            for &edge in function.outgoing_edges(block) {
                let to = function.edge_target(edge);
                if let Some(cycle) = uniformity.divergent_cycle_left(cycles, block, to) {
                    let target = stops.reached(block, to);
                    by_target.push((target, source));
                    by_header.push((stops.of(cycles.header(cycle)), target));
                }
            }
        }
        by_target.sort_unstable();
        by_header.sort_unstable_by_key(|&exit| Reverse(exit));
        Self { by_target, by_header }
    }

    /// Takes the target of an exit that leaves the cycle with this header, and no cycle round it.
    pub fn next_leaving(&mut self, header: Stop) -> Option<Stop> {
        self.by_header.pop_if(|&mut (outermost, _)| outermost == header).map(|(_, target)| target)
    }

    pub fn lead_to(&self, target: Stop, sources: Range<Stop>) -> bool {
        let first = self.by_target.partition_point(|&exit| exit < (target, sources.start));
        self.by_target.get(first).is_some_and(|&exit| exit < (target, sources.end))
    }
}
