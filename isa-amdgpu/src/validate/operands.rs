//! Which registers and constants each place of an instruction takes.

use std::ops::Range;

use super::{Checker, Verdict, Violation, require};
use crate::{
    Features, Files, Form, Format, Instruction, Opcode, Operand, OperandInfo, Properties, ScratchSetup, Special, Unit,
    ValueType,
};

impl Checker<'_> {
    pub(super) fn operands(&self) -> Verdict {
        let (instruction, wave) = (self.instruction, self.target.wave);
        for (index, (&operand, info)) in instruction.defs.iter().zip(&self.info.defs).enumerate() {
            self.operand(operand, info, self.def_files(index), info.dwords(wave))?;
            let writable = match operand {
                // RDNA4 7.10.
                Operand::Special(_) if instruction.opcode.has(Properties::TRANSCENDENTAL) => false,
                Operand::Special(Special::VccLo | Special::VccHi | Special::Null) => true,
                Operand::EXEC if self.info.format == Format::Vopc => true,
                Operand::Special(
                    Special::ExecLo
                    | Special::ExecHi
                    | Special::M0
                    | Special::Ttmp2
                    | Special::FlatScratchLo
                    | Special::FlatScratchHi,
                ) => self.info.unit == Unit::ScalarAlu,
                Operand::Special(_) => false,
                _ => true,
            };
            require(writable, Violation::OperandKind)?;
        }
        for (index, (&operand, info)) in instruction.uses.iter().zip(&self.info.uses).enumerate() {
            self.operand(operand, info, self.use_files(index), instruction.use_dwords(index, wave))?;
            let addresses = matches!(self.info.unit, Unit::ScalarMemory | Unit::VectorMemory)
                && info.files.contains(Files::SCALAR)
                && !info.files.contains(Files::INLINE);
            let needs_register = addresses || info.ty == ValueType::Mask || self.format == Format::Sopk;
            let usable = match operand {
                _ if index == 0 && self.info.format == Format::Sopk && self.info.name().starts_with("s_waitcnt") => {
                    operand == Operand::NULL
                }
                // RDNA gives it to both halves, and the assembler has no way to say so.
                Operand::Inline(inline)
                    if instruction.opcode == Opcode::VPkFmacF16 && self.target.generation().is_rdna() =>
                {
                    inline.as_integer().is_some()
                }
                _ if instruction.opcode == Opcode::SBarrierSignal && index == 0 => {
                    operand == Operand::M0
                        || matches!(operand, Operand::Inline(inline) if inline.as_integer().is_some())
                }
                Operand::Special(
                    Special::VccLo | Special::VccHi | Special::Ttmp7 | Special::Ttmp8 | Special::Ttmp9,
                ) => true,
                Operand::M0 if index == 1 && instruction.opcode.prefetches() => true,
                Operand::NULL => !addresses,
                Operand::Special(_) => !needs_register,
                _ => true,
            };
            require(usable, Violation::OperandKind)?;
        }
        if self.format == Format::Scratch && !self.target.has(Features::SCRATCH_ADDRESS_MODES) {
            require(instruction.uses[0].is_none() != instruction.uses[1].is_none(), Violation::OperandKind)?;
        }
        self.shared_file()
    }

    fn def_files(&self, index: usize) -> Files {
        match self.info.defs[index] {
            _ if self.instruction.opcode.omits_mask(self.target.generation()) => Files::NONE,
            OperandInfo { ty: ValueType::Mask, .. } => Files::SCALAR,
            OperandInfo { files, .. } => files,
        }
    }

    /// What a use may be in this form, on this processor.
    fn use_files(&self, index: usize) -> Files {
        let (info, form, modifiers) = (&self.info.uses[index], self.instruction.form, self.instruction.modifiers);
        if info.ty == ValueType::Mask || info.files == Files::LITERAL || index >= self.info.named_uses() {
            return info.files;
        }
        let no_literal = !Files::LITERAL;
        let mixed = self.instruction.opcode.has(Properties::MIXED);
        let limit = match (self.format, form) {
            (_, Form::Sdwa) => no_literal,
            _ if form.is_dpp() && (index == 0 || self.instruction.opcode.is_float_dot_of_bytes()) => Files::VECTOR,
            (Format::Vop1 | Format::Vop2 | Format::Vopc, _) if index > 0 => Files::VECTOR,
            _ if form.is_dpp() && index == 1 && (mixed || !self.target.has(Features::DPP_SCALAR_SOURCE)) => {
                Files::VECTOR
            }
            _ if form.is_dpp() => no_literal,
            (Format::Vop3 | Format::Vop3p, _) if mixed || !self.target.has(Features::VOP3_LITERAL) => no_literal,
            (Format::Mubuf, _) if index == 0 && (modifiers.offen() || modifiers.idxen()) => Files::VECTOR,
            (Format::Mubuf, _) if index == 0 => Files::NONE,
            (Format::Mubuf, _) if !self.target.has(Features::INLINE_BUFFER_OFFSET) => no_literal - Files::INLINE,
            (Format::Mubuf, _) => no_literal,
            _ => Files::all(),
        };
        info.files & limit
    }

    fn operand(&self, operand: Operand, info: &OperandInfo, files: Files, dwords: u8) -> Verdict {
        let processor = self.target.processor;
        // CDNA4 11.4.
        let is_exempt = self.instruction.opcode == Opcode::DsReadB96TrB6;
        let vector_alignment = if dwords > 1 && processor.has(Features::ALIGNED_TUPLES) && !is_exempt { 2 } else { 1 };
        // The 32-bit formats spend a bit of the register's number on the half.
        let names_half = info.ty.is_half() && self.format.is_e32() && processor.has(Features::REGISTER_HALVES);
        let (file, first, limit, alignment) = match operand {
            Operand::None => (Files::NONE, 0, u32::MAX, 1),
            Operand::Inline(_) => (Files::INLINE, 0, u32::MAX, 1),
            Operand::Literal(_) if info.files.contains(Files::LITERAL) && !files.contains(Files::LITERAL) => {
                return Err(Violation::Literal);
            }
            Operand::Literal(_) => (Files::LITERAL, 0, u32::MAX, 1),
            Operand::Special(special) => (Files::SCALAR, 0, self.special_dwords(special), 1),
            Operand::Sgpr(first) => (Files::SCALAR, first, processor.sgprs, dwords.next_power_of_two().min(4)),
            Operand::Vgpr(first) => (Files::VECTOR, first, processor.vgprs >> u8::from(names_half), vector_alignment),
            Operand::Agpr(first) => (Files::ACCUMULATION, first, processor.agprs, vector_alignment),
        };
        require(files.contains(file), Violation::OperandKind)?;
        require(u32::from(first) + u32::from(dwords) <= limit, Violation::RegisterRange)?;
        require(first % alignment == 0, Violation::Alignment)?;
        let sdwa_compare = self.format == Format::Vopc && self.instruction.form == Form::Sdwa;
        let implies_vcc = info.ty == ValueType::Mask && self.format.is_e32() && !sdwa_compare;
        require(!implies_vcc || matches!(operand, Operand::VCC | Operand::None), Violation::OperandKind)
    }

    /// The widest operand that a special register can be.
    fn special_dwords(&self, special: Special) -> u32 {
        match special {
            Special::Null if !self.target.has(Features::NULL_REGISTER) => 0,
            Special::FlatScratchLo | Special::FlatScratchHi => {
                (self.target.processor.scratch == ScratchSetup::Prologue).into()
            }
            Special::VccHi | Special::ExecHi | Special::M0 => 1,
            Special::Ttmp2 | Special::Ttmp7 | Special::Ttmp8 | Special::Ttmp9 => 1,
            _ => 2,
        }
    }

    /// One bit chooses between vector and accumulation registers for the data and the result, or for MFMA's addend and
    /// result.
    fn shared_file(&self) -> Verdict {
        let first = if self.format == Format::Mfma { 2 } else { 0 };
        let uses = self.instruction.uses.iter().zip(self.info.uses()).skip(first);
        let operands = uses.chain(self.instruction.defs.iter().zip(self.info.defs()));
        let either = operands.filter(|(_, info)| info.files.contains(Files::VECTOR | Files::ACCUMULATION));
        let (vector, accumulation) = either.fold((false, false), |(vector, accumulation), (operand, _)| {
            (vector || operand.is_vgpr(), accumulation || matches!(operand, Operand::Agpr(_)))
        });
        require(!(vector && accumulation), Violation::OperandKind)
    }

    pub(super) fn ties(&self) -> Verdict {
        let Instruction { defs, uses, .. } = self.instruction;
        let tied = match self.info.tied_use() {
            Some(index) => defs[0].is_none() || uses[index] == defs[0],
            None if self.format == Format::Vop1 && self.info.defs().len() == 2 => [uses[1], uses[0]] == *defs,
            None => true,
        };
        require(tied, Violation::Tie)
    }

    pub(super) fn overlap(&self) -> Verdict {
        let (instruction, wave) = (self.instruction, self.target.wave);
        if !instruction.opcode.clobbers_early(self.target) {
            return Ok(());
        }
        let result = vector_span(instruction.defs[0], instruction.def_dwords(0, wave));
        let apart = (0..self.info.named_uses()).all(|index| {
            let source = vector_span(instruction.uses[index], instruction.use_dwords(index, wave));
            let accumulates =
                index == self.info.addend() && instruction.opcode.has(Properties::MATRIX) && source == result;
            accumulates || source.end <= result.start || result.end <= source.start
        });
        require(apart, Violation::Overlap)
    }
}

/// The registers of an operand, with accumulation registers numbered after vector registers. Empty for any other.
fn vector_span(operand: Operand, dwords: u8) -> Range<u32> {
    let first = match operand {
        Operand::Vgpr(first) => u32::from(first),
        Operand::Agpr(first) => 256 + u32::from(first),
        _ => return 0..0,
    };
    first..first + u32::from(dwords)
}
