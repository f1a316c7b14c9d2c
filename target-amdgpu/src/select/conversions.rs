//! The conversions with a scale or with stochastic rounding.

use super::Selector;
use crate::emitter::{Dword, Dwords, Word, operation};
use gpuc_frontend::ir::{Intrinsic, PackedConversion, Value};
use gpuc_isa_amdgpu::{self as isa, Modifiers, Opcode as Machine, ValueType, is_inline};
use gpuc_mir::{Class, Constraint, File, Operand, Properties};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;

/// Each instruction has its intrinsic's name.
static INSTRUCTIONS: LazyLock<FxHashMap<Intrinsic, Machine>> = LazyLock::new(|| {
    let conversions = Intrinsic::ALL.iter().filter(|&&intrinsic| PackedConversion::of(intrinsic).is_some());
    let named = |&intrinsic: &Intrinsic| {
        let name = format!("v_{}", intrinsic.name().replace('.', "_"));
        Some((intrinsic, *Machine::ALL.iter().find(|instruction| instruction.info().name == name)?))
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
        // An undefined dword needs no register of its own, so it could lie within the result.
        let defined = |dword| if is_early && dword == Dword::UNDEFINED { Word::ZERO.low } else { dword };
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
}
