//! Float arithmetic and conversions, with negation and absolute value folded into source modifiers.

use super::Selector;
use super::subdword::Field;
use crate::emitter::Word;
use arrayvec::ArrayVec;
use gpuc_frontend::ir::{Intrinsic, Opcode, Type, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Modifiers, Opcode as Machine, SdwaSelect};

/// An instruction for each of `f16`, `f32` and `f64`.
pub(super) type ByWidth = [Machine; 3];

/// The instruction of an operation that is just one. `ty` is that of the first operand.
fn instruction(opcode: Opcode, ty: Type) -> Option<Machine> {
    Some(match opcode {
        Opcode::FMul => for_width([VMulF16, VMulF32, VMulF64], ty),
        Opcode::Fma => for_width([VFmaF16, VFmaF32, VFmaF64], ty),
        Opcode::MinNum => for_width([VMinF16, VMinF32, VMinF64], ty),
        Opcode::MaxNum => for_width([VMaxF16, VMaxF32, VMaxF64], ty),
        Opcode::Floor => for_width([VFloorF16, VFloorF32, VFloorF64], ty),
        Opcode::Ceil => for_width([VCeilF16, VCeilF32, VCeilF64], ty),
        Opcode::FTrunc => for_width([VTruncF16, VTruncF32, VTruncF64], ty),
        Opcode::RoundEven => for_width([VRndneF16, VRndneF32, VRndneF64], ty),
        Opcode::Ldexp => for_width([VLdexpF16, VLdexpF32, VLdexpF64], ty),
        Opcode::FpExt => for_width([Some(VCvtF32F16), Some(VCvtF64F32), None], ty)?,
        Opcode::FpTrunc => for_width([None, Some(VCvtF16F32), Some(VCvtF32F64)], ty)?,
        Opcode::FpToSi | Opcode::FpToSiSat => for_width([None, Some(VCvtI32F32), Some(VCvtI32F64)], ty)?,
        Opcode::FpToUi | Opcode::FpToUiSat => for_width([None, Some(VCvtU32F32), Some(VCvtU32F64)], ty)?,
        Opcode::Intrinsic(intrinsic) => match intrinsic {
            Intrinsic::Rcp => for_width([VRcpF16, VRcpF32, VRcpF64], ty),
            Intrinsic::Rsq => for_width([VRsqF16, VRsqF32, VRsqF64], ty),
            Intrinsic::Sqrt => for_width([VSqrtF16, VSqrtF32, VSqrtF64], ty),
            Intrinsic::Exp2 => for_width([Some(VExpF16), Some(VExpF32), None], ty)?,
            Intrinsic::Log => for_width([Some(VLogF16), Some(VLogF32), None], ty)?,
            Intrinsic::Sin => for_width([Some(VSinF16), Some(VSinF32), None], ty)?,
            Intrinsic::Cos => for_width([Some(VCosF16), Some(VCosF32), None], ty)?,
            Intrinsic::Fract => for_width([VFractF16, VFractF32, VFractF64], ty),
            Intrinsic::FrexpMant => for_width([VFrexpMantF16, VFrexpMantF32, VFrexpMantF64], ty),
            Intrinsic::FrexpExp => for_width([VFrexpExpI16F16, VFrexpExpI32F32, VFrexpExpI32F64], ty),
            Intrinsic::Fmed3 => for_width([Some(VMed3F16), Some(VMed3F32), None], ty)?,
            Intrinsic::DivFixup => for_width([VDivFixupF16, VDivFixupF32, VDivFixupF64], ty),
            Intrinsic::DivFmas => for_width([None, Some(VDivFmasF32), Some(VDivFmasF64)], ty)?,
            Intrinsic::TrigPreop => for_width([None, None, Some(VTrigPreopF64)], ty)?,
            _ => return None,
        },
        _ => return None,
    })
}

/// An operand with its modifiers. The absolute value is taken first.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub word: Word,
    pub negate: bool,
    pub absolute: bool,
    /// For an `f16` that can also be read as the high half of a register.
    pub field: Option<Field>,
}

impl From<Word> for Source {
    fn from(word: Word) -> Self {
        Self { word, negate: false, absolute: false, field: None }
    }
}

impl Source {
    pub fn is_plain(self) -> bool {
        !self.negate && !self.absolute
    }

    pub fn negated(self, ty: Type) -> Self {
        match self.word.as_constant() {
            Some(bits) if self.is_plain() => Word::constant(bits ^ 1 << (ty.bits() - 1)).into(),
            _ => Self { negate: !self.negate, ..self },
        }
    }
}

/// A bit for each source of which `has` holds.
pub(super) fn bit_for_each<T>(sources: &[T], has: impl Fn(&T) -> bool) -> u8 {
    sources.iter().rfold(0, |bits, source| bits << 1 | u8::from(has(source)))
}

#[inline]
pub(super) fn with_modifiers(sources: &[Source]) -> (Modifiers, [Word; 4]) {
    let (mut inputs, mut negated, mut absolute) = ([Word::UNDEFINED; 4], 0, 0);
    for (index, (input, source)) in inputs.iter_mut().zip(sources).enumerate() {
        *input = source.word;
        negated |= u8::from(source.negate) << index;
        absolute |= u8::from(source.absolute) << index;
    }
    (Modifiers::NONE.with_neg(negated).with_abs(absolute), inputs)
}

/// The entry of a row that is in the order of [`ByWidth`].
pub(super) fn for_width<T: Copy>(row: [T; 3], ty: Type) -> T {
    row[ty.element_bits() as usize / 32]
}

impl Selector<'_> {
    pub(super) fn select_float(&mut self, value: Value) -> Option<Word> {
        let node = self.function[value];
        let first = *self.function.operands(value).first()?;
        Some(match node.opcode {
            Opcode::FAdd | Opcode::FSub => self.fuse_float(value).unwrap_or_else(|| self.add_floats(value)),
            Opcode::FNeg | Opcode::FAbs => self.change_sign(value),
            Opcode::CopySign => {
                let [magnitude, sign] = self.words(self.operands(value));
                self.out.emit(VBfiB32, &[0x7fff_ffff.into(), magnitude, sign])
            }
            Opcode::Canonicalize => {
                let source = self.source(first);
                self.emit_float(for_width([VMaxF16, VMaxF32, VMaxF64], node.ty), &[source, source])
            }
            Opcode::SiToFp => self.convert_integer([VCvtF32I32, VCvtF64I32], value),
            Opcode::UiToFp => self.convert_integer([VCvtF32U32, VCvtF64U32], value),
            opcode => {
                let instruction = instruction(opcode, self.function[first].ty)?;
                self.fuse_float(value).unwrap_or_else(|| self.float_operation(instruction, value))
            }
        })
    }

    #[inline(always)]
    pub(super) fn source(&mut self, value: Value) -> Source {
        let node = &self.function[value];
        let is_plain = node.ty == Type::F32 && !matches!(node.opcode, Opcode::FNeg | Opcode::FAbs);
        if is_plain { self.word(value).into() } else { self.modified_source(value) }
    }

    fn modified_source(&mut self, mut value: Value) -> Source {
        let ty = self.function[value].ty;
        let (mut negate, mut absolute) = (false, false);
        if ty == Type::I1 {
            return self.mask(value).into();
        }
        if !ty.is_vector() {
            if let Some([operand]) = self.made_by(value, Opcode::FNeg) {
                (value, negate) = (operand, true);
            }
            if let Some([operand]) = self.made_by(value, Opcode::FAbs) {
                (value, absolute) = (operand, true);
            }
        }
        let field = if ty == Type::F16 { self.as_field(value) } else { None };
        Source { word: self.word(value), negate, absolute, field }
    }

    #[inline]
    pub(super) fn sources(&mut self, value: Value) -> ArrayVec<Source, 4> {
        let mut sources = ArrayVec::new();
        self.function.operands(value).iter().for_each(|&operand| sources.push(self.source(operand)));
        sources
    }

    pub(super) fn float_operation(&mut self, instruction: Machine, value: Value) -> Word {
        let mut sources = self.sources(value);
        if instruction == VLdexpF16 {
            // It reads 16 bits of the exponent.
            let bounded = [sources[1].word, (-64i32).cast_unsigned().into(), 64.into()];
            sources[1] = self.out.emit(VMed3I32, &bounded).into();
        }
        let result = self.emit_float(instruction, &sources);
        if instruction == VFrexpExpI16F16 {
            self.out.extract_bits(true, [result, Word::ZERO, 16.into()])
        } else {
            result
        }
    }

    pub(super) fn emit_float(&mut self, instruction: Machine, sources: &[Source]) -> Word {
        let (modifiers, inputs) = with_modifiers(sources);
        let (inputs, fields) = (&inputs[..sources.len()], || [0, 1, 2, 3].map(|index| sources.get(index)?.field));
        if sources.iter().any(|source| source.field.is_some())
            && let Some(word) = self.emit_on_fields(instruction, modifiers, inputs, &fields())
        {
            return word;
        }
        self.out.emit_with(instruction, modifiers, inputs)[0]
    }

    /// A subtraction needs no modifier, and so keeps the short encoding.
    fn add_floats(&mut self, value: Value) -> Word {
        let node = self.function[value];
        let [left, right] = self.operands(value);
        let (mut left, mut right) = (self.source(left), self.source(right));
        if node.opcode == Opcode::FSub {
            right = right.negated(node.ty);
        }
        if left.negate && !right.negate {
            std::mem::swap(&mut left, &mut right);
        }
        let subtracts = right.negate && node.ty != Type::F64;
        right.negate &= !subtracts;
        let instruction = match (subtracts, node.ty) {
            (true, Type::F16) => VSubF16,
            (true, _) => VSubF32,
            (false, ty) => for_width([VAddF16, VAddF32, VAddF64], ty),
        };
        self.emit_float(instruction, &[left, right])
    }

    fn change_sign(&mut self, value: Value) -> Word {
        let Source { word, negate, absolute, .. } = self.source(value);
        let bits = self.function[value].ty.bits();
        let sign = 1u32 << ((bits - 1) % 32);
        let top = if bits == 64 { word.upper() } else { word };
        let changed = match (negate, absolute) {
            (true, true) => self.out.binary(Opcode::Or, top, sign.into()),
            (true, false) => self.out.binary(Opcode::Xor, top, sign.into()),
            (false, _) => self.out.binary(Opcode::And, top, (sign - 1).into()),
        };
        if bits == 64 { Word::pair(word, changed) } else { changed }
    }

    /// Legal IR converts an integer only to `f32` or `f64`.
    fn convert_integer(&mut self, [single, double]: [Machine; 2], value: Value) -> Word {
        let (operand, ty) = (self.operand(value, 0), self.function[value].ty);
        match self.as_field(operand) {
            Some(Field { holder, select, signed: false })
                if ty == Type::F32 && (select as u8) < SdwaSelect::Word0 as u8 =>
            {
                self.out.emit([VCvtF32Ubyte0, VCvtF32Ubyte1, VCvtF32Ubyte2, VCvtF32Ubyte3][select as usize], &[holder])
            }
            field => {
                let source = Source { field, ..self.word(operand).into() };
                self.emit_float(if ty == Type::F64 { double } else { single }, &[source])
            }
        }
    }

    /// Parts: the scaled value, then the mask that `v_div_fmas` takes.
    pub(super) fn select_division_scale(&mut self, value: Value) {
        let [numerator, denominator] = self.words(self.operands(value));
        let ty = self.function[self.operand(value, 0)].ty;
        let scaled = if self.immediate(value, 2) != 0 { numerator } else { denominator };
        let instruction = if ty == Type::F64 { VDivScaleF64 } else { VDivScaleF32 };
        // The first source must be the very register of one of the others, so both take the same vector copy.
        let [scaled, denominator, numerator] = [scaled, denominator, numerator].map(|word| match word == scaled {
            true => self.out.vector_word(word, ty.bits() as usize / 32),
            false => word,
        });
        let [result, mask] = self.out.emit_with(instruction, Modifiers::NONE, &[scaled, denominator, numerator]);
        self.define(value, &[result.low, result.high, mask.low, mask.high]);
    }
}
