//! Functions that are called, and what they add to the needs of the kernels that may reach them.

use super::Resources;
use crate::abi::convention::{CONVENTION, shared_vector_file};
use crate::finish::Code;
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_frontend::ir::{Attributes, FunctionId};
use gpuc_isa_amdgpu::{RegisterCounts, Target};
use gpuc_lowering::calls::CallGraph;

pub struct Subroutine {
    pub id: FunctionId,
    /// Then its code serves only other objects and calls through pointers.
    pub is_inlined: bool,
    pub code: Code,
    pub resources: Resources,
}

impl Subroutine {
    fn frame_size(&self) -> u64 {
        self.resources.scratch.next_multiple_of(CONVENTION.stack_alignment).into()
    }
}

/// What all the functions that something may call need together.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Callees {
    registers: RegisterCounts,
    /// Of the deepest chain of calls that is known, in bytes.
    pub(super) stack: u64,
    /// The stack may grow further than that.
    pub(super) is_unbounded: bool,
    /// One of them may be code that is not in the module.
    is_open: bool,
}

impl Callees {
    /// For each function of a module. Its own needs are among them if it is one of `subroutines`.
    pub fn of_each(graph: &CallGraph, subroutines: &[Subroutine]) -> Vec<Self> {
        let mut own = SecondaryMap::<FunctionId, Self>::new();
        let mut unknown = Self { is_unbounded: true, is_open: true, ..Self::default() };
        for subroutine in subroutines {
            let Subroutine { id, is_inlined, code, resources } = subroutine;
            let is_unbounded = resources.has_dynamic_stack || graph.is_recursive(*id);
            let needs =
                Self { registers: code.registers, stack: subroutine.frame_size(), is_unbounded, is_open: false };
            (own[*id], unknown) = (if *is_inlined { Self::default() } else { needs }, unknown.join(needs));
        }
        let mut all = graph.gather(|id| own[id], unknown, Self::join);
        // A call through a pointer is given room for the deepest of the module's functions, once.
        let mut deepest = 0;
        for _ in 0..2 {
            let mut depths = SecondaryMap::<FunctionId, u64>::new();
            for &id in graph.order() {
                let unseen = if graph.calls_unknown(id) { deepest } else { 0 };
                depths[id] = own[id].stack + graph.callees(id).map(|callee| depths[callee]).fold(unseen, u64::max);
                all[id.index()].stack = depths[id];
            }
            deepest =
                subroutines.iter().map(|it| depths[it.id] - own[it.id].stack + it.frame_size()).max().unwrap_or(0);
        }
        all
    }

    /// How many vector registers they name, if they are all compiled already. A caller may keep values in the rest.
    pub(crate) fn vector_registers(&self) -> Option<u32> {
        (!self.is_open && *self != Self::default()).then_some(self.registers.vgprs)
    }

    fn join(self, other: Self) -> Self {
        Self {
            registers: most(self.registers, other.registers),
            stack: 0,
            is_unbounded: self.is_unbounded || other.is_unbounded,
            is_open: self.is_open || other.is_open,
        }
    }

    /// With those of a kernel. Unknown code gets what a function with no attributes may use.
    pub(super) fn registers(&self, target: &Target, kernel: &Attributes, own: RegisterCounts) -> RegisterCounts {
        let known = most(own, self.registers);
        if !self.is_open {
            return known;
        }
        let budget = target.vector_budget(target.waves_for_workgroup(kernel.max_workgroup_size()));
        let (usual, accumulators) = shared_vector_file(target, target.processor.max_waves);
        let vgprs = known.vgprs.max(usual);
        let agprs = budget.saturating_sub(vgprs.next_multiple_of(4)).min(accumulators);
        most(known, RegisterCounts { sgprs: target.processor.sgprs, vgprs, agprs, uses_vcc: true })
    }
}

fn most(one: RegisterCounts, other: RegisterCounts) -> RegisterCounts {
    RegisterCounts {
        sgprs: one.sgprs.max(other.sgprs),
        vgprs: one.vgprs.max(other.vgprs),
        agprs: one.agprs.max(other.agprs),
        uses_vcc: one.uses_vcc || other.uses_vcc,
    }
}
