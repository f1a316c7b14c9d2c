//! Brings a kernel into the form that legalization takes.
//!
//! Afterwards its calls are inlined or have their registers. It has no switch, `memcpy`, `memmove`, `memset` or
//! unreachable block, and only atomics that the target has. The two edges of a branch have different targets, and
//! blocks are numbered in reverse post-order. Allocas are values where they can be, and otherwise in the entry block,
//! shared where their lifetimes allow. Accesses use the most exact address space known, and say what is known of the
//! memory that they touch. The same threads meet at each convergent operation.
//!
//! One scan finds which steps a kernel needs, so the others cost nothing.

mod address_spaces;
mod allocas;
mod assembly;
mod atomics;
mod bulk_memory;
mod contraction;
mod float_mode;
mod inline;
mod known_values;
mod lds_loads;
mod lifetimes;
mod pointers;
pub(crate) mod provenance;
mod size;
mod switches;

pub use contraction::{allow_contraction, forbid_contraction};

use crate::calls::{self, Convention};
use crate::edit::{instructions, order_blocks, remove_dead_code, tidy};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Access, AddressSpace, Function, FunctionKind, Intrinsic, Module, Opcode, Type, Value};
use lifetimes::Lifetimes;

/// Promoting an alloca can free another whose address it held. This many levels of that are followed.
const MOST_PROMOTION_ROUNDS: usize = 4;

/// What preparation needs to know of a target.
pub trait Capabilities {
    /// Whether one instruction does a read-modify-write of 32 or 64 bits. Exchange and compare-and-exchange are
    /// taken for granted.
    fn has_atomic(&self, space: AddressSpace, ty: Type, access: Access) -> bool;

    /// Whether an atomic on a flat address works if the address is private.
    fn flat_atomics_reach_private(&self, ty: Type) -> bool;

    /// Whether one instruction loads `size` bytes for each lane from `space` into LDS, with this offset in it.
    fn loads_into_lds(&self, space: AddressSpace, size: u64, offset: i32) -> bool;
    /// How many accesses to memory other than LDS an `s.waitcnt` leaves in flight, if it waits for any.
    fn accesses_left_by(&self, wait: u16) -> Option<u8>;
    /// The number of lanes in a wave.
    fn wave_size(&self) -> u32;

    /// What a variable of the device libraries holds, by its name after `__oclc_`, if no input defines it.
    fn control_constant(&self, name: &str, module: &Module, function: &Function) -> Option<u64>;

    /// Whether inline assembly does nothing but arithmetic on registers.
    fn only_computes(&self, code: &str) -> bool;

    fn convention(&self) -> &Convention;
}

/// `function` need not be in the module any more. A module with subroutines must have been [planned](calls::plan).
pub fn prepare(module: &Module, function: &mut Function, capabilities: &dyn Capabilities) -> Result<(), Diagnostic> {
    tidy(function);
    let mut needs = Needs::of(function);
    calls::make_repeated_allocas_dynamic(function);
    if needs.contains(Needs::CALLS) {
        inline::inline_calls(module, function)?;
        tidy(function);
        needs = Needs::of(function) | Needs::KNOWN_VALUES;
    }
    if function.summary().has(Opcode::Assembly) {
        assembly::lower_assembly(module, function, capabilities)?;
    }
    let has_stack = calls::lower_dynamic_allocas(function);
    if needs.contains(Needs::CALLS) || has_stack || function.kind == FunctionKind::Subroutine {
        calls::apply_convention(module, function, capabilities.convention())?;
        tidy(function);
        needs = Needs::of(function) | Needs::KNOWN_VALUES;
    }
    size::check_size(&module.aggregates, function)?;
    let lifetimes = if needs.contains(Needs::LIFETIMES) { Lifetimes::take(function) } else { Lifetimes::default() };
    if needs.contains(Needs::LDS_LOADS) {
        lds_loads::prepare_lds_loads(module, function, capabilities);
    }
    if needs.contains(Needs::SWITCHES) {
        switches::lower_switches(function);
    }
    if needs.contains(Needs::FLAT_POINTERS) {
        address_spaces::infer_address_spaces(function);
    }
    if needs.contains(Needs::BULK_MEMORY) {
        bulk_memory::expand_bulk_memory(function);
    }
    if needs.contains(Needs::ALLOCAS) {
        promote(module, function, needs);
    }
    if lifetimes.may_share() {
        lifetimes.share_memory(function);
    }
    if needs.contains(Needs::KNOWN_VALUES) {
        order_blocks(function);
        if known_values::fold_known_values(module, function, capabilities) {
            tidy(function);
        }
    }
    if needs.contains(Needs::CALLS) {
        inline::check_remaining_calls(module, function)?;
    }
    if needs.contains(Needs::ATOMICS) {
        atomics::expand_atomics(function, capabilities)?;
    }
    if needs.intersects(Needs::SWITCHES | Needs::BULK_MEMORY | Needs::ATOMICS) {
        tidy(function);
    }
    if needs.contains(Needs::MODE_CHANGES) {
        float_mode::pin_float_operations(function)?;
    }
    provenance::mark_accesses(module, function);
    Ok(())
}

/// Promotes the allocas whose indices have become constant. Tells whether there were any.
pub(crate) fn promote_again(module: &Module, function: &mut Function) -> bool {
    let is_alloca = |&instruction: &_| function[instruction].opcode == Opcode::Alloca;
    let promoted =
        function.instructions(function.entry()).iter().any(is_alloca) && allocas::promote_allocas(module, function);
    if promoted {
        tidy(function);
        remove_dead_code(function);
    }
    promoted
}

fn promote(module: &Module, function: &mut Function, needs: Needs) {
    allocas::move_allocas_to_entry(function);
    if needs.contains(Needs::SWITCHES) {
        order_blocks(function);
    }
    for round in 0..=MOST_PROMOTION_ROUNDS {
        remove_dead_code(function);
        if round == MOST_PROMOTION_ROUNDS || !allocas::promote_allocas(module, function) {
            break;
        }
        tidy(function);
        if needs.contains(Needs::FLAT_POINTERS) {
            address_spaces::infer_address_spaces(function);
        }
    }
}

bitflags::bitflags! {
    /// What a function has that some step must rewrite.
    #[derive(Clone, Copy)]
    struct Needs: u16 {
        const CALLS = 1 << 0;
        const SWITCHES = 1 << 1;
        const FLAT_POINTERS = 1 << 2;
        const BULK_MEMORY = 1 << 3;
        const ALLOCAS = 1 << 4;
        const ATOMICS = 1 << 5;
        const LIFETIMES = 1 << 6;
        const MODE_CHANGES = 1 << 7;
        const LDS_LOADS = 1 << 8;
        const KNOWN_VALUES = 1 << 9;
    }
}

impl Needs {
    fn of(function: &Function) -> Self {
        let flat = |&value: &_| function[value].ty == Type::pointer(AddressSpace::Flat);
        let mut needs = Self::empty();
        for instruction in instructions(function) {
            let node = &function[instruction];
            needs |= match node.opcode {
                Opcode::Call | Opcode::CallIndirect => Self::CALLS,
                Opcode::Switch => Self::SWITCHES,
                Opcode::Alloca => Self::ALLOCAS,
                Opcode::LifetimeStart | Opcode::LifetimeEnd => Self::LIFETIMES,
                Opcode::Intrinsic(Intrinsic::SetReg) => Self::MODE_CHANGES,
                Opcode::Intrinsic(load) if load.lds_operand().is_some() => Self::LDS_LOADS,
                Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet => Self::BULK_MEMORY,
                Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg if atomics::is_atomic(node) => {
                    Self::ATOMICS
                }
                Opcode::Load if is_address_of_global(function, function.operands(instruction)[0]) => Self::KNOWN_VALUES,
                Opcode::Load | Opcode::Store => Self::empty(),
                Opcode::Intrinsic(Intrinsic::WavefrontSize) => Self::KNOWN_VALUES,
                // What `llvm.is.constant` has become.
                Opcode::Bitcast if node.ty == Type::I1 => Self::KNOWN_VALUES,
                _ => continue,
            };
            if function.operands(instruction).iter().any(flat) {
                needs |= Self::FLAT_POINTERS;
            }
        }
        needs
    }
}

/// Whether an address is that of a variable outside LDS, a cast of one, or a fixed distance from one.
fn is_address_of_global(function: &Function, mut address: Value) -> bool {
    if let (Opcode::Offset, &[base, index]) = (function[address].opcode, function.operands(address))
        && function[index].opcode == Opcode::Constant
    {
        address = base;
    }
    if function[address].opcode == Opcode::AddressSpaceCast {
        address = function.operands(address)[0];
    }
    function[address].opcode == Opcode::GlobalAddress && function[address].ty != Type::pointer(AddressSpace::Local)
}
