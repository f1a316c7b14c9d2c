//! Allocations are right, and need no moves or spills where none are due.

use super::random::{random_function, random_function_with_clobbers};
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
        let description = toy_file(&[[20, 66, 70][seed as usize % 3]], 4);
        let analyses = Analyses::compute(&function);
        let mut allocator = Allocator::new(&function, &analyses);
        allocator.run_regalloc2(&description);
        allocator.run(File::Vector, &description);
        assert_right(seed, &function, &allocator.finish(), &description);
    }
}

#[test]
fn random_functions_keep_off_clobbered_and_reserved_registers() {
    for seed in seeds(1200) {
        let function = random_function_with_clobbers(seed);
        let capacities = [&[28][..], &[8, 16, 32], &[60]][seed as usize % 3];
        let description = RegisterFile { reserved: (8..10).into(), ..toy_file(capacities, 4) };
        let analyses = Analyses::compute(&function);
        let mut allocator = Allocator::new(&function, &analyses);
        if seed % 4 == 0 {
            allocator.run_regalloc2(&description);
        } else {
            allocator.run(File::Scalar, &description);
        }
        allocator.run(File::Vector, &description);
        assert_right(seed, &function, &allocator.finish(), &description);
    }
}

#[test]
fn random_functions_use_the_upper_bank_only_where_they_may() {
    let mut upper = 0;
    for seed in seeds(1200) {
        let function = random_function_with_clobbers(seed);
        let upper_bank = Some(UpperBank { start: 28, operands: |operation| operation.modifiers as u32 });
        let description = RegisterFile { upper_bank, ..toy_file([&[28, 48][..], &[36]][seed as usize % 2], 2) };
        let analyses = Analyses::compute(&function);
        let mut allocator = Allocator::new(&function, &analyses);
        allocator.run(File::Vector, &description);
        let allocation = allocator.finish();
        assert_eq!(check_allocation(&function, &allocation, File::Vector, &description), Ok(()), "seed {seed}");
        upper += usize::from(allocation.usage(File::Vector).registers > 28);
    }
    assert!(upper > 50, "{upper}");
}

/// A call takes its argument and leaves its result in register 0 of each file, and destroys the first four.
#[test]
fn values_that_live_across_a_call_avoid_its_clobbers_or_are_spilled() {
    for (capacity, slots) in [(8, 0), (5, 1)] {
        let (mut builder, [entry]) = with_blocks();
        let classes = [Class::Scalar, Class::Vector];
        let kept = [classes; 2].map(|pair| pair.map(|class| builder.compute(entry, class, &[])));
        let pinned = |value: Value| Operand::from(value).with(Constraint::Pinned(0));
        let arguments = classes.map(|class| pinned(builder.compute(entry, class, &[])));
        let results = classes.map(|class| builder.value(class));
        let call = Operation { clobbers: builder.clobbers([(0..4).into(); 2]), ..op(Properties::EFFECTS) };
        builder.push(entry, call, &results.map(pinned), &arguments);
        kept.into_iter().chain([results]).for_each(|pair| builder.consume(entry, &pair.map(Operand::from)));
        builder.leave(entry, &[]);
        let (mut function, allocation) = allocated(builder, &[capacity]);
        assert_eq!(FILES.map(|file| allocation.usage(file).slots), [slots; 2]);
        assert_eq!(edit_count(&allocation), 4 * slots as usize);
        function.clobbers[call.clobbers] = [(0..8).into(); 2];
        assert!(check(&function, &allocation, &toy_file(&[capacity], 2)).is_err());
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
    assert_eq!(allocated(builder, &[2, 4]).1.usage(File::Vector), Usage { registers: 2, lower_registers: 2, slots: 0 });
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
