//! The code of a function as the passes see it: blocks that are runs of one flat list.

use gpuc_buffers::Buffer;
use std::ops::Range;

use gpuc_isa_amdgpu::{Form, Opcode, RegisterCounts, Target};

use super::node::{FIRST_AGPR, Link, NUMBERED, Node, VCC};

/// A symbol and a distance from it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub symbol: u32,
    pub addend: i32,
    /// It means the symbol's entry in the global offset table.
    pub is_entry: bool,
}

/// Only a block's last instruction can be a linked branch. Every block is reached from the first.
#[derive(Debug, Default)]
pub(super) struct Body {
    pub nodes: Buffer<Node>,
    /// Where each block starts, and then where the last one ends.
    pub bounds: Buffer<u32>,
    pub addresses: Buffer<Address>,
    pub is_subroutine: bool,
}

/// Instructions to add, each with the index of the one that it goes before, in the order of those indices.
pub(super) type Insertions = Buffer<(usize, Node)>;

impl Body {
    pub fn block_count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn range(&self, block: usize) -> Range<usize> {
        self.bounds[block] as usize..self.bounds[block + 1] as usize
    }

    pub fn block(&self, block: usize) -> &[Node] {
        &self.nodes[self.range(block)]
    }

    /// The block's successors in the wave CFG.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        let last = self.block(block).last();
        let falls =
            !last.is_some_and(|last| matches!(last.opcode(), Opcode::SBranch | Opcode::SEndpgm | Opcode::SSetpcB64));
        let target =
            last.and_then(|last| if let Link::Branch(target) = last.link { Some(target as usize) } else { None });
        falls.then_some(block + 1).into_iter().chain(target)
    }

    /// Whether a branch goes to each block.
    pub fn branch_targets(&self) -> Buffer<bool> {
        let mut is_target = Buffer::filled(false, self.block_count());
        for node in &self.nodes {
            if let Link::Branch(block) | Link::FarBlock(block) = node.link {
                is_target[block as usize] = true;
            }
        }
        is_target
    }

    /// Adds instructions, each to the block of the one that it goes before.
    pub fn insert(&mut self, insertions: &Insertions) {
        let mut earlier = 0;
        for bound in &mut self.bounds {
            earlier += insertions[earlier..].iter().take_while(|(index, _)| *index < *bound as usize).count();
            *bound += earlier as u32;
        }
        // From the back, so that each instruction moves once.
        let mut end = self.nodes.len();
        self.nodes.extend(insertions.iter().map(|(_, node)| node));
        for (shift, &(index, node)) in insertions.iter().enumerate().rev() {
            self.nodes.copy_within(index..end, index + shift + 1);
            self.nodes[index + shift] = node;
            end = index;
        }
    }

    /// The registers that the code names.
    pub fn count_registers(&self) -> RegisterCounts {
        let (mut scalars, mut counts) = (0, RegisterCounts::default());
        for node in &self.nodes {
            scalars |= node.scalar_reads | node.scalar_writes;
            let ends = || node.vector_reads.iter().chain(&node.vector_writes).map(|span| span.registers().end as u32);
            match ends().fold(0, u32::max) {
                end if end <= FIRST_AGPR as u32 => counts.vgprs = counts.vgprs.max(end),
                end => {
                    counts.agprs = counts.agprs.max(end - FIRST_AGPR as u32);
                    counts.vgprs = ends().filter(|&end| end <= FIRST_AGPR as u32).fold(counts.vgprs, u32::max);
                }
            }
        }
        counts.sgprs = u128::BITS - (scalars & NUMBERED).leading_zeros();
        counts.uses_vcc = scalars & VCC != 0;
        counts
    }

    /// Keeps the instructions for which `keep` holds. It is given each one's index, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &Node) -> bool) {
        let (mut kept, mut start) = (0, 0);
        for bound in &mut self.bounds[1..] {
            for index in start..*bound as usize {
                if keep(index, &self.nodes[index]) {
                    if kept != index {
                        self.nodes[kept] = self.nodes[index];
                    }
                    kept += 1;
                }
            }
            start = std::mem::replace(bound, kept as u32) as usize;
        }
        self.nodes.truncate(kept);
    }
}

/// The instructions and pairs of a run of nodes.
pub(super) fn issues(nodes: &[Node]) -> impl Iterator<Item = &[Node]> {
    nodes.chunk_by(|first, _| first.instruction.form == Form::DualX)
}

/// In dwords.
pub(super) fn size(nodes: &[Node], target: &Target) -> u32 {
    let dwords = |issue: &[Node]| match issue {
        [node] => node.instruction.dwords(target),
        _ => 2 + u8::from(issue.iter().any(|half| half.instruction.literal().is_some())),
    };
    issues(nodes).map(|issue| u32::from(dwords(issue))).sum()
}
