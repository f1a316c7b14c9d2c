//! Whether an instruction can be encoded and obeys the processor's limits on operands. It reads only the table.

use std::fmt;
use std::ops::Range;

use crate::binary::dual_number;
use crate::{Cache, DppControl, Errata, Features, Files, Form, Format, Generation, Instruction, Modifiers, Opcode};
use crate::{OpcodeInfo, Operand, OperandInfo, Properties, SdwaSelect, SdwaUnused, Special, Target, Unit};
use crate::{ValueType, WaveSize};

/// The rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    Opcode,
    Form,
    /// An operand of a kind that its place does not take.
    OperandKind,
    RegisterRange,
    Alignment,
    Tie,
    Literal,
    ConstantBus,
    Overlap,
    Modifier,
    Offset,
    /// The halves of a VOPD pair need the same register bank.
    Bank,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Opcode => "the processor lacks the opcode",
            Self::Form => "the opcode lacks this form",
            Self::OperandKind => "an operand is of a kind that its place does not take",
            Self::RegisterRange => "a register is out of range",
            Self::Alignment => "a register tuple is misaligned",
            Self::Tie => "a tied use differs from the definition",
            Self::Literal => "the encoding has no room for a literal",
            Self::ConstantBus => "too many scalar registers and literals are read",
            Self::Overlap => "the result overlaps a source",
            Self::Modifier => "a modifier does not apply",
            Self::Offset => "the offset is out of range",
            Self::Bank => "both halves of the pair need the same register bank",
        })
    }
}

impl std::error::Error for Violation {}

type Verdict = Result<(), Violation>;

fn require(condition: bool, otherwise: Violation) -> Verdict {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Checks one instruction. For half of a VOPD pair, [`validate_dual`] checks the rest.
pub fn validate(instruction: &Instruction, target: &Target) -> Verdict {
    require(instruction.opcode.exists_on(target.processor), Violation::Opcode)?;
    require(instruction.opcode.has_form(instruction.form, target), Violation::Form)?;
    let format = instruction.format(target.generation());
    let checker = Checker { instruction, info: instruction.opcode.info(), target, format };
    checker.operands()?;
    checker.ties()?;
    let mut bus = ConstantBus::default();
    bus.read(instruction, target.wave)?;
    let allowed = match checker.info.unit {
        Unit::VectorAlu => {
            require(bus.count <= instruction.opcode.constant_bus_limit(target), Violation::ConstantBus)?;
            checker.overlap()?;
            checker.vector_modifiers()?
        }
        Unit::ScalarAlu | Unit::Control if instruction.opcode.has(Properties::IMMEDIATE) => Modifiers::NONE
            .with_immediate(match instruction.opcode {
                Opcode::SSetGprIdxOn | Opcode::SSetGprIdxMode => 0xf,
                _ if format == Format::Sop1 => 0xff,
                _ => u16::MAX,
            }),
        Unit::ScalarAlu | Unit::Control => Modifiers::NONE,
        Unit::ScalarMemory | Unit::Lds | Unit::VectorMemory => checker.memory_modifiers()?,
    };
    require(instruction.modifiers.bits() & !allowed.bits() == 0, Violation::Modifier)
}

/// Checks what two halves that are each valid must obey together.
pub fn validate_dual(x: &Instruction, y: &Instruction, target: &Target) -> Verdict {
    require((x.form, y.form) == (Form::DualX, Form::DualY), Violation::Form)?;
    // Each place has four banks, except that the third source and the result have two.
    let places =
        [(x.uses[0], y.uses[0], 4), (x.uses[1], y.uses[1], 4), (x.uses[2], y.uses[2], 2), (x.defs[0], y.defs[0], 2)];
    let conflict = |place| matches!(place, (Operand::Vgpr(a), Operand::Vgpr(b), banks) if a % banks == b % banks);
    require(!places.into_iter().any(conflict), Violation::Bank)?;
    let mut bus = ConstantBus::default();
    bus.read(x, target.wave)?;
    bus.read(y, target.wave)?;
    require(bus.count <= target.processor.constant_bus_limit, Violation::ConstantBus)
}

/// The different scalar registers and literals that have been read.
#[derive(Default)]
struct ConstantBus {
    seen: [(Operand, u8); 8],
    count: u32,
}

impl ConstantBus {
    fn read(&mut self, instruction: &Instruction, wave: WaveSize) -> Verdict {
        for (index, (&operand, info)) in instruction.uses.iter().zip(instruction.opcode.info().uses()).enumerate() {
            match operand {
                Operand::Literal(_) => {
                    let other = |seen: &(Operand, u8)| matches!(seen.0, Operand::Literal(_)) && seen.0 != operand;
                    require(!self.seen.iter().any(other), Violation::Literal)?;
                    self.add(operand, 1);
                }
                // The lane select of `v_writelane_b32` reaches M0 by a path of its own.
                Operand::M0 if instruction.opcode == Opcode::VWritelaneB32 && index == 1 => {}
                Operand::NULL => {}
                Operand::Sgpr(_) | Operand::Special(_) => self.add(operand, info.dwords(wave)),
                _ => {}
            }
        }
        if instruction.opcode.has(Properties::READS_VCC) {
            self.add(Operand::VCC, wave.mask_dwords());
        }
        if instruction.opcode.has(Properties::READS_M0) {
            self.add(Operand::M0, 1);
        }
        Ok(())
    }

    fn add(&mut self, operand: Operand, dwords: u8) {
        if !self.seen[..self.count as usize].contains(&(operand, dwords)) {
            self.seen[self.count as usize] = (operand, dwords);
            self.count += 1;
        }
    }
}

struct Checker<'a> {
    instruction: &'a Instruction,
    info: &'static OpcodeInfo,
    target: &'a Target,
    format: Format,
}

impl Checker<'_> {
    fn operands(&self) -> Verdict {
        let (instruction, wave) = (self.instruction, self.target.wave);
        for (index, (&operand, info)) in instruction.defs.iter().zip(&self.info.defs).enumerate() {
            self.operand(operand, info, self.def_files(index), info.dwords(wave))?;
            let writable = match operand {
                Operand::Special(Special::VccLo | Special::VccHi | Special::Null) => true,
                Operand::EXEC if self.info.format == Format::Vopc => true,
                Operand::Special(Special::ExecLo | Special::ExecHi | Special::M0) => self.info.unit == Unit::ScalarAlu,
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
                _ if index == 0 && self.info.format == Format::Sopk && self.info.name.starts_with("s_waitcnt") => {
                    operand == Operand::NULL
                }
                Operand::Special(Special::VccLo | Special::VccHi) => true,
                Operand::NULL => !addresses,
                Operand::Special(_) => !needs_register,
                _ => true,
            };
            require(usable, Violation::OperandKind)?;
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
            _ if form.is_dpp() && index == 0 => Files::VECTOR,
            (Format::Vop1 | Format::Vop2 | Format::Vopc, _) if index > 0 => Files::VECTOR,
            _ if form.is_dpp() && index == 1 && (mixed || !self.target.has(Features::DPP_SCALAR_SOURCE)) => {
                Files::VECTOR
            }
            _ if form.is_dpp() => no_literal,
            (Format::Vop3 | Format::Vop3p, _) if mixed || !self.target.has(Features::VOP3_LITERAL) => no_literal,
            (Format::Mubuf, _) if index == 0 && (modifiers.offen() || modifiers.idxen()) => Files::VECTOR,
            (Format::Mubuf, _) if index == 0 => Files::NONE,
            (Format::Mubuf, _) => no_literal,
            _ => Files::all(),
        };
        info.files & limit
    }

    fn operand(&self, operand: Operand, info: &OperandInfo, files: Files, dwords: u8) -> Verdict {
        let processor = self.target.processor;
        let vector_alignment = if dwords > 1 && processor.has(Features::ALIGNED_TUPLES) { 2 } else { 1 };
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
            Operand::Sgpr(first) => (Files::SCALAR, first, processor.sgprs, dwords.clamp(1, 4)),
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
            Special::VccHi | Special::ExecHi | Special::M0 => 1,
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

    fn ties(&self) -> Verdict {
        let Instruction { defs, uses, .. } = self.instruction;
        let tied = match self.info.tied_use() {
            Some(index) => defs[0].is_none() || uses[index] == defs[0],
            None if self.format == Format::Vop1 && self.info.defs().len() == 2 => [uses[1], uses[0]] == *defs,
            None => true,
        };
        require(tied, Violation::Tie)
    }

    fn overlap(&self) -> Verdict {
        let (instruction, wave) = (self.instruction, self.target.wave);
        if !instruction.opcode.clobbers_early(self.target) {
            return Ok(());
        }
        let result = vector_span(instruction.defs[0], instruction.def_dwords(0, wave));
        let apart = (0..self.info.uses().len()).all(|index| {
            let source = vector_span(instruction.uses[index], instruction.use_dwords(index, wave));
            let accumulates = index == 2 && instruction.opcode.has(Properties::MATRIX) && source == result;
            accumulates || source.end <= result.start || result.end <= source.start
        });
        require(apart, Violation::Overlap)
    }

    /// One bit for each named use that passes the test.
    fn uses_where(&self, test: impl Fn(usize, &OperandInfo) -> bool) -> u8 {
        let named = self.info.uses[..self.info.named_uses()].iter().enumerate();
        named.map(|(index, info)| u8::from(test(index, info)) << index).sum()
    }

    /// Gives every modifier bit that may be set.
    fn vector_modifiers(&self) -> Result<Modifiers, Violation> {
        let (opcode, form) = (self.instruction.opcode, self.instruction.form);
        let floats = self.uses_where(|_, info| info.ty.is_float());
        let signs = Modifiers::NONE.with_neg(floats).with_abs(floats);
        let results = |modifiers: Modifiers| {
            modifiers.with_clamp(opcode.has(Properties::CLAMPS)).with_omod(3 * u8::from(opcode.has(Properties::SCALES)))
        };
        let allowed = match self.format {
            Format::Mfma if opcode.has(Properties::DOUBLE_MATRIX) => {
                Modifiers::NONE.with_cbsz(7).with_abid(15).with_neg(7)
            }
            Format::Mfma if self.info.tied_use().is_some() => Modifiers::NONE.with_cbsz(7).with_abid(15),
            Format::Mfma => Modifiers::NONE.with_cbsz(7).with_abid(15).with_blgp(7),
            Format::Vop3p if opcode.has(Properties::MIXED) => results(signs).with_op_sel(7).with_op_sel_hi(7),
            Format::Vop3p => results(self.packed_modifiers()),
            Format::Vop3 if self.info.defs().len() == 2 => results(signs).with_abs(0),
            Format::Vop3 => results(signs).with_op_sel(self.op_sel_bits()),
            _ if form == Form::Sdwa => self.sdwa_modifiers(signs)?,
            _ if form == Form::Dpp => signs.with_op_sel(self.op_sel_bits()),
            _ => Modifiers::NONE.with_op_sel(self.op_sel_bits()),
        };
        let fetches = self.target.has(Features::DPP8);
        Ok(match form {
            Form::Dpp8 | Form::E64Dpp8 => allowed.with_dpp8_lanes(0xff_ffff).with_fetch_inactive(true),
            Form::Dpp | Form::E64Dpp => {
                self.dpp_control()?;
                let masks = allowed.with_row_mask(15).with_bank_mask(15);
                masks.with_dpp_control(0x1ff).with_bound_control(true).with_fetch_inactive(fetches)
            }
            _ => allowed,
        })
    }

    fn op_sel_bits(&self) -> u8 {
        let opcode = self.instruction.opcode;
        if matches!(opcode, Opcode::VPermlane16B32 | Opcode::VPermlanex16B32) {
            0b11
        } else if self.target.has(Features::REGISTER_HALVES) {
            let selects_scalars = !self.format.is_e32() && opcode != Opcode::VCndmaskB16;
            let named = |index: usize| selects_scalars || self.instruction.uses[index].is_vgpr();
            self.uses_where(|index, info| info.ty.is_half() && named(index))
                | u8::from(self.info.defs[0].ty.is_half()) << 3
        } else {
            match opcode {
                Opcode::VCvtPkFp8F32 | Opcode::VCvtPkBf8F32 => 0b1000,
                Opcode::VCvtSrFp8F32 | Opcode::VCvtSrBf8F32 => 0b1100,
                _ if opcode.has(Properties::OP_SEL) => self.uses_where(|_, _| true) | 0b1000,
                _ => 0,
            }
        }
    }

    fn packed_modifiers(&self) -> Modifiers {
        let (opcode, all) = (self.instruction.opcode, self.uses_where(|_, _| true));
        // The encoder sets the bits of `op_sel_hi` that mean nothing, whatever they are here.
        let allowed = Modifiers::NONE.with_op_sel_hi(7);
        match self.info.uses[0].ty {
            _ if self.info.name.contains("_iu") => allowed.with_neg(0b11),
            _ if opcode.has(Properties::MATRIX) => {
                let halves = self.info.defs[0].ty != ValueType::F32;
                allowed.with_neg(all).with_neg_hi(all).with_op_sel(u8::from(halves) << 2)
            }
            ValueType::B32 => allowed,
            ValueType::PackedB16 => allowed.with_op_sel(self.info.op_sel_hi_bits()),
            _ => allowed.with_op_sel(self.info.op_sel_hi_bits()).with_neg(all).with_neg_hi(all),
        }
    }

    fn sdwa_modifiers(&self, signs: Modifiers) -> Result<Modifiers, Violation> {
        let (modifiers, compares) = (self.instruction.modifiers, self.format == Format::Vopc);
        let whole = modifiers.dst_select() == SdwaSelect::Dword && modifiers.dst_unused() == SdwaUnused::Pad;
        let extends = compares || self.instruction.opcode.selects_destination();
        require(whole || extends, Violation::Modifier)?;
        let selects = Modifiers::from_bits(signs.bits() | Modifiers::SDWA_SELECTS);
        let scales = self.instruction.opcode.has(Properties::SCALES) && self.info.defs[0].ty.is_float();
        Ok(selects
            .with_sext(self.uses_where(|_, info| extends && !info.ty.is_float()) & 3)
            .with_clamp(!compares)
            .with_omod(3 * u8::from(scales)))
    }

    fn dpp_control(&self) -> Verdict {
        let control = DppControl::from_bits(self.instruction.modifiers.dpp_control());
        let control =
            control.filter(|control| control.exists_on(self.target.generation())).ok_or(Violation::Modifier)?;
        require(!self.info.has_wide_operand() || matches!(control, DppControl::RowShare(_)), Violation::Modifier)
    }

    /// Checks the offset, and gives every modifier bit that may be set.
    fn memory_modifiers(&self) -> Result<Modifiers, Violation> {
        let (ranges, generation) = (&self.target.processor.offsets, self.target.generation());
        let cache = match self.format {
            Format::Ds => Cache::empty(),
            Format::Smem if generation == Generation::Gfx942 => Cache::GLC,
            Format::Smem => Cache::GLC | Cache::DLC,
            _ if self.instruction.opcode.has(Properties::ATOMIC) => !Cache::GLC,
            _ => Cache::all(),
        };
        let range = match self.format {
            Format::Ds => &ranges.lds,
            _ if self.info.uses().is_empty() => {
                let scoped = self.format == Format::Mubuf && generation == Generation::Gfx942;
                return Ok(Modifiers::NONE.with_cache(if scoped { Cache::SC0 | Cache::SC1 } else { Cache::empty() }));
            }
            Format::Smem if self.info.uses[0].wave64_dwords == 4 => &ranges.scalar_buffer,
            Format::Smem => &ranges.scalar,
            Format::Flat => &ranges.flat,
            Format::Global => &ranges.global,
            Format::Scratch => &ranges.scratch,
            _ => &ranges.buffer,
        };
        require(range.contains(&self.instruction.modifiers.offset()), Violation::Offset)?;
        let buffer = self.format == Format::Mubuf;
        Ok(Modifiers::NONE.with_offset(-1).with_cache(cache).with_offen(buffer).with_idxen(buffer))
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

impl Opcode {
    /// How many different scalar registers and literals the vector instruction can read, VCC included.
    pub fn constant_bus_limit(self, target: &Target) -> u32 {
        let shifts_64 = matches!(self, Self::VLshlrevB64 | Self::VLshrrevB64 | Self::VAshrrevI64);
        if shifts_64 { 1 } else { target.processor.constant_bus_limit }
    }

    /// [`Properties::EARLY_CLOBBER`], or the same rule by an erratum.
    pub fn clobbers_early(self, target: &Target) -> bool {
        let erratum =
            matches!(self, Self::VMadU64U32 | Self::VMadI64I32) && target.processor.suffers(Errata::MAD64_OVERLAP);
        erratum || self.has(Properties::EARLY_CLOBBER)
    }

    /// Whether an opcode that the processor has comes in this form.
    #[inline]
    pub fn has_form(self, form: Form, target: &Target) -> bool {
        let (info, generation) = (self.info(), target.generation());
        let Some(encoding) = self.encoding(generation) else { return false };
        let short = encoding.format.is_e32();
        // Only plain arithmetic on lanes of its own can have its sources rearranged.
        let plain = || {
            let ordinary = |operand: &OperandInfo| operand.tied || operand.files.contains(Files::SCALAR);
            info.unit == Unit::VectorAlu && !info.uses().is_empty() && info.uses().iter().all(ordinary)
        };
        let narrow = || plain() && !info.has_wide_operand();
        match form {
            Form::General => true,
            Form::E32 => short,
            Form::Sdwa => {
                let widens_fp8 = matches!(self, Self::VCvtPkF32Fp8 | Self::VCvtPkF32Bf8);
                target.has(Features::SDWA) && short && (narrow() || widens_fp8) && info.tied_use().is_none()
            }
            Form::Dpp if generation == Generation::Gfx942 => short && plain() && encoding.format != Format::Vopc,
            Form::Dpp | Form::Dpp8 => target.has(Features::DPP8) && short && narrow() && !WITHOUT_DPP.contains(&self),
            Form::E64Dpp | Form::E64Dpp8 => {
                let packed = info.format == Format::Vop3p && !self.has(Properties::MIXED) && self != Self::VDot2F32F16;
                let excluded = packed || self.has(Properties::READS_VCC) || WITHOUT_DPP.contains(&self);
                target.has(Features::DPP8) && (!short || self.has_both_forms(generation)) && narrow() && !excluded
            }
            Form::DualX | Form::DualY => {
                let limit = if form == Form::DualX { 16 } else { 32 };
                let pairs = target.has(Features::DUAL_ISSUE) && target.wave == WaveSize::Wave32;
                pairs && dual_number(self).is_some_and(|number| number < limit)
            }
        }
    }
}

/// The opcodes with 32-bit operands to which gfx11 does not apply DPP.
const WITHOUT_DPP: [Opcode; 9] = {
    use Opcode::*;
    [
        VMulLoU32,
        VMulHiU32,
        VMulHiI32,
        VDivScaleF32,
        VDivFixupF32,
        VFmaLegacyF32,
        VFmacLegacyF32,
        VPkFmacF16,
        VWritelaneB32,
    ]
};
