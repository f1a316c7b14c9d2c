//! Bits to instructions, with a function for each format. What decodes may still be invalid: see [`crate::validate`].

use std::fmt;

use super::layout::{self, AccessLayout, Bits, dpp, ds, dual, e32, sdwa, smem, sop, vop3};
use super::{DPP, DPP8, DPP8_FETCH_INACTIVE, DUAL_OPCODES, FIRST_VECTOR, HIGH_HALF, LITERAL, SDWA};
use super::{SPECIAL_CODES, SPECIALS};
use crate::modifiers::Field;
use crate::{Cache, Features, Files, Form, Format, Generation, Inline, Instruction, Modifiers, Opcode, OpcodeInfo};
use crate::{Operand, Properties, Target, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    pub instruction: Instruction,
    /// The second half of a VOPD pair.
    pub second: Option<Instruction>,
    /// In bytes.
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end inside the instruction.
    Truncated,
    /// The instruction's first dword.
    UnknownInstruction(u32),
    /// The operand's code.
    UnknownOperand(u32),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "the code ends inside an instruction"),
            Self::UnknownInstruction(word) => write!(f, "unknown or unsupported instruction {word:#010x}"),
            Self::UnknownOperand(code) => write!(f, "unknown or unsupported operand {code}"),
        }
    }
}

impl std::error::Error for DecodeError {}

type Result<T = ()> = std::result::Result<T, DecodeError>;

const OPCODE_NUMBERS: usize = 1024;
const FORMAT_COUNT: usize = Format::Mubuf as usize + 1;

/// The opcodes by generation, format and number. MFMA counts as VOP3P.
static OPCODES: [[[Option<Opcode>; OPCODE_NUMBERS]; FORMAT_COUNT]; Generation::ALL.len()] = {
    let mut opcodes = [[[None; _]; _]; _];
    let mut index = 0;
    while index < Opcode::ALL.len() * Generation::ALL.len() {
        let opcode = Opcode::ALL[index / Generation::ALL.len()];
        let generation = Generation::ALL[index % Generation::ALL.len()];
        if let Some(encoding) = opcode.encoding(generation)
            && !opcode.shares_number(generation)
        {
            let format = if matches!(encoding.format, Format::Mfma) { Format::Vop3p } else { encoding.format };
            opcodes[generation as usize][format as usize][encoding.number as usize] = Some(opcode);
            if opcode.has_both_forms(generation) {
                let number = layout::vop3_base(format, generation) + encoding.number;
                opcodes[generation as usize][Format::Vop3 as usize][number as usize] = Some(opcode);
            }
        }
        index += 1;
    }
    opcodes
};

fn word_at(bytes: &[u8], index: usize) -> Result<u32> {
    bytes.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word)).ok_or(DecodeError::Truncated)
}

/// Decodes the instruction with which `bytes` start.
pub fn decode(bytes: &[u8], target: &Target) -> Result<Decoded> {
    let generation = target.generation();
    let first = word_at(bytes, 0)?;
    if target.has(Features::DUAL_ISSUE) && dual::MARK.get(first.into()) == dual::MARK_VALUE {
        return decode_dual(bytes, target);
    }
    let unknown = DecodeError::UnknownInstruction(first);
    let mut headers = layout::FORMATS.into_iter().map(|format| (format, layout::header(format, generation)));
    let (format, header) = headers.find(|(_, header)| first & header.mask == header.bits).ok_or(unknown)?;
    let number = header.opcode.get(first.into());
    if (format, number) == (Format::Vop3p, vop3::LOAD_SCALES.into()) && target.has(Features::CDNA4_INSTRUCTIONS) {
        return decode_scaled(bytes, target);
    }
    let mut opcode = OPCODES[generation as usize][format as usize][number as usize];
    if layout::lds_bit(format, generation).is_set(first.into()) {
        opcode = opcode.and_then(Opcode::into_lds);
    }
    let opcode = opcode.filter(|opcode| opcode.exists_on(target.processor)).ok_or(unknown)?;
    let mut decoder = Decoder::new(bytes, target, opcode, format.dwords())?;
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => decoder.scalar(),
        Format::Sopk | Format::Sopp => decoder.scalar_immediate(),
        Format::Smem => decoder.smem(),
        Format::Vop1 | Format::Vop2 | Format::Vopc => decoder.e32(format),
        Format::Vop3 => decoder.vop3(),
        Format::Vop3p if opcode.info().format != Format::Mfma => decoder.vop3p(),
        Format::Vop3p | Format::Mfma => decoder.mfma(),
        Format::Ds => decoder.ds(),
        Format::Flat | Format::Global | Format::Scratch => decoder.flat(format),
        Format::Mubuf => decoder.mubuf(),
    }?;
    decoder.finish()
}

/// Two dwords with the scales, then the MFMA.
fn decode_scaled(bytes: &[u8], target: &Target) -> Result<Decoded> {
    let (header, second) = (layout::header(Format::Mfma, target.generation()), word_at(bytes, 2)?);
    let unknown = DecodeError::UnknownInstruction(second);
    let opcode =
        OPCODES[target.generation() as usize][Format::Vop3p as usize][header.opcode.get(second.into()) as usize];
    let is_product = second & header.mask == header.bits && vop3::ABID.get(second.into()) == 1;
    let opcode = opcode.filter(|opcode| is_product && opcode.has(Properties::NAMES_FORMATS)).ok_or(unknown)?;
    let (mut scales, mut product) =
        (Decoder::new(bytes, target, opcode, 2)?, Decoder::new(&bytes[8..], target, opcode, 2)?);
    product.mfma()?;
    (product.uses[3], product.uses[4]) = (scales.field(vop3::SOURCES[0])?, scales.field(vop3::SOURCES[1])?);
    product.modifiers = (product.modifiers.with_abid(0))
        .with_op_sel(vop3::PACKED_OP_SEL.byte(scales.bits))
        .with_op_sel_hi(vop3::OP_SEL_HI_01.byte(scales.bits));
    product.opcode = opcode.for_formats(product.modifiers, true);
    Ok(Decoded { size: 16, ..product.finish()? })
}

fn decode_dual(bytes: &[u8], target: &Target) -> Result<Decoded> {
    let first = word_at(bytes, 0)?;
    let half = |half: usize| {
        let number = dual::OPCODE[half].get(first.into());
        let row = DUAL_OPCODES.iter().find(|row| row.1 == number).ok_or(DecodeError::UnknownInstruction(first))?;
        let mut decoder = Decoder::new(bytes, target, row.0, 2)?;
        decoder.dual_half(half)?;
        decoder.finish()
    };
    let (x, y) = (half(0)?, half(1)?);
    Ok(Decoded { instruction: x.instruction, second: Some(y.instruction), size: x.size.max(y.size) })
}

struct Decoder<'a> {
    bytes: &'a [u8],
    target: &'a Target,
    info: &'static OpcodeInfo,
    bits: u64,
    /// The size of the format itself, and whether a dword follows it.
    dwords: usize,
    has_extra: bool,
    form: Form,
    opcode: Opcode,
    defs: [Operand; 2],
    uses: [Operand; 5],
    modifiers: Modifiers,
}

impl<'a> Decoder<'a> {
    fn new(bytes: &'a [u8], target: &'a Target, opcode: Opcode, dwords: u8) -> Result<Self> {
        let high = if dwords == 2 { word_at(bytes, 1)? } else { 0 };
        let bits = u64::from(high) << 32 | u64::from(word_at(bytes, 0)?);
        let Instruction { form, defs, uses, modifiers, .. } = Instruction::new(opcode, &[], &[]);
        let (info, dwords) = (opcode.info(), dwords.into());
        Ok(Self { bytes, target, info, bits, dwords, has_extra: false, form, opcode, defs, uses, modifiers })
    }

    /// Fills in the uses that have no field.
    fn finish(mut self) -> Result<Decoded> {
        for (index, operand) in self.info.uses().iter().enumerate() {
            if operand.files == Files::LITERAL {
                self.uses[index] = Operand::Literal(self.extra()?);
            } else if operand.tied && self.uses[index].is_none() {
                self.uses[index] = self.defs[0];
            }
        }
        let Self { opcode, form, defs, uses, modifiers, .. } = self;
        let size = 4 * (self.dwords + usize::from(self.has_extra));
        Ok(Decoded { instruction: Instruction { opcode, form, defs, uses, modifiers }, second: None, size })
    }

    fn extra(&mut self) -> Result<u32> {
        self.has_extra = true;
        word_at(self.bytes, self.dwords)
    }

    fn operand(&mut self, code: u32) -> Result<Operand> {
        Ok(match code {
            _ if code < self.target.processor.sgprs => Operand::Sgpr(code as u8),
            128..=208 | 240..=248 => Operand::Inline(Inline(code as u8)),
            LITERAL => Operand::Literal(self.extra()?),
            FIRST_VECTOR.. => Operand::Vgpr(code as u8),
            _ => {
                let mut codes = SPECIAL_CODES[self.target.generation() as usize].into_iter();
                let index = codes.position(|special| u32::from(special) == code);
                Operand::Special(SPECIALS[index.ok_or(DecodeError::UnknownOperand(code))?])
            }
        })
    }

    fn field(&mut self, field: Bits) -> Result<Operand> {
        self.operand(field.get(self.bits))
    }

    fn vector_register(&self, field: Bits) -> Operand {
        Operand::Vgpr(field.byte(self.bits))
    }

    /// A register in the file that another bit of the instruction chooses.
    fn register(&self, field: Bits, accumulates: bool) -> Operand {
        if accumulates { Operand::Agpr(field.byte(self.bits)) } else { self.vector_register(field) }
    }

    fn scalar(&mut self) -> Result {
        if !self.info.defs().is_empty() {
            self.defs[0] = self.field(sop::DESTINATION)?;
        }
        for (field, index) in sop::SOURCES.into_iter().zip([0, self.info.second_source()]) {
            if index < self.info.named_uses() {
                self.uses[index] = self.field(field)?;
            }
        }
        if self.opcode.has(Properties::IMMEDIATE) {
            let field = sop::SOURCES[self.info.uses().len()];
            self.modifiers = self.modifiers.with_immediate(field.byte(self.bits).into());
        }
        Ok(())
    }

    fn scalar_immediate(&mut self) -> Result {
        if !self.info.defs().is_empty() {
            self.defs[0] = self.field(sop::DESTINATION)?;
        } else if self.info.uses[0].files == Files::SCALAR {
            self.uses[0] = self.field(sop::DESTINATION)?;
        }
        self.modifiers = self.modifiers.with_immediate(sop::IMMEDIATE.get(self.bits) as u16);
        Ok(())
    }

    fn smem(&mut self) -> Result {
        if !self.info.defs().is_empty() {
            self.defs[0] = self.field(smem::DESTINATION)?;
        } else if self.opcode.prefetches() {
            self.modifiers = self.modifiers.with_lines(smem::DESTINATION.byte(self.bits) % 32);
        }
        if self.info.uses().is_empty() {
            return Ok(());
        }
        let layout = layout::memory_layout(self.target.generation());
        let mut offset = layout.smem_offset.signed(self.bits);
        self.uses[0] = self.operand(smem::BASE.get(self.bits) << 1)?;
        self.uses[1] = match self.target.generation().is_rdna() {
            false if smem::HAS_REGISTER.is_set(self.bits) => self.field(smem::REGISTER_OFFSET)?,
            false if smem::HAS_CONSTANT.is_set(self.bits) => Operand::None,
            false => self.operand(std::mem::take(&mut offset).cast_unsigned() & 0x7f)?,
            true => Some(self.field(smem::REGISTER_OFFSET)?)
                .filter(|&register| register != Operand::NULL)
                .unwrap_or_default(),
        };
        self.modifiers = (self.modifiers.with_offset(offset))
            .with_cache(layout.smem_cache.get(self.bits))
            .with_scope(Field::from_field(layout.smem_scope.get(self.bits)));
        Ok(())
    }

    /// The first definition of a vector instruction, in whichever file the opcode writes.
    fn vector_destination(&mut self, field: Bits) -> Result<Operand> {
        let files = self.info.defs[0].files;
        if files.contains(Files::SCALAR) {
            self.field(field)
        } else {
            Ok(self.register(field, files == Files::ACCUMULATION))
        }
    }

    /// The first source of a vector instruction, with the DPP dword if the code announces one.
    fn source0(&mut self, code: u32, dpp: Form, dpp8: Form) -> Result<Operand> {
        if !matches!(code, DPP | DPP8 | DPP8_FETCH_INACTIVE) {
            return match self.operand(code)? {
                Operand::Vgpr(number) if self.info.uses[0].files == Files::ACCUMULATION => Ok(Operand::Agpr(number)),
                operand => Ok(operand),
            };
        }
        let word = u64::from(self.extra()?);
        self.form = if code == DPP { dpp } else { dpp8 };
        self.modifiers = match code {
            DPP => (self.modifiers)
                .with_dpp_control(dpp::CONTROL.get(word) as u16)
                .with_row_mask(dpp::ROW_MASK.byte(word))
                .with_bank_mask(dpp::BANK_MASK.byte(word))
                .with_bound_control(dpp::BOUND_CONTROL.is_set(word))
                .with_fetch_inactive(dpp::FETCH_INACTIVE.is_set(word)),
            _ => self.modifiers.with_dpp8_lanes(dpp::LANES.get(word)).with_fetch_inactive(code == DPP8_FETCH_INACTIVE),
        };
        if self.form == Form::Dpp {
            self.modifiers = self.modifiers.with_neg(pair(dpp::NEG, word)).with_abs(pair(dpp::ABS, word));
        }
        Ok(Operand::Vgpr(dpp::SOURCE0.byte(word)))
    }

    fn e32(&mut self, format: Format) -> Result {
        self.form = Form::E32;
        self.imply_vcc();
        if format != Format::Vopc && !self.info.defs().is_empty() {
            self.defs[0] = self.vector_destination(e32::DESTINATION)?;
        }
        if format != Format::Vop1 {
            self.uses[self.info.second_source()] = self.vector_register(e32::SOURCE1);
        }
        match e32::SOURCE0.get(self.bits) {
            _ if self.info.uses().is_empty() => {}
            SDWA => self.sdwa(format)?,
            code => self.uses[0] = self.source0(code, Form::Dpp, Form::Dpp8)?,
        }
        if self.target.has(Features::REGISTER_HALVES) {
            self.split_halves();
        }
        // A swap's two fields are both read and written.
        if format == Format::Vop1 && self.info.defs().len() == 2 {
            (self.defs[1], self.uses[1]) = (self.uses[0], self.defs[0]);
        }
        Ok(())
    }

    fn imply_vcc(&mut self) {
        let defs = self.info.defs().iter().zip(&mut self.defs);
        for (info, operand) in defs.chain(self.info.uses().iter().zip(&mut self.uses)) {
            if info.ty == ValueType::Mask {
                *operand = Operand::VCC;
            }
        }
        if self.opcode.omits_mask(self.target.generation()) {
            self.defs[0] = Operand::None;
        }
    }

    /// Moves the bit that picks a register's high half from its number to `op_sel`.
    fn split_halves(&mut self) {
        let uses = self.info.uses().iter().zip(&mut self.uses).zip(0..);
        for ((info, operand), bit) in uses.chain([((&self.info.defs[0], &mut self.defs[0]), 3)]) {
            if let (true, Operand::Vgpr(number)) = (info.ty.is_half(), operand) {
                self.modifiers =
                    self.modifiers.with_op_sel(self.modifiers.op_sel() | (*number / HIGH_HALF as u8) << bit);
                *number %= HIGH_HALF as u8;
            }
        }
    }

    fn sdwa(&mut self, format: Format) -> Result {
        let word = u64::from(self.extra()?);
        self.form = Form::Sdwa;
        let numbers = [sdwa::SOURCE0.get(word), e32::SOURCE1.get(self.bits)];
        for (index, number) in numbers.into_iter().enumerate().take(self.info.named_uses()) {
            let file = if sdwa::SCALAR[index].is_set(word) { 0 } else { FIRST_VECTOR };
            self.uses[index] = self.operand(file + number)?;
        }
        self.modifiers = Modifiers::NONE
            .with_src0_select(Field::from_field(sdwa::SELECT[0].get(word)))
            .with_src1_select(Field::from_field(sdwa::SELECT[1].get(word)))
            .with_sext(pair(sdwa::SEXT, word))
            .with_neg(pair(sdwa::NEG, word))
            .with_abs(pair(sdwa::ABS, word));
        if format != Format::Vopc {
            self.modifiers = (self.modifiers)
                .with_dst_select(Field::from_field(sdwa::DESTINATION_SELECT.get(word)))
                .with_dst_unused(Field::from_field(sdwa::DESTINATION_UNUSED.get(word)))
                .with_clamp(sdwa::CLAMP.is_set(word))
                .with_omod(sdwa::OMOD.byte(word));
        } else if sdwa::NAMES_MASK.is_set(word) {
            self.defs[0] = self.operand(sdwa::MASK.get(word))?;
        }
        Ok(())
    }

    fn dual_half(&mut self, half: usize) -> Result {
        self.form = [Form::DualX, Form::DualY][half];
        self.imply_vcc();
        let first = dual::DESTINATION_X.byte(self.bits);
        self.defs[0] = Operand::Vgpr([first, dual::DESTINATION_Y.byte(self.bits) << 1 | !first & 1][half]);
        self.uses[0] = self.field(dual::SOURCE0[half])?;
        if self.info.named_uses() > 1 {
            self.uses[self.info.second_source()] = self.vector_register(dual::SOURCE1[half]);
        }
        Ok(())
    }

    fn vop3_operands(&mut self) -> Result {
        if !self.opcode.omits_mask(self.target.generation()) {
            self.defs[0] = self.vector_destination(vop3::DESTINATION)?;
        }
        self.uses[0] = self.source0(vop3::SOURCES[0].get(self.bits), Form::E64Dpp, Form::E64Dpp8)?;
        for index in 1..self.info.named_uses() {
            self.uses[index] = self.field(vop3::SOURCES[index])?;
        }
        self.modifiers = self.modifiers.with_neg(vop3::NEG.byte(self.bits)).with_clamp(vop3::CLAMP.is_set(self.bits));
        Ok(())
    }

    fn vop3(&mut self) -> Result {
        self.vop3_operands()?;
        self.modifiers = self.modifiers.with_omod(vop3::OMOD.byte(self.bits));
        if self.info.defs().len() == 2 {
            self.defs[1] = self.field(vop3::CARRY)?;
        } else {
            self.modifiers =
                self.modifiers.with_abs(vop3::ABS.byte(self.bits)).with_op_sel(vop3::OP_SEL.byte(self.bits));
        }
        if self.opcode.has(Properties::IMMEDIATE) {
            let table = vop3::TABLE.iter().rfold(0, |table, field| table << 3 | field.get(self.bits) as u16);
            self.modifiers = self.modifiers.with_neg(0).with_abs(0).with_omod(0).with_immediate(table);
        }
        Ok(())
    }

    fn vop3p(&mut self) -> Result {
        self.vop3_operands()?;
        let op_sel_hi = vop3::OP_SEL_HI_2.byte(self.bits) << 2 | vop3::OP_SEL_HI_01.byte(self.bits);
        let with_high = if self.opcode.has(Properties::MIXED) { Modifiers::with_abs } else { Modifiers::with_neg_hi };
        self.modifiers = with_high(self.modifiers, vop3::NEG_HI.byte(self.bits))
            .with_op_sel(vop3::PACKED_OP_SEL.byte(self.bits))
            .with_op_sel_hi(op_sel_hi & self.info.op_sel_hi_bits());
        Ok(())
    }

    fn mfma(&mut self) -> Result {
        let accumulates = vop3::RESULT_ACCUMULATES.is_set(self.bits);
        self.defs[0] = self.register(vop3::DESTINATION, accumulates);
        let [a, b] = vop3::FACTOR_ACCUMULATES.map(|field| field.is_set(self.bits));
        // The third source of a sparse instruction is its indices, which are always in a vector register.
        for (index, accumulates) in [a, b, accumulates && self.info.tied_use().is_none()].into_iter().enumerate() {
            self.uses[index] = match self.field(vop3::SOURCES[index])? {
                Operand::Vgpr(number) if accumulates => Operand::Agpr(number),
                operand => operand,
            };
        }
        let with_last =
            if self.opcode.has(Properties::DOUBLE_MATRIX) { Modifiers::with_neg } else { Modifiers::with_blgp };
        self.modifiers = with_last(self.modifiers, vop3::BLGP.byte(self.bits))
            .with_cbsz(vop3::CBSZ.byte(self.bits))
            .with_abid(vop3::ABID.byte(self.bits));
        if self.opcode.has(Properties::NAMES_FORMATS) {
            self.opcode = self.opcode.for_formats(self.modifiers, false);
        }
        Ok(())
    }

    fn ds(&mut self) -> Result {
        let accumulates = layout::memory_layout(self.target.generation()).lds_accumulates.is_set(self.bits);
        if !self.info.defs().is_empty() {
            self.defs[0] = self.register(ds::DESTINATION, accumulates);
        }
        for (index, field) in ds::SOURCES.into_iter().enumerate().take(self.info.named_uses()) {
            self.uses[index] = self.register(field, accumulates && index > 0);
        }
        self.modifiers = self.modifiers.with_offset(ds::OFFSET.get(self.bits).cast_signed());
        Ok(())
    }

    /// The cache policy, the result and the data of a vector memory instruction. Gives the bits that hold its address.
    fn transfer(&mut self, fields: &AccessLayout) -> Result<u64> {
        let layout = layout::memory_layout(self.target.generation());
        let (accumulates, mut cache) = (layout.vector_accumulates.is_set(self.bits), fields.cache.get(self.bits));
        let mut returns = self.opcode.has(Properties::LOADS);
        if self.opcode.has(Properties::ATOMIC) {
            returns = cache.contains(Cache::GLC);
            cache.remove(Cache::GLC);
        }
        if returns && !self.info.defs().is_empty() {
            self.defs[0] = self.register(fields.destination, accumulates);
        }
        if self.opcode.has(Properties::STORES) {
            self.uses[self.info.uses().len() - 1] = self.register(fields.data, accumulates);
        }
        self.modifiers = self.modifiers.with_cache(cache).with_scope(Field::from_field(layout.scope.get(self.bits)));
        if layout.has_third_dword { self.extra().map(u64::from) } else { Ok(self.bits) }
    }

    fn flat(&mut self, format: Format) -> Result {
        let layout = layout::memory_layout(self.target.generation());
        let address = self.transfer(&layout.flat)?;
        if self.info.uses().is_empty() {
            return Ok(());
        }
        let has_base = format != Format::Flat && layout.flat.scalar.get(self.bits) != layout.no_base;
        if format != Format::Scratch || layout.scratch_has_address.map_or(!has_base, |bit| bit.is_set(self.bits)) {
            self.uses[0] = Operand::Vgpr(layout.flat.address.byte(address));
        }
        if has_base {
            self.uses[1] = self.field(layout.flat.scalar)?;
        }
        self.modifiers = self.modifiers.with_offset(layout.flat.offset.signed(address));
        Ok(())
    }

    fn mubuf(&mut self) -> Result {
        let layout = layout::memory_layout(self.target.generation());
        if layout.buffer_status.is_set(self.bits) {
            return Err(DecodeError::UnknownInstruction(self.bits as u32));
        }
        let address = self.transfer(&layout.buffer)?;
        if self.info.uses().is_empty() {
            return Ok(());
        }
        let (offen, idxen) = (layout.offen.is_set(self.bits), layout.idxen.is_set(self.bits));
        if offen || idxen {
            self.uses[0] = Operand::Vgpr(layout.buffer.address.byte(address));
        }
        self.uses[1] = self.operand(layout.resource.get(self.bits) << 2)?;
        self.uses[2] = self.field(layout.buffer.scalar)?;
        let offset = layout.buffer.offset.get(address).cast_signed();
        self.modifiers = self.modifiers.with_offset(offset).with_offen(offen).with_idxen(idxen);
        Ok(())
    }
}

/// Gathers one bit for each of two sources.
fn pair(fields: [Bits; 2], word: u64) -> u8 {
    fields[0].byte(word) | fields[1].byte(word) << 1
}
