//! Turns each switch into a balanced tree of compares, in `n log n` time for `n` cases.
//!
//! A destination is a block together with its arguments, so two cases that pass different values to one block stay
//! apart. Neighbouring cases with one destination become a range.

use crate::edit::{Convergence, Cursor, Values};
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Function, IntCondition, Opcode, Value};
use rustc_hash::FxHashMap;

/// Up to this many ranges are tested one after the other.
const LEAF_RANGES: usize = 3;
/// Up to this many ranges with one destination are tested by a single branch.
const SHARED_RANGES: usize = 8;

pub(super) fn lower_switches(function: &mut Function) {
    let keep_order = Convergence::of(function).depends_on_edge_order();
    for block in function.blocks() {
        if function[function.terminator(block)].opcode != Opcode::Switch {
            continue;
        }
        let (cursor, terminator) = Cursor::reopen(function, block);
        let (mut switch, cases) = Switch::take(cursor, terminator);
        if keep_order || switch.cursor.ty(switch.tested).bits() > 64 {
            switch.write_chain(&cases);
        } else {
            switch.write_tree(&cases);
        }
    }
}

/// An index in [`Switch::destinations`].
type Destination = usize;
const DEFAULT: Destination = 0;

#[derive(Clone, Copy)]
struct Range {
    low: u64,
    high: u64,
    destination: Destination,
}

struct Switch<'f> {
    cursor: Cursor<'f>,
    tested: Value,
    destinations: Buffer<(Block, Values)>,
    /// The destination of each edge.
    edges: Buffer<Destination>,
}

impl<'f> Switch<'f> {
    /// Takes the edges off the cursor's block. Gives the cases that do not go where the default does.
    fn take(cursor: Cursor<'f>, terminator: Value) -> (Self, Buffer<(Value, Destination)>) {
        let function = &*cursor.function;
        let (mut destinations, mut known) = (Buffer::new(), FxHashMap::default());
        let numbered = function.outgoing_edges(cursor.block).iter().map(|&edge| {
            let (target, arguments) = (function.edge_target(edge), function.edge_arguments(edge));
            *known.entry((target, arguments)).or_insert_with(|| {
                destinations.push((target, Values::from_slice(arguments)));
                destinations.len() - 1
            })
        });
        let edges: Buffer<_> = numbered.collect();
        let operands = function.operands(terminator);
        let cases = operands.iter().copied().zip(edges.iter().copied()).filter(|&(_, to)| to != DEFAULT).collect();
        let tested = operands[0];
        cursor.function.set_outgoing_edges(cursor.block, &[]);
        (Self { cursor, tested, destinations, edges }, cases)
    }

    /// Tests the destinations in the order of their last edges, so that a search that takes the last edge first meets
    /// them as before.
    fn write_chain(&mut self, cases: &[(Value, Destination)]) {
        let mut matches = Buffer::filled(None, self.destinations.len());
        let mut any = None;
        for &(case, destination) in cases {
            let equal = self.cursor.compare(IntCondition::Eq, self.tested, case);
            matches[destination] = Some(self.either(matches[destination], equal));
            any = Some(self.either(any, equal));
        }
        matches[DEFAULT] = any.map(|any| self.cursor.binary_constant(Opcode::Xor, any, 1));
        let last = self.edges[self.edges.len() - 1];
        matches[last] = None;
        let tests: Buffer<_> = self.edges.iter().rev().filter_map(|&to| Some((matches[to].take()?, to))).collect();
        for &(condition, destination) in tests.iter().rev() {
            self.leave_if(condition, destination);
        }
        self.leave(last);
    }

    fn write_tree(&mut self, cases: &[(Value, Destination)]) {
        let ranges = self.merge_ranges(cases);
        let highest = u64::MAX >> (64 - self.cursor.ty(self.tested).bits());
        let mut pending = vec![(self.cursor.block, &ranges[..], (0, highest))];
        while let Some((block, ranges, (low, high))) = pending.pop() {
            self.cursor.block = block;
            let shared = ranges.len() <= SHARED_RANGES && ranges.chunk_by(same_destination).count() == 1;
            if shared || ranges.len() <= LEAF_RANGES {
                self.write_leaf(ranges, (low, high));
                continue;
            }
            let (below, above) = ranges.split_at(ranges.len() / 2);
            let pivot = above[0].low;
            let [left, right] = [(); 2].map(|()| self.cursor.function.add_block());
            let is_below = self.cursor.compare_constant(IntCondition::Ult, self.tested, pivot);
            self.cursor.branch(is_below, (left, &[]), (right, &[]));
            pending.extend([(right, above, (pivot, high)), (left, below, (low, pivot - 1))]);
        }
    }

    fn merge_ranges(&self, cases: &[(Value, Destination)]) -> Buffer<Range> {
        let function = &*self.cursor.function;
        let single = |&(case, destination): &(Value, Destination)| {
            let bits = function.constant_bits(case).expect("a case is a constant");
            Range { low: bits, high: bits, destination }
        };
        let mut ranges: Buffer<_> = cases.iter().map(single).collect();
        ranges.sort_by_key(|range| range.low);
        ranges.dedup_by_key(|range| range.low);
        let gaps_are_free = self.default_is_unreachable();
        ranges.dedup_by(|next, range| {
            let joins = same_destination(range, next) && (gaps_are_free || range.high + 1 == next.low);
            if joins {
                range.high = next.high;
            }
            joins
        });
        ranges
    }

    /// Tests a few ranges, knowing that the value lies within `bounds`.
    fn write_leaf(&mut self, ranges: &[Range], bounds: (u64, u64)) {
        let covered: u128 = ranges.iter().map(|range| u128::from(range.high - range.low) + 1).sum();
        let exhaustive = covered > u128::from(bounds.1 - bounds.0) || self.default_is_unreachable();
        let otherwise = ranges.last().filter(|_| exhaustive).map_or(DEFAULT, |range| range.destination);
        let mut ranges: Buffer<_> = ranges.iter().copied().filter(|range| range.destination != otherwise).collect();
        ranges.sort_by_key(|range| range.destination);
        for group in ranges.chunk_by(same_destination) {
            let condition = group.iter().fold(None, |any, &range| {
                let within = self.test_range(range, bounds);
                Some(self.either(any, within))
            });
            self.leave_if(condition.expect("a group has a range"), group[0].destination);
        }
        self.leave(otherwise);
    }

    fn test_range(&mut self, Range { low, high, .. }: Range, bounds: (u64, u64)) -> Value {
        if low == high {
            self.cursor.compare_constant(IntCondition::Eq, self.tested, low)
        } else if low == bounds.0 {
            self.cursor.compare_constant(IntCondition::Ule, self.tested, high)
        } else if high == bounds.1 {
            self.cursor.compare_constant(IntCondition::Uge, self.tested, low)
        } else {
            let distance = self.cursor.binary_constant(Opcode::Sub, self.tested, low);
            self.cursor.compare_constant(IntCondition::Ule, distance, high - low)
        }
    }

    fn default_is_unreachable(&self) -> bool {
        let (function, default) = (&*self.cursor.function, self.destinations[DEFAULT].0);
        matches!(function.instructions(default), &[only] if function[only].opcode == Opcode::Unreachable)
    }

    fn either(&mut self, first: Option<Value>, second: Value) -> Value {
        first.map_or(second, |first| self.cursor.binary(Opcode::Or, first, second))
    }

    fn leave_if(&mut self, condition: Value, destination: Destination) {
        let (target, arguments) = &self.destinations[destination];
        let next = self.cursor.function.add_block();
        self.cursor.branch(condition, (*target, arguments), (next, &[]));
        self.cursor.block = next;
    }

    fn leave(&mut self, destination: Destination) {
        let (target, arguments) = &self.destinations[destination];
        self.cursor.jump(*target, arguments);
    }
}

fn same_destination(first: &Range, second: &Range) -> bool {
    first.destination == second.destination
}
