//! Branches, and the operations on exec.

use super::Selector;
use super::conditions::{AND, AND_NOT, OR};
use crate::emitter::{MaskInstruction, Word, operation};
use crate::machine::registers::{DESTINATION, EXEC, SCC, VCC};
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Block, Opcode, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{self as isa, Features, Modifiers, Opcode as Machine, ValueType, is_inline};
use gpuc_lowering::wave::{Exit, Mask, MaskOperation};
use gpuc_mir::{self as mir, Class, Constraint, File, Operand, Operation, Properties};

const MOVE: MaskInstruction = [SMovB32, SMovB64];
const SAVE_AND: MaskInstruction = [SAndSaveexecB32, SAndSaveexecB64];
const SAVE_AND_NOT: MaskInstruction = [SAndn1SaveexecB32, SAndn1SaveexecB64];

/// The condition of the last divergent branch, for the mask code that follows its block.
#[derive(Clone, Copy)]
pub(super) struct Divergence {
    mask: Word,
    inverted: bool,
    has_only_active_bits: bool,
}

impl Selector<'_> {
    /// Ends a block in the thread CFG.
    pub(super) fn leave_thread_block(&mut self, block: Block, exit: Exit) {
        let terminator = self.function.terminator(block);
        let mut edges: smallvec::SmallVec<[_; 2]> = self.function.outgoing_edges(block).into();
        if self.function[terminator].opcode == Opcode::Branch && !matches!(exit, Exit::Branch { .. }) {
            let (condition, inverted) = self.without_negation(self.operand(terminator, 0));
            let mask = self.mask(condition);
            let mask = self.out.scalar_word(mask, self.out.mask_dwords());
            self.flow.divergence =
                Some(Divergence { mask, inverted, has_only_active_bits: self.has_only_active_bits(condition) });
            let mask = self.out.as_operand(mask, self.out.mask_dwords());
            self.out.mir.push_tail(
                self.out.at.mir_block,
                Operation::new(mir::Opcode::DIVERGENT_BRANCH, Properties::TERMINATOR),
                &[],
                &[mask],
            );
            if inverted {
                edges.reverse();
            }
        }
        edges.into_iter().for_each(|edge| self.add_thread_edge(edge));
    }

    pub(super) fn select_exit(&mut self, exit: Exit) {
        match exit {
            Exit::Jump(_) => {}
            Exit::Branch { condition, .. } => self.branch_on(condition),
            Exit::IfEmpty(_) => self.terminate(SCbranchExecz, &[EXEC.into()]),
            Exit::IfActive(_) => self.terminate(SCbranchExecnz, &[EXEC.into()]),
            Exit::End => self.terminate(SEndpgm, &[]),
        }
    }

    fn terminate(&mut self, instruction: Machine, uses: &[Operand]) {
        self.out.mir.push_tail(
            self.out.at.mir_block,
            operation(instruction, Modifiers::NONE, Properties::TERMINATOR),
            &[],
            uses,
        );
    }

    fn branch_on(&mut self, condition: Value) {
        // Such a branch was kept for the cycles that it shapes. The machine code needs only the way that is taken.
        if let Some(truth) = self.constant(condition) {
            return self.terminate(if truth != 0 { SBranch } else { SNop }, &[]);
        }
        let (condition, inverted) = self.without_negation(condition);
        let is_comparison = matches!(self.function[condition].opcode, Opcode::ICmp | Opcode::FCmp | Opcode::IsFpClass);
        if is_comparison && self.has_only_active_bits(condition) {
            let mask = self.mask(condition);
            let mask = self.out.as_operand(mask, self.out.mask_dwords()).with(Constraint::Pinned(VCC));
            return self.terminate(if inverted { SCbranchVccz } else { SCbranchVccnz }, &[mask]);
        }
        let test = self.scalar_test(condition);
        let uses = self.out.scalar_uses(test.instruction, &test.inputs);
        let result =
            test.instruction.info().defs().first().map(|_| self.out.new_word(Class::Mask, self.out.mask_dwords()).0);
        let definitions: smallvec::SmallVec<[Operand; 2]> = result.into_iter().chain([SCC.into()]).collect();
        self.out.mir.push_tail(
            self.out.at.mir_block,
            operation(test.instruction, Modifiers::NONE, Properties::empty()),
            &definitions,
            &uses,
        );
        self.terminate(if inverted { SCbranchScc0 } else { SCbranchScc1 }, &[SCC.into()]);
    }

    pub(super) fn select_mask_operation(&mut self, mask_operation: MaskOperation) {
        let exec = Word::from(EXEC);
        match mask_operation {
            MaskOperation::Save { result, with } => {
                self.flow.mask_words[result.index()] = match with {
                    Some(with) => self.out.emit_mask(OR, [exec, self.mask_word(with)]),
                    None => self.out.emit_as_mask(self.out.for_wave(MOVE), &[exec]),
                };
            }
            MaskOperation::Union { result, left, right } => {
                self.flow.mask_words[result.index()] =
                    self.out.emit_mask(OR, [self.mask_word(left), self.mask_word(right)]);
            }
            MaskOperation::Narrow { stay, before, rest, .. } => self.narrow(stay, before, rest),
            MaskOperation::Restore(mask) => {
                self.write_exec(MOVE, &[mask.map_or(Word::ZERO, |mask| self.mask_word(mask))])
            }
            MaskOperation::Widen(mask) => self.write_exec(OR, &[exec, self.mask_word(mask)]),
            MaskOperation::SetDestination(number) => {
                let number = Operand::constant(number.map_or(0, |number| number.get().into()));
                self.out.push(
                    operation(VMovB32, Modifiers::NONE, Properties::EFFECTS),
                    &[DESTINATION.into()],
                    &[number, EXEC.into()],
                );
            }
            MaskOperation::NarrowToDestination(number) => self.narrow_to_destination(number.get()),
        }
    }

    fn mask_word(&self, mask: Mask) -> Word {
        self.flow.mask_words[mask.index()]
    }

    fn write_exec(&mut self, instruction: MaskInstruction, inputs: &[Word]) {
        let instruction = self.out.for_wave(instruction);
        let uses = self.out.scalar_uses(instruction, inputs);
        let definitions = &[EXEC.into(), SCC.into()][..1 + usize::from(instruction.has(isa::Properties::WRITES_SCC))];
        self.out.push(operation(instruction, Modifiers::NONE, Properties::EFFECTS), definitions, &uses);
    }

    fn narrow(&mut self, stay: bool, before: Option<Mask>, rest: Option<Mask>) {
        let Divergence { mask, inverted, has_only_active_bits } =
            self.flow.divergence.expect("a split follows its branch");
        let keeps_set_bits = stay != inverted;
        let mut all = Word::from(EXEC);
        if let Some(before) = before {
            let instruction = self.out.for_wave(if keeps_set_bits { SAVE_AND } else { SAVE_AND_NOT });
            let (saved, word) = self.out.new_word(Class::Mask, self.out.mask_dwords());
            let uses = [self.out.as_operand(mask, self.out.mask_dwords()), EXEC.into()];
            self.out.push(
                operation(instruction, Modifiers::NONE, Properties::EFFECTS),
                &[saved, EXEC.into(), SCC.into()],
                &uses,
            );
            (self.flow.mask_words[before.index()], all) = (word, word);
        }
        if let Some(rest) = rest {
            self.flow.mask_words[rest.index()] = match keeps_set_bits {
                true => self.out.emit_mask(AND_NOT, [all, mask]),
                false if has_only_active_bits => mask,
                false => self.out.emit_mask(AND, [all, mask]),
            };
        }
        if before.is_none() {
            self.write_exec(if keeps_set_bits { AND } else { AND_NOT }, &[all, mask]);
        }
    }

    fn narrow_to_destination(&mut self, number: u32) {
        let mut number = Word::from(number);
        if !self.target.has(Features::VOP3_LITERAL)
            && !number.as_constant().is_some_and(|bits| is_inline(bits, ValueType::B32))
        {
            number = self.out.move_dword(File::Scalar, number.low).into();
        }
        // Where there is no null register, the comparison writes a mask beside exec.
        let mask = if self.target.has(Features::NULL_REGISTER) {
            Operand::ABSENT
        } else {
            self.out.new_word(Class::Mask, self.out.mask_dwords()).0
        };
        let uses = [self.out.as_operand(number, 1), DESTINATION.into(), EXEC.into()];
        self.out.push(operation(VCmpxEqU32, Modifiers::NONE, Properties::EFFECTS), &[mask, EXEC.into()], &uses);
    }
}
