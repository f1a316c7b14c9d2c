//! Turns each switch into a balanced tree of compares, in `n log n` time for `n` cases.
//!
//! A destination is a block together with its arguments, so two cases that pass different values to one block stay
//! apart. Neighbouring cases with one destination become a range, and scattered ones the bits of a mask.

use crate::edit::{Convergence, Cursor, Values};
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Function, IntCondition, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// Up to this many ranges are tested one after the other.
const LEAF_RANGES: usize = 3;
/// Up to this many ranges with one destination are tested by a single branch.
const SHARED_RANGES: usize = 8;
/// From this many ranges on, a mask takes fewer instructions than their compares.
const MASKED_RANGES: usize = 3;
/// The bit of a mask that stands for all values beyond it.
const LAST_BIT: u64 = 31;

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
        let mut cases = Buffer::from_iter(cases.iter().copied());
        cases.sort_by_key(|&(_, destination)| destination);
        for group in cases.chunk_by(|first, second| first.1 == second.1) {
            matches[group[0].1] = self.test_cases(group);
        }
        matches[DEFAULT] = self.test_cases(&cases).map(|any| self.cursor.binary_constant(Opcode::Xor, any, 1));
        let last = self.edges[self.edges.len() - 1];
        matches[last] = None;
        let tests: Buffer<_> = self.edges.iter().rev().filter_map(|&to| Some((matches[to].take()?, to))).collect();
        for &(condition, destination) in tests.iter().rev() {
            self.leave_if(condition, destination);
        }
        self.leave(last);
    }

    fn write_tree(&mut self, cases: &[(Value, Destination)]) {
        let ranges = self.merge_ranges(cases.iter().copied(), self.default_is_unreachable());
        let mut pending = vec![(self.cursor.block, &ranges[..], self.bounds())];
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

    fn bounds(&self) -> (u64, u64) {
        (0, u64::MAX >> (64 - self.cursor.ty(self.tested).bits()))
    }

    fn merge_ranges(&self, cases: impl Iterator<Item = (Value, Destination)>, gaps_are_free: bool) -> Buffer<Range> {
        let function = &*self.cursor.function;
        let single = |(case, destination)| {
            let bits = function.constant_bits(case).expect("a case is a constant");
            Range { low: bits, high: bits, destination }
        };
        let mut ranges: Buffer<_> = cases.map(single).collect();
        ranges.sort_by_key(|range| range.low);
        ranges.dedup_by_key(|range| range.low);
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
            let condition = self.test_ranges(group, bounds);
            self.leave_if(condition.expect("a group has a range"), group[0].destination);
        }
        self.leave(otherwise);
    }

    /// Whether the value is any of these, wherever they lead.
    fn test_cases(&mut self, cases: &[(Value, Destination)]) -> Option<Value> {
        if self.cursor.ty(self.tested).bits() <= 64 {
            let ranges = self.merge_ranges(cases.iter().map(|&(case, _)| (case, DEFAULT)), false);
            return self.test_ranges(&ranges, self.bounds());
        }
        cases.iter().fold(None, |any, &(case, _)| {
            let equal = self.cursor.compare(IntCondition::Eq, self.tested, case);
            Some(self.either(any, equal))
        })
    }

    /// The ranges are in ascending order.
    fn test_ranges(&mut self, ranges: &[Range], bounds: (u64, u64)) -> Option<Value> {
        self.test_by_mask(ranges).or_else(|| {
            ranges.iter().fold(None, |any, &range| {
                let within = self.test_range(range, bounds);
                Some(self.either(any, within))
            })
        })
    }

    fn test_by_mask(&mut self, ranges: &[Range]) -> Option<Value> {
        let (low, high) = (ranges.first()?.low, ranges.last()?.high);
        if ranges.len() < MASKED_RANGES || high - low >= LAST_BIT || self.cursor.ty(self.tested).bits() > 32 {
            return None;
        }
        let base = if high < LAST_BIT { 0 } else { low };
        let mask = ranges.iter().flat_map(|range| range.low..=range.high).map(|case| 1 << (case - base)).sum();
        let (mask, tested) = (self.cursor.constant(Type::I32, mask), self.cursor.resize(self.tested, Type::I32));
        let distance = self.cursor.binary_constant(Opcode::Sub, tested, base);
        let place = self.cursor.binary_constant(Opcode::UMin, distance, LAST_BIT);
        let shifted = self.cursor.binary(Opcode::LShr, mask, place);
        let bit = self.cursor.binary_constant(Opcode::And, shifted, 1);
        Some(self.cursor.compare_constant(IntCondition::Ne, bit, 0))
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
