//! The checker refuses wrong allocations.

use super::random::random_function;
use super::*;

/// The share of random functions whose allocation the checker refuses after `damage`. Damage can be
/// harmless, as when it hits a value that is undefined on the paths to its uses.
fn share_refused(damage: impl Fn(&Function, &mut Allocation, &mut fastrand::Rng) -> Option<()>) -> f64 {
    let description = toy_file(&[14], 1);
    let verdicts = (0..300).filter_map(|seed| {
        let function = random_function(seed);
        let mut allocation = allocate(&function, &description);
        damage(&function, &mut allocation, &mut fastrand::Rng::with_seed(seed))?;
        Some(check(&function, &allocation, &description).is_err())
    });
    let verdicts: Vec<_> = verdicts.collect();
    assert!(verdicts.len() >= 30, "too few functions could be damaged");
    verdicts.iter().filter(|&&is_refused| is_refused).count() as f64 / verdicts.len() as f64
}

#[test]
fn a_use_of_the_wrong_register_is_refused() {
    let share = share_refused(|function, allocation, rng| {
        let uses = function.instructions.items().iter().flat_map(Instruction::use_indices);
        let is_defined = |&number: &usize| function.parts(function.operand(number)).iter().any(|it| !it.is_undefined());
        allocation.registers[rng.choice(uses.filter(is_defined).collect::<Vec<_>>())?] ^= 1;
        Some(())
    });
    assert!(share > 0.85, "{share}");
}

#[test]
fn a_lost_move_is_refused() {
    let share = share_refused(|_, allocation, rng| {
        let lost = rng.choice(0..allocation.at_points.items().len())?;
        allocation.at_points.retain(|index, _| index != lost);
        Some(())
    });
    assert!(share > 0.6, "{share}");
}

#[test]
fn edge_moves_that_miss_their_mask_are_refused() {
    let share = share_refused(|_, allocation, _| {
        let is_narrowing = |edit: Edit| matches!(edit, Edit::NarrowLanes(_) | Edit::RestoreLanes);
        allocation.at_points.items().iter().copied().find(|&edit| is_narrowing(edit))?;
        allocation.at_points.retain(|_, edit| !is_narrowing(edit));
        Some(())
    });
    assert!(share > 0.6, "{share}");
}

#[test]
fn overwriting_a_waiting_lane_is_refused() {
    let (mut builder, [entry, then, otherwise]) = with_blocks();
    let waiting = builder.compute(entry, Class::Vector, &[]);
    builder.diverge(entry, [then, otherwise]);
    let product = builder.value(Class::Vector);
    builder.push(then, op(Properties::WRITES_INACTIVE_LANES), &[product.into()], &[]);
    builder.wave_edge(then, otherwise);
    builder.consume(otherwise, &[waiting.into()]);
    builder.leave(otherwise, &[]);
    let (function, description) = (builder.finish(), toy_file(&[1], 1));
    let mut allocation = allocate(&function, &description);
    assert_eq!(check(&function, &allocation, &description), Ok(()));
    allocation.at_points.retain(|_, _| false);
    assert_eq!(check(&function, &allocation, &description).map_err(|fault| fault.block), Err(otherwise));
}
