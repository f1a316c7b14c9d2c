//! Reorders the instructions within each block, before allocation.
//!
//! First, blocks that would need more than the first capacity of a register file get an order with
//! less pressure, if one is found. Then loads are issued as early as their addresses allow, so that
//! their latencies overlap, but never at the cost of a larger capacity.

mod hoist;
mod pressure;
mod sink;
mod units;

use cranelift_entity::EntityRef;

use self::hoist::Hoister;
use self::pressure::Pressure;
use self::sink::{Sinker, Subject};
use self::units::{UnitIndex, Units};
use crate::{Block, File, Function, Properties, RegisterFile};

const FILES: [File; 2] = [File::Scalar, File::Vector];

/// Schedules `function` for the scalar and the vector file, in that order.
pub fn schedule(function: &mut Function, files: [&RegisterFile; 2]) {
    let mut pressure = Pressure::estimate(function);
    let best = files.map(|file| usable(file.capacity_for(0)));
    if FILES.iter().any(|&file| pressure.peak(file) > best[file as usize]) && relieve(function, &pressure, best) {
        pressure = Pressure::estimate(function);
    }
    let budgets = FILES.map(|file| usable(files[file as usize].capacity_for(pressure.peak(file) as usize)));
    hoist_loads(function, pressure, budgets);
}

/// Mask code keeps its order: it changes the active lanes, on which instructions depend without saying so.
fn thread_blocks(function: &Function) -> Vec<Block> {
    function.blocks().filter(|&block| function.is_in_graph(block, File::Vector)).collect()
}

/// How many values to plan for in `capacity` registers, since tuples do not pack tightly.
fn usable(capacity: usize) -> i32 {
    (capacity - capacity / 16) as i32 - 2
}

/// Reorders the blocks that exceed `budgets`, where that helps. Says whether any did.
fn relieve(function: &mut Function, pressure: &Pressure, budgets: [i32; 2]) -> bool {
    let excess = |[scalars, vectors]: [i32; 2]| (scalars - budgets[0]).max(0) + 2 * (vectors - budgets[1]).max(0);
    let (mut units, mut sinker) = (Units::new(function), Sinker::new(function));
    let mut has_changed = false;
    for block in thread_blocks(function) {
        let positions = function.instructions.range(block.index());
        let old = excess(FILES.map(|file| pressure.most(file, positions.clone())));
        if old > 0 && positions.len() > 2 {
            units.divide(function, block, pressure);
            let (order, rise) = sinker.order(Subject { function, units: &units, pressure });
            if excess(FILES.map(|file| pressure.most(file, positions.end - 1..positions.end) + rise[file as usize]))
                < old
            {
                reorder(function, block, &units, order);
                has_changed = true;
            }
        }
    }
    has_changed
}

fn hoist_loads(function: &mut Function, mut pressure: Pressure, budgets: [i32; 2]) {
    let (mut units, mut hoister) = (Units::new(function), Hoister::new(budgets));
    for block in thread_blocks(function) {
        if function.instructions(block).iter().skip(1).any(|instruction| instruction.has(Properties::LOAD)) {
            units.divide(function, block, &pressure);
            let order = hoister.order(function, &units, &mut pressure);
            reorder(function, block, &units, order);
        }
    }
}

fn reorder(function: &mut Function, block: Block, units: &Units, order: &[UnitIndex]) {
    if !order.is_sorted() {
        let mut new = Vec::with_capacity(function.instructions(block).len());
        for &unit in order {
            new.extend(&function.instructions.items()[units.list[unit as usize].instructions()]);
        }
        function.instructions[block.index()].copy_from_slice(&new);
    }
}
