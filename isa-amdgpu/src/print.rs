//! Instructions as the text that LLVM's assembler takes, with a function for each format.

use std::fmt::{self, Display, Formatter, Result};

use crate::{Cache, CacheScope, DppControl, Features, Files, Form, Format, Generation, Instruction, Modifiers, Opcode};
use crate::{OpcodeInfo, Operand, OperandInfo, Properties, SdwaSelect, Special, Target, Unit, ValueType, WaitCounts};

pub(crate) const DELAY_CAUSES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
pub(crate) const DELAY_SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
pub(crate) const SDWA_SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];

impl Instruction {
    /// The instruction as assembly. The halves of a VOPD pair go on one line, with ` :: ` between them.
    pub fn display(&self, target: &Target) -> impl Display {
        fmt::from_fn(move |f| {
            let (info, modifiers) = (self.opcode.info(), self.modifiers);
            Printer { f, instruction: self, info, modifiers, target, separator: " " }.instruction()
        })
    }
}

impl Operand {
    /// The operand as assembly, given its width and how it is read.
    pub fn display(self, dwords: u8, ty: ValueType) -> impl Display {
        fmt::from_fn(move |f| {
            let (file, first) = match self {
                Self::None => return f.write_str("off"),
                Self::Special(special) => return f.write_str(special_name(special, dwords)),
                Self::Inline(inline) => {
                    return match inline.as_integer() {
                        Some(value) => write!(f, "{value}"),
                        None if matches!(ty, ValueType::B64 | ValueType::I64 | ValueType::F64) => {
                            write!(f, "{:?}", f64::from_bits(inline.bits(ValueType::F64)))
                        }
                        None => write!(f, "{:?}", f32::from_bits(inline.bits(ValueType::F32) as u32)),
                    };
                }
                Self::Literal(bits) => return write!(f, "{bits:#x}"),
                Self::Sgpr(first) => ('s', first),
                Self::Vgpr(first) => ('v', first),
                Self::Agpr(first) => ('a', first),
            };
            match dwords {
                0 | 1 => write!(f, "{file}{first}"),
                _ => write!(f, "{file}[{first}:{}]", u32::from(first) + u32::from(dwords) - 1),
            }
        })
    }
}

pub(crate) fn special_name(special: Special, dwords: u8) -> &'static str {
    match special {
        Special::VccLo if dwords == 2 => "vcc",
        Special::VccLo => "vcc_lo",
        Special::VccHi => "vcc_hi",
        Special::ExecLo if dwords == 2 => "exec",
        Special::ExecLo => "exec_lo",
        Special::ExecHi => "exec_hi",
        Special::M0 => "m0",
        Special::Ttmp2 => "ttmp2",
        Special::Ttmp7 => "ttmp7",
        Special::Ttmp8 => "ttmp8",
        Special::Ttmp9 => "ttmp9",
        Special::FlatScratchLo => "flat_scratch_lo",
        Special::FlatScratchHi => "flat_scratch_hi",
        Special::Null => "null",
        Special::Scc => "src_scc",
        Special::SharedBase => "src_shared_base",
        Special::SharedLimit => "src_shared_limit",
        Special::PrivateBase => "src_private_base",
        Special::PrivateLimit => "src_private_limit",
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    instruction: &'a Instruction,
    info: &'static OpcodeInfo,
    modifiers: Modifiers,
    target: &'a Target,
    /// What goes before the next operand.
    separator: &'static str,
}

impl Printer<'_, '_> {
    fn instruction(&mut self) -> Result {
        self.mnemonic()?;
        match self.info.format {
            Format::Sopp => self.control(),
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => self.scalar(),
            Format::Smem => self.smem(),
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => self.vector(),
            Format::Vop3p => self.vop3p(),
            Format::Mfma => self.mfma(),
            Format::Ds => self.ds(),
            Format::Flat | Format::Global | Format::Scratch => self.flat(),
            Format::Mubuf => self.mubuf(),
        }
    }

    fn mnemonic(&mut self) -> Result {
        let (opcode, generation) = (self.instruction.opcode, self.target.generation());
        let name = opcode.spelling(Some(generation));
        let suffix = match self.instruction.form {
            Form::DualX | Form::DualY => return write!(self.f, "v_dual{}", name.trim_start_matches('v')),
            Form::Sdwa => "_sdwa",
            Form::Dpp | Form::Dpp8 => "_dpp",
            Form::E64Dpp | Form::E64Dpp8 => "_e64_dpp",
            _ if !opcode.has_both_forms(generation) => "",
            Form::E32 => "_e32",
            Form::General => "_e64",
        };
        write!(self.f, "{name}{suffix}")
    }

    fn operand(&mut self, text: impl Display) -> Result {
        let separator = std::mem::replace(&mut self.separator, ", ");
        write!(self.f, "{separator}{text}")
    }

    /// The suffix that names half of a vector register.
    fn half(&self, operand: Operand, info: &OperandInfo, op_sel_bit: usize) -> &'static str {
        let named = self.target.has(Features::REGISTER_HALVES) && operand.is_vgpr() && info.ty.is_half();
        if named { [".l", ".h"][usize::from(self.modifiers.op_sel() >> op_sel_bit & 1)] } else { "" }
    }

    fn def(&mut self, index: usize) -> Result {
        let (operand, info) = (self.instruction.defs[index], &self.info.defs[index]);
        let half = self.half(operand, info, 3);
        match operand {
            Operand::None => Ok(()),
            _ => self.operand(format_args!("{}{half}", operand.display(info.dwords(self.target.wave), info.ty))),
        }
    }

    fn source(&mut self, index: usize) -> Result {
        let (operand, info) = (self.instruction.uses[index], &self.info.uses[index]);
        let text = operand.display(self.instruction.use_dwords(index, self.target.wave), info.ty);
        let half = self.half(operand, info, index);
        let lists_signs = matches!(self.info.format, Format::Vop3p | Format::Mfma) && !self.is_mixed();
        let set = |bits: u8| !lists_signs && bits >> index & 1 != 0;
        // Left to itself, the assembler would make such a literal inline.
        let forced = matches!(operand, Operand::Literal(bits) if could_be_inline(bits, info));
        // It takes `neg` and `abs` on an f64 literal only if that is written as a number with a point.
        let signed = info.ty == ValueType::F64
            && matches!(operand, Operand::Literal(_))
            && set(self.modifiers.neg() | self.modifiers.abs());
        let signed_double = operand.constant_bits(info.ty).filter(|_| signed).map(f64::from_bits);
        let wrappers = [
            (self.instruction.form == Form::Sdwa && set(self.modifiers.sext()), "sext(", ")"),
            (set(self.modifiers.neg()) && operand.is_constant(), "neg(", ")"),
            (set(self.modifiers.neg()) && !operand.is_constant(), "-", ""),
            (set(self.modifiers.abs()), "|", "|"),
            (forced, "lit(", ")"),
        ];
        self.operand(fmt::from_fn(|f| {
            let used = || wrappers.iter().filter(|wrapper| wrapper.0);
            used().try_for_each(|wrapper| f.write_str(wrapper.1))?;
            match signed_double {
                Some(value) => write!(f, "{value:.17e}")?,
                None => write!(f, "{text}{half}")?,
            }
            used().rev().try_for_each(|wrapper| f.write_str(wrapper.2))
        }))
    }

    fn is_mixed(&self) -> bool {
        self.instruction.opcode.has(Properties::MIXED)
    }

    /// The definitions, then the uses that are not tied.
    fn operands(&mut self) -> Result {
        // A swap names each register once, and VOPD leaves VCC out.
        let swaps = self.info.format == Format::Vop1;
        let dual = matches!(self.instruction.form, Form::DualX | Form::DualY);
        let count = |all: usize| if swaps { all.min(1) } else { all };
        (0..count(self.info.defs().len())).try_for_each(|index| self.def(index))?;
        let uses = self.info.uses;
        let mut named = (0..count(self.info.named_uses())).filter(|&index| !dual || uses[index].ty != ValueType::Mask);
        named.try_for_each(|index| self.source(index))
    }

    fn flag(&mut self, name: &str, set: bool) -> Result {
        if set { write!(self.f, " {name}") } else { Ok(()) }
    }

    fn number(&mut self, name: &str, value: impl Into<i32>) -> Result {
        match value.into() {
            0 => Ok(()),
            value => write!(self.f, " {name}:{value}"),
        }
    }

    /// `count` fields of `width` bits each, as in `op_sel:[1,0]`.
    fn list(&mut self, name: &str, bits: u32, count: usize, width: usize) -> Result {
        write!(self.f, " {name}:")?;
        for index in 0..count {
            write!(self.f, "{}{}", if index == 0 { '[' } else { ',' }, bits >> (index * width) & ((1 << width) - 1))?;
        }
        self.f.write_str("]")
    }

    fn source_bits(&mut self, name: &str, bits: u8, usual: u8) -> Result {
        if bits == usual { Ok(()) } else { self.list(name, bits.into(), self.info.named_uses().min(3), 1) }
    }

    fn control(&mut self) -> Result {
        let immediate = self.modifiers.immediate();
        match self.instruction.opcode {
            Opcode::SWaitcnt => self.wait_counts(),
            Opcode::SDelayAlu => self.delay(),
            Opcode::SBarrierWait => self.operand(immediate.cast_signed()),
            Opcode::SWaitcntDepctr | Opcode::SWaitLoadcntDscnt | Opcode::SWaitStorecntDscnt => {
                self.operand(format_args!("{immediate:#x}"))
            }
            opcode if opcode.has(Properties::IMMEDIATE) => self.operand(immediate),
            _ => Ok(()),
        }
    }

    fn wait_counts(&mut self) -> Result {
        let (bits, target) = (self.modifiers.immediate(), self.target);
        let (counts, none) = (WaitCounts::decode(bits, target), WaitCounts::none(target));
        if counts == none || counts.encode(target) != bits {
            return self.operand(format_args!("{bits:#x}"));
        }
        let counters = [("vm", counts.vm, none.vm), ("exp", counts.exp, none.exp), ("lgkm", counts.lgkm, none.lgkm)];
        let mut waited = counters.into_iter().filter(|(_, count, most)| count != most);
        waited.try_for_each(|(name, count, _)| write!(self.f, " {name}cnt({count})"))
    }

    fn delay(&mut self) -> Result {
        let bits = usize::from(self.modifiers.immediate());
        match (DELAY_CAUSES.get(bits & 15), DELAY_SKIPS.get(bits >> 4 & 7), DELAY_CAUSES.get(bits >> 7)) {
            (Some(first), ..) if bits < 16 => write!(self.f, " instid0({first})"),
            (Some(first), Some(skip), Some(second)) => {
                write!(self.f, " instid0({first}) | instskip({skip}) | instid1({second})")
            }
            _ => write!(self.f, " {bits:#x}"),
        }
    }

    fn scalar(&mut self) -> Result {
        let (opcode, immediate) = (self.instruction.opcode, self.modifiers.immediate());
        if matches!(opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32) {
            self.operand(format_args!("{immediate:#x}"))?;
            return self.operands();
        }
        self.operands()?;
        if opcode.has(Properties::IMMEDIATE) { self.operand(format_args!("{immediate:#x}")) } else { Ok(()) }
    }

    fn smem(&mut self) -> Result {
        self.def(0)?;
        if self.info.uses().is_empty() {
            return Ok(());
        }
        self.source(0)?;
        let offset = self.modifiers.offset();
        let text = format_args!("{}{:#x}", if offset < 0 { "-" } else { "" }, offset.unsigned_abs());
        if self.instruction.opcode.prefetches() {
            let count = Some(self.instruction.uses[1]).filter(|count| !count.is_none()).unwrap_or(Operand::NULL);
            self.operand(format_args!("{text}, {}, {}", count.display(1, ValueType::B32), self.modifiers.lines()))?;
        } else if self.instruction.uses[1].is_none() {
            self.operand(text)?;
        } else {
            self.source(1)?;
            write!(self.f, " offset:{text}")?;
        }
        self.cache()
    }

    fn vector(&mut self) -> Result {
        self.operands()?;
        if self.instruction.opcode.has(Properties::IMMEDIATE) {
            write!(self.f, " bitop3:{:#x}", self.modifiers.immediate())?;
        }
        match (self.instruction.opcode.byte_select(), self.modifiers.op_sel()) {
            // A source's two bits lie in reverse.
            (Some(0), bits) => self.number("byte_sel", bits >> 1 | (bits & 1) << 1),
            (Some(first), bits) => self.number("byte_sel", bits >> first),
            (None, _) => self.op_sel(),
        }?;
        self.flag("clamp", self.modifiers.clamp())?;
        self.f.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(self.modifiers.omod())])?;
        if self.instruction.form == Form::Sdwa { self.sdwa() } else { self.dpp() }
    }

    /// VOP3's `op_sel`, unless the registers' suffixes have said it all. The destination's bit follows the sources'.
    fn op_sel(&mut self) -> Result {
        let (bits, instruction) = (self.modifiers.op_sel(), self.instruction);
        let unnamed = |bit: usize| match bit {
            3 => self.half(instruction.defs[0], &self.info.defs[0], bit).is_empty(),
            _ => self.half(instruction.uses[bit], &self.info.uses[bit], bit).is_empty(),
        };
        if !(0..4).any(|bit| bits >> bit & 1 != 0 && unnamed(bit)) {
            return Ok(());
        }
        let Some(sources) = op_sel_sources(instruction.opcode) else { return self.list("op_sel", bits.into(), 2, 1) };
        let bits = tied_half(instruction, self.target).map_or(bits, |index| bits | bits >> 3 << index);
        self.list("op_sel", (bits & 7 | bits >> 3 << sources).into(), sources + 1, 1)
    }

    fn sdwa(&mut self) -> Result {
        let name = |select: SdwaSelect| SDWA_SELECTS[select as usize];
        if self.instruction.opcode.selects_destination() {
            let unused = ["PAD", "SEXT", "PRESERVE"][self.modifiers.dst_unused() as usize];
            write!(self.f, " dst_sel:{} dst_unused:UNUSED_{unused}", name(self.modifiers.dst_select()))?;
        }
        write!(self.f, " src0_sel:{}", name(self.modifiers.src0_select()))?;
        if self.info.named_uses() > 1 {
            write!(self.f, " src1_sel:{}", name(self.modifiers.src1_select()))
        } else {
            Ok(())
        }
    }

    fn dpp(&mut self) -> Result {
        let modifiers = self.modifiers;
        match self.instruction.form {
            Form::Dpp8 | Form::E64Dpp8 => self.list("dpp8", modifiers.dpp8_lanes(), 8, 3)?,
            Form::Dpp | Form::E64Dpp => {
                self.dpp_control()?;
                write!(self.f, " row_mask:{:#x} bank_mask:{:#x}", modifiers.row_mask(), modifiers.bank_mask())?;
                self.flag("bound_ctrl:1", modifiers.bound_control())?;
            }
            _ => return Ok(()),
        }
        self.flag("fi:1", modifiers.fetch_inactive())
    }

    fn dpp_control(&mut self) -> Result {
        let bits = self.modifiers.dpp_control();
        let (name, amount) = match DppControl::from_bits(bits) {
            None => return write!(self.f, " dpp_ctrl:{bits:#x}"),
            Some(DppControl::QuadPermute(lanes)) => return self.list("quad_perm", lanes.into(), 4, 2),
            Some(DppControl::RowMirror) => return self.flag("row_mirror", true),
            Some(DppControl::RowHalfMirror) => return self.flag("row_half_mirror", true),
            Some(DppControl::RowShiftLeft(lanes)) => ("row_shl", lanes),
            Some(DppControl::RowShiftRight(lanes)) => ("row_shr", lanes),
            Some(DppControl::RowRotateRight(lanes)) => ("row_ror", lanes),
            Some(DppControl::WaveShiftLeft) => ("wave_shl", 1),
            Some(DppControl::WaveRotateLeft) => ("wave_rol", 1),
            Some(DppControl::WaveShiftRight) => ("wave_shr", 1),
            Some(DppControl::WaveRotateRight) => ("wave_ror", 1),
            Some(DppControl::RowBroadcast15) => ("row_bcast", 15),
            Some(DppControl::RowBroadcast31) => ("row_bcast", 31),
            Some(DppControl::RowShare(lane)) if !self.target.generation().is_rdna() => ("row_newbcast", lane),
            Some(DppControl::RowShare(lane)) => ("row_share", lane),
            Some(DppControl::RowXorMask(mask)) => ("row_xmask", mask),
        };
        write!(self.f, " {name}:{amount}")
    }

    fn vop3p(&mut self) -> Result {
        self.operands()?;
        let (modifiers, meaningful) = (self.modifiers, self.info.op_sel_hi_bits());
        match self.instruction.opcode.has_index_key() {
            true => self.number("index_key", modifiers.op_sel()),
            false => self.source_bits("op_sel", modifiers.op_sel(), 0),
        }?;
        self.source_bits(
            "op_sel_hi",
            modifiers.op_sel_hi() & meaningful,
            if self.is_mixed() { 0 } else { meaningful },
        )?;
        if !self.is_mixed() {
            self.source_bits("neg_lo", modifiers.neg(), 0)?;
            self.source_bits("neg_hi", modifiers.neg_hi(), 0)?;
        }
        self.flag("clamp", modifiers.clamp())?;
        self.dpp()
    }

    fn mfma(&mut self) -> Result {
        self.operands()?;
        if self.info.has_scales() {
            self.source_bits("op_sel", self.modifiers.op_sel(), 0)?;
            self.list("op_sel_hi", self.modifiers.op_sel_hi().into(), 3, 1)?;
        }
        self.number("cbsz", self.modifiers.cbsz())?;
        self.number("abid", self.modifiers.abid())?;
        self.number("blgp", self.modifiers.blgp())?;
        self.source_bits("neg", self.modifiers.neg(), 0)
    }

    fn ds(&mut self) -> Result {
        self.operands()?;
        if !self.instruction.opcode.has(Properties::TWO_OFFSETS) {
            return self.number("offset", self.modifiers.offset());
        }
        self.number("offset0", self.modifiers.offset0())?;
        self.number("offset1", self.modifiers.offset1())
    }

    fn flat(&mut self) -> Result {
        if self.info.uses().is_empty() {
            return self.cache();
        }
        self.def(0)?;
        self.source(0)?;
        if self.instruction.opcode.has(Properties::STORES) {
            self.source(2)?;
        }
        if self.info.format != Format::Flat {
            self.source(1)?;
        }
        self.number("offset", self.modifiers.offset())?;
        self.cache()
    }

    fn mubuf(&mut self) -> Result {
        if !self.info.uses().is_empty() {
            if self.instruction.opcode.has(Properties::STORES) { self.source(3) } else { self.def(0) }?;
            (0..3).try_for_each(|index| self.source(index))?;
            self.flag("idxen", self.modifiers.idxen())?;
            self.flag("offen", self.modifiers.offen())?;
            self.number("offset", self.modifiers.offset())?;
        }
        self.cache()
    }

    fn cache(&mut self) -> Result {
        let Some(names) = cache_names(self.target, self.info.unit) else { return self.hint_and_scope() };
        let cache = self.instruction.encoded_cache();
        let mut bits = names.into_iter().zip([Cache::GLC, Cache::SLC, Cache::DLC]);
        bits.try_for_each(|(name, bit)| self.flag(name, cache.contains(bit)))?;
        self.flag("lds", self.instruction.opcode.shares_number(self.target.generation()))
    }

    fn hint_and_scope(&mut self) -> Result {
        let (hint, scope) = (self.instruction.encoded_cache().bits(), self.modifiers.scope());
        if hint != 0 {
            let (kind, names) = temporal_hints(self.instruction.opcode, scope);
            write!(self.f, " th:TH_{kind}_{}", names[usize::from(hint)].unwrap_or("RESERVED"))?;
        }
        if scope == CacheScope::Unit { Ok(()) } else { write!(self.f, " scope:{}", SCOPES[scope as usize]) }
    }
}

pub(crate) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

/// The kind of gfx12's access, and the name of each temporal hint that it can have (RDNA4 4.1.1).
pub(crate) fn temporal_hints(opcode: Opcode, scope: CacheScope) -> (&'static str, [Option<&'static str>; 8]) {
    let third = |name| if scope == CacheScope::System { "BYPASS" } else { name };
    let both = if scope == CacheScope::System { "" } else { "NT_RETURN" };
    let (kind, names) = if opcode.has(Properties::ATOMIC) {
        ("ATOMIC", ["RT", "RETURN", "NT", both, "CASCADE_RT", "", "CASCADE_NT", ""])
    } else if opcode.has(Properties::STORES) {
        ("STORE", ["RT", "NT", "HT", third("WB"), "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
    } else {
        ("LOAD", ["RT", "NT", "HT", third("LU"), "NT_RT", "RT_NT", "NT_HT", ""])
    };
    (kind, names.map(|name| (!name.is_empty()).then_some(name)))
}

/// How many entries of VOP3's `op_sel` come before the destination's. `None` if it holds two controls instead.
pub(crate) fn op_sel_sources(opcode: Opcode) -> Option<usize> {
    match opcode {
        _ if opcode.permutes_rows() => None,
        // The choice of a byte of the result also takes the third source's bit.
        _ if opcode.info().selects & 0b100 != 0 => Some(3),
        _ if opcode.info().selects != 0 => Some(opcode.info().named_uses()),
        _ => Some(opcode.info().uses().len()),
    }
}

/// The use that is the destination's half again, and so repeats its entry in `op_sel`.
pub(crate) fn tied_half(instruction: &Instruction, target: &Target) -> Option<usize> {
    let (info, sources) = (instruction.opcode.info(), op_sel_sources(instruction.opcode)?);
    let is_half = |index: usize| instruction.uses[index].is_vgpr() && info.uses[index].ty.is_half();
    info.tied_use().filter(|&index| index < sources && target.has(Features::REGISTER_HALVES) && is_half(index))
}

/// `None` where a temporal hint and a scope take the bits' place.
pub(crate) fn cache_names(target: &Target, unit: Unit) -> Option<[&'static str; 3]> {
    match (target.generation(), unit) {
        (Generation::Gfx942, Unit::VectorMemory) => Some(["sc0", "nt", "sc1"]),
        (Generation::Gfx90a | Generation::Gfx942 | Generation::Gfx11, _) => Some(["glc", "slc", "dlc"]),
        (Generation::Gfx12, _) => None,
    }
}

/// Whether the assembler finds an inline constant for this literal, read either as its own bits or as its value.
fn could_be_inline(bits: u32, info: &OperandInfo) -> bool {
    let value = Operand::Literal(bits).constant_bits(info.ty);
    info.files != Files::LITERAL
        && [Some(bits.into()), value].into_iter().flatten().any(|reading| crate::is_inline(reading, info.ty))
}
