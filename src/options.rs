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

/// Which multiplications may be fused with an addition, so that the product is not rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FpContract {
    /// Any.
    Fast,
    /// Those that the input allows, by `contract` or `fmuladd`.
    #[default]
    On,
    /// None. An `fma` stays one.
    Off,
}

impl std::str::FromStr for FpContract {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "fast" => Ok(Self::Fast),
            "on" => Ok(Self::On),
            "off" => Ok(Self::Off),
            _ => Err(format!("fp-contract is fast, on or off, not `{name}`")),
        }
    }
}

/// The settings of a [`Compiler`](crate::Compiler).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) processor: Option<String>,
    pub(crate) attributes: String,
    pub(crate) libraries: Vec<gpuc_frontend::Library>,
    pub(crate) emit: Emit,
    pub(crate) skips_optimizer: bool,
    /// Unless it is set, only a debug build verifies.
    pub(crate) verify: Option<bool>,
    pub(crate) parallel: bool,
    pub(crate) fp_contract: FpContract,
    pub(crate) dynamic_lds: u32,
    pub(crate) code_object_version: Option<u32>,
    pub(crate) listing: bool,
    scalar_allocator: ScalarAllocator,
    pub(crate) stress: Stress,
}

/// Tight limits, with which small kernels take the paths that are meant for large ones.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Stress {
    pub scalar_registers: Option<u32>,
    pub vector_registers: Option<u32>,
    pub accumulation_registers: Option<u32>,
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

    /// Adds a module of LLVM IR, as text or bitcode, from which an input takes what it uses and does not define.
    /// `name` is what messages call it.
    pub fn link(mut self, name: impl Into<String>, bytes: impl Into<std::sync::Arc<[u8]>>) -> Self {
        self.libraries.push(gpuc_frontend::Library { name: name.into(), bytes: bytes.into() });
        self
    }

    /// What to write.
    pub fn emit(self, emit: Emit) -> Self {
        Self { emit, ..self }
    }

    /// Whether to run the optimiser, as is the default. `false` is the command's `-O0`.
    pub fn optimize(self, optimize: bool) -> Self {
        Self { skips_optimizer: !optimize, ..self }
    }

    /// Checks the result of every stage, as a debug build does by default. The input is checked in any case.
    pub fn verify(self, verify: bool) -> Self {
        Self { verify: Some(verify), ..self }
    }

    /// Spreads a module's functions over the current `rayon` thread pool. The bytes are the same.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// Which multiplications may be fused with an addition.
    pub fn fp_contract(self, fp_contract: FpContract) -> Self {
        Self { fp_contract, ..self }
    }

    /// The bytes of LDS that each launch will add. Where they limit the waves that can run, the kernel takes the
    /// registers that are then free. The code is right for any amount.
    pub fn dynamic_lds(self, bytes: u32) -> Self {
        Self { dynamic_lds: bytes, ..self }
    }

    /// The version of the code object, 5 or 6, for a module that names none.
    pub fn code_object_version(self, version: u32) -> Self {
        Self { code_object_version: Some(version), ..self }
    }

    /// Gives the assembly text beside an object, in [`Output::listing`](crate::Output::listing).
    pub fn listing(self, listing: bool) -> Self {
        Self { listing, ..self }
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
        let registers = [self.stress.scalar_registers, self.stress.vector_registers.or(limits.registers[1])];
        machine::Limits {
            scalar_allocator,
            registers,
            accumulation_registers: self.stress.accumulation_registers,
            ..limits
        }
    }

    pub(crate) fn finishing(&self) -> finish::Options {
        let mut options = finish::Options::default();
        options.branch_range = self.stress.branch_range.unwrap_or(options.branch_range);
        options
    }
}
