//! Derives the wave CFG, which the program counter follows, from the thread CFG, which each lane follows.
//!
//! The wave passes the *stops* of a kernel in order: its blocks, a latch after each cycle, and the end. Lanes that
//! cannot go on with the wave wait for it at a later stop. [`structurize`] decides where lanes wait and where the
//! wave may jump, and [`insert_masks`] turns those decisions into operations on exec and on lane masks in SSA form.
//! Neither copies a block or changes the function.

mod exits;
mod masks;
mod print;
mod stops;
mod structurize;
mod verify;
mod waiting;

pub use masks::{Mask, MaskOperation, Masks, insert_masks};
pub use print::print;
pub use structurize::{NEAR_STOP_LIMIT, structurize};
pub use verify::verify;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use gpuc_buffers::{Buffer, Reused};
use gpuc_frontend::ir::{Block, Edge, Value};
use smallvec::SmallVec;
use std::ops::Range;
use stops::{Stop, Stops};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct WaveBlock(u32);
entity_impl!(WaveBlock, "wave");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WaveEdge(u32);
entity_impl!(WaveEdge, "wave_edge");

/// The blocks are in the order of the code. The first is the entry. Only the last can be [`Role::End`].
pub struct WaveCfg {
    pub blocks: Reused<PrimaryMap<WaveBlock, WaveBlockData>>,
    pub edges: Reused<PrimaryMap<WaveEdge, WaveEdgeData>>,
    stops: Stops,
    /// For each cycle's header, the stops whose waiting lanes may change from one iteration to the next.
    carried: Buffer<Stop>,
    parked_parameters: EntitySet<Value>,
}

pub struct WaveBlockData {
    pub role: Role,
    pub exit: Exit,
    /// How many cycles hold the block.
    pub depth: u32,
    /// Whether lanes of the wave may be waiting elsewhere while the block runs.
    pub lanes_may_wait: bool,
    steps: SmallVec<[Step; 2]>,
    /// In [`WaveCfg::carried`].
    carried: Range<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Runs a block of the function, with exec constant throughout.
    Body(Block),
    /// Only changes exec.
    Control,
    /// Like `Control`, and passes on the scalar arguments that several edges bring for a block.
    Gate(Block),
    /// Ends the wave. It also stands for each block that does nothing but return.
    End,
}

#[derive(Clone, Copy)]
pub enum Exit {
    Jump(WaveEdge),
    /// On a uniform condition. The edges follow the two thread edges of the block.
    Branch {
        condition: Value,
        edges: [WaveEdge; 2],
    },
    /// Takes the first edge if no lane is active.
    IfEmpty([WaveEdge; 2]),
    /// Takes the first edge if a lane is active.
    IfActive([WaveEdge; 2]),
    End,
}

impl Exit {
    pub fn edges(&self) -> &[WaveEdge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch { edges, .. } | Self::IfEmpty(edges) | Self::IfActive(edges) => edges,
            Self::End => &[],
        }
    }
}

#[derive(Clone, Copy)]
pub struct WaveEdgeData {
    pub target: WaveBlock,
    pub arguments: Arguments,
}

/// What a wave edge gives to the parameters that its target keeps in scalar registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    /// No lane takes the edge.
    Undefined,
    /// Those of a thread edge. Where lanes have waited for the target, it is any one of the edges that they took.
    Of(Edge),
    /// The parameters of a gate that the wave has just passed.
    OfGate(WaveBlock),
}

/// What the wave does with its lanes, before masks have names.
#[derive(Clone, Copy)]
enum Step {
    /// All active lanes are bound to reach a stop, so they are recorded there at once.
    Expect(Stop),
    /// The active lanes wait. Exec is left as it is.
    Park(Place),
    /// The lanes whose condition is not `stay` wait, and are switched off.
    Split { condition: Value, stay: bool, others: Place },
    /// Switches all lanes off.
    Clear,
    /// Switches on the lanes that wait here, instead of those that are active.
    Resume(Place),
    /// Switches on the lanes that wait here, beside those that are active.
    Join(Place),
}

/// How waiting lanes are remembered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Not at all: they have returned, or were expected.
    Nowhere,
    /// In a lane mask of the stop's own.
    Near(Stop),
    /// By the stop's number in each lane's destination register.
    Far(Stop),
}

impl WaveCfg {
    /// Whether lanes may wait with arguments of their own for this parameter. Scalar registers serve other lanes
    /// meanwhile, so it needs a vector register, even if it is uniform or a condition.
    pub fn is_parked(&self, parameter: Value) -> bool {
        self.parked_parameters.contains(parameter)
    }

    /// Whether the block does nothing but return, and is left to [`Role::End`].
    pub fn only_returns(&self, block: Block) -> bool {
        self.stops.of(block) == self.stops.end()
    }
}
