//! The result of register allocation.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists};

use crate::{Block, Edge, File, Function, Register};

/// Where a dword is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// In a register.
    Register(Register),
    /// In a spill slot. Each file has its own, and a vector slot has a dword for each lane.
    Slot(u32),
    /// Nowhere, since it is this constant.
    Constant(u32),
}

impl Location {
    /// The register, if this is one.
    pub fn register(self) -> Option<Register> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}

/// Code that the allocator adds. Moves and swaps must leave the physical registers as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Copies a dword, in the active lanes if it is a vector.
    Move {
        /// The file of both ends, at least one of which is a register.
        file: File,
        /// The destination.
        to: Location,
        /// The source.
        from: Location,
    },
    /// Exchanges two registers.
    Swap(File, Register, Register),
    /// Leaves active only the lanes that take the thread edge with this index out of the block's
    /// divergent branch.
    NarrowLanes(u8),
    /// Undoes [`Edit::NarrowLanes`].
    RestoreLanes,
    /// Makes the active lanes inactive, and the others active.
    InvertLanes,
}

/// What an allocation takes of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest register used, special ones aside.
    pub registers: Register,
    /// Likewise, below the upper bank.
    pub lower_registers: Register,
    /// The number of spill slots.
    pub slots: u32,
}

/// A place for edits. Each block has one at its entry, one before each instruction and one at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Point(u32);

impl Point {
    pub fn entry(function: &Function, block: Block) -> Self {
        Self((function.instructions.range(block.index()).start + 2 * block.index()) as u32)
    }

    /// Before the instruction at `index` in `block`, or at the block's end if there is none.
    pub fn before(function: &Function, block: Block, index: usize) -> Self {
        Self(Self::entry(function, block).0 + 1 + index as u32)
    }

    /// Before the terminator of `block`, or at its end if it has none.
    pub fn exit(function: &Function, block: Block) -> Self {
        let terminators = usize::from(function.terminator(block).is_some());
        Self::before(function, block, function.instructions(block).len() - terminators)
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The edits of one file. Those at one point run in the order of these fields.
#[derive(Default)]
pub(super) struct Edits {
    /// For the sake of what comes before the point.
    pub trailing: Buffer<(Point, Edit)>,
    /// For the sake of what comes after the point.
    pub leading: Buffer<(Point, Edit)>,
    pub on_wave_edges: Buffer<(Edge, Edit)>,
}

/// Registers for the operands of a function, and the edits that make them right.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub(crate) registers: Buffer<Register>,
    pub(crate) at_points: Lists<Edit>,
    pub(crate) on_wave_edges: Lists<Edit>,
    usage: [Usage; 2],
}

impl Allocation {
    pub(super) fn new(function: &Function, registers: Buffer<Register>, edits: &[Edits; 2], usage: [Usage; 2]) -> Self {
        let point_count = function.instruction_count() + 2 * function.blocks().len();
        // Scalars come first, because narrowing the lanes reads a mask that they may have to fetch.
        let at_points = edits.iter().flat_map(|edits| edits.trailing.iter().chain(&edits.leading));
        let on_edges = edits.iter().flat_map(|edits| &edits.on_wave_edges);
        let edge_count = function.wave_cfg().edges().len();
        Self {
            registers,
            at_points: Lists::group(point_count, at_points.map(|&(point, edit)| (point.0 as usize, edit))),
            on_wave_edges: Lists::group(edge_count, on_edges.map(|&(edge, edit)| (edge.index(), edit))),
            usage,
        }
    }

    /// The first register of the operand numbered `operand`, if that is made of values.
    pub fn register(&self, operand: usize) -> Register {
        self.registers[operand]
    }

    /// What to do first in `block`, on behalf of the one thread edge that enters it.
    pub fn entry_edits(&self, function: &Function, block: Block) -> &[Edit] {
        &self.at_points[Point::entry(function, block).0 as usize]
    }

    /// What to do before the instruction at `index` in `block`, or after its last one.
    #[inline]
    pub fn edits_before(&self, function: &Function, block: Block, index: usize) -> &[Edit] {
        &self.at_points[Point::before(function, block, index).0 as usize]
    }

    /// What to do when the wave takes `edge`, and only then.
    pub fn edge_edits(&self, edge: Edge) -> &[Edit] {
        &self.on_wave_edges[edge.index()]
    }

    /// How many edits there are in all.
    pub fn edit_count(&self) -> usize {
        self.at_points.items().len() + self.on_wave_edges.items().len()
    }

    /// What the allocation takes of `file`.
    pub fn usage(&self, file: File) -> Usage {
        self.usage[file as usize]
    }
}
