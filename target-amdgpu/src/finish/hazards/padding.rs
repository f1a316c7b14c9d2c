//! Gives gfx942 its wait states: with a nearby instruction that can as well run there, else with `s_nop`.
//!
//! Every instruction is one wait state. Blocks are padded in layout order, each knowing what falls through into it.
//! Then each instruction near the end of a block is followed along the branches. That only adds wait states, so it
//! undoes nothing. All windows are bounded, and the cost is linear.

use std::ops::Range;

use gpuc_isa_amdgpu::{Instruction, Opcode, Operand, Properties, Target, Unit};
use smallvec::SmallVec;

use super::distances::{distance, is_plain, is_sensitive, reach};
use crate::finish::body::{Body, Insertions};
use crate::finish::node::{Accesses, Node, VCC, hoist};

/// How many instructions away a filler is looked for.
const WINDOW: usize = 12;
/// The wait states of the longest `s_nop`.
const LONGEST_NOP: u8 = 16;

pub(super) fn pad(body: &mut Body, target: &Target) {
    refresh_vccz(body, target);
    let mut padder = Padder { replays: target.may_replay(), ..Padder::default() };
    padder.nops.resize(body.nodes.len(), 0);
    let mut crossings = Vec::new();
    for block in 0..body.block_count() {
        let range = body.range(block);
        padder.pad_block(&mut body.nodes, range);
        if body.successors(block).any(|successor| successor != block + 1) {
            crossings.extend(padder.recent.iter().chain(padder.plain.iter().flatten()).map(|recent| (block, *recent)));
        }
        if !body.successors(block).any(|successor| successor == block + 1) {
            padder.recent.clear();
            padder.plain = [None; 2];
        }
    }
    let mut nops = padder.nops;
    let mut arrivals = vec![(usize::MAX, 0); body.block_count()];
    for (number, &(block, recent)) in crossings.iter().enumerate() {
        follow_branches(body, block, recent, &mut nops, |block, age| {
            let is_closer = arrivals[block].0 != number || age < arrivals[block].1;
            arrivals[block] = if is_closer { (number, age) } else { arrivals[block] };
            is_closer
        });
    }
    body.insert(&nop_insertions(&nops));
}

/// A branch on VCC tests a flag that only an arithmetic write to all of VCC keeps up to date.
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

/// An instruction that later ones may still have to wait for.
#[derive(Clone, Copy)]
struct Recent {
    index: usize,
    reach: u8,
    /// The wait states since.
    age: u8,
}

#[derive(Default)]
struct Padder {
    /// The wait states to add before each instruction.
    nops: Vec<u8>,
    recent: Vec<Recent>,
    /// The last two wait states, if they are plain arithmetic. That is most instructions, and few have to wait for them.
    plain: [Option<Recent>; 2],
    replays: bool,
    clause: Clause,
}

impl Padder {
    fn pad_block(&mut self, nodes: &mut [Node], range: Range<usize>) {
        for index in range.clone() {
            let mut missing = self.missing(nodes, &nodes[index]);
            if missing > 0
                && let Some(filler) = self.find_filler(nodes, index..range.end)
            {
                hoist(&mut nodes[index..=filler]);
                missing = 0;
            }
            self.nops[index] = missing;
            self.advance(index, &nodes[index], missing);
        }
    }

    /// The wait states that are lacking if this instruction comes next.
    fn missing(&self, nodes: &[Node], next: &Node) -> u8 {
        let mut missing = u8::from(self.clause.is_spoiled_by(next, nodes));
        let plain = if is_sensitive(next) { &self.plain[..] } else { &[] };
        for recent in self.recent.iter().chain(plain.iter().flatten()) {
            missing = missing.max(distance(&nodes[recent.index], next).saturating_sub(recent.age));
        }
        missing
    }

    /// Finds a later instruction that can move to the start of the range, and run there at once.
    fn find_filler(&self, nodes: &[Node], range: Range<usize>) -> Option<usize> {
        let mut passed = Accesses::default();
        for index in range.take(WINDOW).take_while(|&index| !nodes[index].is_barrier()) {
            let (node, accesses) = (&nodes[index], nodes[index].accesses());
            if node.is_movable() && !passed.conflicts(&accesses) && self.missing(nodes, node) == 0 {
                return Some(index);
            }
            passed.add(&accesses);
        }
        None
    }

    fn advance(&mut self, index: usize, node: &Node, nops: u8) {
        self.recent.retain_mut(|recent| {
            recent.age += nops + 1;
            recent.age < recent.reach
        });
        let older = self.plain[0].filter(|_| nops == 0).map(|recent| Recent { age: 1, ..recent });
        let own = Recent { index, reach: reach(node), age: 0 };
        self.plain = [is_plain(node).then_some(own), older];
        if self.plain[0].is_none() && own.reach > 0 {
            self.recent.push(own);
        }
        if self.replays {
            self.clause.advance(index, node, nops);
        }
    }
}

/// Memory instructions of one kind that follow each other directly. After a page fault they are all issued again, so
/// none may overwrite what any of them reads, and no store may follow a load.
#[derive(Default)]
struct Clause {
    unit: Option<Unit>,
    members: Range<usize>,
}

impl Clause {
    /// Longer clauses are broken up, to bound the cost of checking them.
    const LONGEST: usize = 64;

    fn is_spoiled_by(&self, next: &Node, nodes: &[Node]) -> bool {
        if self.unit != Some(next.unit) {
            return false;
        }
        let members = &nodes[self.members.clone()];
        let returns = |node: &Node| !node.instruction.defs[0].is_none();
        let clobbers = |a: &Node, b: &Node| a.scalar_writes & b.scalar_reads != 0 || b.reads(a.vector_writes[0]);
        members.len() == Self::LONGEST
            || members.iter().any(|member| clobbers(member, next) || clobbers(next, member))
            || clobbers(next, next)
            || clobbers(&members[0], &members[0])
            || next.has(Properties::STORES) && members.iter().any(returns)
    }

    fn advance(&mut self, index: usize, node: &Node, nops: u8) {
        let unit = matches!(node.unit, Unit::ScalarMemory | Unit::VectorMemory).then_some(node.unit);
        let start = if unit == self.unit && nops == 0 { self.members.start } else { index };
        *self = Self { unit, members: start..index + 1 };
    }
}

/// Pads what comes too soon after `recent` on the paths that leave `block`. `arrive` says whether a block is reached
/// in fewer wait states than before.
fn follow_branches(
    body: &Body,
    block: usize,
    recent: Recent,
    nops: &mut [u8],
    mut arrive: impl FnMut(usize, u8) -> bool,
) {
    let first = &body.nodes[recent.index];
    let mut stack: SmallVec<[_; 8]> = body.successors(block).map(|successor| (successor, recent.age)).collect();
    while let Some((block, mut age)) = stack.pop() {
        if !arrive(block, age) {
            continue;
        }
        for index in body.range(block) {
            if age >= recent.reach {
                break;
            }
            nops[index] = nops[index].max(distance(first, &body.nodes[index]).saturating_sub(age));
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
