//! The list scheduler: it plays one wave through a block, and at each moment issues the most urgent node that can go.
//!
//! It starts from an order whose pressure is known. A node's deadline is when that order would issue it if nothing
//! stalled, or earlier if its users would then have to wait. So loads and their addresses are the most urgent.
//! The first node of the old order that has not gone can always go. Another may go ahead of it only if the old order
//! can still be finished within the limits, so the pressure never ends up worse than both.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gpuc_buffers::{Buffer, Lists, Reused};

use super::graph::{Graph, Node, NodeIndex};
use super::model::Pipe;
use super::pressure::Counts;

/// How many nodes one may pass. It bounds the cost of each step.
const WINDOW: u32 = 768;

/// A node that is not due within so many issues gets few registers to go early. This and the shares were tuned on the
/// cycles of Triton's kernels and the workloads.
const HORIZON: Cycle = 128;

/// A node's place in the old order.
type Rank = u32;
type Cycle = i64;

/// Nodes wait in a queue for each of these, so that one that cannot go holds up only its like.
#[derive(Clone, Copy, PartialEq)]
enum Queue {
    Matrix,
    SlowLoad,
    LocalLoad,
    /// Arithmetic that a load needs.
    Address,
    Transcendental,
    Vector,
    Other,
}

const QUEUES: usize = Queue::Other as usize + 1;

#[derive(Clone, Copy)]
struct State {
    node: NodeIndex,
    queue: Queue,
    pipe: Pipe,
    is_boundary: bool,
    /// When the old order would issue it if nothing stalled.
    due: Cycle,
    deadline: Cycle,
    /// When its operands are there, as far as they have been issued.
    ready: Cycle,
    /// The edges from nodes that have not gone.
    predecessors: u32,
    has_gone: bool,
    /// What it added to the pressure by going early.
    growth: Counts,
}

/// A time above a rank, so that one comparison orders by both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(i64);

impl Entry {
    const RANK_BITS: u32 = 24;

    #[inline]
    fn new(time: Cycle, rank: Rank) -> Self {
        Self(time << Self::RANK_BITS | i64::from(rank))
    }

    #[inline]
    fn time(self) -> Cycle {
        self.0 >> Self::RANK_BITS
    }

    #[inline]
    fn rank(self) -> Rank {
        self.0 as Rank & ((1 << Self::RANK_BITS) - 1)
    }
}

type Heap = Reused<BinaryHeap<Reverse<Entry>>>;

#[derive(Default)]
pub(super) struct Scheduler {
    states: Buffer<State>,
    /// For each local value, the readers that have not gone.
    unread: Buffer<u32>,
    /// By when their operands are there.
    waiting: Heap,
    /// By deadline.
    queues: [Heap; QUEUES],
    /// A bit for each queue that may have a node.
    filled: u8,
    /// For each queue, until the cursor is here its first node has no room.
    retries: [Rank; QUEUES],
    /// The first node that has not gone, and the first that may not go yet.
    cursor: Rank,
    frontier: Rank,
    now: Cycle,
    /// When each pipe is free.
    pipes: [Cycle; Pipe::Memory as usize + 1],
    /// The growth of the nodes beyond the cursor that have gone.
    early: Counts,
    /// The same, counting only what was positive.
    surplus: Counts,
}

/// A block in its old order.
pub(super) struct Problem<'a> {
    pub graph: &'a Graph<'a>,
    pub order: &'a [NodeIndex],
    /// After each node of that order.
    pub live: &'a [Counts],
    pub peak: Counts,
    pub limits: Counts,
}

impl Scheduler {
    pub fn run(&mut self, problem: &Problem, order: &mut Vec<NodeIndex>) {
        assert!(problem.order.len() >> Entry::RANK_BITS == 0, "a block has fewer than 16 million instructions");
        let successors = self.start(problem);
        order.clear();
        while order.len() < self.states.len() {
            self.admit();
            let rank = self.pick(problem);
            self.issue(problem, rank, &successors[rank as usize]);
            order.push(self.states[rank as usize].node);
        }
    }

    /// Gives the successors of each node, with their latencies.
    fn start(&mut self, Problem { graph, order, .. }: &Problem) -> Lists<(Rank, u16)> {
        let (mut ranks, mut due) = (Buffer::filled(0, order.len()), 0);
        self.states.clear();
        for (rank, &index) in (0..).zip(*order) {
            let node = &graph.nodes[index as usize];
            let (queue, growth) = (queue_of(node), Counts::default());
            self.states.push(State {
                node: index,
                queue,
                pipe: node.cost.pipe,
                is_boundary: node.is_boundary,
                due,
                deadline: due,
                ready: 0,
                predecessors: 0,
                has_gone: false,
                growth,
            });
            due += Cycle::from(if is_access(node.cost.pipe) {
                node.cost.issue
            } else {
                node.cost.issue.max(node.cost.busy)
            });
            ranks[index as usize] = rank;
        }
        let edges = graph
            .edges
            .iter()
            .map(|edge| (ranks[edge.from as usize] as usize, (ranks[edge.to as usize], edge.latency)));
        let successors = Lists::group(order.len(), edges);
        for rank in (0..order.len()).rev() {
            let node = &graph.nodes[order[rank] as usize];
            // Memory is often slower than the model says, and a load loses nothing by being early.
            let caution = if node.loads() { 2 } else { 1 };
            let mut deadline = self.states[rank].due.min(due - caution * Cycle::from(node.cost.latency));
            let mut feeds_load = false;
            for &(successor, latency) in &successors[rank] {
                let successor = &mut self.states[successor as usize];
                successor.predecessors += 1;
                deadline = deadline.min(successor.deadline - caution * Cycle::from(latency));
                feeds_load |= matches!(successor.queue, Queue::SlowLoad | Queue::LocalLoad | Queue::Address);
            }
            let state = &mut self.states[rank];
            state.deadline = deadline;
            if feeds_load && matches!(state.queue, Queue::Vector | Queue::Other) && !node.is_fixed() {
                state.queue = Queue::Address;
            }
        }
        self.unread.clear();
        self.unread.extend(graph.locals.iter().map(|local| local.readers));
        self.waiting.clear();
        self.queues.iter_mut().for_each(|queue| queue.clear());
        self.filled = 0;
        (self.retries, self.cursor, self.frontier, self.now, self.pipes, self.early, self.surplus) = Default::default();
        successors
    }

    #[inline]
    fn node<'a>(&self, problem: &Problem<'a>, rank: Rank) -> &'a Node {
        &problem.graph.nodes[self.states[rank as usize].node as usize]
    }

    /// Moves the frontier on, to the end of the window or to a boundary.
    #[inline]
    fn admit(&mut self) {
        while self.frontier < (self.cursor + WINDOW).min(self.states.len() as Rank) {
            let is_boundary = |rank: Rank| self.states[rank as usize].is_boundary;
            if self.frontier > self.cursor && (is_boundary(self.frontier) || is_boundary(self.frontier - 1)) {
                break;
            }
            if self.states[self.frontier as usize].predecessors == 0 {
                self.release(self.frontier);
            }
            self.frontier += 1;
        }
    }

    #[inline]
    fn release(&mut self, rank: Rank) {
        let state = &self.states[rank as usize];
        if state.ready > self.now {
            return self.waiting.push(Reverse(Entry::new(state.ready, rank)));
        }
        let queue = &mut self.queues[state.queue as usize];
        let entry = Reverse(Entry::new(state.deadline, rank));
        if queue.peek().is_none_or(|first| entry > *first) {
            self.retries[state.queue as usize] = 0;
        }
        queue.push(entry);
        self.filled |= 1 << state.queue as u8;
    }

    /// The less, the sooner it should go: when it could, then whether it feeds an idle matrix pipe, then its deadline.
    #[inline]
    fn urgency(&self, rank: Rank) -> (Entry, Entry) {
        let state = &self.states[rank as usize];
        let pipe = if is_access(state.pipe) { 0 } else { self.pipes[state.pipe as usize] };
        let start = self.now.max(state.ready).max(pipe);
        (Entry::new(start, (state.pipe != Pipe::Matrix).into()), Entry::new(state.deadline, rank))
    }

    #[inline]
    fn first_of(&mut self, queue: usize) -> Option<Rank> {
        while let Some(rank) = self.queues[queue].peek().map(|first| first.0.rank()) {
            if !self.states[rank as usize].has_gone {
                return Some(rank);
            }
            self.queues[queue].pop();
        }
        self.filled &= !(1 << queue);
        None
    }

    /// Lets time pass until a node can go.
    fn pick(&mut self, problem: &Problem) -> Rank {
        loop {
            while let Some(&Reverse(first)) = self.waiting.peek().filter(|first| first.0.time() <= self.now) {
                self.waiting.pop();
                self.release(first.rank());
            }
            let mut best = self.urgency(self.cursor);
            let mut queues = self.filled;
            while queues != 0 {
                let queue = queues.trailing_zeros() as usize;
                queues &= queues - 1;
                if let Some(rank) = self.first_of(queue).filter(|&rank| rank != self.cursor)
                    && self.retries[queue] <= self.cursor
                {
                    best = best.min(self.urgency(rank));
                }
            }
            let (start, rank) = (best.0.time(), best.1.rank());
            match self.waiting.peek() {
                Some(&Reverse(first)) if first.time() <= start => self.now = first.time(),
                _ if rank == self.cursor || self.has_room(problem, rank) => {
                    self.now = start;
                    return rank;
                }
                _ => self.retries[self.states[rank as usize].queue as usize] = self.cursor + 1,
            }
        }
    }

    #[inline]
    fn growth(&self, problem: &Problem, node: &Node) -> Counts {
        let dying = problem.graph.operands(node).iter().filter(|&&local| self.unread[local as usize] == 1);
        dying.fold(node.results, |growth, &local| growth - problem.graph.locals[local as usize].weight)
    }

    /// Whether the node may go ahead of the cursor.
    fn has_room(&self, problem: &Problem, rank: Rank) -> bool {
        let (state, node) = (&self.states[rank as usize], self.node(problem, rank));
        let growth = self.growth(problem, node);
        if !growth.any_positive() {
            return true;
        }
        let lead = state.deadline - self.states[self.cursor as usize].due;
        let is_far = lead > HORIZON * Cycle::from(node.cost.issue);
        // In eighths of the limits. Loads and matrix instructions have the first claim on registers.
        let share = match state.queue {
            Queue::SlowLoad => 8,
            Queue::Address if lead > 0 && self.retries[Queue::SlowLoad as usize] > self.cursor => return false,
            Queue::Address => 8,
            Queue::LocalLoad | Queue::Matrix if is_far => return false,
            Queue::LocalLoad | Queue::Matrix => 8,
            _ if is_far => 6,
            _ => 7,
        };
        let Counts { scalars, vectors, lower } = problem.limits;
        let limits = Counts { scalars: scalars * share / 8, vectors: vectors * share / 8, lower: lower * share / 8 };
        let (mut early, passed) = (self.early, self.cursor as usize..rank as usize);
        let before = passed.start.checked_sub(1).map_or(problem.graph.at_start, |last| problem.live[last]);
        if !(problem.peak + self.surplus).overflows(growth, limits) {
            return true;
        }
        let fits = |(live, other): (&Counts, &State)| {
            early -= other.growth;
            !(*live + early).overflows(growth, limits)
        };
        !(before + self.early).overflows(growth, limits)
            && problem.live[passed.clone()].iter().zip(&self.states[passed]).all(fits)
    }

    fn issue(&mut self, problem: &Problem, rank: Rank, successors: &[(Rank, u16)]) {
        let node = self.node(problem, rank);
        if rank != self.cursor {
            let growth = self.growth(problem, node);
            self.states[rank as usize].growth = growth;
            self.early += growth;
            self.surplus += growth.max(Counts::default());
        }
        problem.graph.operands(node).iter().for_each(|&local| self.unread[local as usize] -= 1);
        let pipe = &mut self.pipes[node.cost.pipe as usize];
        let start = self.now.max(*pipe);
        *pipe = start + Cycle::from(node.cost.busy);
        self.now += Cycle::from(node.cost.issue);
        self.states[rank as usize].has_gone = true;
        for &(successor, latency) in successors {
            let state = &mut self.states[successor as usize];
            state.ready = state.ready.max(if latency == 0 { 0 } else { start + Cycle::from(latency) });
            state.predecessors -= 1;
            if state.predecessors == 0 && successor < self.frontier {
                self.release(successor);
            }
        }
        while let Some(state) = self.states.get(self.cursor as usize).filter(|state| state.has_gone) {
            self.early -= state.growth;
            self.surplus -= state.growth.max(Counts::default());
            self.cursor += 1;
        }
    }
}

#[inline]
fn is_access(pipe: Pipe) -> bool {
    matches!(pipe, Pipe::Local | Pipe::Memory)
}

fn queue_of(node: &Node) -> Queue {
    match node.cost.pipe {
        Pipe::Memory if node.loads() => Queue::SlowLoad,
        Pipe::Local if node.loads() => Queue::LocalLoad,
        Pipe::Matrix => Queue::Matrix,
        Pipe::Transcendental => Queue::Transcendental,
        Pipe::Vector => Queue::Vector,
        _ => Queue::Other,
    }
}
