//! What the next instruction on CDNA may have to wait for, as straight-line code goes by.

use gpuc_buffers::Buffer;
use std::ops::Range;

use gpuc_isa_amdgpu::{Properties, Target, Unit};

use super::distances::{Distances, is_plain, is_sensitive};
use crate::finish::node::Node;

/// An instruction that later ones may still have to wait for.
#[derive(Clone, Copy)]
pub(super) struct Recent {
    pub index: usize,
    pub reach: u8,
    /// The wait states since.
    pub age: u8,
}

pub(super) struct Timeline {
    distances: Distances,
    recent: Buffer<Recent>,
    /// The last two wait states, if they are plain arithmetic. Most instructions are, and few have to wait for them.
    plain: [Option<Recent>; 2],
    /// `None` if the target never replays loads.
    clause: Option<Clause>,
}

impl Timeline {
    pub fn new(target: &Target) -> Self {
        let (distances, clause) = (Distances::new(target.processor), target.may_replay().then(Clause::default));
        Self { distances, recent: Buffer::new(), plain: [None; 2], clause }
    }

    pub fn clear(&mut self) {
        self.recent.clear();
        self.plain = [None; 2];
        self.clause = self.clause.as_ref().map(|_| Clause::default());
    }

    pub fn recent(&self) -> impl Iterator<Item = Recent> {
        self.recent.iter().chain(self.plain.iter().flatten()).copied()
    }

    /// The wait states that are lacking if `next` comes now.
    pub fn missing(&self, nodes: &[Node], next: &Node) -> u8 {
        let mut missing = u8::from(self.clause.as_ref().is_some_and(|clause| clause.is_spoiled_by(next, nodes)));
        let mut consider = |recent: &Recent| missing = missing.max(recent.lacks(&self.distances, nodes, next));
        self.recent.iter().for_each(&mut consider);
        if is_sensitive(next) {
            self.plain.iter().flatten().for_each(consider);
        }
        missing
    }

    /// The earliest instruction that `next` would come too soon after.
    pub fn first_obstacle(&self, nodes: &[Node], next: &Node) -> Option<usize> {
        self.recent().filter(|recent| recent.lacks(&self.distances, nodes, next) > 0).map(|recent| recent.index).min()
    }

    /// Lets so many wait states pass, and then the instruction.
    pub fn advance(&mut self, index: usize, node: &Node, nops: u8) {
        self.recent.retain_mut(|recent| {
            recent.age += nops + 1;
            recent.age < recent.reach
        });
        let older = self.plain[0].filter(|_| nops == 0).map(|recent| Recent { age: 1, ..recent });
        let own = Recent { index, reach: self.distances.reach(node), age: 0 };
        self.plain = [is_plain(node).then_some(own), older];
        if self.plain[0].is_none() && own.reach > 0 {
            self.recent.push(own);
        }
        if let Some(clause) = &mut self.clause {
            clause.advance(index, node, nops);
        }
    }
}

impl Recent {
    pub fn lacks(&self, distances: &Distances, nodes: &[Node], next: &Node) -> u8 {
        distances.between(&nodes[self.index], next).saturating_sub(self.age)
    }
}

/// Memory instructions of one kind that follow each other directly. After a page fault they are all issued again, so
/// none may overwrite what any of them reads, and no store may follow a load (CDNA3 8.2.1.1).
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
        let unit = node.is_memory().then_some(node.unit);
        let start = if unit == self.unit && nops == 0 { self.members.start } else { index };
        *self = Self { unit, members: start..index + 1 };
    }
}
