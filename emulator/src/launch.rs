//! What a launch takes and gives.

use crate::{Fault, InstructionCost, Statistics};

/// The value of one explicit kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A value, little-endian: a scalar, vector or structure, or an address in mapped memory.
    Bytes(Vec<u8>),
    /// Global memory, placed at [`address::buffer`](crate::address::buffer) of the argument's position.
    Buffer(Vec<u8>),
    /// So many bytes of LDS.
    Local(u32),
}

/// One run of a kernel. Start from [`Launch::new`], then set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// Workgroups in each dimension.
    pub grid: [u32; 3],
    /// Threads of a workgroup in each dimension.
    pub block: [u32; 3],
    /// One for each explicit parameter of the kernel.
    pub arguments: Vec<Argument>,
    /// Bytes of LDS that follow the kernel's own. `Local` arguments come after these.
    pub dynamic_lds: u32,
    /// Further memory, by address, for pointers in buffers to point to.
    pub mapped: Vec<(u64, Vec<u8>)>,
    /// Varies the order of the waves and the last bit of approximate results. With 0, waves run in order and results
    /// are rounded to nearest.
    pub seed: u64,
    /// How many instructions all waves together may run.
    pub step_limit: u64,
    /// Undefined bits may be stored to global memory. They stay undefined for whoever loads them again.
    pub allow_undefined_stores: bool,
    /// Fills in [`Outcome::profile`].
    pub profile: bool,
    /// Stops where two workgroups touch a byte of global memory, one changes it, and no atomic orders them.
    pub check_workgroup_races: bool,
    /// Stops at a negative offset into a buffer resource, where a device drops the access.
    pub check_negative_offsets: bool,
    /// What faults call each piece of mapped memory, in order. Any further piece is called by its address.
    pub mapped_names: Vec<String>,
}

impl Launch {
    pub const DEFAULT_STEP_LIMIT: u64 = 1_000_000_000;

    /// A launch with seed 0, and with no dynamic LDS or mapped memory.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Self {
        let step_limit = Self::DEFAULT_STEP_LIMIT;
        Self {
            grid,
            block,
            arguments,
            dynamic_lds: 0,
            mapped: Vec::new(),
            seed: 0,
            step_limit,
            allow_undefined_stores: false,
            profile: false,
            check_workgroup_races: false,
            check_negative_offsets: false,
            mapped_names: Vec::new(),
        }
    }
}

/// The memory after a launch, and what the launch cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The launch's arguments, with each buffer as the kernel left it.
    pub arguments: Vec<Argument>,
    /// The launch's mapped memory, as the kernel left it.
    pub mapped: Vec<(u64, Vec<u8>)>,
    pub statistics: Statistics,
    /// Each instruction that ran, by address, if [`Launch::profile`] asked for that.
    pub profile: Vec<InstructionCost>,
    /// The rules that the code broke without being stopped, once for each instruction. See
    /// [`CodeObject::strict`](crate::CodeObject::strict).
    pub findings: Vec<Fault>,
    pub printed: Printed,
}

impl Outcome {
    /// The contents of argument `index`, if it is a buffer.
    pub fn buffer(&self, index: usize) -> Option<&[u8]> {
        match self.arguments.get(index)? {
            Argument::Buffer(bytes) => Some(bytes),
            _ => None,
        }
    }
}

/// What a kernel has written with `printf` and `assert`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// For the standard output.
    pub output: Vec<u8>,
    /// For the standard error.
    pub errors: Vec<u8>,
}

impl Printed {
    pub(crate) fn stream(&mut self, is_for_errors: bool) -> &mut Vec<u8> {
        if is_for_errors { &mut self.errors } else { &mut self.output }
    }
}
