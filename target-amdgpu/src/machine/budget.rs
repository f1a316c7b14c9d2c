//! How many registers a function may have, and which counts are worth staying under.

use gpuc_isa_amdgpu::{Features, RegisterCounts, Target};
use gpuc_mir::{File, Function, Register, RegisterFile, UpperBank, Usage};
use smallvec::SmallVec;

use super::model::accumulation_operands;
use super::registers::{DESTINATION, MARK, VCC};
use crate::abi::convention::{FRAME_POINTER, RETURN_ADDRESS, STACK_MARK, STACK_POINTER, is_preserved};

/// What bounds a function's registers. A bound gives way if one instruction needs more.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// So many waves must fit on a SIMD, even at the cost of spills.
    pub min_waves: u32,
    /// Room for more waves than this is worth nothing, since LDS or an attribute allows no more.
    pub max_waves: u32,
    /// Waves come in whole workgroups, so only multiples of this are worth making room for.
    pub wave_step: u32,
    /// The bytes at the start of a lane's scratch memory that its allocas take.
    pub private_bytes: u32,
    /// It must give its caller's registers back.
    pub is_subroutine: bool,
    /// One instruction may then need any number of registers.
    pub has_snippets: bool,
    /// So many accumulation registers, from the first, are for snippets alone.
    pub kept_accumulators: u32,
    /// It takes scratch memory beyond `private_bytes` as it runs.
    pub has_dynamic_stack: bool,
    /// For a kernel that has to set up scratch memory, should it use any.
    pub scratch_inputs: Option<crate::abi::ScratchInputs>,
    /// The most scalar and vector registers to use.
    pub registers: [Option<u32>; 2],
    /// So many accumulation registers beside those, where the processor has them, whatever the occupancy.
    pub accumulation_registers: Option<u32>,
    /// Which allocator takes the scalar file.
    pub scalar_allocator: ScalarAllocator,
}

impl Default for Limits {
    fn default() -> Self {
        let scalar_allocator = ScalarAllocator::default();
        Self {
            min_waves: 1,
            max_waves: u32::MAX,
            wave_step: 1,
            private_bytes: 0,
            is_subroutine: false,
            has_snippets: false,
            kept_accumulators: 0,
            has_dynamic_stack: false,
            scratch_inputs: None,
            registers: [None; 2],
            accumulation_registers: None,
            scalar_allocator,
        }
    }
}

/// An allocator for the scalar file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScalarAllocator {
    /// The one that takes the vector file too.
    #[default]
    Own,
    /// regalloc2's Ion.
    Regalloc2,
}

/// The scratch pair and the scratch offset, with a register lost to alignment.
const SCALAR_TEMPORARIES: u32 = 4;
/// That leaves temporaries that need no saving, and no more registers to save than a wave has lanes.
const SUBROUTINE_SCALARS: u32 = 92;
/// Carriers may take one in so many of the vector registers.
const CARRIER_SHARE: u32 = 8;
/// No instruction needs more registers of one file.
const AMPLE: u32 = 80;

impl Limits {
    /// The occupancies worth aiming for, best first.
    fn waves(&self, target: &Target) -> impl DoubleEndedIterator<Item = u32> + use<> {
        let least = self.min_waves.min(target.processor.max_waves);
        let (most, step) = (self.max_waves.clamp(least, target.processor.max_waves), self.wave_step);
        (least..=most).rev().filter(move |waves| *waves == least || waves.is_multiple_of(step))
    }

    fn bound(&self, file: File, count: u32) -> u32 {
        self.registers[file as usize].map_or(count, |bound| bound.min(count))
    }
}

/// `description` with `counts` as its capacities, each raised to what one instruction needs.
fn with_capacities(
    description: RegisterFile,
    function: &Function,
    file: File,
    limits: &Limits,
    counts: &[u32],
) -> RegisterFile {
    let is_ample = !limits.has_snippets && counts.last().is_some_and(|&most| most >= AMPLE);
    let least = if is_ample { 1 } else { description.least_capacity(function, file) as Register };
    let mut capacities: SmallVec<_> = counts.iter().map(|&count| least.max(count as Register)).collect();
    capacities.dedup();
    RegisterFile { capacities, ..description }
}

pub(super) fn has_calls(function: &Function) -> bool {
    function.all_clobbered(File::Scalar).contains(RETURN_ADDRESS.into())
}

/// Holds the start of a subroutine's frame.
pub(super) fn frame_register(function: &Function) -> u8 {
    if has_calls(function) { FRAME_POINTER } else { STACK_POINTER }
}

pub(super) fn scalar_file(function: &Function, target: &Target, limits: &Limits) -> RegisterFile {
    let most = if limits.is_subroutine { SUBROUTINE_SCALARS } else { target.processor.sgprs - SCALAR_TEMPORARIES };
    let occupancy = |sgprs| target.occupancy_by_registers(RegisterCounts { sgprs, vgprs: 1, agprs: 0, uses_vcc: true });
    let count_for = |waves: Option<u32>| {
        let count = (0..=most).rev().step_by(2).find(|count| Some(occupancy(count + 2)) >= waves);
        limits.bound(File::Scalar, count.unwrap_or(most))
    };
    let counts = [limits.waves(target).next(), limits.waves(target).next_back()].map(count_for);
    let (special, replays_loads) = (VCC.into()..(VCC + 2).into(), target.may_replay());
    let kept = [limits.is_subroutine.then(|| frame_register(function)), function.names(MARK).then_some(STACK_MARK)];
    let reserved = kept.into_iter().flatten().map(usize::from).collect();
    let description = RegisterFile { special, reserved, replays_loads, ..RegisterFile::new([], 4) };
    with_capacities(description, function, File::Scalar, limits, &counts)
}

/// Whether a vector register can hold something for the whole of a function.
pub(super) fn is_reservable(has_calls: bool, register: u32) -> bool {
    !has_calls || is_preserved(File::Vector, register as usize)
}

/// What the scalar file leaves of the vector file.
pub(super) struct VectorBudget {
    /// 1 if the kernel needs [`DESTINATION`].
    pub destination: u32,
    /// The registers whose lanes hold spilled scalars.
    pub carriers: u32,
    /// 1 if scalars go to scratch memory too.
    pub staging: u32,
    /// 1 if a subroutine keeps its caller's scalars in the lanes of a register.
    keeper: u32,
    /// Then only the registers that calls preserve are reserved, and none is a spill slot.
    pub has_calls: bool,
    /// How many vector registers the allocator may have.
    pub vgprs: Register,
    /// How many accumulation registers the kernel may have.
    pub agprs: u32,
    /// The first of those.
    pub first_agpr: u32,
    pub file: RegisterFile,
}

impl VectorBudget {
    pub fn new(function: &Function, target: &Target, limits: &Limits, scalars: Usage) -> Self {
        let kept = limits.kept_accumulators.next_multiple_of(4);
        let total_for = |waves| limits.bound(File::Vector, target.vector_budget(waves).saturating_sub(kept));
        let vgprs_for = |waves| total_for(waves).min(target.processor.vgprs);
        let wanted = scalars.slots.div_ceil(target.wave.lanes());
        let carriers = wanted.min(vgprs_for(limits.min_waves) / CARRIER_SHARE);
        let (destination, staging) = (function.names(DESTINATION).into(), (carriers < wanted).into());
        let has_calls = has_calls(function);
        let keeper = u32::from(
            limits.is_subroutine && (has_calls || function.names(MARK) || scalars.registers > STACK_POINTER.into()),
        );
        let leaving_room = |total: u32| {
            let reservable = (0..total).rev().filter(|&register| is_reservable(has_calls, register));
            std::iter::once(total)
                .chain(reservable)
                .nth((destination + carriers + staging + keeper) as usize)
                .unwrap_or(0)
        };
        let counts = limits.waves(target).map(|waves| leaving_room(vgprs_for(waves)));
        let max_alignment = if target.has(Features::ALIGNED_TUPLES) { 2 } else { 1 };
        let description = RegisterFile { replays_loads: target.may_replay(), ..RegisterFile::new([], max_alignment) };
        let file = with_capacities(description, function, File::Vector, limits, &counts.collect::<SmallVec<[_; 16]>>());
        let agprs_for = |waves| total_for(waves) - vgprs_for(waves);
        let agprs = limits
            .accumulation_registers
            .unwrap_or(agprs_for(limits.min_waves))
            .min(target.processor.agprs.saturating_sub(kept));
        // Callers and callees would have to agree on where the accumulation registers start.
        let agprs = if has_calls || limits.is_subroutine { 0 } else { agprs };
        let vgprs = file.capacities.last().copied().unwrap_or(0);
        let mut budget =
            Self { destination, carriers, staging, keeper, has_calls, vgprs, agprs, first_agpr: kept, file };
        if agprs > 1 {
            budget.add_upper_bank(limits.waves(target).next().is_some_and(|best| agprs_for(best) > 0));
        }
        budget
    }

    /// Accumulation registers follow the vector registers, and one is left for swaps. They are `free` if no occupancy
    /// is worth going without them.
    fn add_upper_bank(&mut self, are_free: bool) {
        let start = (self.vgprs + self.reserved() as Register).next_multiple_of(self.file.max_alignment);
        self.file.reserved |= (self.vgprs.into()..start.into()).into();
        self.file.upper_bank = Some(UpperBank { start, operands: accumulation_operands });
        if are_free {
            self.file.capacities.clear();
        }
        self.file.capacities.push(start + self.agprs as Register - 1);
    }

    /// How many registers are kept from the allocator.
    pub fn reserved(&self) -> u32 {
        self.destination + self.carriers + self.staging + self.keeper
    }
}
