//! Makes the groups.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{Groups, Piece, Seat, Shape, Wish};
use crate::allocate::absences::Absence;
use crate::allocate::liveness::{Liveness, Span};
use crate::allocate::view::{Step, Time, View};
use crate::{Constraint, Edge, Properties, Value};

/// Groups whose shapes leave out `absences`. Who shares a column does not depend on those.
pub(in crate::allocate) fn group(view: &View, liveness: &Liveness, absences: &[Absence]) -> Groups {
    let expected = view.steps.len() / 2;
    let groups = Groups {
        shapes: Vec::with_capacity(expected),
        parents: Vec::with_capacity(expected),
        values: vec![Seat::NONE; view.function.value_count()],
        mentions: vec![Seat::NONE; view.mentions.len()],
    };
    let mut grouper = Grouper { view, liveness, groups, affinities: Vec::with_capacity(expected), scratch: Vec::new() };
    grouper.collect();
    let mut affinities = std::mem::take(&mut grouper.affinities);
    affinities.sort_by_key(|&(weight, _)| Reverse(weight));
    affinities.into_iter().for_each(|(_, affinity)| grouper.grant(affinity));
    if view.description.replays_loads {
        grouper.keep_replayed_operands();
    }
    absences.iter().for_each(|&absence| grouper.excuse(absence));
    grouper.groups
}

/// A copy that could be saved.
#[derive(Clone, Copy)]
enum Affinity {
    Use { time: Time, mention: u32 },
    Tie { time: Time, definition: u32, source: u32 },
    Edge(Edge),
    Reuse { definition: u32, source: u32 },
}

struct Grouper<'a> {
    view: &'a View<'a>,
    liveness: &'a Liveness,
    groups: Groups,
    affinities: Vec<(u32, Affinity)>,
    scratch: Vec<Piece>,
}

impl Grouper<'_> {
    /// Makes a group of each definition that has a shape, and lists the wishes for more.
    fn collect(&mut self) {
        let view = self.view;
        for &block in &view.blocks {
            let depth = view.loops.depth(block);
            view.times(block).for_each(|time| self.collect_step(time, 4 * depth));
            for &edge in view.graph.outgoing(block).iter().filter(|&&edge| !view.graph.arguments(edge).is_empty()) {
                let weight = 4 * depth + if view.graph.target(edge) <= block { 3 } else { 1 };
                self.affinities.push((weight, Affinity::Edge(edge)));
            }
        }
    }

    fn collect_step(&mut self, time: Time, weight: u32) {
        let view = self.view;
        let step = &view.steps[time as usize];
        let mut tied = 0u64;
        for index in step.definitions() {
            let mention = &view.mentions[index];
            if mention.width() > 1 || !matches!(mention.constraint, Constraint::Any | Constraint::Reusing(_)) {
                self.add_definition(time, index);
            }
            let (definition, source) = (index as u32, |offset: u8| step.uses().start as u32 + u32::from(offset));
            match mention.constraint {
                Constraint::Tied(offset) => {
                    tied |= 1 << offset;
                    self.affinities.push((weight + 3, Affinity::Tie { time, definition, source: source(offset) }));
                }
                Constraint::Reusing(offset) => {
                    self.affinities.push((0, Affinity::Reuse { definition, source: source(offset) }));
                }
                _ => {}
            }
        }
        for (offset, index) in step.uses().enumerate() {
            let mention = &view.mentions[index];
            if (mention.width() > 1 || mention.constraint != Constraint::Any) && tied >> offset & 1 == 0 {
                self.affinities.push((weight + 2, Affinity::Use { time, mention: index as u32 }));
            }
        }
    }

    fn empty_shape(&self, mention: usize) -> Shape {
        let mention = &self.view.mentions[mention];
        Shape::new(mention.width(), self.view.description.alignment(mention.width()), Wish::of(mention.constraint))
    }

    fn add_definition(&mut self, time: Time, mention: usize) {
        let mut shape = self.empty_shape(mention);
        let is_early = self.view.mentions[mention].constraint == Constraint::Early;
        let group = self.groups.shapes.len() as u32;
        for (column, &value) in (0..).zip(self.view.values(mention)) {
            let early = is_early.then_some(Span { start: time - 1, end: time });
            early.iter().chain(self.liveness.spans(value)).for_each(|&span| shape.push(Piece { column, span }));
            self.groups.values[value.index()] = Seat { group, column };
        }
        self.groups.add(shape);
    }

    /// The seat of `value`, in a new group if it has none.
    fn seat(&mut self, value: Value) -> Seat {
        self.groups.of_value(value).unwrap_or_else(|| {
            let mut shape = Shape::new(1, 1, None);
            self.liveness.spans(value).iter().for_each(|&span| shape.push(Piece { column: 0, span }));
            self.groups.values[value.index()] = self.groups.add(shape);
            self.groups.values[value.index()]
        })
    }

    /// Books the operands of each run of loads until the run is over.
    fn keep_replayed_operands(&mut self) {
        let (view, liveness) = (self.view, self.liveness);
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
                for part in step.used_parts().filter(|&part| liveness.dies[part]) {
                    let Seat { group, column } = self.seat(view.parts[part]);
                    self.groups.shapes[group as usize].reserve(Piece { column, span: Span { start, end } });
                }
            }
        }
    }

    fn excuse(&mut self, Absence { value, span }: Absence) {
        let seat = self.seat(value);
        for live in self.liveness.spans_after(value, span.start).iter().take_while(|live| live.start < span.end) {
            let span = Span { start: span.start.max(live.start), end: span.end.min(live.end) };
            self.groups.shapes[seat.group as usize].cut(Piece { column: seat.column, span });
        }
    }

    fn grant(&mut self, affinity: Affinity) {
        let view = self.view;
        match affinity {
            Affinity::Use { time, mention } => {
                let mention = mention as usize;
                if !self.is_already_shaped(mention) {
                    let anchor = self.groups.add(self.empty_shape(mention));
                    self.gather(time, mention, anchor);
                }
            }
            Affinity::Tie { time, definition, source } => {
                let anchor = self.seat(view.values(definition as usize)[0]);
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
            let (first, second) = (self.seat(first), self.seat(second));
            self.merge(first, second);
        }
    }

    /// Whether the parts of `mention` lie side by side in a group that is aligned as it needs.
    fn is_already_shaped(&self, mention: usize) -> bool {
        let values = self.view.values(mention);
        self.groups.of_value(values[0]).is_some_and(|first| {
            self.seated_parts(values, first).count_ones() as usize == values.len()
                && self.groups.shape(first).implies(&self.empty_shape(mention), first.column)
        })
    }

    /// A bit for each of `values` that is at its distance from the seat `first`.
    fn seated_parts(&self, values: &[Value], first: Seat) -> u32 {
        let is_seated = |column, value| self.groups.of_value(value) == Some(first.shifted(column));
        (0..).zip(values).map(|(column, &value)| u32::from(is_seated(column, value)) << column).sum()
    }

    /// Brings the parts of a use to the columns from `anchor` on, and keeps room for copies of the rest.
    fn gather(&mut self, time: Time, mention: usize, anchor: Seat) {
        let values = self.view.values(mention);
        let span = Span { start: time - 1, end: time };
        let missing = |seated: u32| {
            (0..).zip(values).filter(move |(column, value)| seated >> column & 1 == 0 && !value.is_undefined())
        };
        let mut seated = self.seated_parts(values, self.groups.root(anchor));
        for (column, &value) in missing(seated) {
            if seated >> column & 1 != 0 {
                continue;
            }
            let (ours, theirs) = (self.groups.root(anchor), self.seat(value).shifted(-column));
            let together = seated | self.seated_parts(values, theirs);
            let shape = self.groups.shape(theirs);
            let has_room = missing(together).all(|(column, _)| shape.is_free(theirs.column + column, span));
            if has_room && self.merge(ours, theirs) {
                seated = together;
            }
        }
        let anchor = self.groups.root(anchor);
        let shape = &mut self.groups.shapes[anchor.group as usize];
        missing(seated).for_each(|(column, _)| shape.reserve(Piece { column: anchor.column + column, span }));
        self.groups.mentions[mention] = anchor;
    }

    /// Makes two seats one, if their groups fit together that way.
    fn merge(&mut self, first: Seat, second: Seat) -> bool {
        if first.group == second.group {
            return first == second;
        }
        let is_larger = self.groups.shape(first).members >= self.groups.shape(second).members;
        let (kept, gone) = if is_larger { (first, second) } else { (second, first) };
        let shapes = self.groups.shapes.get_disjoint_mut([kept.group as usize, gone.group as usize]);
        let [kept_shape, gone_shape] = shapes.expect("the groups differ");
        let merged = kept_shape.absorb(gone_shape, kept.column - gone.column, &mut self.scratch);
        if merged {
            self.groups.parents[gone.group as usize] = kept.shifted(-gone.column);
        }
        merged
    }
}
