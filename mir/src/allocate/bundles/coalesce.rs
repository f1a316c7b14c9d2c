//! Makes the bundles.

use gpuc_buffers::{Buffer, Lists, Table};

use super::{Bundles, Piece, Placement, Preference, Shape};
use crate::allocate::live_ranges::{LiveRanges, Span};
use crate::allocate::spill_intervals::SpillInterval;
use crate::allocate::view::{Step, Time, View};
use crate::{Block, Constraint, Edge, Properties, Value};

// The weight of an affinity is that of its kind, plus `PER_LOOP` for each loop round it.
const PER_LOOP: u32 = 4;
const TIE: u32 = 3;
const URGENT_EDGE: u32 = 3;
const USE: u32 = 2;
const EDGE: u32 = 1;

/// Bundles whose shapes leave out `spill_intervals`. Who shares a column does not depend on those.
pub(in crate::allocate) fn coalesce(view: &View, ranges: &LiveRanges, spill_intervals: &[SpillInterval]) -> Bundles {
    let expected = view.steps.len() / 2;
    let bundles = Bundles {
        shapes: Buffer::with_capacity(expected),
        parents: Buffer::with_capacity(expected),
        values: Table::sized(view.function.value_count()),
        operands: Buffer::filled(Placement::NONE, view.operands.len()),
    };
    let mut coalescer =
        Coalescer { view, ranges, bundles, affinities: Buffer::with_capacity(expected), scratch: Buffer::new() };
    coalescer.collect();
    let affinities = std::mem::take(&mut coalescer.affinities);
    // The heaviest first, and among equals the earliest.
    let heaviest = affinities.iter().map(|&(weight, _)| weight).max().unwrap_or(0);
    let by_rank = affinities.iter().map(|&(weight, affinity)| ((heaviest - weight) as usize, affinity));
    Lists::group(heaviest as usize + 1, by_rank).items().iter().for_each(|&affinity| coalescer.grant(affinity));
    if view.description.replays_loads {
        coalescer.keep_replayed_operands();
    }
    spill_intervals.iter().for_each(|&interval| coalescer.exclude(interval));
    coalescer.bundles
}

/// A copy that could be saved.
#[derive(Clone, Copy)]
enum Affinity {
    Use { time: Time, operand: u32 },
    Tie { time: Time, definition: u32, source: u32 },
    Edge(Edge),
    Reuse { definition: u32, source: u32 },
}

struct Coalescer<'a> {
    view: &'a View<'a>,
    ranges: &'a LiveRanges,
    bundles: Bundles,
    affinities: Buffer<(u32, Affinity)>,
    scratch: Buffer<Piece>,
}

impl Coalescer<'_> {
    /// Makes a bundle of each definition that has a shape, and lists the affinities.
    fn collect(&mut self) {
        let view = self.view;
        for &block in &view.blocks {
            let depth = view.cycles.depth(block);
            view.times(block).for_each(|time| self.collect_step(time, PER_LOOP * depth));
            for &edge in view.graph.outgoing(block).iter().filter(|&&edge| !view.graph.arguments(edge).is_empty()) {
                // A copy of what the block has just loaded would wait for it there.
                let is_urgent = view.graph.target(edge) <= block || passes_own_load(view, block, edge);
                let weight = PER_LOOP * depth + if is_urgent { URGENT_EDGE } else { EDGE };
                self.affinities.push((weight, Affinity::Edge(edge)));
            }
        }
    }

    fn collect_step(&mut self, time: Time, weight: u32) {
        let view = self.view;
        let step = &view.steps[time as usize];
        let mut tied = 0u64;
        for index in step.definitions() {
            let operand = &view.operands[index];
            if operand.width() > 1 || !matches!(operand.constraint, Constraint::Any | Constraint::Reusing(_)) {
                self.add_definition(time, index);
            }
            let (definition, source) = (index as u32, |offset: u8| step.uses().start as u32 + u32::from(offset));
            match operand.constraint {
                Constraint::Tied(offset) => {
                    tied |= 1 << offset;
                    self.affinities.push((weight + TIE, Affinity::Tie { time, definition, source: source(offset) }));
                }
                Constraint::Reusing(offset) => {
                    // It saves no copy, only bytes of code, so it comes last.
                    self.affinities.push((0, Affinity::Reuse { definition, source: source(offset) }));
                }
                _ => {}
            }
        }
        for (offset, index) in step.uses().enumerate() {
            let operand = &view.operands[index];
            if (operand.width() > 1 || operand.constraint != Constraint::Any) && tied >> offset & 1 == 0 {
                self.affinities.push((weight + USE, Affinity::Use { time, operand: index as u32 }));
            }
        }
    }

    fn empty_shape(&self, operand: usize) -> Shape {
        let operand = &self.view.operands[operand];
        Shape::new(
            operand.width(),
            self.view.description.alignment(operand.width()),
            Preference::of(operand.constraint),
        )
    }

    fn add_definition(&mut self, time: Time, operand: usize) {
        let mut shape = self.empty_shape(operand);
        let is_early = self.view.operands[operand].constraint == Constraint::Early;
        let bundle = self.bundles.shapes.len() as u32;
        for (column, &value) in (0..).zip(self.view.values(operand)) {
            let early = is_early.then_some(Span { start: time - 1, end: time });
            early.iter().chain(self.ranges.spans(value)).for_each(|&span| shape.push(Piece { column, span }));
            self.bundles.values[value] = Placement { bundle, column };
        }
        self.bundles.add(shape);
    }

    /// The placement of `value`, in a new bundle if it has none.
    fn placement(&mut self, value: Value) -> Placement {
        self.bundles.of_value(value).unwrap_or_else(|| {
            let mut shape = Shape::new(1, 1, None);
            self.ranges.spans(value).iter().for_each(|&span| shape.push(Piece { column: 0, span }));
            self.bundles.values[value] = self.bundles.add(shape);
            self.bundles.values[value]
        })
    }

    /// Reserves the operands of each run of loads until the run is over.
    fn keep_replayed_operands(&mut self) {
        let (view, ranges) = (self.view, self.ranges);
        let loads = |step: &Step| {
            step.properties.contains(Properties::LOAD)
                && !step.properties.contains(Properties::LOCAL)
                && !step.definitions().is_empty()
        };
        let mut end = 0;
        for run in
            view.steps.chunk_by(|first, second| loads(first) && loads(second) && first.point.next() == second.point)
        {
            let times = end..end + run.len() as Time;
            end = times.end;
            for (start, step) in times.zip(run).filter(|_| run.len() > 1) {
                for part in step.used_parts().filter(|&part| ranges.dies[part]) {
                    let Placement { bundle, column } = self.placement(view.parts[part]);
                    self.bundles.shapes[bundle as usize].reserve(Piece { column, span: Span { start, end } });
                }
            }
        }
    }

    fn exclude(&mut self, SpillInterval { value, span }: SpillInterval) {
        let placement = self.placement(value);
        for live in self.ranges.spans_after(value, span.start).iter().take_while(|live| live.start < span.end) {
            let span = Span { start: span.start.max(live.start), end: span.end.min(live.end) };
            self.bundles.shapes[placement.bundle as usize].cut(Piece { column: placement.column, span });
        }
    }

    fn grant(&mut self, affinity: Affinity) {
        let view = self.view;
        match affinity {
            Affinity::Use { time, operand } => {
                let operand = operand as usize;
                if !self.is_already_shaped(operand) {
                    let anchor = self.bundles.add(self.empty_shape(operand));
                    self.gather(time, operand, anchor);
                }
            }
            Affinity::Tie { time, definition, source } => {
                let anchor = self.placement(view.values(definition as usize)[0]);
                self.gather(time, source as usize, anchor);
            }
            Affinity::Edge(edge) => {
                for &(parameter, argument) in view.graph.arguments(edge) {
                    argument.value().into_iter().for_each(|value| self.join(parameter, value));
                }
            }
            Affinity::Reuse { definition, source } => {
                self.join(view.values(definition as usize)[0], view.values(source as usize)[0]);
            }
        }
    }

    fn join(&mut self, first: Value, second: Value) {
        if !second.is_undefined() {
            let (first, second) = (self.placement(first), self.placement(second));
            self.merge(first, second);
        }
    }

    /// Whether the parts of `operand` lie side by side in a bundle that is aligned as it needs.
    fn is_already_shaped(&self, operand: usize) -> bool {
        let values = self.view.values(operand);
        self.bundles.of_value(values[0]).is_some_and(|first| {
            self.placed_parts(values, first).count_ones() as usize == values.len()
                && self.bundles.shape(first).implies(&self.empty_shape(operand), first.column)
        })
    }

    /// A bit for each of `values` that is at its distance from the placement `first`.
    fn placed_parts(&self, values: &[Value], first: Placement) -> u32 {
        let is_placed = |column, value| self.bundles.of_value(value) == Some(first.shifted(column));
        (0..).zip(values).map(|(column, &value)| u32::from(is_placed(column, value)) << column).sum()
    }

    /// Brings the parts of a use to the columns from `anchor` on, and keeps room for copies of the rest.
    fn gather(&mut self, time: Time, operand: usize, anchor: Placement) {
        let values = self.view.values(operand);
        let span = Span { start: time - 1, end: time };
        let missing = |placed: u32| {
            (0..).zip(values).filter(move |(column, value)| placed >> column & 1 == 0 && !value.is_undefined())
        };
        let mut placed = self.placed_parts(values, self.bundles.root(anchor));
        for (column, &value) in missing(placed) {
            if placed >> column & 1 != 0 {
                continue;
            }
            let (ours, theirs) = (self.bundles.root(anchor), self.placement(value).shifted(-column));
            let together = placed | self.placed_parts(values, theirs);
            let shape = self.bundles.shape(theirs);
            let has_room = missing(together).all(|(column, _)| shape.is_free(theirs.column + column, span));
            if has_room && self.merge(ours, theirs) {
                placed = together;
            }
        }
        let anchor = self.bundles.root(anchor);
        let shape = &mut self.bundles.shapes[anchor.bundle as usize];
        missing(placed).for_each(|(column, _)| shape.reserve(Piece { column: anchor.column + column, span }));
        self.bundles.operands[operand] = anchor;
    }

    /// Makes two placements one, if their bundles fit together that way.
    fn merge(&mut self, first: Placement, second: Placement) -> bool {
        if first.bundle == second.bundle {
            return first == second;
        }
        let is_larger = self.bundles.shape(first).members >= self.bundles.shape(second).members;
        let (kept, gone) = if is_larger { (first, second) } else { (second, first) };
        let shapes = self.bundles.shapes.get_disjoint_mut([kept.bundle as usize, gone.bundle as usize]);
        let [kept_shape, gone_shape] = shapes.expect("the bundles differ");
        let merged = kept_shape.absorb(gone_shape, kept.column - gone.column, &mut self.scratch);
        if merged {
            self.bundles.parents[gone.bundle as usize] = kept.shifted(-gone.column);
        }
        merged
    }
}

fn passes_own_load(view: &View, block: Block, edge: Edge) -> bool {
    let mut definitions =
        view.graph.arguments(edge).iter().filter_map(|it| it.1.value()).map(|it| view.definition_of(it));
    definitions.any(|it| it.block == block && view.steps[it.time as usize].properties.contains(Properties::LOAD))
}
