//! The edges that memory and barriers ask for. Each access and each barrier adds a bounded number, on average.

use gpuc_buffers::Buffer;

use super::graph::{Edge, NONE, NodeIndex, connect};
use super::model::{Cost, Directive, Kinds};
use crate::{Instruction, Properties};

const SPACES: [Properties; 3] = [Properties::GLOBAL, Properties::LOCAL, Properties::PRIVATE];
/// Alias classes that are equal modulo this are taken to overlap.
const CLASSES: usize = 8;
const KINDS: usize = u8::BITS as usize;

/// A node that others may not pass, and a list of those since it that may not pass the next.
#[derive(Clone, Copy)]
struct Fence {
    last: NodeIndex,
    /// In [`Ordering::lists`].
    since: u32,
}

const NO_FENCE: Fence = Fence { last: NONE, since: NONE };

pub(super) struct Ordering {
    /// Stores and all else with effects keep their order.
    last_fixed: NodeIndex,
    /// How long after that a wait for it would end.
    completion: u16,
    /// For each address space and alias class, what may change it and what loads it.
    memory: [[Fence; CLASSES]; SPACES.len()],
    /// For each kind of instruction, and lastly for those of no kind: the scheduling barriers that stop it.
    barriers: [Fence; KINDS + 1],
    /// The kinds of each node so far, until the first barrier comes and needs them.
    unsorted: Option<Buffer<(NodeIndex, Kinds)>>,
    /// Each a node, its latency, and the entry before it.
    lists: Buffer<(NodeIndex, u16, u32)>,
}

impl Default for Ordering {
    fn default() -> Self {
        let (memory, barriers) = ([[NO_FENCE; CLASSES]; SPACES.len()], [NO_FENCE; KINDS + 1]);
        Self { last_fixed: NONE, completion: 0, memory, barriers, unsorted: Some(Buffer::new()), lists: Buffer::new() }
    }
}

impl Ordering {
    pub fn clear(&mut self) {
        (self.last_fixed, self.memory, self.barriers) = (NONE, [[NO_FENCE; _]; _], [NO_FENCE; _]);
        self.unsorted.get_or_insert_default().clear();
        self.lists.clear();
    }

    /// Adds the edges that end at `instruction`, which is part of `node`.
    #[inline]
    pub fn pass(&mut self, instruction: &Instruction, cost: &Cost, node: NodeIndex, edges: &mut Vec<Edge>) {
        if instruction.has(Properties::DIRECTIVE) {
            return self.pass_directive(instruction, node, edges);
        }
        if instruction.has(Properties::KEPT | Properties::LOAD) {
            self.pass_access(instruction, cost, node, edges);
        }
        match &mut self.unsorted {
            Some(unsorted) => unsorted.push((node, cost.kinds)),
            None => self.sort(node, cost.kinds, edges),
        }
    }

    fn pass_access(&mut self, instruction: &Instruction, cost: &Cost, node: NodeIndex, edges: &mut Vec<Edge>) {
        let (is_fixed, is_barrier) = (instruction.has(Properties::KEPT), instruction.has(Properties::BARRIER));
        let is_access = instruction.has(Properties::LOAD | Properties::STORE) && !is_barrier;
        // A barrier usually waits for the workgroup's memory, so other work had better come before it.
        let completion = if instruction.has(Properties::LOCAL) { cost.latency } else { 0 };
        if is_fixed {
            if self.last_fixed != NONE {
                connect(edges, self.last_fixed, node, if is_barrier { self.completion } else { 0 });
            }
            (self.last_fixed, self.completion) = (node, completion);
        }
        let class = usize::from(instruction.operation.alias_class);
        let classes = if is_access && class != 0 { class % CLASSES..class % CLASSES + 1 } else { 0..CLASSES };
        for (space, fences) in SPACES.into_iter().zip(&mut self.memory) {
            if is_access && !instruction.has(space) {
                continue;
            }
            if is_fixed {
                // Loads of any class are listed under class 0. Whatever store is next has to follow them.
                for class in classes.clone().chain(0..1) {
                    let waits = is_barrier && (space == Properties::LOCAL || cost.drains_loads);
                    flush(&self.lists, &mut fences[class].since, node, waits, edges);
                }
                fences[classes.clone()].iter_mut().for_each(|fence| fence.last = node);
            } else {
                let last = fences[classes.clone()].iter().map(|fence| fence.last).filter(|&it| it != NONE).max();
                last.into_iter().for_each(|last| connect(edges, last, node, 0));
                list(&mut self.lists, &mut fences[classes.start].since, node, cost.latency);
            }
        }
    }

    fn pass_directive(&mut self, instruction: &Instruction, node: NodeIndex, edges: &mut Vec<Edge>) {
        // One that nothing may pass is a boundary.
        let Some(Directive::Barrier(passing)) = Directive::of(&instruction.operation) else { return };
        if passing.is_empty() {
            return;
        }
        self.unsorted.take().into_iter().flatten().for_each(|(node, kinds)| self.sort(node, kinds, edges));
        for (_, fence) in
            self.barriers.iter_mut().enumerate().filter(|(kind, _)| u32::from(passing.bits()) >> kind & 1 == 0)
        {
            flush(&self.lists, &mut fence.since, node, false, edges);
            if fence.last != NONE {
                connect(edges, fence.last, node, 0);
            }
            fence.last = node;
        }
    }

    /// Keeps `node` between the barriers that stop any of its `kinds`.
    fn sort(&mut self, node: NodeIndex, kinds: Kinds, edges: &mut Vec<Edge>) {
        let own = kinds.iter().map(|kind| kind.bits().trailing_zeros() as usize);
        for kind in own.chain(kinds.is_empty().then_some(KINDS)) {
            let fence = &mut self.barriers[kind];
            if fence.last != NONE {
                connect(edges, fence.last, node, 0);
            }
            list(&mut self.lists, &mut fence.since, node, 0);
        }
    }
}

fn list(lists: &mut Vec<(NodeIndex, u16, u32)>, head: &mut u32, node: NodeIndex, latency: u16) {
    lists.push((node, latency, std::mem::replace(head, lists.len() as u32)));
}

/// Empties a list, and has `node` follow all that was in it.
fn flush(lists: &[(NodeIndex, u16, u32)], head: &mut u32, node: NodeIndex, waits: bool, edges: &mut Vec<Edge>) {
    while let Some(&(earlier, latency, rest)) = lists.get(*head as usize) {
        connect(edges, earlier, node, if waits { latency } else { 0 });
        *head = rest;
    }
}
