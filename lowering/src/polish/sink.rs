//! Moves arithmetic down to the one block that needs it, within its cycle and past no other. It does so in three cases.
//!
//! - All that reads a load can go, and more loads but no stores lie on the way. They are then in flight together.
//! - A long computation of few operands is needed only under a branch. The wave may then skip it.
//! - A run of selects chooses between values and a constant, as where a persistent product clears its sums. The old
//!   sums and the new are then not live together.
//!
//! ```text
//! first:  %a = load %p; %sum = fmul %a, %w        first:  %a = load %p
//! second: %b = load %q; %all = fma %b, %w, %sum   second: %b = load %q; %sum = fmul %a, %w; %all = fma %b, %w, %sum
//! ```

use crate::edit::{Users, can_speculate};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::{Buffer, Table};
use gpuc_cfg::Cfg;
use gpuc_frontend::analysis::{Analyses, ControlFlow};
use gpuc_frontend::ir::{AddressSpace, Block, Function, Intrinsic, Opcode, Properties, Value};

/// The loaded dwords that may wait for one block. This and the next two were tuned on the workloads.
const MOST_IN_FLIGHT: u32 = 64;
/// A shorter computation does more good where it is, between loads and their uses.
const LEAST_SKIPPED: u32 = 16;
/// Its operands stay live on the way, so it must have so many instructions for each.
const INSTRUCTIONS_PER_OPERAND: u32 = 4;
/// Fewer choices on one condition save too few registers.
const SHORTEST_RUN: usize = 8;

/// Needs the blocks in reverse post-order.
pub(super) fn sink(function: &mut Function, analyses: &mut Analyses) {
    // Whole-wave code must stay in its block.
    if function.block_count() < 3 || function.summary().has(Intrinsic::WholeWave) {
        return;
    }
    let mut sinker = Sinker::new(function, analyses.of(function));
    sinker.find_targets();
    let moves = sinker.choose();
    apply(function, moves);
}

/// How many things of each kind there are up to and including a block, so that two counts show what lies between.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// These three are counted in the order of the blocks.
    headers: u32,
    slow_loads: u32,
    writes: u32,
    /// Among its dominators, the arms of branches that decide more than whether to return.
    arms: u32,
}

/// What could go to one block.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    /// The instructions that would come under a branch, and the values from elsewhere that they read.
    skippable: u32,
    operands: u32,
    /// The loaded dwords that would first be read there.
    in_flight: u32,
}

struct Sinker<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    counts: Buffer<Counts>,
    /// The blocks that need each value, if every user has gone as far down as it can.
    users: Buffer<Users>,
    arrivals: Buffer<Arrivals>,
    /// The instructions that can go, last first, each with where to.
    movable: Buffer<(Value, Block)>,
    /// The loads, and parameters that take a load, that only a later block needs. Last first.
    awaited: Buffer<(Value, Block)>,
}

impl<'a> Sinker<'a> {
    fn new(function: &'a Function, flow: &'a ControlFlow) -> Self {
        let (mut counts, mut last) = (Buffer::<Counts>::with_capacity(function.block_count()), Counts::default());
        for block in function.blocks() {
            let sources = flow.graph.edge_sources(block);
            let goes_on =
                |other: &Block| *other != block && function[function.instructions(*other)[0]].opcode != Opcode::Return;
            let is_arm = matches!(*sources, [source] if flow.graph.edge_targets(source).iter().any(goes_on));
            let above = flow.dominators().immediate_dominator(block).map_or(0, |above| counts[above.index()].arms);
            last.headers += u32::from(sources.iter().any(|&source| source >= block));
            last.arms = above + u32::from(is_arm);
            counts.push(last);
        }
        let users = Buffer::filled(Users::None, function.value_count());
        let arrivals = Buffer::filled(Arrivals::default(), function.block_count());
        Self { function, flow, counts, users, arrivals, movable: Buffer::new(), awaited: Buffer::new() }
    }

    /// Walks backward, so that every use of a value is seen before it.
    fn find_targets(&mut self) {
        let function = self.function;
        for block in function.blocks().rev() {
            for &edge in function.outgoing_edges(block) {
                self.note_uses(function.edge_arguments(edge), block);
            }
            for &instruction in function.instructions(block).iter().rev() {
                let target = self.target(instruction, block);
                let home = target.filter(|_| can_speculate(&function[instruction]));
                self.movable.extend(home.map(|home| (instruction, home)));
                self.note_uses(function.operands(instruction), home.unwrap_or(block));
                self.counts[block.index()].writes += u32::from(function[instruction].is(Properties::WRITES));
                if is_slow_load(function, instruction) {
                    self.counts[block.index()].slow_loads += 1;
                    self.awaited.extend(target.map(|target| (instruction, target)));
                }
            }
            self.note_masked_loads(block);
        }
        let (mut slow_loads, mut writes) = (0, 0);
        for counts in self.counts.iter_mut() {
            slow_loads += counts.slow_loads;
            writes += counts.writes;
            (counts.slow_loads, counts.writes) = (slow_loads, writes);
        }
    }

    #[inline]
    fn note_uses(&mut self, values: &[Value], block: Block) {
        for value in values {
            self.users[value.index()].add(block);
        }
    }

    /// The one later block that needs a value of `block`, if no cycle starts or ends on the way.
    #[inline]
    fn target(&self, value: Value, block: Block) -> Option<Block> {
        let Users::In(target) = self.users[value.index()] else { return None };
        let is_near = target > block && self.counts[target.index()].headers == self.counts[block.index()].headers;
        (is_near && self.flow.cycles().cycle_of(target) == self.flow.cycles().cycle_of(block)).then_some(target)
    }

    /// Lists the parameters of a block to which an arm passes what it has loaded.
    fn note_masked_loads(&mut self, block: Block) {
        let function = self.function;
        let &[_, _] = self.flow.graph.edge_sources(block) else { return };
        for &source in self.flow.graph.edge_sources(block) {
            let &[edge] = function.outgoing_edges(source) else { continue };
            for (&parameter, &argument) in function.parameters(block).iter().zip(function.edge_arguments(edge)) {
                let whole = if function[argument].opcode == Opcode::ExtractElement {
                    function.operands(argument)[0]
                } else {
                    argument
                };
                if is_slow_load(function, whole) {
                    let target = self.target(parameter, block);
                    self.awaited.extend(target.map(|target| (parameter, target)));
                }
            }
        }
    }

    /// Gives the instructions that go, in order. Whatever uses one of them goes too.
    fn choose(&mut self) -> Buffer<(Value, Block)> {
        let function = self.function;
        if self.movable.is_empty() {
            return Buffer::new();
        }
        // The values whose users go.
        let mut leads = Buffer::filled(false, function.value_count());
        self.choose_loads(&mut leads);
        self.choose_runs_of_choices(&mut leads);
        self.weigh_skippable();
        let mut moves = Buffer::new();
        for &(instruction, target) in self.movable.iter().rev() {
            let Arrivals { skippable, operands, .. } = self.arrivals[target.index()];
            let pays = skippable >= LEAST_SKIPPED.max(INSTRUCTIONS_PER_OPERAND * operands);
            let follows = function.operands(instruction).iter().any(|operand| leads[operand.index()]);
            leads[instruction.index()] |= follows || pays && self.is_skippable(instruction, target);
            moves.extend(leads[instruction.index()].then_some((instruction, target)));
        }
        moves
    }

    fn counts_at(&self, value: Value) -> Counts {
        self.counts[self.function.block_of(value).expect("it is no constant").index()]
    }

    fn is_skippable(&self, instruction: Value, target: Block) -> bool {
        self.counts[target.index()].arms > self.counts_at(instruction).arms
    }

    fn choose_loads(&mut self, leads: &mut [bool]) {
        for &(load, target) in &self.awaited {
            let own = self.counts_at(load);
            let (before_target, with_target) = (self.counts[target.index() - 1], self.counts[target.index()]);
            // A wait that follows a store may have to cover the store too.
            let passes_loads = with_target.slow_loads > own.slow_loads && before_target.writes == own.writes;
            let in_flight = &mut self.arrivals[target.index()].in_flight;
            *in_flight += self.function[load].ty.bits().div_ceil(32);
            leads[load.index()] = passes_loads && *in_flight <= MOST_IN_FLIGHT;
        }
    }

    fn choose_runs_of_choices(&self, leads: &mut [bool]) {
        let function = self.function;
        let has_constant = |choice: &Value| {
            function[*choice].opcode == Opcode::Select
                && function.operands(*choice)[1..].iter().any(|&arm| function[arm].opcode == Opcode::Constant)
        };
        let choices: Buffer<_> = self.movable.iter().map(|pair| pair.0).filter(has_constant).collect();
        let runs = choices.chunk_by(|&first, &second| function.operands(first)[0] == function.operands(second)[0]);
        runs.filter(|run| run.len() >= SHORTEST_RUN).flatten().for_each(|choice| leads[choice.index()] = true);
    }

    fn weigh_skippable(&mut self) {
        let function = self.function;
        // The last target for which each value was counted, or to which it goes itself.
        let mut counted = Table::<Value, PackedOption<Block>>::sized(function.value_count());
        for &(instruction, target) in self.movable.iter().rev() {
            if !self.is_skippable(instruction, target) {
                continue;
            }
            let arrivals = &mut self.arrivals[target.index()];
            for &operand in function.operands(instruction) {
                if !function[operand].is(Properties::CONSTANT) && counted[operand] != target.into() {
                    counted[operand] = target.into();
                    arrivals.operands += 1;
                }
            }
            counted[instruction] = target.into();
            arrivals.skippable += 1;
        }
    }
}

/// Arguments and the workgroup's memory come soon enough.
#[inline]
fn is_slow_load(function: &Function, value: Value) -> bool {
    match function[value].opcode {
        Opcode::Load => {
            matches!(
                function[function.operands(value)[0]].ty.address_space(),
                Some(AddressSpace::Global | AddressSpace::Flat)
            )
        }
        opcode => opcode == Opcode::Intrinsic(Intrinsic::BufferLoad),
    }
}

/// The instructions go to the start of their new block in their old order, so each still follows its operands.
fn apply(function: &mut Function, mut moves: Buffer<(Value, Block)>) {
    if moves.is_empty() {
        return;
    }
    let mut is_moved = Buffer::filled(false, function.value_count());
    moves.iter().for_each(|(instruction, _)| is_moved[instruction.index()] = true);
    let mut sources: Buffer<_> = moves.iter().filter_map(|&(instruction, _)| function.block_of(instruction)).collect();
    sources.dedup();
    sources.iter().for_each(|&block| function.retain_instructions(block, |instruction| !is_moved[instruction.index()]));
    moves.sort_by_key(|&(_, target)| target);
    for run in moves.chunk_by(|first, second| first.1 == second.1) {
        let (target, own) = (run[0].1, function.take_instructions(run[0].1));
        run.iter().map(|pair| pair.0).chain(own).for_each(|instruction| function.place(target, instruction));
    }
}
