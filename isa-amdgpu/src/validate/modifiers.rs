//! Which modifiers an instruction takes. Each function gives a `Modifiers` with every bit set that may be.

use super::{Checker, Verdict, Violation, require};
use crate::{
    Cache, CacheScope, DppControl, Features, Files, Form, Format, Generation, Modifiers, Opcode, OperandInfo,
    Properties,
};
use crate::{SdwaSelect, SdwaUnused, ValueType};

impl Checker<'_> {
    /// One bit for each named use that passes the test.
    fn uses_where(&self, test: impl Fn(usize, &OperandInfo) -> bool) -> u8 {
        let named = self.info.uses[..self.info.named_uses()].iter().enumerate();
        named.map(|(index, info)| u8::from(test(index, info)) << index).sum()
    }

    /// Gives every modifier bit that may be set.
    pub(super) fn vector_modifiers(&self) -> Result<Modifiers, Violation> {
        let (opcode, form) = (self.instruction.opcode, self.instruction.form);
        let floats = self.uses_where(|_, info| info.ty.is_float());
        let signs = Modifiers::NONE.with_neg(floats).with_abs(floats);
        let results = |modifiers: Modifiers| {
            modifiers.with_clamp(opcode.has(Properties::CLAMPS)).with_omod(3 * u8::from(opcode.has(Properties::SCALES)))
        };
        let allowed = match self.format {
            Format::Mfma if opcode.has(Properties::DOUBLE_MATRIX) => Modifiers::NONE
                .with_cbsz(7)
                .with_abid(15)
                .with_neg(7 * u8::from(self.target.has(Features::NEGATED_F64_MFMA))),
            Format::Mfma if self.info.tied_use().is_some() => Modifiers::NONE.with_cbsz(7).with_abid(15),
            Format::Mfma if opcode.has(Properties::NAMES_FORMATS) => self.format_modifiers()?,
            Format::Mfma => Modifiers::NONE.with_cbsz(7).with_abid(15).with_blgp(7),
            Format::Vop3p if opcode.has(Properties::MIXED) => results(signs).with_op_sel(7).with_op_sel_hi(7),
            Format::Vop3p => results(self.packed_modifiers()),
            Format::Vop3 if self.info.defs().len() == 2 => results(signs).with_abs(0),
            Format::Vop3 if opcode.has(Properties::IMMEDIATE) => {
                signs.with_op_sel(self.op_sel_bits()).with_immediate(0xff)
            }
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

    /// There are five formats, and the opcode must be the one for them.
    fn format_modifiers(&self) -> Result<Modifiers, Violation> {
        let (opcode, modifiers, has_scales) =
            (self.instruction.opcode, self.instruction.modifiers, self.info.has_scales());
        let is_known = modifiers.cbsz().max(modifiers.blgp()) < 5;
        require(is_known && opcode.for_formats(modifiers, has_scales) == opcode, Violation::Modifier)?;
        let bytes = 0b11 * u8::from(has_scales);
        Ok(Modifiers::NONE.with_cbsz(7).with_blgp(7).with_op_sel(bytes).with_op_sel_hi(bytes))
    }

    fn op_sel_bits(&self) -> u8 {
        let opcode = self.instruction.opcode;
        if opcode.permutes_rows() {
            0b11
        } else if let Some(first) = opcode.byte_select() {
            if self.format.is_e32() { 0 } else { 0b11 << first }
        } else if self.info.defs[0].files == Files::SCALAR && self.info.defs[0].ty != ValueType::Mask {
            0
        } else if self.target.has(Features::REGISTER_HALVES) {
            let selects_scalars = !self.format.is_e32() && opcode != Opcode::VCndmaskB16;
            let named = |index: usize| selects_scalars || self.instruction.uses[index].is_vgpr();
            self.uses_where(|index, info| info.ty.is_half() && named(index))
                | u8::from(self.info.defs[0].ty.is_half()) << 3
        } else {
            match self.info.selects {
                0 if opcode.has(Properties::OP_SEL) => self.uses_where(|_, _| true) | 0b1000,
                selects => selects,
            }
        }
    }

    fn packed_modifiers(&self) -> Modifiers {
        let (opcode, all) = (self.instruction.opcode, self.uses_where(|_, _| true));
        // The encoder sets the bits of `op_sel_hi` that mean nothing, whatever they are here.
        let allowed = Modifiers::NONE.with_op_sel_hi(7);
        match self.info.uses[0].ty {
            _ if opcode.has_index_key() => {
                // Each element of the first factor has an index of two bits.
                let (name, dwords) = (self.info.name(), self.info.uses[0].dwords(self.target.wave));
                let per_dword = if name.ends_with('4') {
                    8
                } else if name.ends_with('8') {
                    4
                } else {
                    2
                };
                let allowed = allowed.with_op_sel(16 / (per_dword * dwords) - 1);
                match per_dword {
                    2 => allowed.with_neg(0b11).with_neg_hi(0b11),
                    _ => allowed.with_neg(0b11 * u8::from(name.contains("_iu"))),
                }
            }
            _ if self.info.name().contains("_iu") => allowed.with_neg(0b11),
            // RDNA4 7.12: only floats of 16 bits, and the addend, take signs.
            _ if opcode.has(Properties::MATRIX) && self.target.generation() == Generation::Gfx12 => {
                let signed = if self.info.name().ends_with('8') { 0b100 } else { all };
                allowed.with_neg(signed).with_neg_hi(signed)
            }
            _ if opcode.has(Properties::MATRIX) => {
                let halves = self.info.defs[0].ty != ValueType::F32;
                allowed.with_neg(all).with_neg_hi(all).with_op_sel(u8::from(halves) << 2)
            }
            ValueType::B32 if self.info.defs[0].ty == ValueType::F32 => allowed.with_neg(0b100).with_neg_hi(0b100),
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
        let control = control.filter(|control| control.exists_on(self.target.processor)).ok_or(Violation::Modifier)?;
        require(!self.info.has_wide_operand() || matches!(control, DppControl::RowShare(_)), Violation::Modifier)
    }

    /// Checks the offset, and gives every modifier bit that may be set.
    pub(super) fn memory_modifiers(&self) -> Result<Modifiers, Violation> {
        let (ranges, generation) = (&self.target.processor.offsets, self.target.generation());
        let (opcode, modifiers) = (self.instruction.opcode, self.instruction.modifiers);
        let mut cache = match (self.format, generation) {
            (Format::Ds, _) => Cache::empty(),
            (Format::Smem, Generation::Gfx90a | Generation::Gfx942) => Cache::GLC,
            (Format::Smem, Generation::Gfx11) => Cache::GLC | Cache::DLC,
            (Format::Smem, Generation::Gfx12) | (_, Generation::Gfx90a) => Cache::GLC | Cache::SLC,
            _ => Cache::all(),
        };
        cache.set(Cache::GLC, cache.contains(Cache::GLC) && !opcode.has(Properties::ATOMIC));
        let mut allowed = Modifiers::NONE;
        if opcode.prefetches() {
            (allowed, cache) = (allowed.with_lines(31), Cache::empty());
        } else if generation == Generation::Gfx12 && self.format != Format::Ds {
            let hints = crate::print::temporal_hints(opcode, modifiers.scope()).1;
            require(hints[usize::from(self.instruction.encoded_cache().bits())].is_some(), Violation::Modifier)?;
            allowed = allowed.with_scope(CacheScope::System);
        }
        let range = match self.format {
            Format::Ds => &ranges.lds,
            Format::Smem if self.info.uses().is_empty() => return Ok(Modifiers::NONE),
            _ if self.info.uses().is_empty() => {
                let scoped = generation == Generation::Gfx942;
                return Ok(allowed.with_cache(if scoped { Cache::SC0 | Cache::SC1 } else { Cache::empty() }));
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
        Ok(allowed.with_offset(-1).with_cache(cache).with_offen(buffer).with_idxen(buffer))
    }
}
