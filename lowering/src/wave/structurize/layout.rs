//! Adds the blocks and edges of the wave CFG, in the order of the code.

use super::{Path, Walk};
use crate::wave::{Arguments, Exit, Role, Step, WaveBlock, WaveBlockData, WaveEdge, WaveEdgeData};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;
use gpuc_frontend::ir::Block;
use smallvec::{SmallVec, smallvec};

impl Walk<'_> {
    pub(super) fn add_block(&mut self, role: Role, path: &Path) -> WaveBlock {
        let block = self.wave.blocks.push(WaveBlockData {
            role,
            exit: Exit::End,
            depth: self.depth,
            lanes_may_wait: !path.waiting.is_empty(),
            steps: SmallVec::new(),
            carried: 0..0,
        });
        self.connect(&path.edges, block);
        block
    }

    pub(super) fn add_edge(&mut self, arguments: Arguments) -> WaveEdge {
        self.wave.edges.push(WaveEdgeData { target: WaveBlock::reserved_value(), arguments })
    }

    pub(super) fn connect(&mut self, edges: &[WaveEdge], target: WaveBlock) {
        edges.iter().for_each(|&edge| self.wave.edges[edge].target = target);
    }

    pub(super) fn jump_from(&mut self, block: WaveBlock, arguments: Arguments) -> WaveEdge {
        let edge = self.add_edge(arguments);
        self.wave.blocks[block].exit = Exit::Jump(edge);
        edge
    }

    pub(super) fn add_step(&mut self, path: &mut Path, before: Option<Block>, step: Step) {
        let (control, arguments) = self.control_block(path, before);
        self.wave.blocks[control].steps.push(step);
        path.edges = smallvec![self.jump_from(control, arguments)];
    }

    /// A block for the path's next steps, and the arguments that it passes on to `before`.
    pub(super) fn control_block(&mut self, path: &Path, before: Option<Block>) -> (WaveBlock, Arguments) {
        let arguments = match (self.parked_edges[self.here.index()], before, &path.edges[..]) {
            (Some(parked), Some(_), _) => Arguments::Of(parked),
            (_, _, &[only]) => self.wave.edges[only].arguments,
            (_, Some(block), _) => {
                let gate = self.add_block(Role::Gate(block), path);
                return (gate, Arguments::OfGate(gate));
            }
            (_, None, _) => Arguments::Undefined,
        };
        match self.wave.blocks.last() {
            Some((last, data))
                if !matches!(data.role, Role::Body(_))
                    && matches!(data.exit, Exit::Jump(edge) if path.edges[..] == [edge]) =>
            {
                (last, arguments)
            }
            _ => (self.add_block(Role::Control, path), arguments),
        }
    }
}
