//! Moves a run of choices between a value and a constant down to the block that uses them.
//!
//! A persistent product clears its sums after the last step of a tile, and also writes them out under a branch. With
//! the choices above that branch, the old sums and the new would all be live in it.
//!
//! ```text
//! %next = select %last, 0, %sum        branch %last, write, latch
//! branch %last, write, latch     =>    latch:
//! latch: jump header(%next)              %next = select %last, 0, %sum
//! ```

use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::{Buffer, Table};
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Block, Function, Opcode, Value};

/// Fewer choices on one condition save too few registers to be worth a look at their uses.
const SHORTEST_RUN: usize = 8;

/// The blocks that use a choice.
#[derive(Clone, Copy, Default, PartialEq)]
enum Users {
    #[default]
    NoChoice,
    None,
    One(Block),
    Several,
}

pub(super) fn sink_choices(function: &mut Function, analyses: &mut Analyses) {
    if function.block_count() < 3 || !function.summary().has(Opcode::Select) {
        return;
    }
    let choices = find_runs(function);
    if choices.is_empty() {
        return;
    }
    let users = find_users(function, &choices);
    let cycles = analyses.of(function).cycles();
    let mut moves = Buffer::new();
    let mut targets = Table::<Value, PackedOption<Block>>::new();
    for &(from, choice) in &choices {
        if let Users::One(to) = users[choice]
            && to != from
            && cycles.cycle_of(to) == cycles.cycle_of(from)
        {
            moves.push((to, from, choice));
            targets[choice] = to.into();
        }
    }
    for run in moves.chunk_by(|first, second| first.1 == second.1) {
        function.retain_instructions(run[0].1, |instruction| targets[instruction].is_none());
    }
    // Choices go to the start of their new block in their old order, so each still follows its operands.
    moves.sort_by_key(|&(to, ..)| to);
    for run in moves.chunk_by(|first, second| first.0 == second.0) {
        let (to, own) = (run[0].0, function.take_instructions(run[0].0));
        run.iter().map(|it| it.2).chain(own).for_each(|instruction| function.place(to, instruction));
    }
}

/// The choices with a constant that share their condition with enough neighbours, each with its block.
fn find_runs(function: &Function) -> Buffer<(Block, Value)> {
    let (mut choices, mut run) = (Buffer::new(), Buffer::new());
    for block in function.blocks() {
        let has_constant = |&&choice: &&Value| {
            function[choice].opcode == Opcode::Select
                && function.operands(choice)[1..].iter().any(|&arm| function[arm].opcode == Opcode::Constant)
        };
        run.clear();
        run.extend(function.instructions(block).iter().filter(has_constant).map(|&choice| (block, choice)));
        let alike = run.chunk_by(|first, second| function.operands(first.1)[0] == function.operands(second.1)[0]);
        alike.filter(|alike| alike.len() >= SHORTEST_RUN).for_each(|alike| choices.extend_from_slice(alike));
    }
    choices
}

fn find_users(function: &Function, choices: &[(Block, Value)]) -> Table<Value, Users> {
    let mut users = Table::<Value, Users>::sized(function.value_count());
    choices.iter().for_each(|&(_, choice)| users[choice] = Users::None);
    for block in function.blocks() {
        let passed = function.outgoing_edges(block).iter().flat_map(|&edge| function.edge_arguments(edge));
        for &value in function.instructions(block).iter().flat_map(|&user| function.operands(user)).chain(passed) {
            users[value] = match users[value] {
                Users::NoChoice => continue,
                Users::None => Users::One(block),
                same if same == Users::One(block) => same,
                _ => Users::Several,
            };
        }
    }
    users
}
