//! Gives CDNA its wait states: with a nearby instruction that can as well run there, else with `s_nop`.
//!
//! Every instruction is one wait state. Blocks are padded in layout order, each knowing what falls through into it.
//! Then each instruction near the end of a block is followed along the branches. That only adds wait states, so it
//! undoes nothing. All windows are bounded, and the cost is linear.
//!
//! ```text
//! v_not_b32 v4, v5                       v_cmp_eq_u32 vcc, v1, v2
//! v_cmp_eq_u32 vcc, v1, v2         =>    v_not_b32 v6, v7
//! v_cndmask_b32 v0, v1, v2, vcc          v_not_b32 v4, v5
//! v_not_b32 v6, v7                       v_cndmask_b32 v0, v1, v2, vcc
//! ```

use gpuc_buffers::Buffer;
use std::ops::Range;

use gpuc_isa_amdgpu::{Instruction, Opcode, Operand, Properties, Target, Unit};
use smallvec::SmallVec;

use super::distances::{Distances, LONGEST_ARITHMETIC_REACH};
use super::timeline::{Recent, Timeline};
use crate::finish::body::{Body, Insertions};
use crate::finish::node::{Accesses, Node, VCC, hoist};

/// How many instructions away a filler is looked for.
const WINDOW: usize = 16;
/// The wait states of the longest `s_nop`.
const LONGEST_NOP: u8 = 16;

pub(super) fn pad(body: &mut Body, target: &Target) {
    refresh_vccz(body, target);
    let mut padder = Padder::new(body, target);
    let mut crossings = Buffer::new();
    for block in 0..body.block_count() {
        let range = body.range(block);
        padder.pad_block(&mut body.nodes, range.clone());
        if body.successors(block).any(|successor| successor != block + 1) {
            crossings.extend(padder.timeline.recent().map(|recent| (block, recent)));
        }
        if !body.successors(block).any(|successor| successor == block + 1) {
            padder.timeline.clear();
            padder.floor = range.end;
        }
    }
    let (mut nops, distances) = (padder.nops, Distances::new(target.processor));
    // For each block, the last crossing that has arrived there, and in how few wait states.
    let mut arrivals = Buffer::filled((usize::MAX, 0), body.block_count());
    for (number, &(block, recent)) in crossings.iter().enumerate() {
        follow_branches(body, &distances, block, recent, &mut nops, |block, age| {
            let is_closer = arrivals[block].0 != number || age < arrivals[block].1;
            arrivals[block] = if is_closer { (number, age) } else { arrivals[block] };
            is_closer
        });
    }
    body.insert(&nop_insertions(&nops));
}

/// A branch on VCC tests a flag that only an arithmetic write to all of VCC keeps up to date (CDNA3 3.9).
fn refresh_vccz(body: &mut Body, target: &Target) {
    let mut insertions = Insertions::new();
    for block in 0..body.block_count() {
        let Some((branch, earlier)) = body.block(block).split_last() else { continue };
        if branch.has(Properties::BRANCHES) && branch.has(Properties::READS_VCC) {
            let writer = earlier.iter().rfind(|node| node.scalar_writes & VCC != 0);
            if !writer.is_some_and(|node| node.scalar_writes & VCC == VCC && node.unit != Unit::ScalarMemory) {
                let copy = Instruction::new(Opcode::SMovB64, &[Operand::VCC], &[Operand::VCC]);
                insertions.push((body.range(block).end - 1, Node::new(copy, target.wave)));
            }
        }
    }
    body.insert(&insertions);
}

struct Padder {
    /// The wait states to add before each instruction.
    nops: Buffer<u8>,
    timeline: Timeline,
    /// For trying out another order.
    trial: Timeline,
    /// Control falls through from here to the current instruction.
    floor: usize,
    /// No hazard of this kernel spans more instructions.
    longest_reach: usize,
    /// All that the loads before the first branch write, unless a branch comes back there.
    entry_loads: Option<(usize, Accesses)>,
}

impl Padder {
    fn new(body: &Body, target: &Target) -> Self {
        let matrices = body.nodes.iter().filter(|node| node.has(Properties::MATRIX));
        let is_repeated = (0..body.block_count()).any(|block| body.successors(block).any(|successor| successor == 0));
        let mut loaded = Accesses::default();
        let loads = body.block(0).iter().filter(|node| !node.instruction.counters(target).is_empty());
        loads.for_each(|load| loaded.add(&load.accesses().writes_only()));
        Self {
            nops: Buffer::filled(0, body.nodes.len()),
            timeline: Timeline::new(target),
            trial: Timeline::new(target),
            floor: 0,
            longest_reach: matrices
                .map(|matrix| Distances::new(target.processor).reach(matrix))
                .fold(LONGEST_ARITHMETIC_REACH, u8::max)
                .into(),
            entry_loads: (!is_repeated).then_some((body.range(0).end, loaded)),
        }
    }

    fn pad_block(&mut self, nodes: &mut [Node], range: Range<usize>) {
        for index in range.clone() {
            let mut missing = self.timeline.missing(nodes, &nodes[index]);
            if missing > 0
                && let Some(filler) = self.find_later_filler(nodes, index..range.end)
            {
                hoist(&mut nodes[index..=filler]);
                missing = 0;
            }
            while missing > 0 && self.sink_earlier_filler(nodes, range.start..index, missing) {
                missing = self.timeline.missing(nodes, &nodes[index]);
            }
            self.nops[index] = missing;
            self.timeline.advance(index, &nodes[index], missing);
        }
    }

    /// Finds an instruction that can move up to the start of the range, and run there at once.
    fn find_later_filler(&self, nodes: &[Node], range: Range<usize>) -> Option<usize> {
        let mut passed = Accesses::default();
        for index in range.take(WINDOW) {
            let (node, accesses) = (&nodes[index], nodes[index].accesses());
            match self.entry_loads {
                // A wait is for loads, and holds up only what touches their results.
                Some((end, loaded)) if index < end && node.opcode() == Opcode::SWaitcnt => passed.add(&loaded),
                _ if node.is_barrier() => return None,
                _ => {}
            }
            if node.is_movable()
                && !parts_waits(nodes, index)
                && !passed.conflicts(&accesses)
                && self.timeline.missing(nodes, node) == 0
            {
                return Some(index);
            }
            passed.add(&accesses);
        }
        None
    }

    /// Moves an instruction down to the end of the range, if the one after it then lacks fewer wait states.
    fn sink_earlier_filler(&mut self, nodes: &mut [Node], range: Range<usize>, missing: u8) -> bool {
        let obstacle = self.timeline.first_obstacle(nodes, &nodes[range.end]).unwrap_or(range.end);
        let mut passed = Accesses::default();
        for index in range.clone().rev().take(WINDOW) {
            let (node, accesses) = (&nodes[index], nodes[index].accesses());
            if node.is_barrier() && node.opcode() != Opcode::SWaitcnt {
                break;
            }
            let splits_clause = || index > 0 && nodes[index - 1].is_memory() && nodes[index + 1].is_memory();
            let is_free = node.is_movable()
                && self.nops[index] == 0
                && !passed.conflicts(&accesses)
                && !splits_clause()
                && !parts_waits(nodes, index);
            if index < obstacle && is_free && self.try_sinking(nodes, index..range.end, missing) {
                return true;
            }
            passed.add(&accesses);
        }
        false
    }

    /// Moves the first instruction of the range to its end. Undoes that if it does not help, or opens another gap.
    fn try_sinking(&mut self, nodes: &mut [Node], range: Range<usize>, missing: u8) -> bool {
        nodes[range.clone()].rotate_left(1);
        self.nops[range.clone()].rotate_left(1);
        self.trial.clear();
        let mut replayed = range.start.saturating_sub(self.longest_reach).max(self.floor)..range.end;
        let is_safe = replayed.all(|index| {
            let is_safe = index < range.start || self.trial.missing(nodes, &nodes[index]) <= self.nops[index];
            self.trial.advance(index, &nodes[index], self.nops[index]);
            is_safe
        });
        let helps = is_safe && self.trial.missing(nodes, &nodes[range.end]) < missing;
        if helps {
            std::mem::swap(&mut self.timeline, &mut self.trial);
        } else {
            hoist(&mut nodes[range.clone()]);
            self.nops[range].rotate_right(1);
        }
        helps
    }
}

/// Whether two waits would be side by side without the instruction at `index`. One would then do, so nothing is gained.
fn parts_waits(nodes: &[Node], index: usize) -> bool {
    [index.wrapping_sub(1), index + 1].iter().all(|&at| nodes.get(at).is_some_and(|it| it.opcode() == Opcode::SWaitcnt))
}

/// Pads what comes too soon after `recent` on the paths that leave `block`. `arrive` says whether a block is reached
/// in fewer wait states than before.
fn follow_branches(
    body: &Body,
    distances: &Distances,
    block: usize,
    recent: Recent,
    nops: &mut [u8],
    mut arrive: impl FnMut(usize, u8) -> bool,
) {
    let mut stack: SmallVec<[_; 8]> = body.successors(block).map(|successor| (successor, recent.age)).collect();
    while let Some((block, mut age)) = stack.pop() {
        if !arrive(block, age) {
            continue;
        }
        for index in body.range(block) {
            if age >= recent.reach {
                break;
            }
            nops[index] = nops[index].max(Recent { age, ..recent }.lacks(distances, &body.nodes, &body.nodes[index]));
            age += nops[index] + 1;
        }
        if age < recent.reach {
            stack.extend(body.successors(block).map(|successor| (successor, age)));
        }
    }
}

fn nop_insertions(nops: &[u8]) -> Insertions {
    let mut insertions = Insertions::new();
    for (index, &states) in nops.iter().enumerate().filter(|(_, states)| **states > 0) {
        let lengths = (0..states).step_by(LONGEST_NOP.into()).map(|done| (states - done).min(LONGEST_NOP));
        insertions.extend(lengths.map(|length| (index, Node::control(Opcode::SNop, u16::from(length) - 1))));
    }
    insertions
}
