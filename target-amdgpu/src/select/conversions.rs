//! The conversions of 8-bit floats, and those with a scale or with stochastic rounding.

use super::Selector;
use crate::emitter::{Dword, Dwords, Word, operation};
use crate::machine::pseudo;
use gpuc_frontend::ir::{Intrinsic, PackedConversion, Value};
use gpuc_isa_amdgpu::{self as isa, Modifiers, Opcode as Machine, SdwaSelect, ValueType, is_inline};
use gpuc_mir::{Class, Constraint, File, Operand, Operation, Properties};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;

/// Each instruction has its intrinsic's name.
static INSTRUCTIONS: LazyLock<FxHashMap<Intrinsic, Machine>> = LazyLock::new(|| {
    let conversions = Intrinsic::ALL.iter().filter(|&&intrinsic| PackedConversion::of(intrinsic).is_some());
    let named = |&intrinsic: &Intrinsic| {
        let name = format!("v_{}", intrinsic.name().replace('.', "_"));
        Some((intrinsic, *Machine::ALL.iter().find(|instruction| instruction.info().name() == name)?))
    };
    conversions.filter_map(named).collect()
});

impl Selector<'_> {
    /// Sources are in vector registers, but for a scale that is inline (CDNA4 7.3).
    pub(super) fn select_conversion(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        conversion: PackedConversion,
    ) -> Option<()> {
        let instruction = INSTRUCTIONS.get(&intrinsic).copied().filter(|&instruction| self.out.has(instruction))?;
        let (inputs, is_early) = (conversion.inputs(), instruction.has(isa::Properties::EARLY_CLOBBER));
        let defined = |dword: Dword| if is_early { dword.or_zero() } else { dword };
        let mut uses = SmallVec::<[Operand; 4]>::new();
        for index in inputs.clone() {
            let dwords: Dwords = self.dwords(self.operand(value, index)).into_iter().map(defined).collect();
            let is_scale = conversion.is_scaled && index + 1 == inputs.end;
            uses.push(match dwords[0].as_constant().map(u64::from) {
                Some(bits) if is_scale && is_inline(bits, ValueType::F32) => Operand::constant(bits),
                _ => self.out.tuple_in(File::Vector, &dwords),
            });
        }
        let part = |operand: usize, bits: u32| (self.immediate(value, operand) % u64::from(32 / bits)) as u8;
        let mut op_sel = conversion.source_part().map_or(0, |bits| part(inputs.end, bits));
        let mut constraint = if is_early { Constraint::Early } else { Constraint::Any };
        if conversion.replaces_part() {
            let (last, bits) = (self.function.operands(value).len() - 1, conversion.result_bits());
            op_sel |= part(last, bits) << if bits == 8 { 2 } else { 3 };
            constraint = Constraint::Tied(uses.len() as u8);
            let old = defined(self.word(self.operand(value, 0)).low);
            let old = self.out.vector_word(old.into(), 1).low;
            uses.push(self.addend_apart_from(if is_early { &uses } else { &[] }, &[old]));
        }
        let (definition, dwords) = self.out.new_tuple(Class::Vector, conversion.result_bits().div_ceil(32) as usize);
        let convert = operation(instruction, Modifiers::NONE.with_op_sel(op_sel), Properties::empty());
        self.out.push(convert, &[definition.with(constraint)], &uses);
        self.define(value, &dwords);
        Some(())
    }

    /// The second operand says which part, of `part_bits`, of the first is converted. One instruction picks it in
    /// the SDWA form, which is the only one that [`isa::Errata::FP8_NEEDS_SDWA`] allows, and the other with `op_sel`.
    pub(super) fn widen_fp8(
        &mut self,
        [instruction, selecting]: [Machine; 2],
        value: Value,
        part_bits: u32,
    ) -> Option<Word> {
        use SdwaSelect::*;
        if self.out.has(selecting) {
            // The low bit picks a half, and the next a byte of that.
            let byte = self.immediate(value, 1) as u8 * (part_bits / 8) as u8 % 4;
            let packed = self.word(self.operand(value, 0));
            let source = self.out.vector_word(packed, 1);
            return Some(
                self.out.emit_with(selecting, Modifiers::NONE.with_op_sel(byte / 2 + byte % 2 * 2), &[source])[0],
            );
        }
        self.out.has(instruction).then_some(())?;
        let parts: &[_] = if part_bits == 8 { &[Byte0, Byte1, Byte2, Byte3] } else { &[Word0, Word1] };
        let part = parts[self.immediate(value, 1) as usize % parts.len()];
        let modifiers = Modifiers::NONE.with_src0_select(part).with_dst_select(SdwaSelect::Dword);
        let packed = self.word(self.operand(value, 0));
        let source = self.out.vector_operand(packed, 1);
        let (definition, word) = self.out.new_word(Class::Vector, part_bits as usize / 8);
        let general = operation(instruction, modifiers, Properties::empty());
        self.out.push(Operation { opcode: pseudo::sdwa(instruction), ..general }, &[definition], &[source]);
        Some(word)
    }

    /// The last operand says which part of the old value is replaced, and goes into `op_sel` from `first_bit` on.
    pub(super) fn narrow_to_fp8(&mut self, choices: [Machine; 2], value: Value, first_bit: u32) -> Option<Word> {
        let instruction = choices.into_iter().find(|&instruction| self.out.has(instruction))?;
        let (mut inputs, old) = (self.words(self.operands::<3>(value)), self.operand(value, 2));
        let part = |this: &Self, value| Modifiers::NONE.with_op_sel((this.immediate(value, 3) << first_bit) as u8 & 15);
        // Two conversions that each fill a half leave nothing of the dword that they start from.
        let is_alike = self.function[old].opcode == self.function[value].opcode && self.is_absorbable(old);
        if matches!(instruction, Machine::VCvtPkFp8F32 | Machine::VCvtPkBf8F32)
            && is_alike
            && part(self, old) != part(self, value)
        {
            let [first, second, _] = self.words(self.operands::<3>(old));
            inputs[2] = self.out.emit_with(instruction, part(self, old), &[first, second, Word::UNDEFINED])[0];
        }
        Some(self.out.emit_with(instruction, part(self, value), &inputs)[0])
    }
}
