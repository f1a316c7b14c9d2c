//! Kernels for testing gpuc: seeded random ones, large ones of a regular shape, and a reducer for those that fail.

mod emitter;
mod random;
mod reduce;
mod shapes;

pub use emitter::{Emitter, GLOBAL};
pub use random::{MatrixUnit, Profile, generate, launch, matrix_type, sparse_index_type};
pub use reduce::reduce;
pub use shapes::Shape;

use gpuc_frontend::interpreter::{self, Launch, Outcome};
use gpuc_frontend::ir::{Function, Module};

/// A module with one kernel, and a launch of it.
#[derive(Clone)]
pub struct Case {
    pub module: Module,
    pub launch: Launch,
}

impl Case {
    pub fn kernel(&self) -> &Function {
        &self.module.functions[self.module.kernels().next().expect("a case has a kernel")]
    }

    pub fn interpret(&self) -> Result<Outcome, interpreter::Error> {
        interpreter::run(&self.module, self.kernel(), &self.launch)
    }
}
