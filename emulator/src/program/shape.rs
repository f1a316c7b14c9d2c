//! The shape and types of a matrix instruction, read from its mnemonic.

use crate::alu::Format;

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
    /// RDNA's layout, in which each row of 16 lanes has its own copy of the factors.
    pub is_replicated: bool,
    /// The factors are `f32` values of which only ten fraction bits count.
    pub is_reduced: bool,
}

impl Shape {
    /// Reads a name such as `v_mfma_f32_32x32x4_2b_f16`.
    pub(super) fn parse(mnemonic: &str) -> Option<Self> {
        let words: Vec<_> = mnemonic.split('_').collect();
        let &[_, family, result, dimensions, ref rest @ ..] = words.as_slice() else { return None };
        let mut dimensions = dimensions.split('x').map(|number| number.parse().ok());
        let blocks = rest.first()?.strip_suffix('b').and_then(|count| count.parse().ok());
        let types = &rest[usize::from(blocks.is_some())..];
        Some(Self {
            size: dimensions.next()??,
            depth: dimensions.next_back()??,
            blocks: blocks.unwrap_or(1),
            factors: [Format::parse(types.first()?)?, Format::parse(types.last()?)?],
            result: Format::parse(result)?,
            is_sparse: family == "smfmac",
            is_replicated: family == "wmma",
            is_reduced: types == ["xf32"],
        })
    }
}
