//! One machine instruction.

use crate::{Cache, Format, Generation, Modifiers, Opcode, Operand, Properties, Target, Unit, WaveSize};

/// Which encoding of its opcode an instruction takes. Only vector arithmetic has a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// The only encoding, or VOP3 for an opcode that has both.
    #[default]
    General,
    /// VOP1, VOP2 or VOPC.
    E32,
    /// CDNA's sub-dword addressing.
    Sdwa,
    /// DPP16 on the 32-bit encoding. Lanes that it switches off keep the destination's old value.
    Dpp,
    /// DPP8 on the 32-bit encoding (RDNA).
    Dpp8,
    /// DPP16 on VOP3 or VOP3P (RDNA).
    E64Dpp,
    /// DPP8 on VOP3 or VOP3P (RDNA).
    E64Dpp8,
    /// The first half of a VOPD pair (RDNA). Both halves read their uses before either writes.
    DualX,
    /// The second half of a VOPD pair.
    DualY,
}

impl Form {
    /// Whether the form builds on a 32-bit format.
    #[inline]
    pub fn is_short(self) -> bool {
        !matches!(self, Self::General | Self::E64Dpp | Self::E64Dpp8)
    }

    #[inline]
    pub fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp | Self::Dpp8 | Self::E64Dpp | Self::E64Dpp8)
    }
}

/// A fully physical instruction.
///
/// Operands are in the order of the opcode's row in every form. Masks are named even where the form implies VCC, and a
/// tied use repeats the first definition. Places beyond the row's hold [`Operand::None`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    pub form: Form,
    pub defs: [Operand; 2],
    pub uses: [Operand; 5],
    pub modifiers: Modifiers,
}

impl Instruction {
    /// An instruction in the general form with no modifiers. A tied use that is left out is filled in.
    #[inline]
    pub fn new(opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> Self {
        let at = |operands: &[Operand], index| operands.get(index).copied().unwrap_or(Operand::None);
        let mut instruction = Self {
            opcode,
            form: Form::General,
            defs: std::array::from_fn(|index| at(defs, index)),
            uses: std::array::from_fn(|index| at(uses, index)),
            modifiers: Modifiers::NONE,
        };
        if opcode.info().tied_use() == Some(uses.len()) {
            instruction.uses[uses.len()] = instruction.defs[0];
        }
        instruction
    }

    /// A SOPP instruction.
    #[inline]
    pub fn control(opcode: Opcode, immediate: u16) -> Self {
        Self::new(opcode, &[], &[]).with_modifiers(Modifiers::NONE.with_immediate(immediate))
    }

    #[inline]
    #[must_use]
    pub fn with_modifiers(self, modifiers: Modifiers) -> Self {
        Self { modifiers, ..self }
    }

    #[inline]
    #[must_use]
    pub fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// The format in which this form of the opcode is encoded. For half of a pair, that of its 32-bit form.
    #[inline]
    pub(crate) fn format(&self, generation: Generation) -> Format {
        let shortest = self.opcode.encoding(generation).map_or(self.opcode.info().format, |encoding| encoding.format);
        if !self.form.is_short() && self.opcode.has_both_forms(generation) { Format::Vop3 } else { shortest }
    }

    /// The size in dwords of an instruction that is not half of a pair.
    #[inline]
    pub fn dwords(&self, target: &Target) -> u8 {
        let format = self.format(target.generation());
        let is_long = target.generation() == Generation::Gfx12 && format.unit() == Unit::VectorMemory;
        let extra = is_long || self.form == Form::Sdwa || self.form.is_dpp() || self.literal().is_some();
        format.dwords() + u8::from(extra) + 2 * u8::from(self.opcode.info().has_scales())
    }

    /// The cache bits, with the one that makes an atomic return its value.
    #[inline]
    pub(crate) fn encoded_cache(&self) -> Cache {
        let returns = self.opcode.has(Properties::ATOMIC) && !self.defs[0].is_none();
        if returns { self.modifiers.cache() | Cache::GLC } else { self.modifiers.cache() }
    }

    #[inline]
    pub fn def_dwords(&self, index: usize, wave: WaveSize) -> u8 {
        self.opcode.info().defs[index].dwords(wave)
    }

    /// The width of a use. A global address is one dword beside a scalar base, and a buffer's is two with index and
    /// offset. A factor of an MFMA that names its formats has as many dwords as an element has bits.
    #[inline]
    pub fn use_dwords(&self, index: usize, wave: WaveSize) -> u8 {
        let info = self.opcode.info();
        match info.format {
            Format::Global if index == 0 && !self.uses[1].is_none() => 1,
            Format::Mubuf if index == 0 && self.modifiers.offen() && self.modifiers.idxen() => 2,
            Format::Mfma if index < 2 && self.opcode.has(Properties::NAMES_FORMATS) => {
                match [self.modifiers.cbsz(), self.modifiers.blgp()][index] {
                    0 | 1 => 8,
                    2 | 3 => 6,
                    _ => 4,
                }
            }
            _ => info.uses[index].dwords(wave),
        }
    }

    /// The literal that follows the instruction, if a use is one.
    #[inline]
    pub fn literal(&self) -> Option<u32> {
        self.uses.iter().find_map(|&operand| if let Operand::Literal(bits) = operand { Some(bits) } else { None })
    }
}
