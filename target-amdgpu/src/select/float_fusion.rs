//! Float operations that are one instruction together with those that make their operands.

use super::Selector;
use super::float::{Source, bit_for_each, with_modifiers};
use crate::emitter::{Word, any_vector};
use gpuc_frontend::ir::{Flags, Opcode, Type, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Features, ValueType, is_inline};

impl Selector<'_> {
    pub(super) fn fuse_float(&mut self, value: Value) -> Option<Word> {
        match (self.function[value].opcode, self.function[value].ty) {
            (Opcode::MinNum | Opcode::MaxNum, Type::F32) => {
                self.fuse_quieting(value).or_else(|| self.fuse_extremes(value))
            }
            (Opcode::Fma, Type::F32) => self.fuse_mixed_precision(value).or_else(|| self.fuse_literal(value)),
            (Opcode::FAdd | Opcode::FSub, Type::F32) => self.fuse_mixed_sum(value),
            (Opcode::FpTrunc, Type::F16) => self.fuse_short_integer(value),
            _ => None,
        }
    }

    /// The extreme of a value and itself is that value, quieted.
    fn fuse_quieting(&mut self, value: Value) -> Option<Word> {
        let [left, right] = self.operands(value);
        let raw = |(quieted, other)| self.absorbed(quieted, Opcode::Canonicalize).map(|[raw]| [raw, raw, other]);
        let operands = [(right, left), (left, right)].into_iter().find_map(raw)?;
        // A bound may be half of a clamp.
        if self.constant(operands[2]).is_some() {
            return None;
        }
        let sources = operands.map(|operand| self.source(operand));
        let instruction = if self.function[value].opcode == Opcode::MinNum { VMin3F32 } else { VMax3F32 };
        let fits = self.out.is_encodable(instruction, &sources.map(|source| source.word));
        fits.then(|| self.emit_float(instruction, &sources))
    }

    /// An integer of 16 bits is exact as an `f32`, so it is rounded once either way.
    fn fuse_short_integer(&mut self, value: Value) -> Option<Word> {
        let single = self.operand(value, 0);
        let &integer = self.function.operands(single).first()?;
        match self.function[single].opcode {
            Opcode::SiToFp if self.known[integer].signed_bits() <= 16 => {}
            Opcode::UiToFp if self.known[integer].unsigned_bits() <= 15 => {}
            _ => return None,
        }
        let word = Some(self.word(integer)).filter(|word| word.is_vector())?;
        let field = if self.target.has(Features::SDWA) { self.as_field(integer) } else { None };
        Some(self.emit_float(VCvtF16I16, &[Source { field, ..word.into() }]))
    }

    fn fuse_extremes(&mut self, value: Value) -> Option<Word> {
        let outer = self.function[value].opcode;
        let [left, right] = self.operands(value);
        let is_extreme = |inner: Value| matches!(self.function[inner].opcode, Opcode::MinNum | Opcode::MaxNum);
        let (inner, last) = [(left, right), (right, left)]
            .into_iter()
            .find(|&(inner, _)| is_extreme(inner) && self.is_absorbable(inner))?;
        let [first, second] = self.operands(inner);
        // The inner one has three operands already, or else would need an instruction to quiet one.
        let is_quieted = |operand| self.absorbed::<1>(operand, Opcode::Canonicalize).is_some();
        if self.constant(second).is_none() && (is_quieted(first) || is_quieted(second)) {
            return None;
        }
        let sources = [first, second, last].map(|operand| self.source(operand));
        let bounds = [second, last].map(|bound| self.constant(bound).map(|bits| f32::from_bits(bits as u32)));
        // The median takes the two zeros for equal, so it would not keep -0 below an upper bound of +0.
        let clamps = |low: f32, high: f32| low < high && high.abs() >= f32::MIN_POSITIVE;
        let has_no_nans = self.function[inner].flags.contains(Flags::NO_NANS);
        let instruction = match (self.function[inner].opcode, outer, bounds) {
            (Opcode::MinNum, Opcode::MinNum, _) => VMin3F32,
            (Opcode::MaxNum, Opcode::MaxNum, _) => VMax3F32,
            // For a quiet NaN the median is the least of the three, as the maximum and then the minimum are.
            (Opcode::MaxNum, _, [Some(low), Some(high)]) if clamps(low, high) => VMed3F32,
            (Opcode::MaxNum, _, _) => VMaxminF32,
            (_, _, [Some(high), Some(low)]) if clamps(low, high) && has_no_nans => VMed3F32,
            _ => VMinmaxF32,
        };
        let fits = self.out.is_encodable(instruction, &sources.map(|source| source.word));
        (fits || instruction == VMed3F32).then(|| self.emit_float(instruction, &sources))
    }

    /// Where three-operand instructions take no literal, two short ones have room for it.
    fn fuse_literal(&mut self, value: Value) -> Option<Word> {
        if self.target.has(Features::VOP3_LITERAL) || !self.out.has(VFmamkF32) {
            return None;
        }
        let [left, right, addend] = self.operands(value);
        let (mut left, mut right, addend) = (self.source(left), self.source(right), self.source(addend));
        if left.word.as_constant().is_some() && right.word.as_constant().is_none() {
            std::mem::swap(&mut left, &mut right);
        }
        if left.negate && right.word.as_constant().is_some() {
            (left, right) = (left.negated(Type::F32), right.negated(Type::F32));
        }
        if !(left.is_plain() && right.is_plain() && addend.is_plain() && left.word.is_vector()) {
            return None;
        }
        let is_literal =
            |source: Source| source.word.as_constant().is_some_and(|bits| !is_inline(bits, ValueType::F32));
        match (is_literal(right), is_literal(addend)) {
            (true, _) if addend.word.is_vector() => {
                Some(self.out.emit(VFmamkF32, &[left.word, right.word, addend.word]))
            }
            (literal_factor, true) if !right.word.low.is_scalar() => {
                let factor = if literal_factor { self.out.vector_word(right.word, 1) } else { right.word };
                Some(self.out.emit(VFmaakF32, &[factor, left.word, addend.word]))
            }
            _ => None,
        }
    }

    /// The dword that holds an `f16`, and whether in its high half.
    pub(super) fn as_half(&self, value: Value) -> (Value, bool) {
        match self.made_by(value, Opcode::ExtractElement) {
            Some([pair, index]) if self.constant(index) == Some(1) => (pair, true),
            _ => (value, false),
        }
    }

    fn extended_half(&self, value: Value) -> Option<(Value, bool)> {
        self.made_by(value, Opcode::FpExt).map(|[half]| self.as_half(half))
    }

    /// A sum with an extended half is its product with one, plus the other term.
    fn fuse_mixed_sum(&mut self, value: Value) -> Option<Word> {
        let operands = self.operands::<2>(value);
        let halves = operands.map(|operand| self.extended_half(operand));
        if !(0..2).any(|index| halves[index].is_some() && self.is_absorbable(operands[index])) {
            return None;
        }
        let [left, mut right] = [0, 1].map(|index| self.source(halves[index].map_or(operands[index], |half| half.0)));
        right.negate ^= self.function[value].opcode == Opcode::FSub;
        self.emit_mixed([left, Word::from(1.0_f32.to_bits()).into(), right], [halves[0], None, halves[1]])
    }

    fn fuse_mixed_precision(&mut self, value: Value) -> Option<Word> {
        let operands = self.operands::<3>(value);
        let halves = operands.map(|operand| self.extended_half(operand));
        if halves.iter().all(Option::is_none) {
            return None;
        }
        let sources = [0, 1, 2].map(|index| self.source(halves[index].map_or(operands[index], |(holder, _)| holder)));
        self.emit_mixed(sources, halves)
    }

    /// `v_fma_mix_f32` reads each source as an `f32` or as either half.
    ///
    /// The guides do not say how wide its inline constants are, and LLVM takes them for halves whatever `op_sel_hi`
    /// says. So one is read as a half, where that has the same value.
    fn emit_mixed(&mut self, sources: [Source; 3], halves: [Option<(Value, bool)>; 3]) -> Option<Word> {
        let (modifiers, [inputs @ .., _]) = with_modifiers(&sources);
        let mut are_halves = bit_for_each(&halves, Option::is_some);
        for (index, input) in inputs.iter().enumerate() {
            match input.as_constant() {
                // The encoder takes each constant for an `f32`.
                Some(_) if halves[index].is_some() => return None,
                Some(bits) if bits != 0 && is_inline(bits, ValueType::F32) => {
                    if ![0.5, 1.0, 2.0, 4.0].contains(&f32::from_bits(bits as u32).abs()) {
                        return None;
                    }
                    are_halves |= 1 << index;
                }
                _ => {}
            }
        }
        let are_high = bit_for_each(&halves, |half| matches!(half, Some((_, true))));
        let modifiers = modifiers.with_op_sel_hi(are_halves).with_op_sel(are_high);
        any_vector(&inputs).then(|| self.out.emit_with(VFmaMixF32, modifiers, &inputs)[0])
    }
}
