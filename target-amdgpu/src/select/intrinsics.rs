//! The intrinsics that belong to no other subject. Most are one instruction with the same operands.

use super::Selector;
use super::float::with_modifiers;
use crate::emitter::{Word, operation};
use crate::machine::registers::{M0, PRIVATE_BASE, SHARED_BASE};
use gpuc_frontend::ir::{Intrinsic, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{self as isa, Errata, Format, Modifiers, Opcode as Machine, is_inline};
use gpuc_mir::{Class, Constraint, File, Operand, Properties};

/// All 20 bits of hardware register 29.
const SHADER_CYCLES: u16 = 29 | 19 << 11;
const MESSAGE_GET_REALTIME: u16 = 0x83;

/// An operand beyond those of the instruction says whether to clamp.
fn instruction(intrinsic: Intrinsic) -> Option<Machine> {
    use Intrinsic::*;
    Some(match intrinsic {
        MbcntLo => VMbcntLoU32B32,
        MbcntHi => VMbcntHiU32B32,
        MulU24 => VMulU32U24,
        MulI24 => VMulI32I24,
        MulHighU24 => VMulHiU32U24,
        MulHighI24 => VMulHiI32I24,
        AlignByte => VAlignbyteB32,
        Perm => VPermB32,
        AshrPkI8 => VAshrPkI8I32,
        AshrPkU8 => VAshrPkU8I32,
        Prng => VPrngB32,
        Lerp => VLerpU8,
        SadU8 => VSadU8,
        SadHiU8 => VSadHiU8,
        SadU16 => VSadU16,
        MsadU8 => VMsadU8,
        QsadPkU16U8 => VQsadPkU16U8,
        MqsadPkU16U8 => VMqsadPkU16U8,
        Sdot2 => VDot2I32I16,
        Udot2 => VDot2U32U16,
        Sdot4 => VDot4I32I8,
        Udot4 => VDot4U32U8,
        Sdot8 => VDot8I32I4,
        Udot8 => VDot8U32U4,
        Fdot2 => VDot2F32F16,
        Fdot2F16F16 => VDot2F16F16,
        Fdot2Bf16Bf16 => VDot2Bf16Bf16,
        Fdot2F32Bf16 => VDot2F32Bf16,
        Dot4Fp8Fp8 => VDot4F32Fp8Fp8,
        Dot4Fp8Bf8 => VDot4F32Fp8Bf8,
        Dot4Bf8Fp8 => VDot4F32Bf8Fp8,
        Dot4Bf8Bf8 => VDot4F32Bf8Bf8,
        FmulLegacy => VMulLegacyF32,
        FmaLegacy => VFmaLegacyF32,
        CubeId => VCubeidF32,
        CubeMa => VCubemaF32,
        CubeSc => VCubescF32,
        CubeTc => VCubetcF32,
        CvtPkRtz => VCvtPkrtzF16F32,
        CvtPkBf16 => VCvtPkBf16F32,
        CvtPkNormI16 => VCvtPknormI16F32,
        CvtPkNormU16 => VCvtPknormU16F32,
        CvtPkI16 => VCvtPkI16I32,
        CvtPkU16 => VCvtPkU16U32,
        CvtPkU8F32 => VCvtPkU8F32,
        CvtOffF32I4 => VCvtOffF32I4,
        _ => return None,
    })
}

impl Selector<'_> {
    /// For the intrinsics that give a word.
    pub(super) fn select_intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Word> {
        use Intrinsic::*;
        Some(match intrinsic {
            Ubfe | Sbfe => {
                let inputs = self.words(self.operands(value));
                self.out.extract_bits(intrinsic == Sbfe, inputs)
            }
            Sffbh => {
                let inputs = self.words(self.operands::<1>(value));
                self.out.emit_either((SFlbitI32, VFfbhI32), &inputs)
            }
            Sdot4 if self.out.has(VDot4I32Iu8) => self.mixed_sign_dot(VDot4I32Iu8, value, [0, 1, 2], 0b11),
            Sdot8 if self.out.has(VDot8I32Iu4) => self.mixed_sign_dot(VDot8I32Iu4, value, [0, 1, 2], 0b11),
            Sudot4 | Sudot8 if self.out.has(VDot4I32Iu8) => {
                let signs = (self.immediate(value, 0) | self.immediate(value, 2) << 1) as u8;
                self.mixed_sign_dot(
                    if intrinsic == Sudot4 { VDot4I32Iu8 } else { VDot8I32Iu4 },
                    value,
                    [1, 3, 4],
                    signs,
                )
            }
            CvtF32Fp8 => self.widen_fp8([VCvtF32Fp8, VCvtF32Fp8Byte], value, 8)?,
            CvtF32Bf8 => self.widen_fp8([VCvtF32Bf8, VCvtF32Bf8Byte], value, 8)?,
            CvtPkF32Fp8 => self.widen_fp8([VCvtPkF32Fp8, VCvtPkF32Fp8Half], value, 16)?,
            CvtPkF32Bf8 => self.widen_fp8([VCvtPkF32Bf8, VCvtPkF32Bf8Half], value, 16)?,
            CvtPkFp8F32 => self.narrow_to_fp8([VCvtPkFp8F32, VCvtPkFp8F32Half], value, 3)?,
            CvtPkBf8F32 => self.narrow_to_fp8([VCvtPkBf8F32, VCvtPkBf8F32Half], value, 3)?,
            CvtSrFp8F32 => self.narrow_to_fp8([VCvtSrFp8F32, VCvtSrFp8F32Byte], value, 2)?,
            CvtSrBf8F32 => self.narrow_to_fp8([VCvtSrBf8F32, VCvtSrBf8F32Byte], value, 2)?,
            Bitop3 => self.select_truth_table(value)?,
            GroupStaticSize => Word::constant(self.frame.lds),
            SharedAperture => self.out.emit(SMovB64, &[SHARED_BASE.into()]).upper(),
            PrivateAperture => self.out.emit(SMovB64, &[PRIVATE_BASE.into()]).upper(),
            GetReg => self.read_state(SGetregB32, self.immediate(value, 0) as u16),
            MemTime if self.out.has(SMemtime) => self.read_state(SMemtime, 0),
            MemTime => {
                let low = self.read_state(SGetregB32, SHADER_CYCLES).low;
                Word { low, ..Word::constant(0u64) }
            }
            GetPc if self.target.processor.suffers(Errata::UNSIGNED_PROGRAM_COUNTER) => {
                let address = self.read_state(SGetpcB64, 0);
                Word { high: self.out.emit(SSextI32I16, &[address.upper()]).low, ..address }
            }
            GetPc => self.read_state(SGetpcB64, 0),
            MemRealTime if self.out.has(SMemrealtime) => self.read_state(SMemrealtime, 0),
            MemRealTime => self.read_state(SSendmsgRtnB64, MESSAGE_GET_REALTIME),
            DsAppend => self.count_in_lds(Machine::DsAppend, value),
            DsConsume => self.count_in_lds(Machine::DsConsume, value),
            _ => {
                let instruction = instruction(intrinsic).filter(|&instruction| self.out.has(instruction))?;
                let count = instruction.info().uses().len();
                let operands = self.function.operands(value);
                let sources: smallvec::SmallVec<[_; 3]> =
                    operands[..count].iter().map(|&operand| self.source(operand)).collect();
                let (mut modifiers, mut inputs) = with_modifiers(&sources);
                if instruction.info().format == Format::Vop3p {
                    // Packed instructions take no absolute value, and a constant would fill one half alone.
                    inputs[..count].iter_mut().zip(operands).for_each(|(input, &operand)| *input = self.word(operand));
                    modifiers = Modifiers::NONE.with_op_sel_hi(0b111);
                }
                self.keep_factors_whole(instruction, &mut inputs);
                let clamps = operands.get(count).is_some_and(|&clamp| self.constant(clamp) == Some(1));
                self.out.emit_with(instruction, modifiers.with_clamp(clamps), &inputs[..count])[0]
            }
        })
    }

    pub(super) fn read_state(&mut self, instruction: Machine, immediate: u16) -> Word {
        let properties = Properties::EFFECTS | Properties::BARRIER;
        self.out.emit_alu(instruction, Modifiers::NONE.with_immediate(immediate), Class::Scalar, properties, &[])[0]
    }

    fn count_in_lds(&mut self, instruction: Machine, value: Value) -> Word {
        let address = self.word(self.operand(value, 0));
        self.out.write_m0(address);
        let (definition, word) = self.out.new_word(Class::Vector, 1);
        let properties = Properties::LOAD | Properties::STORE | Properties::LOCAL | Properties::EFFECTS;
        self.out.push(operation(instruction, Modifiers::NONE, properties), &[definition], &[M0.into()]);
        word
    }

    /// `places` are those of the factors and the addend among the operands. The clamp comes after them.
    fn mixed_sign_dot(&mut self, instruction: Machine, value: Value, places: [usize; 3], signs: u8) -> Word {
        let inputs = self.words(places.map(|index| self.operand(value, index)));
        let clamps = self.immediate(value, places[2] + 1) != 0;
        let modifiers = Modifiers::NONE.with_op_sel_hi(0b111).with_neg(signs).with_clamp(clamps);
        self.out.emit_with(instruction, modifiers, &inputs)[0]
    }

    /// Puts a dot product's constant factor in a register, if it would be inline and could fill both halves.
    fn keep_factors_whole(&mut self, instruction: Machine, inputs: &mut [Word]) {
        if !instruction.has(isa::Properties::DOT) || !self.target.processor.suffers(Errata::DOT2_INLINE_FACTOR) {
            return;
        }
        for (input, row) in inputs.iter_mut().zip(instruction.info().uses()).take(2) {
            let is_spread = |bits| bits != 0 && row.ty.is_float() && is_inline(bits, row.ty);
            if input.cut(1).as_constant().is_some_and(is_spread) {
                *input = self.out.scalar_word(*input, 1);
            }
        }
    }

    /// The one arithmetic instruction whose operands are wider than a word.
    pub(super) fn select_quad_differences(&mut self, value: Value) {
        let operands = self.operands::<3>(value).map(|operand| self.dwords(operand));
        let uses: [Operand; 3] = operands.map(|dwords| self.out.tuple_in(File::Vector, &dwords));
        let (definition, dwords) = self.out.new_tuple(Class::Vector, 4);
        self.out.push(
            operation(VMqsadU32U8, Modifiers::NONE, Properties::empty()),
            &[definition.with(Constraint::Early)],
            &uses,
        );
        self.define(value, &dwords);
    }
}
