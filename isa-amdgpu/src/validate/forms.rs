//! Which forms an opcode has on a processor, and the limits that differ between opcodes.

use crate::binary::dual_number;
use crate::{Errata, Features, Files, Form, Format, Opcode, OperandInfo, Properties, Target, Unit, WaveSize};

impl Opcode {
    /// How many different scalar registers and literals the vector instruction can read, VCC included.
    #[inline]
    pub fn constant_bus_limit(self, target: &Target) -> u32 {
        let shifts_64 = matches!(self, Self::VLshlrevB64 | Self::VLshrrevB64 | Self::VAshrrevI64);
        if shifts_64 { 1 } else { target.processor.constant_bus_limit }
    }

    /// [`Properties::EARLY_CLOBBER`], or the same rule by an erratum.
    #[inline]
    pub fn clobbers_early(self, target: &Target) -> bool {
        let erratum =
            matches!(self, Self::VMadU64U32 | Self::VMadI64I32) && target.processor.suffers(Errata::MAD64_OVERLAP);
        erratum || self.has(Properties::EARLY_CLOBBER)
    }

    pub(super) fn is_float_dot_of_bytes(self) -> bool {
        self.info().name().starts_with("v_dot4_f32")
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
            info.unit == Unit::VectorAlu
                && !self.has(Properties::IGNORES_EXEC)
                && !info.uses().is_empty()
                && info.uses().iter().all(ordinary)
        };
        let narrow = || plain() && !info.has_wide_operand();
        match form {
            Form::General => true,
            Form::E32 => short,
            Form::Sdwa => {
                let widens_fp8 = matches!(self, Self::VCvtPkF32Fp8 | Self::VCvtPkF32Bf8);
                target.has(Features::SDWA) && short && (narrow() || widens_fp8) && info.tied_use().is_none()
            }
            Form::Dpp if !generation.is_rdna() => short && plain() && encoding.format != Format::Vopc,
            Form::Dpp | Form::Dpp8 => target.has(Features::DPP8) && short && narrow() && !WITHOUT_DPP.contains(&self),
            Form::E64Dpp | Form::E64Dpp8 => {
                let packed = info.format == Format::Vop3p
                    && !self.has(Properties::MIXED)
                    && self != Self::VDot2F32F16
                    && !self.is_float_dot_of_bytes();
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

/// The opcodes with 32-bit operands to which RDNA does not apply DPP.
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
