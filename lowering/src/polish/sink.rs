//! Moves arithmetic down to the one block that needs it, within its cycle and past no other. It does so in three cases.
//!
//! | Case | Gain |
//! |---|---|
//! | All that reads a load can go, and more loads but no stores lie on the way | They are in flight together |
//! | A long computation of few operands is needed only under a branch | The wave may skip it |
//! | A run of choices between a value and a constant, as where a persistent product clears its sums | The old sums and the new are not live together |
//!
//! ```text
//! first:  %a = load %p; %sum = fmul %a, %w        first:  %a = load %p
//! second: %b = load %q; %all = fma %b, %w, %sum   second: %b = load %q; %sum = fmul %a, %w; %all = fma %b, %w, %sum
//! ```

use crate::edit::can_speculate;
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
    let mut plan = Plan::new(function, analyses.of(function));
    plan.find_targets();
    let moves = plan.choose();
    apply(function, moves);
}

/// The blocks that need a value, if every user has gone as far down as it can.
#[derive(Clone, Copy, Default, PartialEq)]
enum Users {
    #[default]
    None,
    In(Block),
    Scattered,
}

/// Counts up to and including a block.
#[derive(Clone, Copy, Default)]
struct Place {
    /// In the order of the blocks.
    headers: u32,
    slow_loads: u32,
    writes: u32,
    /// Among its dominators, the arms of branches that decide more than whether to return.
    arms: u32,
}

/// What could go to one block.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    skippable: u32,
    operands: u32,
    in_flight: u32,
}

struct Plan<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    places: Buffer<Place>,
    users: Buffer<Users>,
    arrivals: Buffer<Arrivals>,
    /// The instructions that can go, last first, each with where to.
    movable: Buffer<(Value, Block)>,
    /// The loads, and parameters that take a load, that only a later block needs. Last first.
    awaited: Buffer<(Value, Block)>,
}

impl<'a> Plan<'a> {
    fn new(function: &'a Function, flow: &'a ControlFlow) -> Self {
        let (mut places, mut last) = (Buffer::<Place>::with_capacity(function.block_count()), Place::default());
        for block in function.blocks() {
            let sources = flow.graph.edge_sources(block);
            let goes_on =
                |other: &Block| *other != block && function[function.instructions(*other)[0]].opcode != Opcode::Return;
            let is_arm = matches!(*sources, [source] if flow.graph.edge_targets(source).iter().any(goes_on));
            let above = flow.dominators().immediate_dominator(block).map_or(0, |above| places[above.index()].arms);
            last.headers += u32::from(sources.iter().any(|&source| source >= block));
            last.arms = above + u32::from(is_arm);
            places.push(last);
        }
        let users = Buffer::filled(Users::None, function.value_count());
        let arrivals = Buffer::filled(Arrivals::default(), function.block_count());
        Self { function, flow, places, users, arrivals, movable: Buffer::new(), awaited: Buffer::new() }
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
                self.places[block.index()].writes += u32::from(function[instruction].is(Properties::WRITES));
                if is_slow_load(function, instruction) {
                    self.places[block.index()].slow_loads += 1;
                    self.awaited.extend(target.map(|target| (instruction, target)));
                }
            }
            self.note_masked_loads(block);
        }
        self.places.iter_mut().fold(Place::default(), |before, place| {
            (place.slow_loads, place.writes) = (before.slow_loads + place.slow_loads, before.writes + place.writes);
            *place
        });
    }

    #[inline]
    fn note_uses(&mut self, values: &[Value], block: Block) {
        for value in values {
            let users = &mut self.users[value.index()];
            *users = if matches!(*users, Users::None) || *users == Users::In(block) {
                Users::In(block)
            } else {
                Users::Scattered
            };
        }
    }

    #[inline]
    fn target(&self, value: Value, block: Block) -> Option<Block> {
        let Users::In(target) = self.users[value.index()] else { return None };
        let is_near = target > block && self.places[target.index()].headers == self.places[block.index()].headers;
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

    fn place_of(&self, value: Value) -> Place {
        self.places[self.function.block_of(value).expect("it is no constant").index()]
    }

    fn is_skippable(&self, instruction: Value, target: Block) -> bool {
        self.places[target.index()].arms > self.place_of(instruction).arms
    }

    fn choose_loads(&mut self, leads: &mut [bool]) {
        for &(load, target) in &self.awaited {
            let (own, there) = (self.place_of(load), &self.places[target.index() - 1..]);
            // A wait that follows a store may have to cover the store too.
            let passes_loads = there[1].slow_loads > own.slow_loads && there[0].writes == own.writes;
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
        let mut counted = Table::<Value, PackedOption<Block>>::sized(function.value_count());
        for &(instruction, target) in self.movable.iter().rev() {
            if self.is_skippable(instruction, target) {
                let arrivals = &mut self.arrivals[target.index()];
                for &operand in
                    function.operands(instruction).iter().filter(|&&it| !function[it].is(Properties::CONSTANT))
                {
                    arrivals.operands +=
                        u32::from(std::mem::replace(&mut counted[operand], target.into()) != target.into());
                }
                (arrivals.skippable, counted[instruction]) = (arrivals.skippable + 1, target.into());
            }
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
