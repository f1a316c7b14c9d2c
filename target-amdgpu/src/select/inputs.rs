//! What the hardware leaves in registers when a wave starts. One description drives the entry code and the descriptor.

use super::Selector;
use super::word::Word;
use gpuc_frontend::ir::{Intrinsic, Opcode};
use gpuc_isa_amdgpu::{Errata, WaveSize};
use gpuc_mir::{self as mir, Class, Constraint, Operand, Operation, Properties};
use smallvec::SmallVec;

/// In the order of their registers. Each is a pair.
const USER_INPUTS: [Intrinsic; 4] =
    [Intrinsic::DispatchPtr, Intrinsic::QueuePtr, Intrinsic::KernargSegmentPtr, Intrinsic::DispatchId];
const WORKGROUP_IDS: [Intrinsic; 3] = [Intrinsic::WorkgroupIdX, Intrinsic::WorkgroupIdY, Intrinsic::WorkgroupIdZ];
const WORKITEM_IDS: [Intrinsic; 3] = [Intrinsic::WorkitemIdX, Intrinsic::WorkitemIdY, Intrinsic::WorkitemIdZ];
const WORKITEM_ID_BITS: u32 = 10;

#[derive(Default)]
pub struct Entry {
    /// The inputs that the code reads, with their registers once those are defined.
    used: SmallVec<[(Intrinsic, Word); 10]>,
    pub user_registers: u32,
    /// The user registers and the workgroup ids that follow them.
    pub scalar_registers: u32,
}

impl Entry {
    pub fn note(&mut self, intrinsic: Intrinsic) {
        let mut inputs = USER_INPUTS.iter().chain(&WORKGROUP_IDS).chain(&WORKITEM_IDS);
        if inputs.any(|&input| input == intrinsic) && !self.uses(intrinsic) {
            self.used.push((intrinsic, Word::UNDEFINED));
        }
    }

    pub fn uses(&self, input: Intrinsic) -> bool {
        self.word(input).is_some()
    }

    /// How many of x, y and z the hardware must pack into the first vector register.
    pub fn workitem_ids(&self) -> u32 {
        WORKITEM_IDS.iter().rposition(|&id| self.uses(id)).map_or(1, |last| last as u32 + 1)
    }

    fn word(&self, input: Intrinsic) -> Option<Word> {
        self.used.iter().find(|used| used.0 == input).map(|used| used.1)
    }

    fn set(&mut self, input: Intrinsic, word: Word) {
        self.used.iter_mut().filter(|used| used.0 == input).for_each(|used| used.1 = word);
    }
}

impl Selector<'_> {
    pub(super) fn receive_inputs(&mut self) {
        let mut definitions = SmallVec::new();
        let mut next = self.receive_scalars(&USER_INPUTS, 2, 0, &mut definitions);
        if self.target.processor.errata.contains(Errata::USER_SGPR_INIT_16) && self.target.wave == WaveSize::Wave32 {
            next = 16 - WORKGROUP_IDS.iter().filter(|&&id| self.entry.uses(id)).count() as u8;
        }
        self.entry.user_registers = next.into();
        self.entry.scalar_registers = self.receive_scalars(&WORKGROUP_IDS, 1, next, &mut definitions).into();
        let (packed_ids, word) = self.new_word(Class::Vector, 1);
        definitions.push(packed_ids.with(Constraint::Pinned(0)));
        WORKITEM_IDS.into_iter().for_each(|id| self.entry.set(id, word));
        self.push(Operation::new(mir::Opcode::INPUTS, Properties::empty()), &definitions, &[]);
    }

    /// Gives the register after the last that it takes.
    fn receive_scalars(
        &mut self,
        inputs: &[Intrinsic],
        width: u8,
        mut next: u8,
        definitions: &mut SmallVec<[Operand; 8]>,
    ) -> u8 {
        for &input in inputs {
            if self.entry.uses(input) {
                let (definition, word) = self.new_word(Class::Scalar, width.into());
                definitions.push(definition.with(Constraint::Pinned(next)));
                self.entry.set(input, word);
                next += width;
            }
        }
        next
    }

    pub(super) fn select_input(&mut self, input: Intrinsic) -> Option<Word> {
        let word = self.entry.word(input)?;
        let Some(axis) = WORKITEM_IDS.iter().position(|&id| id == input) else { return Some(word) };
        Some(match (axis as u32, self.entry.workitem_ids()) {
            (0, 1) => word,
            (0, _) => self.binary(Opcode::And, word, ((1 << WORKITEM_ID_BITS) - 1).into()),
            (axis, _) => self.extract_bits(false, [word, (axis * WORKITEM_ID_BITS).into(), WORKITEM_ID_BITS.into()]),
        })
    }
}
