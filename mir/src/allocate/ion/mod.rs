//! The scalar file by regalloc2's Ion algorithm, as an alternative and a yardstick.
//!
//! regalloc2 has at most 64 registers in a class, and no tuples. So it gets the first 62 registers and
//! the special ones, and each tuple is fixed to a window beforehand. It refuses critical edges and
//! definitions that do not dominate their uses, so [`translate`] splits every edge, and passes the
//! values that the wave may skip through block parameters.

mod program;
mod translate;
mod windows;

use regalloc2::{InstPosition, MachineEnv, PReg, PRegSet, RegClass, RegallocOptions};

use self::program::{Program, Site};
use super::allocation::Edits;
use super::view::View;
use super::{Edit, Location, RegisterFile, Usage};
use crate::{File, Register, RegisterSet};

/// How our registers are numbered for regalloc2: the ordinary ones, and then the special ones.
#[derive(Clone, Copy)]
struct Numbering {
    ordinary: usize,
    first_special: usize,
    special: usize,
    reserved: RegisterSet,
}

impl Numbering {
    fn new(description: &RegisterFile) -> Self {
        // regalloc2 keeps its last number for operands that it does not allocate.
        let special = description.special.len();
        let ordinary = description.capacity_for(usize::MAX).min(PReg::MAX - special);
        Self { ordinary, first_special: description.special.start.into(), special, reserved: description.reserved }
    }

    fn theirs(self, register: usize) -> PReg {
        let number = if register < self.ordinary { register } else { register - self.first_special + self.ordinary };
        PReg::new(number, RegClass::Int)
    }

    /// Those of `registers` that regalloc2 has.
    fn set(self, registers: RegisterSet) -> PRegSet {
        let known =
            RegisterSet::from(0..self.ordinary) | (self.first_special..self.first_special + self.special).into();
        ((registers & known) - self.reserved)
            .iter()
            .fold(PRegSet::empty(), |set, register| set.with(self.theirs(register)))
    }

    fn ours(self, allocation: regalloc2::Allocation) -> Location {
        match allocation.as_reg().map(PReg::hw_enc) {
            Some(number) if number < self.ordinary => Location::Register(number as Register),
            Some(number) => Location::Register((number - self.ordinary + self.first_special) as Register),
            None => {
                Location::Slot(allocation.as_stack().expect("an allocation is a register or a slot").index() as u32)
            }
        }
    }

    fn environment(self) -> MachineEnv {
        let class = |numbers: std::ops::Range<usize>| {
            let set = numbers
                .filter(|&it| it >= self.ordinary || !self.reserved.contains(it))
                .fold(PRegSet::empty(), |set, number| set.with(PReg::new(number, RegClass::Int)));
            [set, PRegSet::empty(), PRegSet::empty()]
        };
        MachineEnv {
            preferred_regs_by_class: class(0..self.ordinary),
            non_preferred_regs_by_class: class(self.ordinary..self.ordinary + self.special),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }
}

pub(super) fn allocate(view: &View, registers: &mut [Register], edits: &mut Edits) -> Usage {
    let numbering = Numbering::new(view.description);
    let program = translate::translate(view, numbering, registers);
    let output = regalloc2::run(&program, &numbering.environment(), &RegallocOptions::default());
    let output = output.expect("the operands of one instruction fit in the file");
    record(&program, &output, numbering, registers, edits);
    view.steps.iter().for_each(|step| view.unify_uses(step, registers));
    let moved = output.edits.iter().flat_map(|&(_, regalloc2::Edit::Move { from, to })| [from, to]);
    let allocated = output.allocs.iter().copied().chain(moved).filter_map(|it| Some(it.as_reg()?.hw_enc() + 1));
    let highest = allocated.filter(|&end| end <= numbering.ordinary).fold(program.highest_window_end, usize::max);
    Usage { registers: highest as Register, slots: output.num_spillslots as u32 }
}

fn record(
    program: &Program,
    output: &regalloc2::Output,
    numbering: Numbering,
    registers: &mut [Register],
    edits: &mut Edits,
) {
    let mut add = |site: Site, to, from| {
        let edit = Edit::Move { file: File::Scalar, to, from };
        match site {
            Site::Before(point) => edits.leading.push((point, edit)),
            Site::OnEdge(edge) => edits.on_wave_edges.push((edge, edit)),
        }
    };
    let mut moves = output.edits.iter().peekable();
    for (index, step) in program.steps.iter().enumerate() {
        let instruction = regalloc2::Inst::new(index);
        for (position, site) in [(InstPosition::Before, step.site), (InstPosition::After, step.site.next())] {
            if let (InstPosition::After, Some(bits)) = (position, step.constant) {
                add(site, numbering.ours(output.inst_allocs(instruction)[0]), Location::Constant(bits));
            }
            while let Some((_, edit)) = moves.next_if(|(at, _)| (at.inst(), at.pos()) == (instruction, position)) {
                let regalloc2::Edit::Move { from, to } = *edit;
                add(site, numbering.ours(to), numbering.ours(from));
            }
        }
    }
    for &(theirs, ours) in &program.free_operands {
        let register = numbering.ours(output.allocs[theirs as usize]).register();
        registers[ours as usize] = register.expect("an operand asks for a register");
    }
}
