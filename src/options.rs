//! What to compile for, and what to write.

use crate::ir;
use gpuc_target_amdgpu::{finish, machine};

/// What a compilation writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// A code object that the HSA or HIP runtime loads as it is.
    Hsaco,
    /// Assembly text.
    Assembly,
    /// The input, in gpuc's own language.
    Ir,
    /// The input, as LLVM IR.
    Llvm,
    /// Each kernel with its calls inlined and its allocas promoted. This and the rest are for reading, and their form
    /// may change.
    Prepared,
    /// After the optimiser.
    Optimized,
    /// With only the types and operations that the processor has.
    Legal,
    /// The wave CFG.
    Structured,
    /// The wave CFG with its exec masks.
    Masked,
    /// The MachineIR, as it is selected.
    Mir,
    /// The MachineIR in its final order.
    Scheduled,
    /// The MachineIR with its registers, moves and spills.
    Allocated,
}

/// Which allocator gives out the scalar registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScalarAllocator {
    /// The one that gives out the vector registers.
    #[default]
    Own,
    /// The `regalloc2` crate.
    Regalloc2,
}

/// The settings of a [`Compiler`](crate::Compiler).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) processor: Option<String>,
    pub(crate) attributes: String,
    pub(crate) emit: Emit,
    pub(crate) verify: bool,
    pub(crate) parallel: bool,
    scalar_allocator: ScalarAllocator,
    pub(crate) stress: Stress,
}

/// Tight limits, with which small kernels take the paths that are meant for large ones.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Stress {
    pub scalar_registers: Option<u32>,
    pub vector_registers: Option<u32>,
    /// In dwords.
    pub branch_range: Option<u16>,
    pub near_stops: Option<usize>,
    /// Is shown the function after each stage that rewrites the IR.
    pub observer: Option<fn(&str, &ir::Module, &ir::Function)>,
}

impl Options {
    /// A relocatable object, for the processor that the input names, or else for gfx942.
    pub fn new() -> Self {
        Self::default()
    }

    /// A processor or a target id, such as `gfx1100` or `gfx942:xnack-`.
    pub fn processor(self, id: impl Into<String>) -> Self {
        Self { processor: Some(id.into()), ..self }
    }

    /// Modes of the processor as llc's `-mattr` takes them, such as `+wavefrontsize64,+cumode`.
    pub fn attributes(self, list: impl Into<String>) -> Self {
        Self { attributes: list.into(), ..self }
    }

    /// What to write.
    pub fn emit(self, emit: Emit) -> Self {
        Self { emit, ..self }
    }

    /// Checks the result of every stage, as a debug build always does. The input is checked in any case.
    pub fn verify(self, verify: bool) -> Self {
        Self { verify, ..self }
    }

    /// Spreads a module's kernels over the current `rayon` thread pool. The bytes are the same.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// Which allocator gives out the scalar registers.
    pub fn scalar_allocator(self, scalar_allocator: ScalarAllocator) -> Self {
        Self { scalar_allocator, ..self }
    }

    #[doc(hidden)]
    pub fn stress(self, stress: Stress) -> Self {
        Self { stress, ..self }
    }

    pub(crate) fn allocating(&self, limits: machine::Limits) -> machine::Limits {
        let scalar_allocator = match self.scalar_allocator {
            ScalarAllocator::Own => machine::ScalarAllocator::Own,
            ScalarAllocator::Regalloc2 => machine::ScalarAllocator::Regalloc2,
        };
        let registers = [self.stress.scalar_registers, self.stress.vector_registers];
        machine::Limits { scalar_allocator, registers, ..limits }
    }

    pub(crate) fn finishing(&self) -> finish::Options {
        let mut options = finish::Options::default();
        options.branch_range = self.stress.branch_range.unwrap_or(options.branch_range);
        options
    }
}
