//! Decides where lanes wait and where the wave jumps.
//!
//! It needs prepared IR, whose branches have two different targets, and takes any such graph. In one walk over the
//! stops it tracks, for each path of the wave, where lanes may be waiting. An edge is a plain jump if none can wait
//! between its ends; otherwise its lanes are parked, and the wave goes on to the nearest stop that may have lanes.
//!
//! ```text
//! a: branch divergent, b, c        a;  expect c;  split, the rest wait nowhere;  if empty go to c
//! b: jump c                  =>    b
//! c: ...                           resume c;  c
//! ```
//!
//! At most `near_limit` stops have a mask at once, so each step takes bounded time. Further stops are far.

mod layout;
mod parking;

use super::exits::DivergentExits;
use super::stops::{Stop, StopKind, Stops};
use super::waiting::{Group, Waiting};
use super::{Arguments, Exit, Place, Role, Step, WaveBlock, WaveCfg, WaveEdge};
use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gpuc_buffers::{Buffer, Reused};
use gpuc_cfg::{Cycle, CycleNest, Uniformity};
use gpuc_frontend::ir::{Block, Edge, Function, Opcode, Properties, Value};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;

/// Masks for this many stops leave most of any scalar register file to the kernel's own values.
pub const NEAR_STOP_LIMIT: usize = 20;

/// Running this many instructions for no lane costs less than the branch that would skip them.
const SHORT_BLOCK: usize = 6;

pub fn structurize(function: &Function, cycles: &CycleNest, uniformity: &Uniformity, near_limit: usize) -> WaveCfg {
    let stops = Stops::compute(function, cycles);
    let mut walk = Walk {
        function,
        cycles,
        uniformity,
        near_limit,
        reunions: stops.reunions(function),
        exits: DivergentExits::find(function, cycles, uniformity, &stops),
        irreducible_headers: stops.irreducible_headers(function),
        arrivals: Buffer::new(),
        last_arrival: Buffer::filled(None, stops.kinds.len()),
        parked_edges: Buffer::filled(None, stops.kinds.len()),
        near: Buffer::new(),
        far: BTreeSet::new(),
        bodies: SecondaryMap::with_default(WaveBlock::reserved_value()),
        here: Stop::new(0),
        depth: 0,
        wave: WaveCfg {
            blocks: Reused::new(),
            edges: Reused::new(),
            stops,
            carried: Buffer::new(),
            parked_parameters: EntitySet::new(),
        },
    };
    for stop in walk.wave.stops.kinds.keys() {
        walk.here = stop;
        match walk.wave.stops.kinds[stop] {
            StopKind::Block(block) => walk.visit_block(block),
            StopKind::Latch(header) => walk.visit_latch(header),
            StopKind::End => walk.visit_end(),
        }
    }
    walk.find_parked_parameters();
    walk.wave
}

/// What exec holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lanes {
    /// Lanes that have been parked.
    Stale,
    Empty,
    /// The lanes that go on with the wave, if there are any.
    Any,
    /// The lanes that go on with the wave, of which there is at least one.
    Occupied,
}

/// The wave on edges whose target is not laid out yet.
struct Path {
    edges: SmallVec<[WaveEdge; 2]>,
    lanes: Lanes,
    waiting: Waiting,
}

/// A wave edge to a stop that has not been visited yet.
struct Arrival {
    edge: WaveEdge,
    lanes: Lanes,
    waiting: Waiting,
    /// The arrival before this one at the same stop.
    earlier: Option<u32>,
}

struct Walk<'a> {
    function: &'a Function,
    cycles: &'a CycleNest,
    uniformity: &'a Uniformity,
    near_limit: usize,
    /// For each stop, a later one that all its lanes are bound to reach.
    reunions: Buffer<Stop>,
    exits: DivergentExits,
    irreducible_headers: EntitySet<Block>,
    arrivals: Buffer<Arrival>,
    /// For each stop, where its chain of `arrivals` starts.
    last_arrival: Buffer<Option<u32>>,
    /// For each stop, one of the thread edges whose lanes wait there.
    parked_edges: Buffer<Option<Edge>>,
    /// The stops ahead that have a mask on any path.
    near: Buffer<Stop>,
    /// The stops ahead that lanes reach by their destination register on any path.
    far: BTreeSet<Stop>,
    /// The wave block that runs each block visited so far.
    bodies: SecondaryMap<Block, WaveBlock>,
    /// The stop that is being visited.
    here: Stop,
    depth: u32,
    wave: WaveCfg,
}

impl Walk<'_> {
    fn visit_block(&mut self, block: Block) {
        let headed = self.cycles.cycle_headed_by(block);
        let depth = self.cycles.cycle_of(block).map_or(0, |cycle| self.cycles.depth(cycle));
        self.depth = depth - u32::from(headed.is_some());
        let mut path = match self.gather(block) {
            Some(path) => path,
            None => Path { edges: SmallVec::new(), lanes: Lanes::Occupied, waiting: Waiting::default() },
        };
        if path.lanes != Lanes::Occupied && (headed.is_some() || !self.may_run_empty(block)) {
            self.skip_if_empty(&mut path, block);
        }
        let first_carried = self.wave.carried.len() as u32;
        if let Some(cycle) = headed {
            self.enter_cycle(&mut path, cycle);
        }
        self.depth = depth;
        let body = self.add_block(Role::Body(block), &path);
        self.wave.blocks[body].carried = first_carried..self.wave.carried.len() as u32;
        self.bodies[block] = body;
        self.leave_block(block, body, path);
    }

    fn visit_latch(&mut self, header: Block) {
        self.depth = self.wave.blocks[self.bodies[header]].depth;
        let Some(path) = self.gather(header) else { return };
        if path.lanes == Lanes::Occupied {
            return self.connect(&path.edges, self.bodies[header]);
        }
        let (control, arguments) = self.control_block(&path, Some(header));
        let edges = [self.add_edge(arguments), self.add_edge(Arguments::Undefined)];
        self.wave.blocks[control].exit = Exit::IfActive(edges);
        self.connect(&edges[..1], self.bodies[header]);
        self.go_to_next_stop(edges[1], Lanes::Empty, path.waiting);
    }

    fn visit_end(&mut self) {
        self.depth = 0;
        let mut edges: SmallVec<_> = self.take_arrivals().iter().map(|arrival| arrival.edge).collect();
        if edges.is_empty() {
            if self.parked_edges[self.here.index()].is_none() {
                return;
            }
            // Thread edges lead here, so the wave has to as well.
            let ending = self.wave.blocks.iter().rfind(|(_, data)| matches!(data.exit, Exit::End));
            edges.push(self.jump_from(ending.expect("a wave that loses all its lanes ends").0, Arguments::Undefined));
        }
        self.add_block(Role::End, &Path { edges, lanes: Lanes::Stale, waiting: Waiting::default() });
    }

    /// Merges the paths that arrive here, and switches on the lanes that have waited for `block`.
    fn gather(&mut self, block: Block) -> Option<Path> {
        self.near.retain(|&stop| stop != self.here);
        let is_far = self.far.remove(&self.here);
        let mut arrivals = self.take_arrivals();
        let mut waiting = std::mem::take(&mut arrivals.first_mut()?.waiting);
        arrivals[1..].iter().for_each(|arrival| waiting.merge(&arrival.waiting));
        let far_lanes = is_far && waiting.far_until.is_some();
        let group = waiting.pass(self.here);

        let edges = arrivals.iter().map(|arrival| arrival.edge).collect();
        let all_occupied = arrivals.iter().all(|arrival| arrival.lanes == Lanes::Occupied);
        let occupied = all_occupied || group.is_some_and(|group| group.occupied);
        let mut path = Path { edges, lanes: if occupied { Lanes::Occupied } else { Lanes::Any }, waiting };
        let place = match group {
            Some(_) => Place::Near(self.here),
            None if far_lanes => Place::Far(self.here),
            None => return Some(path),
        };
        let brings_lanes = arrivals.iter().any(|arrival| arrival.lanes >= Lanes::Any);
        if brings_lanes && !group.is_some_and(|group| group.complete) {
            self.clear_stale_lanes(&mut path, &arrivals);
            self.add_step(&mut path, Some(block), Step::Join(place));
        } else {
            self.add_step(&mut path, Some(block), Step::Resume(place));
        }
        Some(path)
    }

    fn clear_stale_lanes(&mut self, path: &mut Path, arrivals: &[Arrival]) {
        let edges_where = |stale: bool| {
            let chosen = arrivals.iter().filter(move |arrival| (arrival.lanes == Lanes::Stale) == stale);
            chosen.map(|arrival| arrival.edge)
        };
        path.edges = edges_where(true).collect();
        if !path.edges.is_empty() {
            self.add_step(path, None, Step::Clear);
        }
        path.edges.extend(edges_where(false));
    }

    /// Scalar instructions ignore exec, so only what is short and has no effect runs for no lane.
    fn may_run_empty(&self, block: Block) -> bool {
        let risky = Properties::READS | Properties::WRITES | Properties::EFFECT;
        let risky = risky | Properties::CONVERGENT | Properties::MAY_FAULT;
        let instructions = self.function.instructions(block);
        let uniform_branch = self.condition(block).is_some() && !self.uniformity.is_divergent_branch(block);
        instructions.len() <= SHORT_BLOCK + 1
            && !uniform_branch
            && !instructions.iter().any(|&instruction| self.function[instruction].is(risky))
    }

    fn skip_if_empty(&mut self, path: &mut Path, block: Block) {
        let (control, arguments) = self.control_block(path, Some(block));
        let edges = [self.add_edge(Arguments::Undefined), self.add_edge(arguments)];
        self.wave.blocks[control].exit = Exit::IfEmpty(edges);
        self.go_to_next_stop(edges[0], Lanes::Empty, path.waiting.clone());
        (path.edges, path.lanes) = (smallvec![edges[1]], Lanes::Occupied);
    }

    /// Makes `path` hold for every iteration, and lists the stops whose masks the cycle may change.
    fn enter_cycle(&mut self, path: &mut Path, cycle: Cycle) {
        let header = self.cycles.header(cycle);
        let latch = self.wave.stops.latch(header).expect("every cycle has a latch");
        // The wave can enter an irreducible cycle past its header, with any lanes waiting.
        let irreducible = self.irreducible_headers.contains(header);
        let leaves_lanes = self.uniformity.has_divergent_exit(cycle);
        if irreducible {
            path.waiting.forget_completeness();
        } else if leaves_lanes && let Some(step) = self.expect_reunion(path, latch) {
            self.add_step(path, Some(header), step);
        }
        while let Some(exit) = self.exits.next_leaving(self.here) {
            self.open(exit);
        }
        self.wave.carried.extend(path.waiting.stops().filter(|&stop| stop <= latch));
        if irreducible || leaves_lanes {
            let may_change = |stop: Stop| irreducible || self.exits.lead_to(stop, self.here..latch);
            for &stop in &self.near {
                if stop > latch && may_change(stop) && !path.waiting.is_complete(stop) {
                    path.waiting.add(Group::partial(stop));
                    self.wave.carried.push(stop);
                }
            }
            if let Some(&last) = self.far.last() {
                path.waiting.add_far(last);
            }
        }
    }

    fn leave_block(&mut self, block: Block, body: WaveBlock, path: Path) {
        let edges = self.function.outgoing_edges(block);
        match (self.condition(block), edges) {
            (Some(condition), &[on_true, on_false]) if self.uniformity.is_divergent_branch(block) => {
                self.diverge(block, body, condition, [on_true, on_false], path);
            }
            (Some(condition), &[on_true, on_false]) => {
                let edges = [self.add_edge(Arguments::Of(on_true)), self.add_edge(Arguments::Of(on_false))];
                self.wave.blocks[body].exit = Exit::Branch { condition, edges };
                self.follow(block, on_true, edges[0], path.lanes, path.waiting.clone());
                self.follow(block, on_false, edges[1], path.lanes, path.waiting);
            }
            (_, &[only]) => {
                let edge = self.jump_from(body, Arguments::Of(only));
                self.follow(block, only, edge, path.lanes, path.waiting);
            }
            _ if self.next_stop(&path.waiting) == self.wave.stops.end() => {}
            _ => {
                let edge = self.jump_from(body, Arguments::Undefined);
                self.go_to_next_stop(edge, Lanes::Stale, path.waiting);
            }
        }
    }

    /// The lanes with the longer way to go wait, and the others follow their edge.
    fn diverge(&mut self, block: Block, body: WaveBlock, condition: Value, edges: [Edge; 2], mut path: Path) {
        let stay = self.reached(block, edges[0]) <= self.reached(block, edges[1]);
        let (followed, parked) = if stay { (edges[0], edges[1]) } else { (edges[1], edges[0]) };
        path.edges = smallvec![self.jump_from(body, Arguments::Of(followed))];
        if let Some(step) = self.expect_reunion(&mut path, self.here) {
            self.add_step(&mut path, None, step);
        }
        let others = self.park(&mut path.waiting, block, parked);
        self.add_step(&mut path, None, Step::Split { condition, stay, others });
        self.follow(block, followed, path.edges[0], Lanes::Any, path.waiting);
    }

    /// Sends the active lanes along a thread edge, with the wave if no lanes can be waiting on the way.
    fn follow(&mut self, from: Block, thread_edge: Edge, edge: WaveEdge, lanes: Lanes, mut waiting: Waiting) {
        let target = self.reached(from, thread_edge);
        let next = self.next_stop(&waiting);
        if let StopKind::Latch(header) = self.wave.stops.kinds[target]
            && next > target
            && lanes == Lanes::Occupied
        {
            return self.connect(&[edge], self.bodies[header]);
        }
        if next >= target {
            return self.arrive(target, edge, lanes, waiting);
        }
        let place = self.park(&mut waiting, from, thread_edge);
        self.wave.edges[edge].arguments = Arguments::Undefined;
        let mut path = Path { edges: smallvec![edge], lanes: Lanes::Stale, waiting };
        if place != Place::Nowhere {
            self.add_step(&mut path, None, Step::Park(place));
        }
        self.go_to_next_stop(path.edges[0], Lanes::Stale, path.waiting);
    }

    fn condition(&self, block: Block) -> Option<Value> {
        let terminator = self.function.terminator(block);
        (self.function[terminator].opcode == Opcode::Branch).then(|| self.function.operands(terminator)[0])
    }

    fn reached(&self, from: Block, edge: Edge) -> Stop {
        self.wave.stops.reached(from, self.function.edge_target(edge))
    }
}
