//! The shape and types of a matrix instruction, read from its mnemonic.

use gpuc_isa_amdgpu::{Errata, Modifiers, Opcode, Target, WaveSize};

use crate::alu::Format;
use crate::alu::float::Float;

/// Each of `blocks` products adds a `size` x `depth` times `depth` x `size` matrix to a `size` x `size` one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    pub factors: [Format; 2],
    pub result: Format,
    /// The first factor holds two of each four elements.
    pub is_sparse: bool,
    pub is_wmma: bool,
    /// `cbsz` and `blgp` give the factors' formats, and broadcast nothing.
    pub names_formats: bool,
    /// Denormal factors of 16 bits count as zero.
    pub flushes: bool,
    /// RDNA3's layout, in which each row of 16 lanes has its own copy of the factors.
    pub is_replicated: bool,
    /// The factors are `f32` values of which only ten fraction bits count.
    pub is_reduced: bool,
}

impl Shape {
    /// Reads a name such as `v_mfma_f32_32x32x4_2b_f16`.
    pub(super) fn parse(opcode: Opcode) -> Option<Self> {
        let words: Vec<_> = opcode.info().name().split('_').filter(|&word| word != "scale").collect();
        let &[_, family, result, dimensions, ref rest @ ..] = words.as_slice() else { return None };
        let mut dimensions = dimensions.split('x').map(|number| number.parse().ok());
        let blocks = rest.first()?.strip_suffix('b').and_then(|count| count.parse().ok());
        let types = &rest[usize::from(blocks.is_some())..];
        let names_formats = types == ["f8f6f4"];
        let types: &[&str] = if names_formats { &["fp8"] } else { types };
        let (size, depth) = (dimensions.next()??, dimensions.next_back()??);
        let factors = [Format::parse(types.first()?)?, Format::parse(types.last()?)?];
        let factor_bits = 32 * usize::from(opcode.info().uses()[0].dwords(WaveSize::Wave32));
        Some(Self {
            size,
            depth,
            blocks: blocks.unwrap_or(1),
            factors,
            result: Format::parse(result)?,
            is_sparse: matches!(family, "smfmac" | "swmmac"),
            is_wmma: matches!(family, "wmma" | "swmmac"),
            names_formats,
            flushes: false,
            is_replicated: family == "wmma" && factor_bits == depth * factors[0].width() as usize,
            is_reduced: types == ["xf32"],
        })
    }

    pub(super) fn on(self, target: &Target, modifiers: Modifiers) -> Self {
        let named = |code: u8| {
            Format::Float([Float::Fp8, Float::Bf8, Float::E2m3, Float::E3m2, Float::E2m1][usize::from(code)])
        };
        let factors = if self.names_formats { [modifiers.cbsz(), modifiers.blgp()].map(named) } else { self.factors };
        let flushes = target.processor.suffers(Errata::FLUSHED_MFMA_FACTORS) && factors[0].width() == 16;
        Self { factors: factors.map(|factor| factor.on(target)), flushes, ..self }
    }
}
