//! The scalar file by regalloc2's Ion algorithm, as an alternative and a yardstick.
//!
//! regalloc2 has no tuples, and at most 63 registers in a class. So the values are split into two `classes` by width,
//! and each tuple is fixed beforehand to the window that its bundle is planned for. It refuses critical edges and
//! definitions that do not dominate their uses, so `translate` splits those edges, and passes the values that the wave
//! may skip through block parameters.

mod classes;
mod program;
mod translate;
mod windows;

use gpuc_buffers::{Container, Reused};
use regalloc2::{InstPosition, RegallocOptions};

use self::classes::Classes;
use self::program::{Program, Site};
use super::allocation::Edits;
use super::live_ranges::LiveRanges;
use super::view::View;
use super::{Edit, Location, Usage};
use crate::{File, Register};

/// regalloc2's working memory.
#[derive(Default)]
struct Context {
    buffers: Box<regalloc2::Ctx>,
    /// About how far they have grown.
    bytes: usize,
}

impl Container for Context {
    /// regalloc2 empties them itself.
    fn empty(&mut self) -> usize {
        self.bytes
    }
}

/// A guess at what regalloc2 keeps for each operand.
const BYTES_PER_OPERAND: usize = 128;

pub(super) fn allocate(view: &View, ranges: &LiveRanges, registers: &mut [Register], edits: &mut Edits) -> Usage {
    let classes = &Classes::new(view, ranges);
    let program = translate::translate(view, ranges, classes, registers);
    let mut context = Reused::<Context>::new();
    context.bytes = context.bytes.max(BYTES_PER_OPERAND * (program.operands.len() + program.steps.len()));
    let output =
        regalloc2::run_with_ctx(&program, &classes.environment(), &RegallocOptions::default(), &mut context.buffers);
    let output = output.expect("the operands of one instruction fit in the file");
    *edits = Edits::default();
    record(&program, output, classes, registers, edits);
    view.steps.iter().for_each(|step| view.unify_uses(step, registers));
    let moved = output.edits.iter().flat_map(|&(_, regalloc2::Edit::Move { from, to })| [from, to]);
    let allocated = output.allocs.iter().copied().chain(moved).filter_map(|it| classes.ours(it).register());
    let ordinary = allocated.filter(|register| !view.description.special.contains(register));
    let registers = ordinary.fold(program.highest_window_end as Register, |end, register| end.max(register + 1));
    Usage { registers, lower_registers: registers, slots: output.num_spillslots as u32 }
}

fn record(
    program: &Program,
    output: &regalloc2::Output,
    classes: &Classes,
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
                add(site, classes.ours(output.inst_allocs(instruction)[0]), Location::Constant(bits));
            }
            while let Some((_, edit)) = moves.next_if(|(at, _)| (at.inst(), at.pos()) == (instruction, position)) {
                let regalloc2::Edit::Move { from, to } = *edit;
                add(site, classes.ours(to), classes.ours(from));
            }
        }
    }
    for &(theirs, ours) in &program.free_operands {
        let register = classes.ours(output.allocs[theirs as usize]).register();
        registers[ours as usize] = register.expect("an operand asks for a register");
    }
}
