//! What a conversion with a scale or with stochastic rounding does, read from its mnemonic.

use gpuc_isa_amdgpu::Opcode;

use super::split_types;
use crate::alu::float::Float;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    pub from: Float,
    pub to: Float,
    pub count: usize,
    /// Two sources give the elements in turn. The random bits follow them, and then the scale.
    pub sources: usize,
    pub is_stochastic: bool,
    pub is_scaled: bool,
}

impl Conversion {
    pub(super) fn parse(opcode: Opcode) -> Option<Self> {
        let (stem, types) = split_types(opcode.info().name().strip_prefix("v_cvt_")?);
        let has = |word| stem.split('_').any(|found| found == word);
        let float = |index: usize| match types.get(index)?.float()? {
            Float::Fp8 => Some(Float::E4m3),
            Float::Bf8 => Some(Float::E5m2),
            other => Some(other),
        };
        let (to, from, is_stochastic, is_scaled) = (float(0)?, float(1)?, has("sr"), has("scalef32"));
        let count = if has("pk32") || has("2xpk16") { 32 } else { 1 + usize::from(has("pk")) };
        let named = opcode.info().tied_use().unwrap_or(opcode.info().uses().len());
        (is_scaled || is_stochastic && to.width() == 16).then(|| {
            let sources = named - usize::from(is_stochastic) - usize::from(is_scaled);
            Self { from, to, count, sources, is_stochastic, is_scaled }
        })
    }
}
