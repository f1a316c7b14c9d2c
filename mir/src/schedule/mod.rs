//! Reorders the instructions within each block, before allocation.
//!
//! First, blocks that would need more than the first capacity of a register file get an order with
//! less pressure, if one is found, and those that would still spill get a costlier search. Then loads are issued as early as their addresses allow, so that
//! their latencies overlap, within the capacity that the kernel needs anyway. Only a kernel
//! that is beyond the first capacity, and so has fewer waves to hide latency with, takes more for its cycles.

mod hoist;
mod pressure;
mod sink;
mod units;

use cranelift_entity::EntityRef;

use self::hoist::Hoister;
use self::pressure::Pressure;
use self::sink::{Freedom, Sinker, Subject};
use self::units::{UnitIndex, Units};
use crate::analysis::Cycles;
use crate::{Block, File, Function, Operand, Properties, RegisterFile};

const FILES: [File; 2] = [File::Scalar, File::Vector];

/// Schedules `function` for the scalar and the vector file, in that order.
pub fn schedule(function: &mut Function, files: [&RegisterFile; 2]) {
    let mut pressure = Pressure::estimate(function);
    let best = files.map(|file| usable(file.capacity_for(0)));
    if FILES.iter().any(|&file| pressure.peak(file) > best[file as usize]) {
        relieve(function, &mut pressure, best, Freedom::PutOff);
    }
    let most = files.map(|file| usable(file.capacity_for(usize::MAX)));
    if pressure.peak(File::Vector) > most[File::Vector as usize] {
        relieve(function, &mut pressure, [i32::MAX, most[File::Vector as usize]], Freedom::Choose);
    }
    let [scalars, vectors] = FILES.map(|file| files[file as usize].capacity_for(pressure.peak(file) as usize));
    let budgets = [scalars, capacity_for_loads(function, &pressure, files[File::Vector as usize], vectors)].map(usable);
    hoist_loads(function, pressure, budgets);
}

/// Mask code keeps its order: it changes the active lanes, on which instructions depend without saying so.
fn may_reorder(function: &Function, block: Block) -> bool {
    function.is_thread_block(block)
}

/// How many values to plan for in `capacity` registers, since tuples do not pack tightly.
fn usable(capacity: usize) -> i32 {
    (capacity - capacity / 16) as i32 - 2
}

/// The vector capacity to schedule for, when `least` would do: up to a third more, unless `least` is the first.
fn capacity_for_loads(function: &Function, pressure: &Pressure, file: &RegisterFile, least: usize) -> usize {
    if least == file.capacity_for(0) {
        return least;
    }
    let wanted = file.capacity_for(demand_with_loads_in_flight(function, pressure) as usize);
    if 3 * wanted <= 4 * least { wanted.max(least) } else { least }
}

/// The vector registers with which every block of a loop could keep a good part of its loads in flight.
fn demand_with_loads_in_flight(function: &Function, pressure: &Pressure) -> i32 {
    const MOST_IN_FLIGHT: usize = 16;
    /// The workgroup's memory answers sooner.
    const MOST_LOCAL_IN_FLIGHT: usize = 8;
    let cycles = Cycles::compute(function, File::Vector);
    let demand = |block: Block| {
        let [mut slow, mut local] = [0; 2];
        for load in function.instructions(block).iter().filter(|it| it.has(Properties::LOAD)) {
            let results = function.definitions(load).iter().filter(|it| function.file(it) == Some(File::Vector));
            *if load.has(Properties::LOCAL) { &mut local } else { &mut slow } +=
                results.map(Operand::width).sum::<usize>();
        }
        let in_flight = (slow / 2).min(MOST_IN_FLIGHT).max((local / 2).min(MOST_LOCAL_IN_FLIGHT));
        pressure.most(File::Vector, function.instructions.range(block.index())) + in_flight as i32
    };
    function.blocks().filter(|&block| cycles.depth(block) > 0).map(demand).max().unwrap_or(0)
}

/// Reorders the blocks that exceed `budgets`, where that helps.
fn relieve(function: &mut Function, pressure: &mut Pressure, budgets: [i32; 2], freedom: Freedom) {
    let excess =
        |[scalars, vectors]: [i32; 2]| scalars.saturating_sub(budgets[0]).max(0) + 2 * (vectors - budgets[1]).max(0);
    let (mut units, mut sinker) = (Units::new(function), Sinker::new(function));
    for block in function.blocks() {
        let positions = function.instructions.range(block.index());
        let old = excess(FILES.map(|file| pressure.most(file, positions.clone())));
        if old > 0 && positions.len() > 2 && may_reorder(function, block) {
            units.divide(function, block, positions.len(), pressure);
            let (order, rise) = sinker.order(Subject { function, units: &units, pressure }, freedom);
            let new = [0, 1].map(|file| pressure.live[file][positions.end - 1] + rise[file]);
            if excess(new) < old {
                reorder(function, block, &units, order);
                pressure.refresh(function, block);
            }
        }
    }
}

fn hoist_loads(function: &mut Function, mut pressure: Pressure, budgets: [i32; 2]) {
    let (mut units, mut hoister) = (Units::new(function), Hoister::new(budgets));
    for block in function.blocks() {
        if may_reorder(function, block)
            && let Some(last @ 1..) = function.instructions(block).iter().rposition(|it| it.has(Properties::LOAD))
        {
            units.divide(function, block, last + 1, &pressure);
            let order = hoister.order(function, &units, &mut pressure);
            reorder(function, block, &units, order);
        }
    }
}

fn reorder(function: &mut Function, block: Block, units: &Units, order: &[UnitIndex]) {
    if !order.is_sorted() {
        let mut new = Vec::with_capacity(function.instructions(block).len());
        for &unit in order {
            units.list[unit as usize].instructions().for_each(|index| new.push(function.instructions.items()[index]));
        }
        function.instructions[block.index()][..new.len()].copy_from_slice(&new);
    }
}
