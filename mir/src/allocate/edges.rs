//! The moves that an edge needs, and where they go.
//!
//! An edge moves its arguments to their parameters, and each live value whose register differs at its
//! two ends. The moves go where only that edge passes, if there is such a place. Else they go before
//! the branch, if they disturb nothing that the other edge needs. Only the rest cost extra code: a
//! block on the wave edge, or at a divergent branch a narrowing of the active lanes.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists};

use super::allocation::{Edits, Point};
use super::assign::Assignment;
use super::live_ranges::LiveRanges;
use super::parallel_moves::{self, Move};
use super::slots::Slots;
use super::view::{Time, View};
use super::{Edit, Location};
use crate::data::register_set::RegisterSet;
use crate::{Argument, Block, Edge, File, Register, Value};

/// More moves than this do not go before a uniform branch for the sake of a forward edge.
const MOST_HOISTED: usize = 4;
/// The spare slots that break a cycle of moves, and that keep the value of a borrowed register.
const CYCLE_SPARE: u32 = 0;
const BACKUP_SPARE: u32 = 1;

/// A move on an edge, and the value that it reads.
pub(super) type Transfer = (Move, Option<Value>);

type Sequence = smallvec::SmallVec<[Edit; 8]>;

/// The moves of each edge.
pub(super) fn collect(view: &View, ranges: &LiveRanges, assignment: &Assignment, slots: &Slots) -> Lists<Transfer> {
    let mut collector = Collector { view, ranges, assignment, slots, transfers: Buffer::new() };
    view.graph.edges().for_each(|edge| collector.arguments(edge));
    for changes in assignment.history.by_value() {
        let value = changes[0].value;
        let first = (view.definition_of(value).time + 1, assignment.history.first(value));
        let starts =
            std::iter::once(first).chain(changes.iter().map(|change| (change.time.max(first.0), change.register)));
        let ends = changes.iter().map(|change| change.time).chain([view.duration()]);
        for ((start, register), end) in starts.zip(ends) {
            register.into_iter().for_each(|register| collector.stay(value, register, start, end));
        }
    }
    Lists::group(view.graph.edges().len(), collector.transfers.iter().copied())
}

struct Collector<'a> {
    view: &'a View<'a>,
    ranges: &'a LiveRanges,
    assignment: &'a Assignment,
    slots: &'a Slots,
    transfers: Buffer<(usize, Transfer)>,
}

impl Collector<'_> {
    fn location(&self, value: Value, time: Time) -> Location {
        let register = self.assignment.history.at(value, time).map(Location::Register);
        let elsewhere =
            || self.view.definition_of(value).constant.map(Location::Constant).or_else(|| self.slots.of(value));
        register.or_else(elsewhere).expect("a live value is somewhere")
    }

    fn add(&mut self, edge: Edge, to: Location, value: Value) {
        let from = self.location(value, self.view.times(self.view.graph.source(edge)).end - 1);
        if from != to && (to.register().is_some() || self.slots.of(value) != Some(to)) {
            // A constant is better made anew: that reads nothing.
            let from = self
                .view
                .definition_of(value)
                .constant
                .filter(|_| to.register().is_some())
                .map_or(from, Location::Constant);
            self.transfers.push((edge.index(), (Move { to, from }, Some(value))));
        }
    }

    fn arguments(&mut self, edge: Edge) {
        let graph = self.view.graph;
        for &(parameter, argument) in graph.arguments(edge) {
            let time = self.view.definition_of(parameter).time;
            if !self.ranges.is_live(parameter, time) {
                continue;
            }
            let to = self.location(parameter, time);
            match argument {
                Argument::Value(value) => self.add(edge, to, value),
                Argument::Constant(bits) => {
                    self.transfers.push((edge.index(), (Move { to, from: Location::Constant(bits) }, None)));
                }
            }
        }
    }

    /// Serves the edges from outside into the times `start..end`, during which `value` is in `register`.
    fn stay(&mut self, value: Value, register: Register, start: Time, end: Time) {
        let (view, graph) = (self.view, self.view.graph);
        let defined = view.definition_of(value).time;
        for span in self.ranges.spans_after(value, start).iter().take_while(|span| span.start < end) {
            for block in view.blocks_starting(span.start.max(start)..span.end.min(end)) {
                for &edge in graph.incoming(block) {
                    let left = view.times(graph.source(edge)).end - 1;
                    if left >= defined && !(start..end).contains(&left) {
                        self.add(edge, Location::Register(register), value);
                    }
                }
            }
        }
    }
}

/// Turns the moves of each edge into edits.
pub(super) fn place(
    view: &View,
    ranges: &LiveRanges,
    assignment: &Assignment,
    transfers: &Lists<Transfer>,
    registers: &[Register],
    slots: &mut Slots,
    edits: &mut Edits,
) {
    let mut placer = Placer { view, ranges, assignment, transfers, registers, slots, edits, moves: Buffer::new() };
    if !transfers.items().is_empty() {
        view.blocks.iter().for_each(|&block| placer.block(block));
    }
}

/// Where the moves of an edge go.
#[derive(Clone, Copy, PartialEq)]
enum InsertionPoint {
    At(Point),
    OnWaveEdge(Edge),
    UnderNarrowedLanes(u8),
}

struct Placer<'a> {
    view: &'a View<'a>,
    ranges: &'a LiveRanges,
    assignment: &'a Assignment,
    transfers: &'a Lists<Transfer>,
    registers: &'a [Register],
    slots: &'a mut Slots,
    edits: &'a mut Edits,
    moves: Buffer<Move>,
}

impl Placer<'_> {
    fn block(&mut self, block: Block) {
        let (function, graph) = (self.view.function, self.view.graph);
        let exit = InsertionPoint::At(Point::exit(function, block));
        match *graph.outgoing(block) {
            [only] if self.view.file == File::Scalar => self.emit(only, InsertionPoint::OnWaveEdge(only)),
            [only] => self.emit(only, exit),
            [first, second] => {
                // A back edge has the first claim to go before the branch.
                let mut sides = [(0, first, second), (1, second, first)];
                sides.sort_by_key(|&(_, edge, _)| graph.target(edge) > block);
                let hoisted = sides.iter().find(|&&(side, edge, other)| self.should_hoist(side, edge, other));
                let hoisted = hoisted.map(|&(_, edge, _)| edge).inspect(|&edge| self.emit(edge, exit));
                for (side, edge, _) in sides.into_iter().filter(|&(_, edge, _)| Some(edge) != hoisted) {
                    self.emit(edge, self.own_place(side, edge));
                }
            }
            _ => {}
        }
    }

    /// The place that only the lanes of `edge`, one of two, pass.
    fn own_place(&self, side: u8, edge: Edge) -> InsertionPoint {
        let (function, graph) = (self.view.function, self.view.graph);
        let (source, target) = (graph.source(edge), graph.target(edge));
        if self.view.file == File::Vector && graph.incoming(target).len() == 1 {
            InsertionPoint::At(Point::entry(function, target))
        } else if function.diverges(source) {
            InsertionPoint::UnderNarrowedLanes(side)
        } else {
            InsertionPoint::OnWaveEdge(function.wave_cfg().outgoing(source)[usize::from(side)])
        }
    }

    fn should_hoist(&self, side: u8, edge: Edge, other: Edge) -> bool {
        let (view, wave) = (self.view, self.view.function.wave_cfg());
        let is_worth_it = || match self.own_place(side, edge) {
            InsertionPoint::At(_) => false,
            InsertionPoint::OnWaveEdge(along) => {
                let leaves_loop =
                    view.cycles.depth(view.graph.target(edge)) < view.cycles.depth(view.graph.source(edge));
                // The other edge would pay for the moves too, and a block of their own costs only a jump or two.
                let is_cheap = self.transfers[edge.index()].len() <= MOST_HOISTED
                    || view.graph.target(edge) <= view.graph.source(edge);
                wave.incoming(wave.target(along)).len() > 1 && !leaves_loop && is_cheap
            }
            InsertionPoint::UnderNarrowedLanes(_) => true,
        };
        !self.transfers[edge.index()].is_empty() && is_worth_it() && self.spares_other_edge(edge, other)
    }

    /// Whether the moves of `edge` write only registers that neither the branch nor `other` needs.
    fn spares_other_edge(&self, edge: Edge, other: Edge) -> bool {
        let (view, graph) = (self.view, self.view.graph);
        let (block, transfers) = (graph.source(edge), &self.transfers[edge.index()]);
        if !transfers.iter().all(|(copy, _)| copy.to.register().is_some()) {
            return false;
        }
        let other_start = view.times(graph.target(other)).start;
        let mut passed: Buffer<Value> =
            graph.arguments(other).iter().filter_map(|(_, argument)| argument.value()).collect();
        passed.sort_unstable();
        let mut needed = self.assignment.occupied[block.index()].at_exit;
        for &(copy, value) in transfers {
            if let (Location::Register(register), Some(value)) = (copy.from, value)
                && !(view.definition_of(value).time < other_start && self.ranges.is_live(value, other_start))
                && passed.binary_search(&value).is_err()
            {
                needed.remove(register.into());
            }
        }
        needed |= self.terminator_registers(block);
        transfers.iter().filter_map(|(copy, _)| copy.to.register()).all(|register| !needed.contains(register.into()))
    }

    fn terminator_registers(&self, block: Block) -> RegisterSet {
        let view = self.view;
        let last = &view.steps[view.times(block).end as usize - 1];
        let uses = if last.point == Point::exit(view.function, block) { &view.operands[last.uses()] } else { &[] };
        uses.iter().fold(RegisterSet::default(), |set, operand| {
            let first = usize::from(self.registers[operand.number as usize]);
            set | (first..first + operand.width()).into()
        })
    }

    fn emit(&mut self, edge: Edge, place: InsertionPoint) {
        if self.transfers[edge.index()].is_empty() {
            return;
        }
        let sequence = self.sequence(edge).into_iter();
        match place {
            InsertionPoint::At(point) => self.edits.leading.extend(sequence.map(|edit| (point, edit))),
            InsertionPoint::OnWaveEdge(along) => self.edits.on_wave_edges.extend(sequence.map(|edit| (along, edit))),
            InsertionPoint::UnderNarrowedLanes(side) => {
                let point = Point::exit(self.view.function, self.view.graph.source(edge));
                let narrowed = [Edit::NarrowLanes(side)].into_iter().chain(sequence).chain([Edit::RestoreLanes]);
                self.edits.leading.extend(narrowed.map(|edit| (point, edit)));
            }
        }
    }

    fn sequence(&mut self, edge: Edge) -> Sequence {
        let file = self.view.file;
        self.moves.clear();
        self.moves.extend(self.transfers[edge.index()].iter().map(|&(copy, _)| copy));
        let mut sequence = Sequence::new();
        parallel_moves::sequence(file, &mut self.moves, || self.slots.spare(CYCLE_SPARE), |edit| sequence.push(edit));
        let lacks_register = |edit: &Edit| {
            matches!(edit, Edit::Move { to: Location::Slot(_), from: Location::Slot(_) | Location::Constant(_), .. })
        };
        if !sequence.iter().any(lacks_register) {
            return sequence;
        }
        let (temporary, backup) = self.temporary(edge);
        let copy = |to, from| Edit::Move { file, to, from };
        let mut expanded = Sequence::new();
        for run in sequence.chunk_by(|left, right| lacks_register(left) == lacks_register(right)) {
            let backup = backup.filter(|_| lacks_register(&run[0]));
            expanded.extend(backup.map(|backup| copy(backup, temporary)));
            for edit in run {
                match *edit {
                    Edit::Move { to, from, .. } if lacks_register(edit) => {
                        expanded.extend([copy(temporary, from), copy(to, temporary)]);
                    }
                    _ => expanded.push(*edit),
                }
            }
            expanded.extend(backup.map(|backup| copy(temporary, backup)));
        }
        expanded
    }

    /// A register for moves between slots, and the slot that keeps its own value meanwhile if it has one.
    fn temporary(&mut self, edge: Edge) -> (Location, Option<Location>) {
        let (graph, occupied) = (self.view.graph, &self.assignment.occupied);
        let busy = occupied[graph.source(edge).index()].at_exit | occupied[graph.target(edge).index()].at_entry;
        let lower = |count| self.view.description.lower_registers(count);
        match (lower(self.assignment.lower_count.into()) - busy).iter().next() {
            Some(free) => (Location::Register(free as Register), None),
            None => {
                let first = lower(self.view.description.capacity_for(usize::MAX)).iter().next();
                (
                    Location::Register(first.expect("a file has a register") as Register),
                    Some(self.slots.spare(BACKUP_SPARE)),
                )
            }
        }
    }
}
