//! Reorders the instructions within each block, before allocation.
//!
//! Loads are issued as early as their addresses allow, so that their latencies overlap, but never at
//! the cost of a larger capacity of either register file.

mod hoist;
mod pressure;
mod units;

use cranelift_entity::EntityRef;

use self::hoist::Hoister;
use self::pressure::Pressure;
use self::units::Units;
use crate::{Function, Properties, RegisterFile};

/// Schedules `function` for the scalar and the vector file, in that order.
pub fn schedule(function: &mut Function, files: [&RegisterFile; 2]) {
    let mut pressure = Pressure::estimate(function);
    let mut hoister = Hoister::new(&pressure, files);
    let mut units = Units::new(function);
    for block in function.blocks() {
        if function.instructions(block).iter().skip(1).any(|instruction| instruction.has(Properties::LOAD)) {
            units.divide(function, block, &pressure);
            let order = hoister.order(function, &units, &mut pressure);
            let old = function.instructions.items();
            let new: Vec<_> =
                order.iter().flat_map(|&unit| &old[units.list[unit as usize].instructions()]).copied().collect();
            function.instructions[block.index()].copy_from_slice(&new);
        }
    }
}
