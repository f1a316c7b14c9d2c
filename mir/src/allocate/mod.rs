//! Register allocation, by one algorithm for either file.
//!
//! The function is left as it is: an [`Allocation`] gives each operand its register, and lists the
//! moves to make between instructions and on edges. For each file:
//!
//! 1. `view` lists the operands of that file along a line of time, and `live_ranges` gives each
//!    value its ranges on that line.
//! 2. `bundles` coalesces values that should share registers or lie side by side.
//! 3. `hints` plans a register for bundles and long-lived values, widest first. A hint is only advice.
//! 4. `assign` walks the line. It follows the hints where it can, spills by next use when the file
//!    is full, reloads in batches, and moves values to meet any constraint, so it cannot fail. If it
//!    both spills and shuffles, hints are planned again without the `spill_intervals` that it found.
//! 5. `slots` packs the spilled values, `edges` reconciles the two ends of each edge, and
//!    `inactive_lanes` protects waiting lanes.
//!
//! `ion` does the same for the scalar file with regalloc2, for comparison.

mod allocation;
mod assign;
mod banks;
mod bundles;
mod edges;
mod hints;
mod inactive_lanes;
mod ion;
mod live_matrix;
mod live_ranges;
mod parallel_moves;
mod register_file;
mod slots;
mod spill_intervals;
mod view;

use gpuc_buffers::Buffer;

pub use allocation::{Allocation, Edit, Location, Usage};
pub use register_file::{RegisterFile, UpperBank};

use self::allocation::Edits;
use self::hints::Hints;
use self::live_ranges::LiveRanges;
use self::view::View;
use crate::{Analyses, File, Function, Register};

/// An assignment that moves a value out of the way more than once in so many steps is made again.
/// Tuned on the workloads that spill.
const SHUFFLING: u32 = 64;

/// Allocates the registers of a function, one file at a time, so that a target can size the vector
/// file once it knows what the scalar file has spilled into it.
pub struct Allocator<'a> {
    function: &'a Function,
    analyses: &'a Analyses,
    registers: Buffer<Register>,
    edits: [Edits; 2],
    usage: [Usage; 2],
}

impl<'a> Allocator<'a> {
    /// An allocator for `function`, which [`verify`](crate::verify()) accepts.
    pub fn new(function: &'a Function, analyses: &'a Analyses) -> Self {
        let registers = Buffer::filled(0, function.operands.len());
        Self { function, analyses, registers, edits: Default::default(), usage: Default::default() }
    }

    /// Allocates `file`, whose last capacity must hold the operands of any one instruction.
    pub fn run(&mut self, file: File, description: &RegisterFile) -> Usage {
        let view = View::new(self.function, self.analyses, file, description);
        let ranges = LiveRanges::compute(&view);
        let edits = &mut self.edits[file as usize];
        let mut attempt = |bundles, spill_intervals: &[_], edits: &mut Edits| {
            *edits = Edits::default();
            assign::assign(
                &view,
                &ranges,
                Hints::compute(&view, &ranges, bundles),
                spill_intervals,
                &mut self.registers,
                edits,
            )
        };
        let mut assignment = attempt(bundles::coalesce(&view, &ranges, &[]), &[], edits);
        if !assignment.evictions.is_empty() && assignment.displacements > view.duration() / SHUFFLING {
            let spill_intervals = spill_intervals::find(&view, &assignment);
            assignment = attempt(bundles::coalesce(&view, &ranges, &spill_intervals), &spill_intervals, edits);
        }
        let mut slots = slots::Slots::pack(&ranges, &assignment, edits);
        let transfers = edges::collect(&view, &ranges, &assignment, &slots);
        edges::place(&view, &ranges, &assignment, &transfers, &self.registers, &mut slots, edits);
        inactive_lanes::protect(&view, &assignment, &transfers, &self.registers, &mut slots, edits);
        self.usage[file as usize] = Usage {
            registers: assignment.register_count,
            lower_registers: assignment.lower_count,
            slots: slots.count(),
        };
        self.usage[file as usize]
    }

    /// Allocates the scalar file with regalloc2, in place of [`Allocator::run`].
    pub fn run_regalloc2(&mut self, description: &RegisterFile) -> Usage {
        let view = View::new(self.function, self.analyses, File::Scalar, description);
        let file = File::Scalar as usize;
        self.usage[file] =
            ion::allocate(&view, &LiveRanges::compute(&view), &mut self.registers, &mut self.edits[file]);
        self.usage[file]
    }

    /// The allocation, once both files have had their turn.
    pub fn finish(self) -> Allocation {
        Allocation::new(self.function, self.registers, &self.edits, self.usage)
    }
}
