//! MFMA, SMFMAC, WMMA and SWMMAC. Their accumulators are ordinary vector registers.

use super::Selector;
use crate::emitter::{Dword, Dwords, operation};
use gpuc_frontend::ir::{MatrixElement, MatrixFamily, MatrixOperation, Value};
use gpuc_isa_amdgpu::{self as isa, Modifiers, Opcode as Machine, Target, ValueType, is_inline};
use gpuc_mir::{Class, Constraint, File, Operand, Properties};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;

/// The places of a scaled MFMA's scales among its operands. The choice of a byte comes before each.
const SCALES: [usize; 2] = [6, 8];

/// The instruction, if the processor has the operation. Two rows may share a name, and differ in their operands.
pub fn matrix_instruction(matrix: &MatrixOperation, target: &Target) -> Option<Machine> {
    static BY_OPERATION: LazyLock<FxHashMap<&str, SmallVec<[Machine; 2]>>> = LazyLock::new(|| {
        let all: Vec<_> =
            Machine::ALL.iter().copied().filter(|instruction| instruction.has(isa::Properties::MATRIX)).collect();
        let named =
            |name: String| all.iter().copied().filter(|instruction| instruction.info().name() == name).collect();
        MatrixOperation::ALL.iter().map(|matrix| (matrix.name, named(mnemonic(matrix)))).collect()
    });
    let fits = |instruction: &Machine| {
        let info = instruction.info();
        let widths =
            [info.uses()[0], info.uses()[1], info.defs()[0]].map(|operand| u32::from(operand.dwords(target.wave)));
        instruction.exists_on(target.processor)
            && widths == matrix.operand_bits(target.wave.lanes()).map(|bits| bits.div_ceil(32))
    };
    BY_OPERATION[matrix.name].iter().copied().find(fits)
}

/// The ISA names an instruction after its shape and types, so no second table is needed.
fn mnemonic(matrix: &MatrixOperation) -> String {
    use MatrixElement::*;
    let name = |element| match element {
        I4 => "iu4",
        I8 if matches!(matrix.family, MatrixFamily::Wmma | MatrixFamily::Swmmac) => "iu8",
        I8 => "i8",
        I32 => "i32",
        Fp4 => "fp4",
        Fp6 => "fp6",
        Bf6 => "bf6",
        Fp8 => "fp8",
        Bf8 => "bf8",
        F16 => "f16",
        Bf16 => "bf16",
        Xf32 => "xf32",
        F32 => "f32",
        F64 => "f64",
    };
    let MatrixOperation { m, n, k, a, b, .. } = *matrix;
    let family = matrix.name.split('.').next().unwrap_or_default();
    let blocks = if matrix.blocks > 1 { format!("_{}b", matrix.blocks) } else { String::new() };
    let factors = match a {
        _ if matrix.family == MatrixFamily::ScaledMfma => "f8f6f4".into(),
        Fp8 | Bf8 => format!("{}_{}", name(a), name(b)),
        _ => name(a).into(),
    };
    format!("v_{family}_{}_{m}x{n}x{k}{blocks}_{factors}", name(matrix.accumulator))
}

impl Selector<'_> {
    pub(super) fn select_matrix(&mut self, value: Value) -> Option<()> {
        let matrix = self.function[value].matrix();
        let mut instruction = matrix_instruction(matrix, self.target)?;
        let modifiers = self.matrix_modifiers(value, matrix);
        let [mut a, mut b, c] = matrix.operand_indices().map(|index| self.dwords(self.operand(value, index)));
        let widths = matrix.operand_bits(self.target.wave.lanes()).map(|bits| bits.div_ceil(32) as usize);
        if matrix.family == MatrixFamily::ScaledMfma {
            instruction = instruction.for_formats(modifiers, self.has_scales(value));
            for (factor, format) in [(&mut a, modifiers.cbsz()), (&mut b, modifiers.blgp())] {
                factor.truncate(MatrixElement::FORMATS[usize::from(format)].bits() as usize);
            }
        } else if widths != [a.len(), b.len(), c.len()] {
            return None;
        }
        let picks_halves = matrix.family == MatrixFamily::Wmma && matrix.accumulator.bits() == 16;
        if picks_halves && !matrix.is_replicated() && self.immediate(value, 3) != 0 {
            return None;
        }
        let factors = [a, b].map(|factor| factor.into_iter().map(Dword::or_zero).collect::<Dwords>());
        let mut uses: SmallVec<[Operand; 4]> =
            factors.iter().map(|factor| self.out.tuple_in(File::Vector, factor)).collect();
        let (sparsity, place) = (matrix.sparsity_index(), instruction.info().addend());
        for &index in if instruction.info().has_scales() { &SCALES } else { sparsity.as_slice() } {
            let dword = self.word(self.operand(value, index)).low.or_zero();
            uses.push(self.out.tuple_in(File::Vector, &[dword]));
        }
        // The result may be exactly the addend, but may not overlap a source in any other way (RDNA3 7.9).
        let keeps_addend = sparsity.is_some() || matrix.accumulator.bits() == 16;
        let (addend, constraint) = match c[0].as_constant() {
            Some(bits) if !keeps_addend && c.iter().all(|&dword| dword == c[0]) && is_splat(bits, matrix) => {
                (Operand::constant(bits.into()), Constraint::Early)
            }
            _ => (self.addend_apart_from(&uses, &c), Constraint::Tied(place as u8)),
        };
        uses.insert(place, addend);
        let (definition, dwords) = self.out.new_tuple(Class::Vector, c.len());
        if matrix.a == MatrixElement::F64 && modifiers.neg() != 0 && !self.target.has(isa::Features::NEGATED_F64_MFMA) {
            return None;
        }
        self.out.push(
            operation(instruction, modifiers, Properties::WRITES_INACTIVE_LANES),
            &[definition.with(constraint)],
            &uses,
        );
        self.define(value, &dwords);
        Some(())
    }

    fn has_scales(&self, value: Value) -> bool {
        SCALES.iter().any(|&index| self.constant(self.operand(value, index)) != Some(0))
    }

    /// The result takes the addend's registers, so a dword that is also among `sources` is copied.
    pub(super) fn addend_apart_from(&mut self, sources: &[Operand], addend: &[Dword]) -> Operand {
        let mut dwords = Dwords::from_slice(addend);
        for dword in &mut dwords {
            let is_source = |value| sources.iter().any(|source| self.out.mir.parts(source).contains(&value));
            if dword.register().is_some_and(is_source) {
                *dword = self.out.emit(Machine::VMovB32, &[(*dword).into()]).low;
            }
        }
        self.out.tuple_in(File::Vector, &dwords)
    }

    fn matrix_modifiers(&self, value: Value, matrix: &MatrixOperation) -> Modifiers {
        let field = |index: usize, bits: u32| (self.immediate(value, index) & ((1 << bits) - 1)) as u8;
        let broadcast = |first: usize| Modifiers::NONE.with_cbsz(field(first, 3)).with_abid(field(first + 1, 4));
        let packed = Modifiers::NONE.with_op_sel_hi(0b111);
        match (matrix.family, matrix.accumulator) {
            (MatrixFamily::Mfma, MatrixElement::F64) => broadcast(3).with_neg(field(5, 3)),
            (MatrixFamily::Mfma, _) => broadcast(3).with_blgp(field(5, 3)),
            (MatrixFamily::ScaledMfma, _) => {
                let [a, b] = SCALES.map(|scale| if self.has_scales(value) { field(scale - 1, 2) } else { 0 });
                let formats = Modifiers::NONE.with_cbsz(field(3, 3)).with_blgp(field(4, 3));
                formats.with_op_sel(a & 1 | (b & 1) << 1).with_op_sel_hi(a >> 1 | b & 2)
            }
            (MatrixFamily::Smfmac, _) => broadcast(4),
            (MatrixFamily::Wmma | MatrixFamily::Swmmac, MatrixElement::I32) => {
                let clamps = field(self.function.operands(value).len() - 1, 1) != 0;
                packed.with_neg(field(0, 1) | field(2, 1) << 1).with_clamp(clamps)
            }
            (MatrixFamily::Swmmac, _) | (MatrixFamily::Wmma, MatrixElement::F32) => packed,
            (MatrixFamily::Wmma, _) => packed.with_op_sel(field(3, 1) << 2),
        }
    }
}

/// Whether an inline constant can stand for an addend whose dwords are all `bits`.
fn is_splat(bits: u32, matrix: &MatrixOperation) -> bool {
    bits == 0 || matrix.accumulator.bits() == 32 && is_inline(bits.into(), ValueType::B32)
}
