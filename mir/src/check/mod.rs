//! Proves an allocation right, without trusting the allocator's analyses.
//!
//! The program runs on names instead of bits. Each register and slot holds the set of values that it
//! is known to equal on every path, and every use must find its value in its register. A value that a
//! path has not defined is rubbish on that path, so any register will do for it there. Scalars are
//! followed along the wave CFG, and vectors lane by lane along the thread CFG.

mod constraints;
mod state;
mod waiting;

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use gpuc_buffers::Table;

use self::state::{Facts, State};
use self::waiting::InactiveWrites;
use crate::analysis::Cycles;
use crate::verify::{Fault, ensure, locate};
use crate::{Allocation, Block, Edge, Edit, File, Function, Instruction, Location, Register, RegisterFile, Value};

/// Checks what `allocation` does with `file`, which has the registers of `description`.
pub fn check_allocation(
    function: &Function,
    allocation: &Allocation,
    file: File,
    description: &RegisterFile,
) -> Result<(), Fault> {
    constraints::check(function, allocation, file, description)?;
    let cycles = Cycles::compute(function, file);
    let inactive_writes = InactiveWrites::find(function, allocation, file);
    let checker =
        Checker { lives: lives(function, file, &cycles), function, allocation, file, cycles, inactive_writes };
    let mut entries: Vec<Option<Facts>> = vec![None; function.blocks().len()];
    entries[0] = Some(Facts::default());
    let mut pending = BTreeSet::from([Block::new(0)]);
    while let Some(block) = pending.pop_first() {
        let state = State::new(entries[block.index()].as_ref().expect("a pending block was entered"));
        if checker.cycles.depth(block) == 0 {
            entries[block.index()] = None; // It has had its only turn.
        }
        for (target, facts) in checker.run(block, state)? {
            let known = &mut entries[target.index()];
            let met = if let Some(known) = known { known.meet(&facts) } else { facts };
            if known.as_ref() != Some(&met) {
                *known = Some(met);
                pending.insert(target);
            }
        }
    }
    Ok(())
}

/// A value matters on entry to the blocks after `first`, up to `last`.
#[derive(Clone, Copy)]
struct Life {
    first: Block,
    last: Block,
    constant: Option<u32>,
}

impl Default for Life {
    fn default() -> Self {
        Self { first: Block::new(0), last: Block::new(0), constant: None }
    }
}

fn lives(function: &Function, file: File, cycles: &Cycles) -> Table<Value, Life> {
    let mut lives = Table::<Value, Life>::sized(function.value_count());
    let graph = function.cfg_of(file);
    for block in function.blocks() {
        let operands = |select: for<'a> fn(&'a Function, &Instruction) -> &'a [crate::Operand]| {
            function
                .instructions(block)
                .iter()
                .flat_map(move |it| select(function, it))
                .flat_map(|it| function.parts(it))
        };
        operands(Function::definitions).chain(graph.parameters(block)).for_each(|it| lives[*it].first = block);
        for value in operands(Function::uses).copied().chain(graph.passed_values(block)) {
            let life = &mut lives[value];
            life.last = life.last.max(cycles.reach(life.first, block));
        }
        for (value, bits) in function.instructions(block).iter().flat_map(|it| function.constants(it)) {
            lives[value].constant = Some(bits);
        }
    }
    lives
}

struct Checker<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    file: File,
    cycles: Cycles,
    lives: Table<Value, Life>,
    inactive_writes: InactiveWrites,
}

impl Checker<'_> {
    /// Runs `block`, and gives what is known on entry to each of its successors.
    fn run(&self, block: Block, mut state: State) -> Result<Vec<(Block, Facts)>, Fault> {
        let length = self.function.instructions(block).len();
        // The lanes of the two edges part before the terminator.
        let shared = length - usize::from(self.function.terminator(block).is_some());
        (0..shared).try_for_each(|index| self.step(block, index, 0, &mut state))?;
        let graph = self.function.cfg_of(self.file);
        let mut results = Vec::new();
        for (side, mut state) in std::iter::repeat_n(state, graph.outgoing(block).len().max(1)).enumerate() {
            (shared..=length).try_for_each(|index| self.step(block, index, side, &mut state))?;
            results.extend(graph.outgoing(block).get(side).map(|&it| (graph.target(it), self.cross(it, side, state))));
        }
        Ok(results)
    }

    /// Runs the instruction at `index`, if there is one, and the edits before it.
    fn step(&self, block: Block, index: usize, side: usize, state: &mut State) -> Result<(), Fault> {
        let function = self.function;
        self.apply(self.allocation.edits_before(function, block, index), side, state);
        let Some(instruction) = function.instructions(block).get(index) else { return Ok(()) };
        for (location, value) in instruction.use_indices().flat_map(|operand| self.placed(operand)) {
            let holds = state.holds(location, value, self.lives[value].constant);
            locate(ensure(holds, || format!("{value} is not in {location:?}")), block, Some(index))?;
        }
        let clobbered = function.clobbered(instruction.operation.clobbers, self.file);
        clobbered.iter().for_each(|register| state.forget(Location::Register(register as Register)));
        for (location, value) in instruction.definition_indices().flat_map(|operand| self.placed(operand)) {
            state.define(location, value, self.lives[value].constant);
        }
        Ok(())
    }

    /// The values of an operand in our file, each with its register.
    fn placed(&self, number: usize) -> impl Iterator<Item = (Location, Value)> {
        let operand = &self.function.operands[number];
        let parts = if self.function.file(operand) == Some(self.file) { self.function.parts(operand) } else { &[] };
        (self.allocation.register(number)..).map(Location::Register).zip(parts.iter().copied())
    }

    /// Makes the edits that affect a lane that is bound for the edge numbered `side`.
    fn apply(&self, edits: &[Edit], side: usize, state: &mut State) {
        let mut is_active = true;
        for &edit in edits {
            let applies = |file| file == self.file && (is_active || file == File::Scalar);
            match edit {
                Edit::Move { file, to, from } if applies(file) => state.copy(to, from),
                Edit::Swap(file, first, second) if applies(file) => {
                    state.swap(Location::Register(first), Location::Register(second));
                }
                Edit::Move { .. } | Edit::Swap(..) => {}
                Edit::NarrowLanes(kept) => is_active = usize::from(kept) == side,
                Edit::RestoreLanes => is_active = true,
                Edit::InvertLanes => is_active = !is_active,
            }
        }
    }

    fn cross(&self, edge: Edge, side: usize, mut state: State) -> Facts {
        let (function, graph) = (self.function, self.function.cfg_of(self.file));
        let (source, target) = (graph.source(edge), graph.target(edge));
        let wave_edges = function.wave_cfg().outgoing(source);
        if wave_edges.len() == graph.outgoing(source).len() {
            self.apply(self.allocation.edge_edits(wave_edges[side]), side, &mut state);
        }
        if self.file == File::Vector {
            self.inactive_writes
                .during(self.cycles.waiting_span(graph, edge))
                .for_each(|location| state.forget(location));
        }
        self.apply(self.allocation.entry_edits(function, target), side, &mut state);
        let matters = |value: Value| self.lives[value].first < target && target <= self.lives[value].last;
        state.into_facts(graph.arguments(edge), matters, |value| self.lives[value].constant)
    }
}
