//! Vectors: taking them apart and putting them together, and arithmetic on pairs of `f16` or `f32`.

use super::Selector;
use super::float::{bit_for_each, with_modifiers};
use crate::emitter::{Dword, Dwords, Word, any_vector};
use gpuc_frontend::ir::{Intrinsic, Opcode, Type, Value};
use gpuc_isa_amdgpu::Modifiers;
use gpuc_isa_amdgpu::Opcode::{self as Machine, *};
use smallvec::SmallVec;

/// An operand of a packed instruction, and which of its halves each half of the result reads.
struct PackedSource {
    word: Word,
    reads_high: [bool; 2],
    negate: [bool; 2],
}

/// Makes `v_perm_b32` take the low half of its result from its second source, and the high half from its first.
fn halves_selector(low_is_high: bool, high_is_high: bool) -> u32 {
    let low = if low_is_high { 0x0302 } else { 0x0100 };
    let high = if high_is_high { 0x0706 } else { 0x0504 };
    high << 16 | low
}

impl Selector<'_> {
    pub(super) fn select_compose(&mut self, value: Value) {
        let dwords: Dwords = match *self.function.operands(value) {
            [low, high] if self.function[low].ty.bits() == 16 => {
                [self.pack_halves(low, high).low].into_iter().collect()
            }
            ref elements => elements.iter().flat_map(|&element| self.dwords(element)).collect(),
        };
        self.define(value, &dwords);
    }

    pub(super) fn select_extract(&mut self, value: Value) {
        let (vector, index) = (self.operand(value, 0), self.immediate(value, 1) as usize);
        let ty = self.function[value].ty;
        if ty.bits() == 16 {
            let pair = self.word(vector);
            let half = self.out.binary(Opcode::LShr, pair, (16 * index as u32).into());
            self.define(value, &[half.low]);
        } else {
            self.alias(value, vector, index * self.dword_count(ty));
        }
    }

    fn pack_halves(&mut self, low: Value, high: Value) -> Word {
        if self.function[high].opcode == Opcode::Undefined {
            return self.word(low);
        }
        if self.out.has(VCvtPkF16F32)
            && let [Some([first]), Some([second])] = [low, high].map(|half| self.absorbed(half, Opcode::FpTrunc))
        {
            return self.round_pair(VCvtPkF16F32, [first, second]);
        }
        let [(low_holder, low_is_high), (high_holder, high_is_high)] = [low, high].map(|half| self.as_half(half));
        let holders = self.words([low_holder, high_holder]);
        match (low_is_high, high_is_high) {
            (false, true) if holders[0] == holders[1] => holders[0],
            (false, _) if holders[1].as_constant() == Some(0) => {
                self.out.binary(Opcode::And, holders[0], 0xffff.into())
            }
            (_, false) if holders[0].as_constant() == Some(0) => self.out.binary(Opcode::Shl, holders[1], 16.into()),
            _ if !any_vector(&holders) => {
                let halves = self.words([low, high]);
                self.out.emit(SPackLlB32B16, &halves)
            }
            // It is float arithmetic, which would change other bits, but needs no register for a selector.
            (false, false) if self.known[low].is_canonical() && self.known[high].is_canonical() => {
                self.out.emit(VPackB32F16, &holders)
            }
            _ => {
                let selector = halves_selector(low_is_high, high_is_high);
                self.out.emit(VPermB32, &[holders[1], holders[0], selector.into()])
            }
        }
    }

    fn round_pair(&mut self, instruction: Machine, pair: [Value; 2]) -> Word {
        let (modifiers, inputs) = with_modifiers(&pair.map(|single| self.source(single)));
        self.out.emit_with(instruction, modifiers, &inputs[..2])[0]
    }

    /// An `or` of two half words, each of which is moved or masked out of a dword, is one permutation or none.
    pub(super) fn fuse_halves(&mut self, value: Value) -> Option<Word> {
        let [left, right] = self.made_by(value, Opcode::Or)?;
        let halves = |(low, high)| self.as_low_half(low).zip(self.as_raised_half(high));
        let ((low, low_is_high), (high, high_is_high)) = [(left, right), (right, left)].into_iter().find_map(halves)?;
        let rounded = |(pair, is_high): (Value, bool)| {
            self.made_by::<2>(pair, Opcode::Intrinsic(Intrinsic::CvtPkBf16))
                .map(|singles| singles[usize::from(is_high)])
        };
        if let [Some(first), Some(second)] = [(low, low_is_high), (high, high_is_high)].map(rounded) {
            return Some(self.round_pair(VCvtPkBf16F32, [first, second]));
        }
        // A shift or a mask can be part of the `or` in any case.
        let is_plain = [left, right].contains(&low);
        let holders = self.words([high, low]);
        if holders[0] == holders[1] && !low_is_high && high_is_high {
            return Some(holders[0]);
        }
        let selector = halves_selector(low_is_high, high_is_high);
        let was_moved = high_is_high && [left, right].iter().any(|&it| self.made_by::<2>(it, Opcode::Shl).is_some());
        let is_shorter = (!is_plain || was_moved) && holders.iter().all(|holder| holder.is_vector());
        is_shorter.then(|| self.out.emit(VPermB32, &[holders[0], holders[1], selector.into()]))
    }

    /// The dword that has all bits of `value` as one of its halves, and whether that is the high one.
    fn as_low_half(&self, value: Value) -> Option<(Value, bool)> {
        let with = |opcode, bits| self.made_by(value, opcode).filter(|&[_, it]| self.constant(it) == Some(bits));
        match (with(Opcode::LShr, 16), with(Opcode::And, 0xffff)) {
            (Some([dword, _]), _) => Some((dword, true)),
            (_, Some([dword, _])) => Some((dword, false)),
            _ => (self.known[value].unsigned_bits() <= 16).then_some((value, false)),
        }
    }

    /// Likewise for the high half of a `value` whose low half is zero.
    fn as_raised_half(&self, value: Value) -> Option<(Value, bool)> {
        let with = |opcode, bits| self.made_by(value, opcode).filter(|&[_, it]| self.constant(it) == Some(bits));
        match (with(Opcode::Shl, 16), with(Opcode::And, 0xffff_0000)) {
            (Some([half, _]), _) => Some(self.as_low_half(half).unwrap_or((half, false))),
            (_, Some([dword, _])) => Some((dword, true)),
            _ => None,
        }
    }

    pub(super) fn select_packed(&mut self, value: Value) -> Option<Word> {
        let node = self.function[value];
        let is_wide = node.ty.element() == Type::F32;
        let mut operands: SmallVec<[Value; 3]> = self.function.operands(value).into();
        let [narrow, wide] = match node.opcode {
            Opcode::FAdd => [VPkAddF16, VPkAddF32],
            Opcode::FMul => [VPkMulF16, VPkMulF32],
            Opcode::Fma => [VPkFmaF16, VPkFmaF32],
            Opcode::MinNum if !is_wide => [VPkMinF16; 2],
            Opcode::MaxNum if !is_wide => [VPkMaxF16; 2],
            Opcode::Canonicalize if !is_wide => {
                operands.push(operands[0]);
                [VPkMaxF16; 2]
            }
            Opcode::FNeg => {
                let word = self.word(operands[0]);
                let signs = Word::from(if is_wide { 0x8000_0000 } else { 0x8000_8000 });
                let low = self.out.binary(Opcode::Xor, word, signs);
                return Some(if is_wide {
                    Word::pair(low, self.out.binary(Opcode::Xor, word.upper(), signs))
                } else {
                    low
                });
            }
            _ => return None,
        };
        let sources: SmallVec<[PackedSource; 3]> =
            operands.iter().map(|&operand| self.packed_source(operand, is_wide)).collect();
        let modifiers = Modifiers::NONE
            .with_op_sel(bit_for_each(&sources, |source| source.reads_high[0]))
            .with_op_sel_hi(bit_for_each(&sources, |source| source.reads_high[1]))
            .with_neg(bit_for_each(&sources, |source| source.negate[0]))
            .with_neg_hi(bit_for_each(&sources, |source| source.negate[1]));
        let inputs: SmallVec<[Word; 3]> = sources.iter().map(|source| source.word).collect();
        Some(self.out.emit_with(if is_wide { wide } else { narrow }, modifiers, &inputs)[0])
    }

    fn packed_source(&mut self, value: Value, is_wide: bool) -> PackedSource {
        let (value, negated) = self.without_float_negation(value);
        let Some(elements) = self.made_by::<2>(value, Opcode::Compose) else {
            let word = self.word(value);
            let splat = word.as_constant().filter(|bits| !is_wide && bits >> 16 == bits & 0xffff);
            let word = splat.map_or(word, |bits| Word::constant(bits & 0xffff));
            return PackedSource { word, reads_high: [false, splat.is_none()], negate: [negated; 2] };
        };
        let elements = elements.map(|element| self.without_float_negation(element));
        let negate = elements.map(|(_, own)| own != negated);
        let places = elements.map(|(element, _)| self.place_in_pair(element, is_wide));
        match places {
            [(word, low), (same, high)] if word == same => PackedSource { word, reads_high: [low, high], negate },
            _ if is_wide => {
                let [low, high] = self.words(elements.map(|(element, _)| element));
                PackedSource { word: Word::pair(low, high), reads_high: [false, true], negate }
            }
            _ => PackedSource { word: self.word(value), reads_high: [false, true], negate: [negated; 2] },
        }
    }

    fn without_float_negation(&self, value: Value) -> (Value, bool) {
        self.made_by(value, Opcode::FNeg).map_or((value, false), |[operand]| (operand, true))
    }

    /// The operand that holds an element where it is now, and whether in its high half. The other half of a pair of
    /// registers is left undefined, so that it need not be live.
    fn place_in_pair(&mut self, element: Value, is_wide: bool) -> (Word, bool) {
        if !is_wide {
            let (holder, is_high) = self.as_half(element);
            return (self.word(holder), is_high);
        }
        let dword = self.word(element).low;
        match dword.register() {
            Some(register) if self.out.is_odd_part[register] => (Word { low: Dword::UNDEFINED, high: dword }, true),
            _ => (dword.into(), false),
        }
    }
}
