//! AMDGPU as the MachineIR sees it, and the way from allocated MachineIR to machine instructions.

mod edits;
mod frame;
mod lower;
mod meaning;
pub mod pseudo;
pub mod registers;

use gpuc_isa_amdgpu::Target;
use gpuc_mir::{Allocation, Allocator, Fault, File, Function, Listing, RegisterFile, ThreadView, Usage};

pub use self::frame::Limits;
use self::frame::{Frame, Reserved};
use self::meaning::Names;
use crate::finish::Program;

/// The text form of `function`.
pub fn listing(function: &Function) -> Listing<'_> {
    Listing { function, allocation: None, syntax: &Names }
}

/// `function` as its threads see it, for the uniformity analysis.
pub fn thread_view(function: &Function) -> ThreadView<'_> {
    ThreadView::new(function, meaning::is_source_of_divergence)
}

/// Reorders the instructions within blocks, so that loads start early.
pub fn schedule(function: &mut Function, target: &Target, limits: &Limits) {
    let reserved = Reserved::new(function, target, limits, Usage::default());
    gpuc_mir::schedule(function, [&frame::scalar_file(target, limits), &frame::vector_file(target, limits, reserved)]);
}

/// A function whose values have registers.
pub struct Allocated<'a> {
    function: &'a Function,
    allocation: Allocation,
    files: [RegisterFile; 2],
    frame: Frame,
}

/// Allocates the scalar file, and then what its spills leave of the vector file.
pub fn allocate<'a>(function: &'a Function, target: &Target, limits: &Limits) -> Allocated<'a> {
    allocate_with(function, target, limits, ScalarAllocator::Own)
}

/// Which allocator takes the scalar file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScalarAllocator {
    /// The one that takes the vector file too.
    #[default]
    Own,
    /// regalloc2's Ion.
    Regalloc2,
}

/// [`allocate`], with a choice of allocator.
pub fn allocate_with<'a>(
    function: &'a Function,
    target: &Target,
    limits: &Limits,
    choice: ScalarAllocator,
) -> Allocated<'a> {
    let mut allocator = Allocator::new(function);
    let scalar_file = frame::scalar_file(target, limits);
    let scalars = match choice {
        ScalarAllocator::Own => allocator.run(File::Scalar, &scalar_file),
        ScalarAllocator::Regalloc2 => allocator.run_regalloc2(&scalar_file),
    };
    let reserved = Reserved::new(function, target, limits, scalars);
    let vector_file = frame::vector_file(target, limits, reserved);
    let vectors = allocator.run(File::Vector, &vector_file);
    let frame = Frame::new(target, limits, reserved, scalars, vectors);
    Allocated { function, allocation: allocator.finish(), files: [scalar_file, vector_file], frame }
}

impl Allocated<'_> {
    /// Proves that every use finds its value.
    pub fn check(&self) -> Result<(), Fault> {
        let check =
            |file| gpuc_mir::check_allocation(self.function, &self.allocation, file, &self.files[file as usize]);
        check(File::Scalar).and_then(|()| check(File::Vector))
    }

    /// The text form, with registers and moves.
    pub fn listing(&self) -> Listing<'_> {
        Listing { allocation: Some(&self.allocation), ..listing(self.function) }
    }

    /// The bytes of scratch memory that a lane needs, [`Limits::private_bytes`] included. The caller
    /// must refuse a kernel that needs more than the processor has.
    pub fn scratch_bytes(&self) -> u32 {
        self.frame.scratch_bytes
    }

    /// How many dwords of `file` are spilled.
    pub fn spills(&self, file: File) -> u32 {
        self.allocation.usage(file).slots
    }

    /// The machine instructions.
    pub fn lower(&self) -> Program {
        lower::lower(self.function, &self.allocation, &self.frame)
    }
}
