//! What the scheduler and the allocator both need to know. It stays true while instructions move within their blocks.

mod cycles;
mod liveness;

pub(crate) use self::cycles::{Cycles, Extent};
pub(crate) use self::liveness::Liveness;
use crate::{File, Function};

/// The cycles of both CFGs, and the values that are live between blocks.
pub struct Analyses {
    cycles: [Cycles; 2],
    liveness: [Liveness; 2],
}

impl Analyses {
    /// For a function that [`verify`](crate::verify()) accepts, and that has lost its dead code.
    pub fn compute(function: &Function) -> Self {
        let cycles = [File::Scalar, File::Vector].map(|file| Cycles::compute(function, file));
        Self { liveness: Liveness::compute(function, &cycles), cycles }
    }

    /// Those of the CFG along which the values of `file` live.
    pub(crate) fn cycles(&self, file: File) -> &Cycles {
        &self.cycles[file as usize]
    }

    pub(crate) fn liveness(&self, file: File) -> &Liveness {
        &self.liveness[file as usize]
    }
}
