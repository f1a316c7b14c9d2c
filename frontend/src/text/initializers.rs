//! The memory for a module's initializers, which a short text can ask much of.

use super::Parsed;
use crate::{Position, limits};

#[derive(Default)]
pub(crate) struct Initializers {
    bytes: u64,
}

impl Initializers {
    pub(crate) fn zeros(&mut self, size: u64, position: Position) -> Parsed<Vec<u8>> {
        self.bytes = self.bytes.saturating_add(size);
        limits::check(self.bytes, limits::INITIALIZER_BYTES, "the size of the initializers", position)?;
        Ok(vec![0; size as usize])
    }
}
