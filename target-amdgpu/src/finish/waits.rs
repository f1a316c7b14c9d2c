//! Makes each instruction wait for the loads whose registers it reads or overwrites, and for none that takes longer.
//!
//! A counter that holds only operations of one kind falls in the order of their issue, so waiting until it is N leaves
//! the last N in flight. Scalar loads return in any order, and a flat access may be served by either of two counters:
//! while one of these is in flight, only a count of 0 says anything (CDNA3 4.4 and 10.2.2; RDNA3 5.6, 8.2 and 11.1.1).
//!
//! What is in flight flows along the wave CFG to a fixed point. The program's own waits are joined with the new ones,
//! and dropped where nothing can be in flight.

use gpuc_buffers::Buffer;
use gpuc_isa_amdgpu::{
    Awaited, Counters, Counting, Features, Form, Format, Opcode, Properties, RegisterCounts, Target, Unit,
};

use super::arrivals::{self, Arrivals};
use super::body::{Body, Insertions};
use super::flow::{self, Ages};
use super::lds_loads::{LdsLoads, Tracking};
use super::node::{Node, Scalars, Span, VECTOR_REGISTERS};

/// The counters that guard registers, as indices.
const VM: usize = 0;
const LGKM: usize = 1;
const COUNTERS: [Counters; 2] = [Counters::VM, Counters::LGKM];

/// The message by which a wave gives back its vector registers, just before its end (RDNA3 5.3).
const DEALLOCATE_VGPRS: u16 = 3;

pub(super) fn insert_waits(body: &mut Body, target: &Target, registers: RegisterCounts) {
    let mut board = Scoreboard::new(target, registers);
    let mut actions = Buffer::filled(Action::Keep, body.nodes.len());
    flow::solve(body, |block, state: &mut InFlight| {
        if block == 0 && body.is_subroutine {
            state.summary.busy = board.counting.own(Counters::all());
            state.summary.stores_scratch = true;
        }
        board.enter(state);
        board.run(body.block(block), &mut actions[body.range(block)]);
        board.leave(state);
    });
    apply(body, &actions, target);
}

/// What to do about one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Keep,
    Drop,
    WaitBefore(Awaited),
    /// Replace it, which is a wait itself.
    WaitInstead(Awaited),
    DeallocateBefore,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Summary {
    /// The counters that may be above 0.
    busy: Counters,
    /// The counters that may fall out of order.
    unordered: Counters,
    /// What scalar loads are still to write.
    scalars: Scalars,
    stores_scratch: bool,
}

/// The state between blocks.
#[derive(Clone, Default)]
struct InFlight {
    summary: Summary,
    /// For each counter, the registers still to be written, with the least number of operations issued since.
    registers: [Ages<u16>; 2],
    lds_loads: LdsLoads,
}

impl flow::State for InFlight {
    fn merge(&mut self, other: &Self) -> bool {
        let before = self.summary;
        self.summary.busy |= other.summary.busy;
        self.summary.unordered |= other.summary.unordered;
        self.summary.scalars |= other.summary.scalars;
        self.summary.stores_scratch |= other.summary.stores_scratch;
        let changes =
            [VM, LGKM].map(|counter| flow::merge_ages(&mut self.registers[counter], &other.registers[counter]));
        self.lds_loads.merge(&other.lds_loads) || self.summary != before || changes.contains(&true)
    }
}

/// One counter inside a block. Its operations are numbered through all blocks, so nothing is ever cleared.
struct Queue {
    issued: u32,
    complete: u32,
    /// The largest count that still waits for something.
    limit: u8,
    /// The last operation that writes each vector register.
    writers: [u32; VECTOR_REGISTERS],
    last_writer: u32,
    /// The registers that may have an incomplete writer.
    written: Buffer<u16>,
    arrivals: Arrivals,
}

impl Queue {
    fn new(most: u8) -> Self {
        Self {
            issued: 0,
            complete: 0,
            limit: most - 1,
            writers: [0; _],
            last_writer: 0,
            written: Buffer::new(),
            arrivals: Arrivals::NONE,
        }
    }

    fn age(&self, operation: u32) -> u8 {
        (self.issued - operation).min(self.limit.into()) as u8
    }
}

struct Scoreboard<'a> {
    target: &'a Target,
    counting: &'a Counting,
    queues: [Queue; 2],
    lds_loads: LdsLoads,
    summary: Summary,
    /// Whether another wave could start sooner if this one gave back its registers before its stores are complete.
    deallocates: bool,
    /// An estimate of the cycles since the start of the block.
    now: u32,
}

impl<'a> Scoreboard<'a> {
    fn new(target: &'a Target, registers: RegisterCounts) -> Self {
        let counting = &target.processor.counting;
        let limited = target.occupancy_by_registers(registers) < target.processor.max_waves;
        let deallocates = limited && target.has(Features::EARLY_RELEASE);
        let queues = COUNTERS.map(|counter| Queue::new(counting.most.get(counter)));
        Self {
            target,
            counting,
            queues,
            lds_loads: LdsLoads::default(),
            summary: Summary::default(),
            deallocates,
            now: 0,
        }
    }

    fn enter(&mut self, state: &InFlight) {
        (self.summary, self.now) = (state.summary, 0);
        self.lds_loads.clone_from(&state.lds_loads);
        for (queue, registers) in self.queues.iter_mut().zip(&state.registers) {
            queue.arrivals.clear();
            queue.complete = queue.issued;
            queue.issued += u32::from(queue.limit) + 1;
            for &(register, age) in registers {
                queue.writers[usize::from(register)] = queue.issued - u32::from(age);
                queue.last_writer = queue.last_writer.max(queue.issued - u32::from(age));
                queue.written.push(register);
            }
        }
    }

    fn leave(&mut self, state: &mut InFlight) {
        state.summary = self.summary;
        std::mem::swap(&mut state.lds_loads, &mut self.lds_loads);
        for (queue, registers) in self.queues.iter_mut().zip(&mut state.registers) {
            let writers = queue.written.iter().map(|&register| (register, queue.writers[usize::from(register)]));
            let pending = writers.filter(|&(_, writer)| writer > queue.complete);
            registers.clear();
            registers.extend(pending.map(|(register, writer)| (register, queue.age(writer))));
            registers.sort_unstable();
            registers.dedup();
            queue.written.clear();
        }
    }

    fn run(&mut self, nodes: &[Node], actions: &mut [Action]) {
        // The program's own wait, if that was the last instruction: a new one can join it.
        let mut fence: Option<(usize, Awaited)> = None;
        for (index, node) in nodes.iter().enumerate() {
            let asked = if node.is_valu() { None } else { node.instruction.awaited(self.target) };
            let mut counts = match asked {
                _ if self.summary.busy.is_empty() => Awaited::NOTHING,
                Some(asked) => asked.with(!self.summary.busy, Awaited::ANY),
                // The first half of a pair waits for both.
                None if node.instruction.form == Form::DualX => self.needed(node).and(self.needed(&nodes[index + 1])),
                None => self.needed(node),
            };
            if !self.lds_loads.is_empty() {
                counts = counts.and(self.follow_lds_loads(node, asked));
            }
            actions[index] = match node.opcode() {
                _ if asked.is_some() => Action::Drop,
                Opcode::SEndpgm if self.can_deallocate() => Action::DeallocateBefore,
                _ => Action::Keep,
            };
            if counts != Awaited::NOTHING {
                for (queue, counter) in self.queues.iter().zip(COUNTERS).filter(|_| asked.is_none()) {
                    if counts.get(counter) != Awaited::ANY {
                        counts = counts.with(counter, queue.arrivals.widen(counts.get(counter), &mut self.now));
                    }
                }
                self.wait(counts);
                fence = fence.or(asked.map(|_| (index, counts)));
                match &mut fence {
                    Some((at, joined)) => {
                        counts = counts.and(*joined);
                        (actions[*at], *joined) = (Action::WaitInstead(counts), counts);
                    }
                    None => actions[index] = Action::WaitBefore(counts),
                }
            }
            if asked.is_none() {
                fence = None;
                self.issue(node);
            }
        }
    }

    fn follow_lds_loads(&mut self, node: &Node, asked: Option<Awaited>) -> Awaited {
        if node.tracking == Tracking::Mark {
            self.lds_loads.mark();
        }
        let ordered = !self.summary.unordered.contains(Counters::VM);
        let count = self.lds_loads.needed(node, asked).map_or(Awaited::ANY, |age| if ordered { age } else { 0 });
        Awaited::NOTHING.with(Counters::VM, count)
    }

    fn needed(&self, node: &Node) -> Awaited {
        let with_vectors =
            |counts: Awaited, counter| counts.with(COUNTERS[counter], self.needed_for_vectors(node, counter));
        let counts = [VM, LGKM].into_iter().fold(Awaited::NOTHING, with_vectors);
        let has_scalars = (node.scalar_reads | node.scalar_writes) & self.summary.scalars != 0;
        if has_scalars { counts.with(self.counting.scalars, 0) } else { counts }
    }

    fn needed_for_vectors(&self, node: &Node, counter: usize) -> u8 {
        let queue = &self.queues[counter];
        if queue.complete >= queue.last_writer {
            return Awaited::ANY;
        }
        let ordered = !self.summary.unordered.contains(COUNTERS[counter]);
        // Where vector memory writes its results in order, one load may be sent after another to the same register.
        let follows = counter == VM
            && self.counting.loads_write_in_order
            && ordered
            && node.unit == Unit::VectorMemory
            && !is_flat(node);
        let latest = |spans: &[Span]| {
            spans
                .iter()
                .flat_map(|span| span.registers())
                .fold(0, |latest, register| queue.writers[register].max(latest))
        };
        let writer = latest(&node.vector_reads).max(if follows { 0 } else { latest(&node.vector_writes) });
        match writer > queue.complete {
            true if ordered => queue.age(writer),
            true => 0,
            false => Awaited::ANY,
        }
    }

    fn wait(&mut self, counts: Awaited) {
        for (queue, counter) in self.queues.iter_mut().zip(COUNTERS) {
            match counts.get(counter) {
                0 => {
                    queue.complete = queue.issued;
                    queue.written.clear();
                }
                count if count == Awaited::ANY || self.summary.unordered.contains(counter) => {}
                count => queue.complete = queue.complete.max(queue.issued - u32::from(count)),
            }
        }
        if !self.lds_loads.is_empty()
            && (counts.get(Counters::VM) == 0 || !self.summary.unordered.contains(Counters::VM))
        {
            self.lds_loads.complete(counts.get(Counters::VM));
        }
        let emptied: Counters = self.summary.busy.iter().filter(|&counter| counts.get(counter) == 0).collect();
        self.summary.busy -= emptied;
        self.summary.unordered -= emptied;
        self.summary.stores_scratch &= !emptied.contains(self.counting.stores);
        if emptied.contains(self.counting.scalars) {
            self.summary.scalars = 0;
        }
    }

    fn can_deallocate(&self) -> bool {
        // Scratch memory is given back with the registers, and a load would write to another wave's.
        self.deallocates && self.summary.busy == Counters::VS && !self.summary.stores_scratch
    }

    fn issue(&mut self, node: &Node) {
        self.now += arrivals::duration(node, self.target);
        if node.is_valu() {
            return;
        }
        // A callee waits for all loads, and may leave stores in flight.
        if node.leaves_function() {
            self.wait(Awaited::NOTHING.with(Counters::all(), 0));
            (self.summary.busy, self.summary.stores_scratch) = (self.counting.stores, true);
        }
        let counters = node.instruction.counters(self.target);
        self.summary.busy |= counters;
        if is_flat(node) || !matches!(node.unit, Unit::Lds | Unit::VectorMemory) {
            self.summary.unordered |= counters;
        }
        if counters.contains(Counters::VM) {
            self.lds_loads.issue(node, self.queues[VM].limit);
        }
        if !counters.is_empty() {
            self.summary.scalars |= node.scalar_writes;
            let may_be_scratch = is_flat(node) || node.opcode().info().format == Format::Scratch;
            self.summary.stores_scratch |= may_be_scratch && node.has(Properties::STORES);
        }
        for (queue, _) in self.queues.iter_mut().zip(COUNTERS).filter(|(_, counter)| counters.contains(*counter)) {
            queue.issued += 1;
            queue.arrivals.issue(node, self.now, self.target);
            for register in node.vector_writes[0].registers() {
                queue.writers[register] = queue.issued;
                queue.last_writer = queue.issued;
                queue.written.push(register as u16);
            }
        }
    }
}

fn is_flat(node: &Node) -> bool {
    node.opcode().info().format == Format::Flat
}

fn apply(body: &mut Body, actions: &[Action], target: &Target) {
    let (mut insertions, mut dropped) = (Insertions::new(), 0);
    for (index, &action) in actions.iter().enumerate() {
        match action {
            Action::Keep => {}
            Action::Drop => dropped += 1,
            Action::WaitInstead(counts) | Action::WaitBefore(counts) => {
                let mut waits = counts.instructions(target).map(|wait| Node::new(wait, target.wave));
                if matches!(action, Action::WaitInstead(_)) {
                    body.nodes[index] = waits.next_back().expect("the wait is for something");
                }
                insertions.extend(waits.map(|wait| (index - dropped, wait)));
            }
            // The message may not follow another instruction directly (LLVM's `requiresNopBeforeDeallocVGPRs`).
            Action::DeallocateBefore => insertions.extend(
                [Node::control(Opcode::SNop, 0), Node::control(Opcode::SSendmsg, DEALLOCATE_VGPRS)]
                    .map(|node| (index - dropped, node)),
            ),
        }
    }
    if dropped > 0 {
        body.retain(|index, _| actions[index] != Action::Drop);
    }
    body.insert(&insertions);
}
