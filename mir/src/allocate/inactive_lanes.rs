//! Protects waiting lanes from the instructions that write all lanes of their results.
//!
//! Vector registers are allocated along the thread CFG, so a lane that waits on an edge may keep a
//! value in a register that the running lanes use for something else. Where such a register is about
//! to be written in all lanes, its inactive lanes are saved before and restored after.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists};

use super::allocation::Edits;
use super::assign::Assignment;
use super::edges::Transfer;
use super::slots::Slots;
use super::view::{Step, View};
use super::{Edit, Location};
use crate::data::register_set::MAX_REGISTERS;
use crate::{BlockKind, File, Properties, Register};

pub(super) fn protect(
    view: &View,
    assignment: &Assignment,
    transfers: &Lists<Transfer>,
    registers: &[Register],
    slots: &mut Slots,
    edits: &mut Edits,
) {
    let writes_inactive_lanes = |step: &&Step| step.properties.contains(Properties::WRITES_INACTIVE_LANES);
    if view.file != File::Vector || !view.steps.iter().any(|step| writes_inactive_lanes(&step)) {
        return;
    }
    let graph = view.graph;
    let mut waits: Buffer<_> = graph.edges().map(|edge| (view.cycles.waiting_span(graph, edge), edge)).collect();
    waits.sort_unstable_by_key(|(span, _)| std::cmp::Reverse(*span.start()));
    // For each register, the first block from which no lane seen so far waits with a value in it.
    let mut released = [0; MAX_REGISTERS];
    for &block in view.blocks.iter().filter(|&&block| view.function.kind(block) == BlockKind::Diverged) {
        while let Some((span, edge)) = waits.pop_if(|(span, _)| *span.start() <= block.index()) {
            let sources = transfers[edge.index()].iter().filter_map(|(copy, _)| copy.from.register());
            let held = assignment.occupied[graph.target(edge).index()].at_entry.iter().chain(sources.map(usize::from));
            held.for_each(|register| released[register] = released[register].max(span.end() + 1));
        }
        for step in view.steps_of(block).iter().filter(writes_inactive_lanes) {
            let written = view.operands[step.definitions()].iter().flat_map(|operand| {
                let first = registers[operand.number as usize];
                first..first + operand.width() as Register
            });
            let written = written.chain(view.clobbered_beside_results(step).iter().map(|it| it as Register));
            let endangered: Buffer<_> = written.filter(|&it| released[usize::from(it)] > block.index()).collect();
            if !endangered.is_empty() {
                save_and_restore(step, &endangered, slots, edits);
            }
        }
    }
}

fn save_and_restore(step: &Step, registers: &[Register], slots: &mut Slots, edits: &mut Edits) {
    let pairs: Buffer<_> =
        (0..).zip(registers).map(|(index, &it)| (Location::Register(it), slots.spare(index))).collect();
    let inverted = |moves: Buffer<Edit>| [Edit::InvertLanes].into_iter().chain(moves).chain([Edit::InvertLanes]);
    let copy = |to, from| Edit::Move { file: File::Vector, to, from };
    let saves = pairs.iter().map(|&(register, slot)| copy(slot, register)).collect();
    let restores = pairs.iter().map(|&(register, slot)| copy(register, slot)).collect();
    edits.leading.extend(inverted(saves).map(|edit| (step.point, edit)));
    edits.trailing.extend(inverted(restores).map(|edit| (step.point.next(), edit)));
}
