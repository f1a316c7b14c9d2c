//! Register allocation, by one algorithm for either file.
//!
//! The function is left as it is: an [`Allocation`] gives each operand its register, and lists the
//! moves to make between instructions and on edges. For each file:
//!
//! 1. `view` lists the operands of that file along a line of time, and `liveness` gives each
//!    value its ranges on that line.
//! 2. `groups` joins values that should share registers or lie side by side.
//! 3. `plan` gives groups and long-lived values a home, widest first. A home is only advice.
//! 4. `assign` walks the line. It follows the plan where it can, spills by next use when the file
//!    is full, reloads in batches, and moves values to meet any constraint, so it cannot fail. If it
//!    both spills and shuffles, the plan is made again without the `absences` that it found.
//! 5. `slots` packs the spilled values, `edges` reconciles the two ends of each edge, and
//!    `inactive_lanes` protects waiting lanes.

mod absences;
mod allocation;
mod assign;
mod edges;
mod groups;
mod inactive_lanes;
mod ion;
mod liveness;
mod parallel_moves;
mod plan;
mod register_set;
mod slots;
mod view;

use std::ops::Range;

pub use allocation::{Allocation, Edit, Location, Usage};

use self::allocation::Edits;
use self::liveness::Liveness;
use self::plan::Plan;
use self::view::View;
use crate::{Constraint, File, Function, Instruction, Register};

/// An assignment that moves a value out of the way more than once in so many steps is made again.
const SHUFFLING: u32 = 64;

/// The registers that the allocator may use in one file.
#[derive(Clone, Debug)]
pub struct RegisterFile {
    /// Register counts in rising order, up to 256. Each costs more than the one before, so the
    /// allocator takes the first that is enough, and spills only at the last.
    pub capacities: Vec<Register>,
    /// Registers beyond all capacities, for the operands that are pinned to them or prefer them.
    pub special: Range<Register>,
    /// A tuple starts at a multiple of its width rounded up to a power of two, or of this if it is less.
    pub max_alignment: Register,
    /// Whether adjacent loads may be replayed together, so that their results had better keep off their operands.
    pub replays_loads: bool,
}

impl RegisterFile {
    /// A tuple of `width` values starts at a multiple of this.
    pub fn alignment(&self, width: usize) -> usize {
        width.next_power_of_two().min(self.max_alignment.into())
    }

    /// A capacity that holds the operands of any one instruction of `function`, however they are constrained.
    pub fn least_capacity(&self, function: &Function, file: File) -> usize {
        let demand = |instruction: &Instruction| {
            let (mut pinned, mut others) = (0, 0);
            for operand in function.definitions(instruction).iter().chain(function.uses(instruction)) {
                match operand.constraint() {
                    _ if function.file(operand) != Some(file) => {}
                    Constraint::Tied(_) => {}
                    Constraint::Pinned(first) if self.special.contains(&first.into()) => {}
                    Constraint::Pinned(first) => pinned = pinned.max(usize::from(first) + operand.width()),
                    _ => others += operand.width().next_multiple_of(self.alignment(operand.width())),
                }
            }
            pinned.next_multiple_of(self.max_alignment.into()) + others
        };
        function.instructions.items().iter().map(demand).max().unwrap_or(0).max(1)
    }

    /// The first capacity of at least `count` registers, else the last.
    pub(crate) fn capacity_for(&self, count: usize) -> usize {
        let enough = self.capacities.iter().find(|&&capacity| usize::from(capacity) >= count);
        usize::from(*enough.or(self.capacities.last()).expect("a file has a capacity"))
    }

    /// Whether `width` registers from `first` on exist at `capacity`.
    pub(crate) fn contains(&self, capacity: usize, first: usize, width: usize) -> bool {
        first + width <= capacity || (first >= self.special.start.into() && first + width <= self.special.end.into())
    }
}

/// Allocates the registers of a function, one file at a time, so that a target can size the vector
/// file once it knows what the scalar file has spilled into it.
pub struct Allocator<'a> {
    function: &'a Function,
    registers: Vec<Register>,
    edits: [Edits; 2],
    usage: [Usage; 2],
}

impl<'a> Allocator<'a> {
    /// An allocator for `function`, which [`verify`](crate::verify()) accepts.
    pub fn new(function: &'a Function) -> Self {
        let registers = vec![0; function.operands.len()];
        Self { function, registers, edits: Default::default(), usage: Default::default() }
    }

    /// Allocates `file`, whose last capacity must hold the operands of any one instruction.
    pub fn run(&mut self, file: File, description: &RegisterFile) -> Usage {
        let view = View::new(self.function, file, description);
        let liveness = Liveness::compute(&view);
        let edits = &mut self.edits[file as usize];
        let mut attempt = |groups, absences: &[_], edits: &mut Edits| {
            *edits = Edits::default();
            assign::assign(
                &view,
                &liveness,
                Plan::compute(&view, &liveness, groups),
                absences,
                &mut self.registers,
                edits,
            )
        };
        let mut assignment = attempt(groups::group(&view, &liveness, &[]), &[], edits);
        if !assignment.departures.is_empty() && assignment.displacements > view.duration() / SHUFFLING {
            let absences = absences::find(&view, &assignment);
            assignment = attempt(groups::group(&view, &liveness, &absences), &absences, edits);
        }
        let mut slots = slots::Slots::pack(&liveness, &assignment, edits);
        let moves = edges::collect(&view, &liveness, &assignment, &slots);
        edges::place(&view, &liveness, &assignment, &moves, &self.registers, &mut slots, edits);
        inactive_lanes::protect(&view, &assignment, &moves, &self.registers, &mut slots, edits);
        self.usage[file as usize] = Usage { registers: assignment.register_count, slots: slots.count() };
        self.usage[file as usize]
    }

    /// Allocates the scalar file with regalloc2, in place of [`Allocator::run`]. It uses fewer than 64 registers.
    pub fn run_regalloc2(&mut self, description: &RegisterFile) -> Usage {
        let view = View::new(self.function, File::Scalar, description);
        let file = File::Scalar as usize;
        self.usage[file] = ion::allocate(&view, &mut self.registers, &mut self.edits[file]);
        self.usage[file]
    }

    /// The allocation, once both files have had their turn.
    pub fn finish(self) -> Allocation {
        Allocation::new(self.function, self.registers, &self.edits, self.usage)
    }
}
