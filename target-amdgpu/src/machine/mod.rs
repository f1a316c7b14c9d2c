//! AMDGPU as the MachineIR sees it, and the way from allocated MachineIR to machine instructions.

mod budget;
mod edits;
mod lower;
mod meaning;
mod model;
mod pairs;
pub mod pseudo;
pub(crate) mod recording;
pub mod registers;
mod saves;
pub(crate) mod snippet;
mod storage;

use gpuc_frontend::{Diagnostic, Position, limits};
use gpuc_isa_amdgpu::Target;
use gpuc_mir::{Allocation, Allocator, Analyses, Fault, File, Function, Listing, RegisterFile, ThreadView, Usage};

use self::budget::VectorBudget;
pub use self::budget::{Limits, ScalarAllocator};
use self::meaning::Names;
pub use self::snippet::Snippets;
use self::storage::Storage;
use crate::finish::Program;

/// The text form of `function`.
pub fn listing(function: &Function) -> Listing<'_> {
    Listing { function, allocation: None, syntax: &Names }
}

/// `function` as its threads see it, for the uniformity analysis.
pub fn thread_view(function: &Function) -> ThreadView<'_> {
    ThreadView::new(function, meaning::is_source_of_divergence)
}

/// Refuses a function that has grown to this [size](Function::size), if that is too much.
#[inline]
pub(crate) fn check_size(size: usize, position: Position) -> Result<(), Box<Diagnostic>> {
    limits::check(size, limits::MACHINE_INSTRUCTIONS, "the number of this function's machine instructions", position)
}

/// Joins LDS accesses from one base in twos.
pub fn pair_accesses(function: &mut Function) {
    gpuc_mir::pair_accesses(function, pairs::join);
}

/// Reorders the instructions within blocks, to hide latency within the registers that occupancy leaves free. Where a
/// loop would spill, it first gets fewer live values, and `analyses` are computed again.
pub fn schedule(function: &mut Function, analyses: &mut Analyses, target: &Target, limits: &Limits) {
    let scalar_file = budget::scalar_file(function, target, limits);
    let budget = VectorBudget::new(function, target, limits, Usage::default());
    let (files, model) = ([&scalar_file, &budget.file], model::Model::new(target));
    if let Some(overflow) = gpuc_mir::schedule(function, analyses, files, &model)
        && gpuc_mir::rematerialize(function, analyses, overflow, model::is_cheap)
    {
        *analyses = Analyses::compute(function);
        gpuc_mir::schedule(function, analyses, files, &model);
    }
}

/// A function whose values have registers.
pub struct Allocated<'a> {
    function: &'a Function,
    snippets: &'a Snippets,
    allocation: Allocation,
    scalar_file: RegisterFile,
    storage: Storage,
}

/// Allocates the scalar file, and then what its spills leave of the vector file.
pub fn allocate<'a>(
    function: &'a Function,
    snippets: &'a Snippets,
    analyses: &Analyses,
    target: &Target,
    limits: &Limits,
) -> Allocated<'a> {
    let mut allocator = Allocator::new(function, analyses);
    let scalar_file = budget::scalar_file(function, target, limits);
    let scalars = match limits.scalar_allocator {
        ScalarAllocator::Own => allocator.run(File::Scalar, &scalar_file),
        ScalarAllocator::Regalloc2 => allocator.run_regalloc2(&scalar_file),
    };
    let budget = VectorBudget::new(function, target, limits, scalars);
    let vectors = allocator.run(File::Vector, &budget.file);
    let (mut storage, allocation) =
        (Storage::new(target, function, limits, budget, [scalars, vectors]), allocator.finish());
    if limits.is_subroutine {
        let unsaved = lower::lower(function, snippets, &allocation, &storage, &[]);
        storage.save_for_caller(function, &unsaved);
    }
    Allocated { function, snippets, allocation, scalar_file, storage }
}

impl Allocated<'_> {
    /// Proves that every use finds its value.
    pub fn check(&self) -> Result<(), Fault> {
        gpuc_mir::check_allocation(self.function, &self.allocation, File::Scalar, &self.scalar_file)?;
        gpuc_mir::check_allocation(self.function, &self.allocation, File::Vector, &self.storage.budget.file)
    }

    /// The text form, with registers and moves.
    pub fn listing(&self) -> Listing<'_> {
        Listing { allocation: Some(&self.allocation), ..listing(self.function) }
    }

    /// The bytes of scratch memory that a lane needs, [`Limits::private_bytes`] included. The caller
    /// must refuse a kernel that needs more than the processor has.
    pub fn scratch_bytes(&self) -> u32 {
        self.storage.scratch_bytes
    }

    /// The function's [size](Function::size) with its spills and moves.
    pub(crate) fn size(&self) -> usize {
        self.function.size() + self.allocation.edit_count()
    }

    /// How many dwords of `file` are spilled.
    pub fn spills(&self, file: File) -> u32 {
        self.allocation.usage(file).slots
    }

    /// The machine instructions. `imports` are the symbols that another object defines.
    pub fn lower(&self, imports: &[u32]) -> Program {
        lower::lower(self.function, self.snippets, &self.allocation, &self.storage, imports)
    }
}
