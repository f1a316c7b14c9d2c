//! Lays allocated MachineIR out as a list of machine instructions, labels and branches.
//!
//! Blocks that came out empty are left out. The edits of an edge go at the start of its target if
//! no other edge enters there, and else between the branch and a jump.

use cranelift_entity::EntityRef;
use gpuc_isa_amdgpu::{Form, Instruction, Modifiers, Opcode, Operand, ValueType};
use gpuc_mir::{self as mir, Allocation, Block, Edge, Edit, File, Function, Graph, Location, Properties};

use super::edits::Code;
use super::frame::Frame;
use super::meaning::Meaning;
use crate::finish::{Item, Label, Program, inverse};

pub(super) fn lower(function: &Function, allocation: &Allocation, frame: &Frame) -> Program {
    let block_count = function.blocks().len();
    let mut lowering = Lowering {
        function,
        allocation,
        wave: function.graph(File::Scalar),
        code: Code::new(frame, function.instruction_count() * 9 / 8 + 2 * block_count),
        destinations: function.blocks().collect(),
        label_count: block_count as u32,
    };
    lowering.skip_empty_blocks();
    let kept: Vec<_> = function.blocks().filter(|&block| lowering.destinations[block.index()] == block).collect();
    for (index, &block) in kept.iter().enumerate() {
        lowering.block(block, kept.get(index + 1).copied());
    }
    let mut program = Program::new(frame.target, frame.scratch_pair);
    program.items = lowering.code.items;
    program
}

struct Lowering<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    wave: &'a Graph,
    code: Code<'a>,
    /// For each block, the first with code that a wave entering it reaches.
    destinations: Vec<Block>,
    /// Blocks have the first labels.
    label_count: u32,
}

impl<'a> Lowering<'a> {
    fn skip_empty_blocks(&mut self) {
        for block in self.function.blocks().skip(1).rev() {
            // An empty block may jump back only to one with code, or a cycle could vanish.
            if let Some(target) = self.jump_if_empty(block)
                && (target > block || self.jump_if_empty(target).is_none())
            {
                self.destinations[block.index()] = self.destinations[target.index()];
            }
        }
    }

    /// Where `block` jumps, if that is all that it does.
    fn jump_if_empty(&self, block: Block) -> Option<Block> {
        let (function, allocation) = (self.function, self.allocation);
        let &[edge] = self.wave.outgoing(block) else { return None };
        let instructions = function.instructions(block);
        let is_empty = instructions.iter().all(|it| matches!(Meaning::of(&it.operation), Meaning::NoCode))
            && (0..=instructions.len()).all(|index| allocation.edits_before(function, block, index).is_empty())
            && allocation.entry_edits(function, block).is_empty()
            && self.edits_at_start(block).is_empty()
            && self.edits_after_branch(edge).is_empty();
        is_empty.then(|| self.wave.target(edge))
    }

    fn edits_at_start(&self, block: Block) -> &'a [Edit] {
        if let &[only] = self.wave.incoming(block) { self.allocation.edge_edits(only) } else { &[] }
    }

    fn edits_after_branch(&self, edge: Edge) -> &'a [Edit] {
        if self.wave.incoming(self.wave.target(edge)).len() == 1 { &[] } else { self.allocation.edge_edits(edge) }
    }

    fn block(&mut self, block: Block, next: Option<Block>) {
        let (function, allocation) = (self.function, self.allocation);
        let divergent_branch = function.terminator(block).filter(|_| function.diverges(block));
        let condition =
            divergent_branch.map_or(Operand::None, |it| self.operands().lower(it.use_indices().start, ValueType::Mask));
        self.code.label(Label(block.as_u32()));
        self.code.edits(self.edits_at_start(block), condition);
        self.code.edits(allocation.entry_edits(function, block), condition);
        let instructions = function.instructions(block);
        let edges = self.wave.outgoing(block);
        let body = &instructions[..instructions.len() - usize::from(edges.len() == 2)];
        for index in 0..=instructions.len() {
            if let edits @ [_, ..] = allocation.edits_before(function, block, index) {
                self.code.edits(edits, condition);
            }
            if let Some(instruction) = body.get(index) {
                self.instruction(instruction);
            }
        }
        match *edges {
            [edge] => self.follow(edge, next),
            [taken, not_taken] => {
                let opcode = Opcode::from_u16(instructions[body.len()].operation.opcode.0);
                self.branch(opcode.expect("a branch is a machine instruction"), taken, not_taken, next);
            }
            _ => {}
        }
    }

    fn instruction(&mut self, instruction: &mir::Instruction) {
        match Meaning::of(&instruction.operation) {
            Meaning::NoCode => {}
            Meaning::Machine(..) if instruction.has(Properties::RECOMPUTABLE) => self.move_constant(instruction),
            Meaning::Machine(opcode, form, modifiers) => self.machine(instruction, opcode, form, modifiers),
            Meaning::Wait(counters) => self.code.items.push(Item::Wait(counters)),
            Meaning::Address { symbol } => {
                let sgpr = self.allocation.register(instruction.definition_indices().start) as u8;
                self.code.items.push(Item::Address { sgpr, symbol, addend: 0 });
            }
        }
    }

    /// Takes two moves for 64 bits that one cannot give.
    fn move_constant(&mut self, instruction: &mir::Instruction) {
        let definition = &self.function.definitions(instruction)[0];
        let file = self.function.file(definition).expect("a recomputable instruction defines values");
        let bits =
            self.function.uses(instruction)[0].as_constant().expect("a recomputable instruction reads a constant");
        let first = self.allocation.register(instruction.definition_indices().start);
        let half = |index: u16| Edit::Move {
            file,
            to: Location::Register(first + index),
            from: Location::Constant((bits >> (32 * index)) as u32),
        };
        self.code.edits(&[half(0), half(1)][..definition.width()], Operand::None);
    }

    /// The operands are filled in where the instruction will stay, which is much quicker than moving it there.
    fn machine(&mut self, source: &mir::Instruction, opcode: Opcode, form: Form, modifiers: Modifiers) {
        let (info, operands) = (opcode.info(), self.operands());
        let blank = Instruction { opcode, form, modifiers, defs: [Operand::None; 2], uses: [Operand::None; 4] };
        let Item::Instruction(instruction) = self.code.items.push_mut(blank.into()) else {
            unreachable!("it was just pushed")
        };
        for ((place, row), number) in instruction.defs.iter_mut().zip(info.defs()).zip(source.definition_indices()) {
            *place = operands.lower(number, row.ty);
        }
        for ((place, row), number) in instruction.uses.iter_mut().zip(info.uses()).zip(source.use_indices()) {
            *place = operands.lower(number, row.ty);
        }
        if let Some(tied) = info.tied_use().filter(|_| !instruction.defs[0].is_none()) {
            instruction.uses[tied] = instruction.defs[0];
        }
    }

    fn operands(&self) -> Operands<'a> {
        Operands { function: self.function, allocation: self.allocation, frame: self.code.frame }
    }

    fn destination(&self, edge: Edge) -> Block {
        self.destinations[self.wave.target(edge).index()]
    }

    /// Does the edits of `edge`, and goes to its target.
    fn follow(&mut self, edge: Edge, next: Option<Block>) {
        self.code.edits(self.edits_after_branch(edge), Operand::None);
        if Some(self.destination(edge)) != next {
            self.go(Opcode::SBranch, Label(self.destination(edge).as_u32()));
        }
    }

    fn go(&mut self, opcode: Opcode, target: Label) {
        self.code.items.push(Item::Branch { opcode, target });
    }

    fn branch(&mut self, opcode: Opcode, taken: Edge, not_taken: Edge, next: Option<Block>) {
        // The edge that stays behind the branch is one with edits, and else the one to the next block.
        // If both have edits, the one to the next block comes last.
        let has_edits = |edge| !self.edits_after_branch(edge).is_empty();
        let is_next = |edge| Some(self.destination(edge)) == next;
        let inverts = match (has_edits(taken), has_edits(not_taken)) {
            (false, false) => is_next(taken),
            (true, true) => is_next(not_taken),
            (taken_has_edits, _) => taken_has_edits,
        };
        let (opcode, far, near) =
            if inverts { (inverse(opcode), not_taken, taken) } else { (opcode, taken, not_taken) };
        if has_edits(far) {
            let label = Label(self.label_count);
            self.label_count += 1;
            self.go(opcode, label);
            self.follow(near, None);
            self.code.label(label);
            self.follow(far, next);
        } else {
            if has_edits(near) || self.destination(far) != self.destination(near) {
                self.go(opcode, Label(self.destination(far).as_u32()));
            }
            self.follow(near, next);
        }
    }
}

/// What decides the machine's operands.
struct Operands<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    frame: &'a Frame,
}

impl Operands<'_> {
    #[inline(always)]
    fn lower(&self, number: usize, ty: ValueType) -> Operand {
        let operand = self.function.operand(number);
        if let Some(file) = self.function.file(operand) {
            self.frame.register(file, self.allocation.register(number))
        } else if let Some(bits) = operand.as_constant() {
            Operand::constant(bits, ty).expect("selection uses only constants that can be encoded")
        } else {
            operand.as_physical().map_or(Operand::None, |register| self.frame.physical(register))
        }
    }
}
