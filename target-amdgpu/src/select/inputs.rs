//! What a function starts with: its inputs in registers, and the addresses of its variables.

use super::Selector;
use crate::abi::{Entry, WORKITEM_ID_BITS, WORKITEM_IDS};
use crate::emitter::{Dwords, Word};
use crate::machine::pseudo;
use crate::machine::registers::{SCC, WAVE_PLACE, WORKGROUP_X, WORKGROUP_YZ};
use gpuc_frontend::ir::{Intrinsic, Opcode, Value};
use gpuc_isa_amdgpu::Opcode::{SAndB32, SLshrB32, SMovB32};
use gpuc_isa_amdgpu::WorkgroupIds;
use gpuc_mir::{self as mir, Class, Constraint, Operand, Operation, Properties};
use smallvec::SmallVec;

/// The registers of the inputs, once they are defined.
#[derive(Default)]
pub(super) struct Inputs {
    /// The first dwords of the argument segment.
    preloaded: Dwords,
    scalars: SmallVec<[(Intrinsic, Word); 8]>,
    /// With how many of x, y and z it holds.
    workitem_ids: Option<(Word, u32)>,
}

impl Selector<'_> {
    pub(super) fn receive_inputs(&mut self, entry: &Entry) {
        let mut definitions = SmallVec::<[Operand; 8]>::new();
        for register in entry.preloaded.clone() {
            let (definition, word) = self.out.new_word(Class::Scalar, 1);
            definitions.push(definition.with(Constraint::Pinned(register)));
            self.inputs.preloaded.push(word.low);
        }
        for scalar in &entry.scalars {
            let (definition, word) = self.out.new_word(Class::Scalar, scalar.width.into());
            definitions.push(definition.with(Constraint::Pinned(scalar.first)));
            self.inputs.scalars.push((scalar.input, word));
        }
        if entry.workitem_ids > 0 {
            let (packed_ids, word) = self.out.new_word(Class::Vector, 1);
            definitions.push(packed_ids.with(Constraint::Pinned(entry.workitem_id_register)));
            self.inputs.workitem_ids = Some((word, entry.workitem_ids));
        }
        if self.frame.is_subroutine {
            self.receive_arguments(&mut definitions);
        }
        self.out.push(Operation::new(mir::Opcode::INPUTS, Properties::empty()), &definitions, &[]);
    }

    pub(super) fn select_input(&mut self, input: Intrinsic) -> Option<Word> {
        // Only a kernel is told where its arguments are.
        if input == Intrinsic::KernargSegmentPtr && self.frame.is_subroutine {
            return Some(Word::ZERO);
        }
        let Some(axis) = WORKITEM_IDS.iter().position(|&id| id == input) else {
            let received = self.inputs.scalars.iter().find(|scalar| scalar.0 == input).map(|scalar| scalar.1);
            return received.or_else(|| self.read_trap_register(input));
        };
        let (word, count) = self.inputs.workitem_ids?;
        Some(match (axis as u32, count) {
            (0, 1) => word,
            (0, _) => self.out.binary(Opcode::And, word, ((1 << WORKITEM_ID_BITS) - 1).into()),
            (axis, _) => {
                self.out.extract_bits(false, [word, (axis * WORKITEM_ID_BITS).into(), WORKITEM_ID_BITS.into()])
            }
        })
    }

    /// Of the `count` dwords at `pointer`, the leading ones that are in registers from the start.
    pub(super) fn preloaded(&self, pointer: Value, count: usize) -> Dwords {
        let (base, offset) = self.split_constant(pointer);
        let is_argument = self.function[base].opcode == Opcode::Intrinsic(Intrinsic::KernargSegmentPtr);
        let first = usize::try_from(offset / 4).ok().filter(|_| is_argument && offset % 4 == 0);
        first.and_then(|first| self.inputs.preloaded.get(first..)).unwrap_or(&[]).iter().copied().take(count).collect()
    }

    fn read_trap_register(&mut self, input: Intrinsic) -> Option<Word> {
        Some(match input {
            _ if self.target.processor.workgroup_ids != WorkgroupIds::InTrapRegisters => return None,
            Intrinsic::WorkgroupIdX => self.out.emit(SMovB32, &[WORKGROUP_X.into()]),
            Intrinsic::WorkgroupIdY => self.out.emit(SAndB32, &[WORKGROUP_YZ.into(), 0xffff.into()]),
            Intrinsic::WorkgroupIdZ => self.out.emit(SLshrB32, &[WORKGROUP_YZ.into(), 16.into()]),
            // Five bits from bit 25.
            Intrinsic::WaveId => self.out.extract_bits(false, [WAVE_PLACE.into(), 25.into(), 5.into()]),
            _ => return None,
        })
    }

    /// `addresses` are the values that stand for variables, with those of one variable side by side.
    pub(super) fn define_addresses(&mut self, addresses: &[Value]) {
        let function = self.function;
        for alike in addresses.chunk_by(|&first, &second| function[first].global() == function[second].global()) {
            let id = function[alike[0]].global();
            let word = self.frame.lds_address(id).map_or_else(|| self.symbol_address(id.as_u32()), Word::from);
            alike.iter().for_each(|&address| self.define(address, &word.dwords()));
        }
    }

    fn symbol_address(&mut self, symbol: u32) -> Word {
        let (definition, word) = self.out.new_word(Class::Scalar, 2);
        let operation = Operation { modifiers: symbol.into(), ..Operation::new(pseudo::ADDRESS, Properties::empty()) };
        self.out.push(operation, &[definition, SCC.into()], &[]);
        word
    }
}
