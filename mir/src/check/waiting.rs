//! What each block does to the lanes that wait while it runs.

use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{Allocation, Block, BlockKind, Edit, File, Function, Location, Properties, Register};

/// In order, the number of each block with each location whose inactive lanes it changes.
pub(super) struct InactiveWrites(Vec<(usize, Location)>);

impl InactiveWrites {
    pub fn find(function: &Function, allocation: &Allocation, file: File) -> Self {
        let blocks = function.blocks().filter(|&it| file == File::Vector && function.kind(it) == BlockKind::Diverged);
        let changes =
            |block: Block| changed(function, allocation, block).map(move |location| (block.index(), location));
        Self(blocks.flat_map(changes).collect())
    }

    pub fn during(&self, blocks: RangeInclusive<usize>) -> impl Iterator<Item = Location> {
        let rest = &self.0[self.0.partition_point(|(block, _)| block < blocks.start())..];
        rest.iter().take_while(move |(block, _)| block <= blocks.end()).map(|&(_, location)| location)
    }
}

/// The locations that `block` changes for a lane that is inactive in it.
fn changed(function: &Function, allocation: &Allocation, block: Block) -> impl Iterator<Item = Location> + use<> {
    // For each location that was written, the one whose first contents it has, if any.
    let mut sources: FxHashMap<Location, Option<Location>> = FxHashMap::default();
    let instructions = function.instructions(block);
    for index in 0..=instructions.len() {
        let mut is_active = false;
        for &edit in allocation.edits_before(function, block, index) {
            is_active ^= edit == Edit::InvertLanes;
            if let (true, Edit::Move { file: File::Vector, to, from }) = (is_active, edit) {
                sources.insert(to, sources.get(&from).copied().unwrap_or(Some(from)));
            }
        }
        let writer = instructions.get(index).filter(|it| it.has(Properties::WRITES_INACTIVE_LANES));
        for register in writer.iter().flat_map(|it| function.clobbered(it.operation.clobbers, File::Vector).iter()) {
            sources.insert(Location::Register(register as Register), None);
        }
        for number in writer.into_iter().flat_map(|it| it.definition_indices()) {
            let operand = &function.operands[number];
            if function.file(operand) == Some(File::Vector) {
                let registers = (allocation.register(number)..).take(operand.width());
                sources.extend(registers.map(|register| (Location::Register(register), None)));
            }
        }
    }
    sources.into_iter().filter(|&(location, source)| source != Some(location)).map(|(location, _)| location)
}
