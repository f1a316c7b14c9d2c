//! A function as regalloc2 reads it.

use std::ops::Range;

use gpuc_buffers::Buffer;
use regalloc2::{Block, Inst, InstRange, Operand, PRegSet, RegClass, VReg};

use crate::Edge;
use crate::allocate::allocation::Point;

/// Where the edits before an instruction go.
#[derive(Clone, Copy)]
pub(super) enum Site {
    Before(Point),
    OnEdge(Edge),
}

impl Site {
    /// Where the edits after that instruction go.
    pub fn next(self) -> Self {
        match self {
            Self::Before(point) => Self::Before(point.next()),
            Self::OnEdge(_) => self,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Continues,
    Branches,
    Returns,
}

/// One of regalloc2's instructions.
pub(super) struct Instruction {
    pub operands: Range<usize>,
    pub site: Site,
    pub flow: Flow,
    pub clobbers: PRegSet,
    /// What it gives its definition, if it stands for a constant argument.
    pub constant: Option<u32>,
}

#[derive(Clone, Default)]
pub(super) struct Node {
    pub steps: Range<usize>,
    pub successors: smallvec::SmallVec<[Block; 2]>,
    pub predecessors: smallvec::SmallVec<[Block; 2]>,
    /// In [`Program::passed`].
    pub parameters: Range<usize>,
    /// In [`Program::passed`], for the only successor.
    pub arguments: Range<usize>,
}

#[derive(Default)]
pub(super) struct Program {
    pub nodes: Buffer<Node>,
    pub steps: Buffer<Instruction>,
    pub operands: Buffer<Operand>,
    pub passed: Buffer<VReg>,
    pub name_count: usize,
    /// The operands whose register regalloc2 chooses: their numbers here, and in the function.
    pub free_operands: Buffer<(u32, u32)>,
    pub highest_window_end: usize,
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.nodes.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let steps = &self.nodes[block.index()].steps;
        InstRange::new(Inst::new(steps.start), Inst::new(steps.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.nodes[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.nodes[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.passed[self.nodes[block.index()].parameters.clone()]
    }

    fn is_ret(&self, instruction: Inst) -> bool {
        self.steps[instruction.index()].flow == Flow::Returns
    }

    fn is_branch(&self, instruction: Inst) -> bool {
        self.steps[instruction.index()].flow == Flow::Branches
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.passed[self.nodes[block.index()].arguments.clone()]
    }

    fn inst_operands(&self, instruction: Inst) -> &[Operand] {
        &self.operands[self.steps[instruction.index()].operands.clone()]
    }

    fn inst_clobbers(&self, instruction: Inst) -> PRegSet {
        self.steps[instruction.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.name_count
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
