//! Instructions to bits, with a function for each format. Nothing is checked here: that is [`crate::validate`]'s job.

use std::ops::Deref;

use super::layout::{self, AccessLayout, dpp, ds, dual, e32, sdwa, smem, sop, vop3};
use super::{DPP, DPP8, DPP8_FETCH_INACTIVE, HIGH_HALF, SDWA, dual_number, operand_code};
use crate::{
    Encoding, Form, Format, Generation, Instruction, Modifiers, Opcode, OpcodeInfo, Operand, Properties, Target,
};

/// The one to four dwords of an instruction. A literal is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    words: [u32; 4],
    count: u8,
}

impl Deref for Words {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.words[..usize::from(self.count)]
    }
}

impl Words {
    #[inline]
    fn new(bits: u64, count: u8, extra: Option<u32>) -> Self {
        let last = extra.unwrap_or(0);
        let words = if count == 1 { [bits as u32, last, 0, 0] } else { [bits as u32, (bits >> 32) as u32, last, 0] };
        Self { words, count: count + u8::from(extra.is_some()) }
    }
}

/// What an opcode and a form alone decide: the format, its size, and its first dword without operands.
#[derive(Clone, Copy)]
struct Opening {
    bits: u32,
    format: Format,
    dwords: u8,
}

impl Opening {
    const fn new(format: Format, number: u16, generation: Generation) -> Self {
        Self { bits: layout::header(format, generation).with_opcode(number), format, dwords: format.dwords() }
    }
}

/// By generation and opcode, for the general and for the short forms.
static OPENINGS: [[[Option<Opening>; 2]; Opcode::ALL.len()]; Generation::ALL.len()] = {
    let mut openings = [[[None; _]; _]; _];
    let mut index = 0;
    while index < Opcode::ALL.len() * Generation::ALL.len() {
        let opcode = Opcode::ALL[index / Generation::ALL.len()];
        let generation = Generation::ALL[index % Generation::ALL.len()];
        if let Some(&Encoding { format, number, .. }) = opcode.encoding(generation) {
            let short = Opening::new(format, number, generation);
            let long = Opening::new(Format::Vop3, layout::vop3_base(format, generation) + number, generation);
            let general = if opcode.has_both_forms(generation) { long } else { short };
            openings[generation as usize][opcode as usize] = [Some(general), Some(short)];
        }
        index += 1;
    }
    openings
};

/// Encodes a valid instruction that is not half of a pair.
pub fn encode(instruction: &Instruction, target: &Target) -> Words {
    let generation = target.generation();
    let opening = &OPENINGS[generation as usize][instruction.opcode as usize][usize::from(instruction.form.is_short())];
    let Opening { bits, format, dwords } = opening.expect("the generation has the opcode");
    let encoder = Encoder::new(instruction, target);
    let fields = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => encoder.scalar(format),
        Format::Sopk | Format::Sopp => encoder.scalar_immediate(),
        Format::Smem => encoder.smem(),
        Format::Vop1 | Format::Vop2 | Format::Vopc => encoder.e32(format),
        Format::Vop3 => encoder.vop3(),
        Format::Vop3p => encoder.vop3p(),
        Format::Mfma if encoder.info.has_scales() => return encoder.scaled_mfma(bits),
        Format::Mfma => encoder.mfma(),
        Format::Ds => encoder.ds(),
        Format::Flat | Format::Global | Format::Scratch => return encoder.flat(bits, format),
        Format::Mubuf => return encoder.mubuf(bits),
    };
    let extra = match instruction.form {
        Form::Sdwa => Some(encoder.sdwa_word(format)),
        Form::Dpp | Form::E64Dpp => Some(encoder.dpp_word()),
        Form::Dpp8 | Form::E64Dpp8 => Some(encoder.dpp8_word()),
        _ => instruction.literal(),
    };
    Words::new(u64::from(bits) | fields, dwords, extra)
}

/// Encodes a valid VOPD pair.
pub fn encode_dual(x: &Instruction, y: &Instruction, target: &Target) -> Words {
    let mut bits = dual::MARK.put(dual::MARK_VALUE);
    for (half, instruction) in [x, y].into_iter().enumerate() {
        let encoder = Encoder::new(instruction, target);
        bits |= dual::OPCODE[half].put(dual_number(instruction.opcode).expect("the opcode can be paired"))
            | dual::SOURCE0[half].put(encoder.source(0))
            | dual::SOURCE1[half].put(encoder.source(encoder.info.second_source()));
    }
    let destination = |instruction: &Instruction| operand_code(instruction.defs[0], target.generation());
    bits |= dual::DESTINATION_X.put(destination(x)) | dual::DESTINATION_Y.put(destination(y) >> 1);
    Words::new(bits, 2, x.literal().or(y.literal()))
}

struct Encoder<'a> {
    instruction: &'a Instruction,
    info: &'static OpcodeInfo,
    modifiers: Modifiers,
    generation: Generation,
}

impl<'a> Encoder<'a> {
    #[inline]
    fn new(instruction: &'a Instruction, target: &Target) -> Self {
        Self {
            instruction,
            info: instruction.opcode.info(),
            modifiers: instruction.modifiers,
            generation: target.generation(),
        }
    }

    #[inline]
    fn code(&self, operand: Operand) -> u32 {
        operand_code(operand, self.generation)
    }

    /// A bit of `op_sel` as the 32-bit formats keep it, in a register's number.
    fn half(&self, bit: usize) -> u32 {
        u32::from(self.modifiers.op_sel() >> bit & 1) * HIGH_HALF
    }

    #[inline]
    fn destination(&self) -> u32 {
        self.code(self.instruction.defs[0])
    }

    /// The code of a use, or 0 for one that has no field.
    #[inline]
    fn source(&self, index: usize) -> u32 {
        if index < self.info.named_uses() { self.code(self.instruction.uses[index]) } else { 0 }
    }

    /// The first source of a DPP instruction.
    fn moved_source(&self) -> u32 {
        self.source(0) | if self.instruction.form.is_short() { self.half(0) } else { 0 }
    }

    /// The first source's field, which in some forms only says that it is in the next dword.
    #[inline]
    fn source0(&self, half: u32) -> u32 {
        match self.instruction.form {
            Form::Sdwa => SDWA,
            Form::Dpp | Form::E64Dpp => DPP,
            Form::Dpp8 | Form::E64Dpp8 if self.modifiers.fetch_inactive() => DPP8_FETCH_INACTIVE,
            Form::Dpp8 | Form::E64Dpp8 => DPP8,
            _ => self.source(0) | half,
        }
    }

    fn scalar(&self, format: Format) -> u64 {
        let immediate = u32::from(self.modifiers.immediate());
        let first = if self.info.uses().is_empty() { immediate } else { self.source(0) };
        let second = match format {
            Format::Sop1 => 0,
            _ if self.instruction.opcode == Opcode::SSetGprIdxOn => immediate,
            _ => self.source(self.info.second_source()),
        };
        sop::DESTINATION.put(self.destination()) | sop::SOURCES[0].put(first) | sop::SOURCES[1].put(second)
    }

    fn scalar_immediate(&self) -> u64 {
        let register = if self.instruction.uses[0].is_scalar() { self.source(0) } else { 0 };
        sop::DESTINATION.put(self.destination() | register) | sop::IMMEDIATE.put(self.modifiers.immediate())
    }

    fn smem(&self) -> u64 {
        let (has_address, has_register) = (!self.info.uses().is_empty(), self.instruction.uses[1].is_scalar());
        let layout = layout::memory_layout(self.generation);
        let offset_kind = match self.generation.is_rdna() {
            false => smem::HAS_CONSTANT.put(has_address) | smem::HAS_REGISTER.put(has_register),
            true if has_address && !has_register => smem::REGISTER_OFFSET.put(self.code(Operand::NULL)),
            true => 0,
        };
        offset_kind
            | smem::DESTINATION.put(self.destination() | u32::from(self.modifiers.lines()))
            | smem::BASE.put(self.source(0) >> 1)
            | smem::REGISTER_OFFSET.put(self.source(1))
            | layout.smem_offset.put(self.modifiers.offset().cast_unsigned())
            | layout.smem_cache.put(self.modifiers.cache())
            | layout.smem_scope.put(self.modifiers.scope() as u8)
    }

    fn e32(&self, format: Format) -> u64 {
        let index = self.info.second_source();
        let destination = if format == Format::Vopc { 0 } else { self.destination() | self.half(3) };
        let second = if format == Format::Vop1 { 0 } else { self.source(index) | self.half(index) };
        e32::SOURCE0.put(self.source0(self.half(0))) | e32::SOURCE1.put(second) | e32::DESTINATION.put(destination)
    }

    fn vop3_operands(&self) -> u64 {
        // RDNA's `v_cmpx` has no definition, and names exec in its place.
        let destination =
            if self.instruction.defs[0].is_none() { self.code(Operand::EXEC) } else { self.destination() };
        vop3::DESTINATION.put(destination)
            | vop3::SOURCES[0].put(self.source0(0))
            | vop3::SOURCES[1].put(self.source(1))
            | vop3::SOURCES[2].put(self.source(2))
            | vop3::NEG.put(self.modifiers.neg())
            | vop3::CLAMP.put(self.modifiers.clamp())
    }

    fn vop3(&self) -> u64 {
        let middle = match self.info.defs().len() {
            2 => vop3::CARRY.put(self.code(self.instruction.defs[1])),
            _ => vop3::ABS.put(self.modifiers.abs()) | vop3::OP_SEL.put(self.modifiers.op_sel()),
        };
        let table = if self.info.properties.contains(Properties::IMMEDIATE) { self.modifiers.immediate() } else { 0 };
        let table = vop3::TABLE[0].put(table) | vop3::TABLE[1].put(table >> 3) | vop3::TABLE[2].put(table >> 6);
        self.vop3_operands() | middle | vop3::OMOD.put(self.modifiers.omod()) | table
    }

    fn vop3p(&self) -> u64 {
        let op_sel_hi = self.modifiers.op_sel_hi() | !self.info.op_sel_hi_bits();
        self.vop3_operands()
            | vop3::NEG_HI.put(self.modifiers.neg_hi() | self.modifiers.abs())
            | vop3::PACKED_OP_SEL.put(self.modifiers.op_sel())
            | vop3::OP_SEL_HI_01.put(op_sel_hi)
            | vop3::OP_SEL_HI_2.put(op_sel_hi >> 2)
    }

    fn mfma(&self) -> u64 {
        let accumulates = |operand| matches!(operand, Operand::Agpr(_));
        self.vop3_operands()
            | vop3::CBSZ.put(self.modifiers.cbsz())
            | vop3::ABID.put(self.modifiers.abid())
            | vop3::BLGP.put(self.modifiers.blgp())
            | vop3::RESULT_ACCUMULATES.put(accumulates(self.instruction.defs[0]))
            | vop3::FACTOR_ACCUMULATES[0].put(accumulates(self.instruction.uses[0]))
            | vop3::FACTOR_ACCUMULATES[1].put(accumulates(self.instruction.uses[1]))
    }

    fn scaled_mfma(&self, opening: u32) -> Words {
        let scales = u64::from(layout::header(Format::Mfma, self.generation).with_opcode(vop3::LOAD_SCALES))
            | vop3::SOURCES[0].put(self.source(3))
            | vop3::SOURCES[1].put(self.source(4))
            | vop3::PACKED_OP_SEL.put(self.modifiers.op_sel())
            | vop3::OP_SEL_HI_01.put(self.modifiers.op_sel_hi());
        let product = u64::from(opening) | self.mfma() | vop3::ABID.put(true);
        Words { words: [scales, scales >> 32, product, product >> 32].map(|bits| bits as u32), count: 4 }
    }

    /// Whether a memory instruction moves accumulation registers. Its data is its last use.
    fn moves_accumulators(&self) -> bool {
        let data = self.instruction.uses[self.info.uses().len().saturating_sub(1)];
        matches!(self.instruction.defs[0], Operand::Agpr(_)) || matches!(data, Operand::Agpr(_))
    }

    fn ds(&self) -> u64 {
        ds::OFFSET.put(self.modifiers.offset().cast_unsigned())
            | ds::SOURCES[0].put(self.source(0))
            | ds::SOURCES[1].put(self.source(1))
            | ds::SOURCES[2].put(self.source(2))
            | ds::DESTINATION.put(self.destination())
            | layout::memory_layout(self.generation).lds_accumulates.put(self.moves_accumulators())
    }

    /// Completes `bits` with what all vector memory formats have.
    #[inline]
    fn access(&self, bits: u64, fields: &AccessLayout) -> Words {
        let layout = layout::memory_layout(self.generation);
        let address = fields.address.put(self.source(0)) | fields.offset.put(self.modifiers.offset().cast_unsigned());
        let bits = bits
            | layout::lds_bit(self.info.format, self.generation)
                .put(self.info.properties.contains(Properties::INTO_LDS))
            | fields.cache.put(self.instruction.encoded_cache())
            | layout.scope.put(self.modifiers.scope() as u8)
            | layout.vector_accumulates.put(self.moves_accumulators());
        if layout.has_third_dword {
            Words::new(bits, 2, Some(address as u32))
        } else {
            Words::new(bits | address, 2, None)
        }
    }

    fn flat(&self, opening: u32, format: Format) -> Words {
        let layout = layout::memory_layout(self.generation);
        let [address, base, ..] = self.instruction.uses;
        let base = match base {
            Operand::None if format == Format::Flat => layout.flat_base,
            Operand::None => layout.no_base,
            _ => self.code(base),
        };
        let bits = layout.flat.scalar.put(base)
            | layout.flat.data.put(self.source(2))
            | layout.flat.destination.put(self.destination())
            | layout.scratch_has_address.map_or(0, |bit| bit.put(format == Format::Scratch && !address.is_none()));
        self.access(u64::from(opening) | bits, &layout.flat)
    }

    fn mubuf(&self, opening: u32) -> Words {
        let layout = layout::memory_layout(self.generation);
        let stores = self.instruction.opcode.has(Properties::STORES);
        let bits = layout.resource.put(self.source(1) >> 2)
            | layout.buffer.scalar.put(self.source(2))
            | layout.buffer.data.put(if stores { self.code(self.instruction.uses[3]) } else { self.destination() })
            | layout.offen.put(self.modifiers.offen())
            | layout.idxen.put(self.modifiers.idxen())
            | layout.untyped.put(true);
        self.access(u64::from(opening) | bits, &layout.buffer)
    }

    fn dpp_word(&self) -> u32 {
        let modifiers = self.modifiers;
        let mut bits = dpp::SOURCE0.put(self.moved_source())
            | dpp::CONTROL.put(modifiers.dpp_control())
            | dpp::FETCH_INACTIVE.put(modifiers.fetch_inactive())
            | dpp::BOUND_CONTROL.put(modifiers.bound_control())
            | dpp::BANK_MASK.put(modifiers.bank_mask())
            | dpp::ROW_MASK.put(modifiers.row_mask());
        if self.instruction.form == Form::Dpp {
            for index in 0..2 {
                bits |= dpp::NEG[index].put(modifiers.neg() >> index) | dpp::ABS[index].put(modifiers.abs() >> index);
            }
        }
        bits as u32
    }

    fn dpp8_word(&self) -> u32 {
        (dpp::SOURCE0.put(self.moved_source()) | dpp::LANES.put(self.modifiers.dpp8_lanes())) as u32
    }

    fn sdwa_word(&self, format: Format) -> u32 {
        let modifiers = self.modifiers;
        let mut bits = sdwa::SOURCE0.put(self.source(0));
        bits |= match format {
            Format::Vopc if self.instruction.defs[0] == Operand::VCC => 0,
            Format::Vopc => sdwa::MASK.put(self.destination()) | sdwa::NAMES_MASK.put(true),
            _ => {
                sdwa::DESTINATION_SELECT.put(modifiers.dst_select() as u8)
                    | sdwa::DESTINATION_UNUSED.put(modifiers.dst_unused() as u8)
                    | sdwa::CLAMP.put(modifiers.clamp())
                    | sdwa::OMOD.put(modifiers.omod())
            }
        };
        let selects = [modifiers.src0_select(), modifiers.src1_select()];
        for (index, select) in selects.into_iter().enumerate().take(self.info.named_uses()) {
            bits |= sdwa::SELECT[index].put(select as u8)
                | sdwa::SEXT[index].put(modifiers.sext() >> index)
                | sdwa::NEG[index].put(modifiers.neg() >> index)
                | sdwa::ABS[index].put(modifiers.abs() >> index)
                | sdwa::SCALAR[index].put(!self.instruction.uses[index].is_vgpr());
        }
        bits as u32
    }
}
