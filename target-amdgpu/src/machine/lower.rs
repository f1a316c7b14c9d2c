//! Lays allocated MachineIR out as a list of machine instructions, labels and branches.
//!
//! The edits of an edge go at the start of its target if no other edge enters there, and else between the branch and
//! a jump. `finish` then drops the jumps that are not needed.

use gpuc_frontend::Position;
use gpuc_isa_amdgpu::{Form, Instruction, Modifiers, Opcode, Operand, ValueType};
use gpuc_mir::{self as mir, Allocation, Block, Edge, Edit, Function, Graph, Location, Properties};

use super::edits::CodeWriter;
use super::meaning::Meaning;
use super::pseudo;
use super::snippet::{Part, Snippet, Snippets, Step, fit_form, instantiate};
use super::storage::Storage;
use crate::finish::{Label, Program};

pub(super) fn lower(
    function: &Function,
    snippets: &Snippets,
    allocation: &Allocation,
    storage: &Storage,
    imports: &[u32],
) -> Program {
    let block_count = function.blocks().len();
    let mut lowering = Lowering {
        function,
        snippets,
        allocation,
        wave: function.wave_cfg(),
        code: CodeWriter::new(storage, function.instruction_count() * 9 / 8 + 2 * block_count),
        label_count: block_count as u32,
    };
    lowering.code.program.imports.extend(imports);
    if storage.base.is_some() {
        lowering.code.program.is_subroutine = true;
        lowering.code.enter_subroutine();
    }
    if let Some(inputs) = storage.scratch_inputs {
        lowering.code.set_up_scratch(inputs);
    }
    function.blocks().for_each(|block| lowering.block(block));
    lowering.code.program
}

struct Lowering<'a> {
    function: &'a Function,
    snippets: &'a Snippets,
    allocation: &'a Allocation,
    wave: &'a Graph,
    code: CodeWriter<'a>,
    /// Blocks have the first labels.
    label_count: u32,
}

impl<'a> Lowering<'a> {
    fn edits_at_start(&self, block: Block) -> &'a [Edit] {
        if let &[only] = self.wave.incoming(block) { self.allocation.edge_edits(only) } else { &[] }
    }

    fn edits_after_branch(&self, edge: Edge) -> &'a [Edit] {
        if self.wave.incoming(self.wave.target(edge)).len() == 1 { &[] } else { self.allocation.edge_edits(edge) }
    }

    fn block(&mut self, block: Block) {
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
            if let Some(instruction) = instructions.get(index) {
                self.code.program.locate(Position::at(instruction.origin.0));
            }
            if let edits @ [_, ..] = allocation.edits_before(function, block, index) {
                self.code.edits(edits, condition);
            }
            if let Some(instruction) = body.get(index) {
                self.instruction(instruction);
            }
        }
        match *edges {
            [edge] => self.end_with(edge),
            [taken, not_taken] => {
                let opcode = Opcode::from_u16(instructions[body.len()].operation.opcode.0);
                self.branch(opcode.expect("a branch is a machine instruction"), taken, not_taken);
            }
            _ => {}
        }
    }

    fn instruction(&mut self, instruction: &mir::Instruction) {
        match Meaning::of(&instruction.operation) {
            Meaning::NoCode => {}
            Meaning::Machine(..) if instruction.has(Properties::RECOMPUTABLE) => self.move_constant(instruction),
            Meaning::Machine(opcode, form, modifiers) => self.machine(instruction, opcode, form, modifiers),
            Meaning::Call => self.code.call(self.operands().lower(instruction.use_indices().start, ValueType::B64)),
            Meaning::Return => self.code.leave_subroutine(),
            Meaning::StackTop => {
                let to = self.operands().lower(instruction.definition_indices().start, ValueType::B32);
                self.code.frame_address(to, self.code.storage.top());
            }
            Meaning::Snippet(index) => self.snippet(instruction, &self.snippets.all[index]),
            Meaning::Wait(counters) => self.code.program.wait(counters),
            Meaning::Tracking(tracking) => self.code.program.track(tracking),
            Meaning::Address { symbol } => {
                let sgpr = self.allocation.register(instruction.definition_indices().start) as u8;
                self.code.program.address(sgpr, symbol, 0);
            }
        }
    }

    fn snippet(&mut self, source: &mir::Instruction, snippet: &Snippet) {
        let (storage, mut definitions, mut uses) =
            (self.code.storage, source.definition_indices(), source.use_indices());
        let operands = snippet.slots.iter().map(|slot| {
            let read = slot.is_input.then(|| uses.next());
            slot.is_written.then(|| definitions.next()).or(read).flatten().expect("each slot is an operand")
        });
        let firsts: smallvec::SmallVec<[_; 8]> = operands.map(|number| self.allocation.register(number)).collect();
        let register =
            |part: Part| storage.register(snippet.slots[part.slot].file, firsts[part.slot] + u16::from(part.offset));
        let label = |number| Label(self.label_count + number);
        for step in &snippet.steps {
            match step {
                Step::Label(number) => self.code.label(label(number)),
                Step::Branch(opcode, number) => self.code.program.branch(*opcode, label(number)),
                Step::Instruction(instruction, parts) => {
                    // A literal that needs a short form is not valid until `finish` has chosen that.
                    let instruction = instantiate(*instruction, parts, register);
                    self.code.program.push(&fit_form(instruction, &storage.target).unwrap_or(instruction));
                }
            }
        }
        self.label_count += snippet.label_count;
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

    fn machine(&mut self, source: &mir::Instruction, opcode: Opcode, form: Form, modifiers: Modifiers) {
        let (info, operands) = (opcode.info(), self.operands());
        let mut instruction =
            Instruction { opcode, form, modifiers, defs: [Operand::None; 2], uses: [Operand::None; 5] };
        for ((place, row), number) in instruction.defs.iter_mut().zip(info.defs()).zip(source.definition_indices()) {
            *place = operands.lower(number, row.ty);
        }
        for ((place, row), number) in instruction.uses.iter_mut().zip(info.uses()).zip(source.use_indices()) {
            *place = operands.lower(number, row.ty);
        }
        if let Some(tied) = info.tied_use().filter(|_| !instruction.defs[0].is_none()) {
            instruction.uses[tied] = instruction.defs[0];
        }
        self.code.program.push(&instruction);
        if source.operation.opcode.0 & pseudo::ASYNCHRONOUS_BIT != 0
            && opcode.has(gpuc_isa_amdgpu::Properties::INTO_LDS)
        {
            self.code.program.leave_last_to_program();
        }
    }

    fn operands(&self) -> Operands<'a> {
        Operands { function: self.function, allocation: self.allocation, storage: self.code.storage }
    }

    /// Does the edits of `edge`, and goes to its target.
    fn follow(&mut self, edge: Edge) {
        self.code.edits(self.edits_after_branch(edge), Operand::None);
        self.code.program.branch(Opcode::SBranch, Label(self.wave.target(edge).as_u32()));
    }

    fn leads_to_next_block(&self, edge: Edge) -> bool {
        self.wave.target(edge).as_u32() == self.wave.source(edge).as_u32() + 1
    }

    /// As `follow`, where the next block comes right after.
    fn end_with(&mut self, edge: Edge) {
        if self.leads_to_next_block(edge) {
            self.code.edits(self.edits_after_branch(edge), Operand::None);
        } else {
            self.follow(edge);
        }
    }

    /// `s_branch` is always taken, and `s_nop` never.
    fn branch(&mut self, opcode: Opcode, taken: Edge, not_taken: Edge) {
        if matches!(opcode, Opcode::SBranch | Opcode::SNop) {
            return self.end_with(if opcode == Opcode::SBranch { taken } else { not_taken });
        }
        if self.edits_after_branch(taken).is_empty() {
            self.code.program.branch(opcode, Label(self.wave.target(taken).as_u32()));
            return self.end_with(not_taken);
        }
        let mut ways = [(Label(self.label_count), not_taken), (Label(self.label_count + 1), taken)];
        self.label_count += 2;
        self.code.program.branch(opcode, ways[1].0);
        self.code.program.branch(Opcode::SBranch, ways[0].0);
        // The way to the next block comes last, so that it falls through.
        if self.leads_to_next_block(not_taken) {
            ways.reverse();
        }
        for (label, edge) in ways {
            self.code.label(label);
            self.follow(edge);
        }
    }
}

/// What decides the machine's operands.
struct Operands<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    storage: &'a Storage,
}

impl Operands<'_> {
    #[inline(always)]
    fn lower(&self, number: usize, ty: ValueType) -> Operand {
        let operand = self.function.operand(number);
        if let Some(file) = self.function.file(operand) {
            self.storage.register(file, self.allocation.register(number))
        } else if let Some(bits) = operand.as_constant() {
            Operand::constant(bits, ty).expect("selection uses only constants that can be encoded")
        } else {
            operand.as_physical().map_or(Operand::None, |register| self.storage.physical(register))
        }
    }
}
