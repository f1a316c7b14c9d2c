//! Whether a value is needed in one block only, which the passes that sink instructions ask.

use gpuc_frontend::ir::Block;

/// The blocks of the uses of a value that a walk has seen so far.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Users {
    None,
    In(Block),
    Scattered,
}

impl Users {
    #[inline]
    pub fn add(&mut self, block: Block) {
        *self = if *self == Self::None || *self == Self::In(block) { Self::In(block) } else { Self::Scattered };
    }
}
