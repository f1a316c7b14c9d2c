//! The forward graph: the blocks in the cycle nest's order, with a latch after each cycle to take its back edges,
//! so that every edge points forward.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, entity_impl};
use gpuc_buffers::{Buffer, Reused, Table};
use gpuc_cfg::{Cycle, CycleNest};
use gpuc_frontend::ir::{Block, Function, FunctionKind, Opcode};

/// A place where lanes can wait for the wave. The wave passes them in rising order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stop(u32);
entity_impl!(Stop, "stop");

#[derive(Clone, Copy)]
pub(super) enum StopKind {
    Block(Block),
    /// Of the cycle with this header.
    Latch(Block),
    End,
}

#[derive(Default)]
pub(super) struct Stops {
    pub kinds: Reused<PrimaryMap<Stop, StopKind>>,
    of_block: Table<Block, PackedOption<Stop>>,
    latch_of_header: Table<Block, PackedOption<Stop>>,
}

impl Stops {
    pub fn compute(function: &Function, cycles: &CycleNest) -> Self {
        let mut stops = Self::default();
        let mut open: Buffer<Cycle> = Buffer::new();
        // A subroutine returns with all its lanes, so that comes last, after even a cycle that has no exit.
        let is_subroutine = function.kind == FunctionKind::Subroutine;
        let returns = |&&block: &&Block| is_subroutine && function[function.terminator(block)].opcode == Opcode::Return;
        for &block in cycles.order().iter().filter(|block| !returns(block)).chain(cycles.order().iter().filter(returns))
        {
            while let Some(cycle) = open.pop_if(|&mut cycle| !cycles.contains(cycle, block)) {
                stops.add_latch(cycles.header(cycle));
            }
            open.extend(cycles.cycle_headed_by(block));
            let only_returns =
                matches!(*function.instructions(block), [last] if function[last].opcode == Opcode::Return);
            if !only_returns || block == function.entry() {
                stops.of_block[block] = stops.kinds.push(StopKind::Block(block)).into();
            }
        }
        while let Some(cycle) = open.pop() {
            stops.add_latch(cycles.header(cycle));
        }
        stops.kinds.push(StopKind::End);
        stops
    }

    fn add_latch(&mut self, header: Block) {
        self.latch_of_header[header] = self.kinds.push(StopKind::Latch(header)).into();
    }

    pub fn end(&self) -> Stop {
        Stop::new(self.kinds.len() - 1)
    }

    pub fn of(&self, block: Block) -> Stop {
        self.of_block[block].expand().unwrap_or(self.end())
    }

    pub fn latch(&self, header: Block) -> Option<Stop> {
        self.latch_of_header[header].expand()
    }

    /// Where the lanes on an edge go next.
    pub fn reached(&self, from: Block, to: Block) -> Stop {
        let target = self.of(to);
        if target > self.of(from) { target } else { self.latch(to).expect("every back edge leads to a header") }
    }

    /// The headers of the cycles that an edge enters at another block.
    pub fn irreducible_headers(&self, function: &Function) -> EntitySet<Block> {
        let mut first_source = Buffer::filled(self.end(), self.kinds.len());
        let mut headers = EntitySet::new();
        // For each open cycle, the first source of an edge to any of its blocks but the header.
        let mut in_open_cycles: Buffer<Stop> = Buffer::new();
        for (stop, &kind) in self.kinds.iter() {
            let source = match kind {
                StopKind::Latch(header) => in_open_cycles.pop().inspect(|&source| {
                    headers.extend((source < self.of(header)).then_some(header));
                }),
                _ => Some(first_source[stop.index()]),
            };
            if let (Some(enclosing), Some(source)) = (in_open_cycles.last_mut(), source) {
                *enclosing = source.min(*enclosing);
            }
            let StopKind::Block(block) = kind else { continue };
            in_open_cycles.extend(self.latch(block));
            for &edge in function.outgoing_edges(block) {
                let first = &mut first_source[self.reached(block, function.edge_target(edge)).index()];
                *first = stop.min(*first);
            }
        }
        headers
    }

    /// For each stop, a later one that all of its lanes reach: the first that no edge from in between passes.
    pub fn reunions(&self, function: &Function) -> Buffer<Stop> {
        let mut reunions = self.furthest_targets(function);
        // The stops after the current one, as a stack of regions that each end where the next begins.
        let mut regions: Buffer<Stop> = Buffer::new();
        for stop in self.kinds.keys().rev() {
            while let Some(inside) = regions.pop_if(|&mut start| start < reunions[stop.index()]) {
                reunions[stop.index()] = reunions[stop.index()].max(reunions[inside.index()]);
            }
            regions.push(stop);
        }
        reunions
    }

    /// A latch leads, in some later iteration, to every exit of its cycle.
    fn furthest_targets(&self, function: &Function) -> Buffer<Stop> {
        let mut furthest = Buffer::with_capacity(self.kinds.len());
        let mut in_open_cycles: Buffer<Stop> = Buffer::new();
        for (stop, &kind) in self.kinds.iter() {
            let next = Stop::new(stop.index() + 1);
            let target = match kind {
                StopKind::Block(block) if function[function.terminator(block)].opcode == Opcode::Return => self.end(),
                StopKind::Block(block) => {
                    in_open_cycles.extend(self.latch(block));
                    let edges = function.outgoing_edges(block).iter();
                    edges.map(|&edge| self.reached(block, function.edge_target(edge))).fold(next, Stop::max)
                }
                StopKind::Latch(_) => in_open_cycles.pop().expect("a latch follows its header").max(next),
                StopKind::End => stop,
            };
            if let Some(enclosing) = in_open_cycles.last_mut() {
                *enclosing = target.max(*enclosing);
            }
            furthest.push(target);
        }
        furthest
    }
}
