//! Allocations are right, and need no moves or spills where none are due.

use super::random::random_function;
use super::*;

fn assert_right(seed: u64, function: &Function, allocation: &Allocation, description: &RegisterFile) {
    if let Err(fault) = check(function, allocation, description) {
        let listing = Listing { function, allocation: Some(allocation), syntax: &Toy };
        panic!("{listing}\nseed {seed}: {}", fault.describe(&listing));
    }
}

#[test]
fn random_functions_are_allocated_right() {
    for seed in seeds(3000) {
        let mut function = random_function(seed);
        let description = match seed % 5 {
            0 => toy_file(&[16], 4),
            1 => toy_file(&[14], 1),
            2 => toy_file(&[4, 8, 15], 2),
            3 => toy_file(&[8, 16, 20], 4),
            _ => toy_file(&[8, 16, 24, 32, 64], 2),
        };
        if seed % 4 != 0 {
            remove_dead_code(&mut function);
        }
        assert_eq!(verify(&function), Ok(()), "seed {seed}");
        assert_right(seed, &function, &allocate(&function, &description), &description);
    }
}

#[test]
fn regalloc2_allocates_random_functions_right() {
    for seed in seeds(400) {
        let function = random_function(seed);
        let description = toy_file(&[[20, 66][seed as usize % 2]], 4);
        let mut allocator = Allocator::new(&function);
        allocator.run_regalloc2(&description);
        allocator.run(File::Vector, &description);
        assert_right(seed, &function, &allocator.finish(), &description);
    }
}

/// A right allocation of a function written by hand.
fn allocated(builder: Builder, capacities: &[Register]) -> (Function, Allocation) {
    let (function, description) = (builder.finish(), toy_file(capacities, 2));
    assert_eq!(verify(&function), Ok(()));
    let allocation = allocate(&function, &description);
    assert_right(0, &function, &allocation, &description);
    (function, allocation)
}

fn edit_count(allocation: &Allocation) -> usize {
    allocation.at_points.items().len() + allocation.on_wave_edges.items().len()
}

#[test]
fn a_tuple_carried_round_a_loop_needs_no_move() {
    let (mut builder, [entry, body, exit]) = with_blocks();
    let first = [(); 4].map(|()| builder.compute(entry, Class::Vector, &[]));
    let parameters = first.map(|_| builder.parameter(body, Class::Vector));
    let (sum, next) = (builder.tuple(&parameters), builder.new_tuple(Class::Vector, 4));
    builder.push(body, op(Properties::empty()), &[next.with(Constraint::Tied(0))], &[sum]);
    builder.consume(exit, &[next]);
    let (into, again) = (builder.leave(entry, &[body])[0], builder.leave(body, &[body, exit])[0]);
    builder.leave(exit, &[]);
    for (index, parameter) in parameters.into_iter().enumerate() {
        builder.pass(into, parameter, first[index].into());
        builder.pass(again, parameter, builder.parts(&next)[index].into());
    }
    let (_, allocation) = allocated(builder, &[16]);
    assert_eq!((edit_count(&allocation), allocation.usage(File::Vector).registers), (0, 4));
}

#[test]
fn the_arms_of_a_divergent_branch_share_vector_registers() {
    let (mut builder, [entry, then, otherwise]) = with_blocks();
    let for_otherwise = builder.compute(entry, Class::Vector, &[]);
    builder.diverge(entry, [then, otherwise]);
    let local = builder.compute(then, Class::Vector, &[]);
    builder.consume(then, &[local.into()]);
    builder.wave_edge(then, otherwise);
    builder.consume(otherwise, &[for_otherwise.into()]);
    builder.leave(otherwise, &[]);
    assert_eq!(allocated(builder, &[16]).1.usage(File::Vector).registers, 1);
}

#[test]
fn values_that_a_loop_does_not_use_are_spilled_outside_it() {
    let (mut builder, [entry, body, exit]) = with_blocks();
    let [used, idle @ ..] = [(); 4].map(|()| builder.compute(entry, Class::Vector, &[]));
    let locals = [(); 3].map(|()| Operand::from(builder.compute(body, Class::Vector, &[used])));
    builder.consume(body, &locals);
    builder.consume(exit, &idle.map(Operand::from));
    builder.leave(entry, &[body]);
    builder.leave(body, &[body, exit]);
    builder.leave(exit, &[]);
    let (function, allocation) = allocated(builder, &[4]);
    assert_eq!((edit_count(&allocation), allocation.usage(File::Vector).slots), (6, 3));
    assert!((0..=5).all(|index| allocation.edits_before(&function, body, index).is_empty()));
    assert!(allocation.on_wave_edges.items().is_empty());
}

#[test]
fn values_that_are_needed_one_after_another_are_reloaded_together() {
    let (mut builder, [entry]) = with_blocks();
    let early = [(); 6].map(|()| builder.compute(entry, Class::Vector, &[]));
    let late = [(); 8].map(|()| Operand::from(builder.compute(entry, Class::Vector, &[])));
    builder.consume(entry, &late);
    early.iter().for_each(|&value| builder.consume(entry, &[value.into()]));
    builder.leave(entry, &[]);
    let (function, allocation) = allocated(builder, &[8]);
    let is_reload = |edit: &&Edit| matches!(edit, Edit::Move { from: Location::Slot(_), .. });
    let reloads = (0..function.instructions(entry).len())
        .map(|index| allocation.edits_before(&function, entry, index).iter().filter(is_reload).count());
    assert_eq!(reloads.filter(|&count| count > 0).collect::<Vec<_>>(), [6]);
}

#[test]
fn a_constant_is_recomputed_before_the_file_grows() {
    let (mut builder, [entry]) = with_blocks();
    let constant = builder.value(Class::Vector);
    builder.push(entry, op(Properties::RECOMPUTABLE), &[constant.into()], &[Operand::constant(7)]);
    let others = [(); 2].map(|()| Operand::from(builder.compute(entry, Class::Vector, &[])));
    builder.consume(entry, &others);
    builder.consume(entry, &[constant.into()]);
    builder.leave(entry, &[]);
    assert_eq!(allocated(builder, &[2, 4]).1.usage(File::Vector), Usage { registers: 2, slots: 0 });
}

/// So many values cross so many blocks that liveness runs out of its budget.
#[test]
fn a_function_beyond_the_liveness_budget_is_allocated() {
    const SIZE: usize = 14_000;
    let mut builder = Builder::with_capacity(0);
    let blocks: Vec<_> = (0..SIZE).map(|_| builder.block(BlockKind::Converged)).collect();
    let values: Vec<_> = (0..SIZE).map(|_| builder.compute(blocks[0], Class::Vector, &[])).collect();
    for (index, (&block, value)) in blocks.iter().zip(values).enumerate() {
        builder.consume(block, &[value.into()]);
        builder.leave(block, &blocks[index + 1..(index + 3).min(SIZE)]);
    }
    let function = builder.finish();
    let allocation = allocate(&function, &toy_file(&[16], 1));
    assert!((SIZE - 16..SIZE).contains(&(allocation.usage(File::Vector).slots as usize)));
    assert!(edit_count(&allocation) <= 3 * SIZE);
}
