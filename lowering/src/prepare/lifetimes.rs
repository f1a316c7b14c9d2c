//! Lets allocas that are never alive together share their memory.
//!
//! An alloca with a `lifetime.start` is alive wherever one reaches without passing a `lifetime.end`. Those places
//! are found while the markers are there, as ranges of instructions. Once the allocas that can be values are gone, the
//! largest of the others takes in each whose ranges miss its own, then the next largest does, and so on.

use crate::edit::Replacements;
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::{Block, Function, Node, Opcode, Value};
use std::collections::BTreeMap;
use std::ops::Range;

/// Many allocas that are alive through many blocks take steps in proportion to the product. Past this many for each
/// value of the function, the rest keep memory of their own.
const STEPS_PER_VALUE: usize = 64;

struct Marker {
    alloca: Value,
    block: Block,
    place: u32,
    starts: bool,
}

/// Of the allocas that are not alive everywhere.
#[derive(Default)]
pub(super) struct Lifetimes {
    ranges: HashMap<Value, Buffer<Range<u32>>>,
}

impl Lifetimes {
    /// Takes the markers out of the function.
    pub(super) fn take(function: &mut Function) -> Self {
        let (mut markers, mut starts, mut is_known) = (Buffer::new(), Buffer::filled(0, 1), true);
        for block in function.blocks() {
            let first = starts[block.index()];
            starts.push(first + function.instructions(block).len() as u32);
            for (place, instruction) in (first..).zip(function.take_instructions(block)) {
                let opcode = function[instruction].opcode;
                if !matches!(opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
                    function.place(block, instruction);
                    continue;
                }
                let alloca = without_casts(function, function.operands(instruction)[0]);
                is_known &= matches!(function[alloca].opcode, Opcode::Alloca | Opcode::Undefined);
                markers.push(Marker { alloca, block, place, starts: opcode == Opcode::LifetimeStart });
            }
        }
        let mut lifetimes = Self::default();
        if is_known {
            markers.sort_unstable_by_key(|marker| (marker.alloca, marker.place));
            lifetimes.follow(function, &markers, &starts);
        }
        lifetimes
    }

    /// `starts` has the place of each block's first instruction, and then the end.
    fn follow(&mut self, function: &Function, markers: &[Marker], starts: &[u32]) {
        let mut steps_left = STEPS_PER_VALUE * function.value_count();
        let mut entered_by = SecondaryMap::<Block, Option<Value>>::new();
        for own in markers.chunk_by(|first, second| first.alloca == second.alloca) {
            let (alloca, mut ranges) = (own[0].alloca, Buffer::new());
            let mut pending: Buffer<_> = own.iter().filter(|it| it.starts).map(|it| (it.block, it.place + 1)).collect();
            while let Some((block, from)) = pending.pop() {
                let Some(fewer) = steps_left.checked_sub(1 + function.outgoing_edges(block).len()) else { return };
                steps_left = fewer;
                // The next marker is an end, or a start from which the walk goes on anyway.
                if let Some(next) = own.get(own.partition_point(|it| it.place < from)).filter(|it| it.block == block) {
                    ranges.push(from..next.place + 1);
                    continue;
                }
                ranges.push(from..starts[block.index() + 1]);
                for target in function.outgoing_edges(block).iter().map(|&edge| function.edge_target(edge)) {
                    if entered_by[target].replace(alloca) != Some(alloca) {
                        pending.push((target, starts[target.index()]));
                    }
                }
            }
            if !ranges.is_empty() {
                self.ranges.insert(alloca, ranges);
            }
        }
    }

    /// Needs every alloca in the entry block.
    pub(super) fn share_memory(&self, function: &mut Function) {
        let entry = function.entry();
        let mut allocas: Buffer<_> =
            function.instructions(entry).iter().copied().filter(|value| self.ranges.contains_key(value)).collect();
        allocas.sort_by_key(|&alloca| std::cmp::Reverse(function[alloca].alloca_size()));
        // Each alloca that stays, with the ends of the ranges in which its memory is taken, by their starts.
        let mut slots: Buffer<(Value, BTreeMap<u32, u32>)> = Buffer::new();
        let (mut replacements, mut steps_left) = (Replacements::default(), STEPS_PER_VALUE * function.value_count());
        for alloca in allocas {
            let ranges = &self.ranges[&alloca];
            let mut is_free = |taken: &BTreeMap<u32, u32>, range: &Range<u32>| {
                steps_left = steps_left.saturating_sub(1);
                taken.range(..range.end).next_back().is_none_or(|(_, &end)| end <= range.start)
            };
            let found = slots.iter().position(|(_, taken)| ranges.iter().all(|range| is_free(taken, range)));
            let pairs = ranges.iter().map(|range| (range.start, range.end));
            match found.map(|index| &mut slots[index]) {
                Some((owner, taken)) => {
                    taken.extend(pairs);
                    let alignment = function[*owner].access().alignment.max(function[alloca].access().alignment);
                    let size = function[*owner].alloca_size();
                    function[*owner].immediate = Node::alloca(size, alignment).immediate;
                    replacements.insert(alloca, *owner);
                }
                None if steps_left == 0 => break,
                None => slots.push((alloca, pairs.collect())),
            }
        }
        // An owner may have come after a use of what it took in.
        let instructions = function.take_instructions(entry);
        let (owners, rest): (Vec<_>, Vec<_>) =
            instructions.into_iter().partition(|&it| function[it].opcode == Opcode::Alloca);
        for instruction in
            owners.into_iter().filter(|&it| replacements.resolve(it) == it).chain(rest).collect::<Buffer<_>>()
        {
            function.place(entry, instruction);
        }
        replacements.apply(function);
    }

    pub(super) fn may_share(&self) -> bool {
        self.ranges.len() > 1
    }
}

fn without_casts(function: &Function, mut pointer: Value) -> Value {
    while matches!(function[pointer].opcode, Opcode::AddressSpaceCast | Opcode::Bitcast) {
        pointer = function.operands(pointer)[0];
    }
    pointer
}
