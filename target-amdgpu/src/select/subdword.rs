//! Bytes and halves of a register that an instruction reads where they are, with no shift or mask before it.

use super::Selector;
use super::float::bit_for_each;
use crate::emitter::{Word, operation};
use crate::machine::pseudo;
use gpuc_frontend::ir::{Intrinsic, Opcode, Type, Value};
use gpuc_isa_amdgpu::{self as isa, Features, Format, Modifiers, Opcode as Machine, SdwaSelect};
use gpuc_mir::{Class, Operation, Properties};

/// A byte or a half of a vector register, extended to 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub holder: Word,
    pub select: SdwaSelect,
    pub signed: bool,
}

impl Selector<'_> {
    /// The dword of which a value is a run of bits, the run's offset and width, and whether it is signed.
    fn as_bit_run(&self, value: Value) -> Option<(Value, u64, u64, bool)> {
        let node = &self.function[value];
        let (&source, constants) = self.function.operands(value).split_first()?;
        let constant = self.constant(*constants.first()?)?;
        Some(match node.opcode {
            Opcode::ExtractElement if node.ty == Type::F16 && constant == 1 => (source, 16, 16, false),
            _ if node.ty != Type::I32 => return None,
            Opcode::AShr
                if let Some([dword, raised]) = self.made_by(source, Opcode::Shl)
                    && let Some(offset) = self.constant(raised).and_then(|raised| constant.checked_sub(raised))
                    && offset.is_multiple_of(32u64.checked_sub(constant)?) =>
            {
                (dword, offset, 32 - constant, true)
            }
            Opcode::LShr | Opcode::AShr => {
                (source, constant, 32u64.checked_sub(constant)?, node.opcode == Opcode::AShr)
            }
            Opcode::And if (constant + 1).is_power_of_two() => match self.made_by(source, Opcode::LShr) {
                Some([dword, offset]) if let Some(offset) = self.constant(offset) => {
                    (dword, offset, constant.count_ones().into(), false)
                }
                _ => (source, 0, constant.count_ones().into(), false),
            },
            Opcode::Intrinsic(extract @ (Intrinsic::Ubfe | Intrinsic::Sbfe)) => {
                (source, constant, self.constant(constants[1])?, extract == Intrinsic::Sbfe)
            }
            _ => return None,
        })
    }

    pub(super) fn as_field(&mut self, value: Value) -> Option<Field> {
        use SdwaSelect::*;
        let (holder, offset, width, signed) = self.as_bit_run(value)?;
        let select = match (offset, width) {
            (0 | 8 | 16 | 24, 8) => [Byte0, Byte1, Byte2, Byte3][offset as usize / 8],
            (0 | 16, 16) => [Word0, Word1][offset as usize / 16],
            _ => return None,
        };
        let holder = self.word(holder);
        holder.is_vector().then_some(Field { holder, select, signed })
    }

    /// Reads `fields` in place of the `inputs` that they stand for, if the instruction can.
    pub(super) fn emit_on_fields(
        &mut self,
        instruction: Machine,
        modifiers: Modifiers,
        inputs: &[Word],
        fields: &[Option<Field>],
    ) -> Option<Word> {
        fields.iter().flatten().next()?;
        let info = instruction.info();
        let mut holders = [Word::UNDEFINED; 4];
        (0..inputs.len()).for_each(|index| holders[index] = fields[index].map_or(inputs[index], |field| field.holder));
        let holders = &holders[..inputs.len()];
        let reads_halves =
            fields.iter().zip(info.uses()).all(|(field, operand)| field.is_none() || operand.ty.is_half());
        if reads_halves && (self.target.has(Features::REGISTER_HALVES) || instruction.has(isa::Properties::OP_SEL)) {
            let high = bit_for_each(fields, |field| field.is_some_and(|field| field.select == SdwaSelect::Word1));
            return Some(self.out.emit_with(instruction, modifiers.with_op_sel(high), holders)[0]);
        }
        let has_form =
            matches!(info.format, Format::Vop1 | Format::Vop2) && info.defs().len() == 1 && inputs.len() <= 2;
        let is_narrow = info.defs().iter().chain(info.uses()).all(|operand| operand.dwords(self.target.wave) == 1);
        if !(self.target.has(Features::SDWA) && has_form && is_narrow && self.out.is_encodable(instruction, holders)) {
            return None;
        }
        let select =
            |index: usize| fields.get(index).copied().flatten().map_or(SdwaSelect::Dword, |field| field.select);
        let mut modifiers = modifiers.with_dst_select(SdwaSelect::Dword).with_src0_select(select(0));
        if inputs.len() == 2 {
            modifiers = modifiers.with_src1_select(select(1));
        }
        let modifiers = modifiers.with_sext(bit_for_each(fields, |field| field.is_some_and(|field| field.signed)));
        let uses = self.out.vector_uses(instruction, modifiers, holders);
        let (definition, word) = self.out.new_word(Class::Vector, 1);
        let operation =
            Operation { opcode: pseudo::sdwa(instruction), ..operation(instruction, modifiers, Properties::empty()) };
        self.out.push(operation, &[definition], &uses);
        Some(word)
    }

    /// The register whose high half a narrow store can write instead of the low bits of `value`.
    pub(super) fn as_high_half(&mut self, mut value: Value) -> Option<Word> {
        if let Some([pair]) = self.made_by(value, Opcode::Bitcast) {
            value = self.made_by(pair, Opcode::Compose).map(|[low]| low)?;
        }
        self.as_field(value).filter(|field| field.select == SdwaSelect::Word1).map(|field| field.holder)
    }
}
