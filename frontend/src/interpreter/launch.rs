//! What a launch takes.

use super::ErrorKind;
use crate::ir::Function;

/// The value of one explicit kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A value, little-endian: a scalar, vector or structure, or an address in mapped memory.
    Bytes(Vec<u8>),
    /// Global memory, placed where the emulator places it.
    Buffer(Vec<u8>),
    /// So many bytes of LDS.
    Local(u32),
}

/// Which neighbour of the true value an approximate hardware operation, such as `rcp`, gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approximation {
    #[default]
    Nearest,
    /// Towards zero.
    Down,
    /// Away from zero.
    Up,
}

/// One run of a kernel. Start from [`Launch::new`], then set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// Workgroups in each dimension.
    pub grid: [u32; 3],
    /// Threads of a workgroup in each dimension.
    pub block: [u32; 3],
    /// 32 or 64.
    pub wave_size: u32,
    pub arguments: Vec<Argument>,
    /// Bytes of LDS that follow the kernel's own. `Local` arguments come after these.
    pub dynamic_lds: u32,
    /// Further memory, by address, for pointers in buffers to point to.
    pub mapped: Vec<(u64, Vec<u8>)>,
    pub approximation: Approximation,
    /// The 8-bit floats of conversions and matrices are the Open Compute Project's, not those with no negative zero.
    pub ocp_fp8: bool,
    /// How many instructions all groups of converged threads together may run.
    pub step_limit: u64,
}

impl Launch {
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Self {
        let (mapped, approximation) = Default::default();
        Self {
            grid,
            block,
            wave_size: 64,
            arguments,
            dynamic_lds: 0,
            mapped,
            approximation,
            ocp_fp8: false,
            step_limit: 100_000_000,
        }
    }

    pub(super) fn threads(&self) -> u32 {
        self.block.iter().fold(1, |threads, &size| threads.saturating_mul(size))
    }

    pub(super) fn check(&self, kernel: &Function) -> Result<(), ErrorKind> {
        let (expected, given) = (kernel.arguments.len(), self.arguments.len());
        let complaint = if kernel.block_count() == 0 {
            "the kernel has no body".into()
        } else if !matches!(self.wave_size, 32 | 64) {
            format!("a wave has 32 or 64 threads, not {}", self.wave_size)
        } else if !(1..=kernel.attributes.max_workgroup_size()).contains(&self.threads())
            || kernel.attributes.required_workgroup_size.is_some_and(|required| required != self.block)
        {
            format!("the kernel does not allow a workgroup of {:?}", self.block)
        } else if expected != given {
            format!("the kernel takes {expected} arguments, not {given}")
        } else {
            return Ok(());
        };
        Err(ErrorKind::Launch(complaint))
    }
}
