//! Proves an allocation right, without trusting the allocator's analyses.
//!
//! The program runs on names instead of bits. Each register and slot holds the set of values that it
//! is known to equal on every path, and every use must find its value in its register. A value that a
//! path has not defined is rubbish on that path, so any register will do for it there. Scalars are
//! followed along the wave CFG, and vectors lane by lane along the thread CFG. Blocks share the
//! facts that they leave alone, so the cost does not grow with the number of live values.

mod constraints;
mod facts;
mod lives;
mod state;
mod waiting;

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use self::facts::Facts;
use self::lives::Lives;
use self::state::State;
use self::waiting::InactiveWrites;
use crate::analysis::Cycles;
use crate::verify::{Fault, ensure, locate};
use crate::{Allocation, Argument, Block, Edge, Edit, File, Function, Location, Register, RegisterFile, Value};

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
    let lives = Lives::compute(function, file, &cycles);
    let empty = Facts::for_names(lives.count());
    let checker = Checker { function, allocation, file, cycles, lives, inactive_writes };
    let (mut state, graph) = (State::new(empty.clone()), function.cfg_of(file));
    let mut entries: Vec<Option<Facts>> = vec![None; function.blocks().len()];
    entries[0] = Some(empty);
    let mut pending = BTreeSet::from([Block::new(0)]);
    while let Some(block) = pending.pop_first() {
        // Only a join within a cycle has to remember what it has seen.
        let remembers = checker.cycles.depth(block) > 0 && graph.incoming(block).len() > 1;
        let entry = &mut entries[block.index()];
        state.replace(if remembers { entry.clone() } else { entry.take() }.expect("a pending block was entered"));
        for (edge, facts) in checker.run(block, &mut state)? {
            let known = &mut entries[graph.target(edge).index()];
            let facts = checker.cross(edge, facts, known.as_ref());
            if known.as_mut().is_none_or(|known| known.meet(&facts)) {
                known.get_or_insert(facts);
                pending.insert(graph.target(edge));
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    file: File,
    cycles: Cycles,
    lives: Lives,
    inactive_writes: InactiveWrites,
}

impl Checker<'_> {
    /// Runs `block`, and gives what is known at the end of each of its edges.
    fn run(&self, block: Block, state: &mut State) -> Result<Vec<(Edge, Facts)>, Fault> {
        let graph = self.function.cfg_of(self.file);
        for &(_, argument) in graph.outgoing(block).iter().flat_map(|&edge| graph.arguments(edge)) {
            if let Argument::Constant(bits) = argument {
                state.define_constant(bits, self.lives.of_argument(block, argument));
            }
        }
        let length = self.function.instructions(block).len();
        // The lanes of the two edges part before the terminator.
        let shared = length - usize::from(self.function.terminator(block).is_some());
        (0..shared).try_for_each(|index| self.step(block, index, 0, state))?;
        let (before, mut results) = (state.facts().clone(), Vec::new());
        for side in 0..graph.outgoing(block).len().max(1) {
            state.replace(before.clone());
            (shared..=length).try_for_each(|index| self.step(block, index, side, state))?;
            if let Some(&edge) = graph.outgoing(block).get(side) {
                self.follow(edge, side, state);
                results.push((edge, state.facts().clone()));
            }
        }
        Ok(results)
    }

    /// Runs the instruction at `index`, if there is one, and the edits before it, for a lane that will take the edge
    /// numbered `side`.
    fn step(&self, block: Block, index: usize, side: usize, state: &mut State) -> Result<(), Fault> {
        let function = self.function;
        self.apply(self.allocation.edits_before(function, block, index), side, state);
        let Some(instruction) = function.instructions(block).get(index) else { return Ok(()) };
        for (location, value) in instruction.use_indices().flat_map(|operand| self.placed(operand)) {
            let holds = state.holds(location, self.lives.of_value(value));
            locate(ensure(holds, || format!("{value} is not in {location:?}")), block, Some(index))?;
        }
        let clobbered = function.clobbered(instruction.operation.clobbers, self.file);
        clobbered.iter().for_each(|register| state.forget(Location::Register(register as Register)));
        for (location, value) in instruction.definition_indices().flat_map(|operand| self.placed(operand)) {
            state.define(location, self.lives.of_value(value));
        }
        for (value, bits) in function.constants(instruction).filter(|it| function.class(it.0).file() == self.file) {
            state.define_constant(bits, self.lives.of_value(value));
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

    /// Does what happens to a lane between the ends of an edge.
    fn follow(&self, edge: Edge, side: usize, state: &mut State) {
        let (function, graph) = (self.function, self.function.cfg_of(self.file));
        let wave_edges = function.wave_cfg().outgoing(graph.source(edge));
        // Otherwise the branch diverges, and its lanes travel along no wave edge of their own.
        if wave_edges.len() == graph.outgoing(graph.source(edge)).len() {
            self.apply(self.allocation.edge_edits(wave_edges[side]), side, state);
        }
        if self.file == File::Vector {
            self.inactive_writes
                .during(self.cycles.waiting_span(graph, edge))
                .for_each(|location| state.forget(location));
        }
        self.apply(self.allocation.entry_edits(function, graph.target(edge)), side, state);
    }

    /// The facts about the parameters of the edge's target, and the values that still matter there. `known` are those
    /// that other edges have brought.
    fn cross(&self, edge: Edge, arriving: Facts, known: Option<&Facts>) -> Facts {
        let (lives, graph) = (&self.lives, self.function.cfg_of(self.file));
        let (source, target) = (graph.source(edge), graph.target(edge));
        let mut facts = arriving.clone();
        facts.drop_before(lives.first_at(target));
        if target <= source {
            // What the cycle has defined will be defined anew.
            facts.clone().compare(known.unwrap_or(&Facts::for_names(lives.count())), |name, _| {
                if !lives.starts_before(name, target) {
                    facts.set(name, None);
                }
            });
            graph.parameters(target).iter().for_each(|&parameter| facts.set(lives.of_value(parameter), None));
        }
        for &(parameter, argument) in graph.arguments(edge) {
            let locations = arriving.get(lives.of_argument(source, argument)).map(|locations| {
                locations.iter().copied().filter(|location| !matches!(location, Location::Constant(_))).collect()
            });
            facts.set(lives.of_value(parameter), locations);
        }
        facts
    }
}
