//! The memory model: cache policies, and the waits and cache operations that an ordering needs.
//!
//! It follows the code sequences in LLVM's "User Guide for AMDGPU Backend", with workgroups not split across units.

use crate::emitter::Emitter;
use crate::machine::pseudo;
use gpuc_frontend::ir::{Access, AddressSpace, Opcode, Ordering, Scope};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Cache, Counters, Modifiers};
use gpuc_mir::{Operation, Properties};

/// The bits that name a scope, on a processor whose cache bits do.
fn scope_bits(scope: Scope) -> Cache {
    match scope {
        Scope::Thread | Scope::Wave => Cache::empty(),
        Scope::Workgroup => Cache::SC0,
        Scope::Agent => Cache::SC1,
        _ => Cache::SC0 | Cache::SC1,
    }
}

fn orders_global_memory(space: AddressSpace, access: Access) -> bool {
    access.scope >= Scope::Workgroup
        && !access.local_only
        && !(access.one_address_space && space == AddressSpace::Local)
}

impl Emitter<'_> {
    fn has_scoped_caches(&self) -> bool {
        self.has(BufferInv)
    }

    /// Whether the waves of the scope may be behind different caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope >= Scope::Agent || scope == Scope::Workgroup && !self.target.cu_mode
    }

    pub(crate) fn cache_policy(&self, opcode: Opcode, space: AddressSpace, access: Access) -> Cache {
        let is_atomic = access.ordering != Ordering::NotAtomic;
        match (opcode, self.has_scoped_caches()) {
            _ if space == AddressSpace::Local => Cache::empty(),
            (Opcode::Load | Opcode::Store, true) if is_atomic => scope_bits(access.scope),
            (Opcode::Load | Opcode::Store, true) if access.volatile => scope_bits(Scope::System),
            (Opcode::Load | Opcode::Store, true) if access.nontemporal => Cache::NT,
            (Opcode::AtomicRmw | Opcode::CmpXchg, true) if access.scope == Scope::System => Cache::SC1,
            (Opcode::Load, false) if is_atomic && self.spans_caches(access.scope) => Cache::GLC,
            _ if is_atomic => Cache::empty(),
            (Opcode::Load, false) if access.volatile => Cache::GLC | Cache::DLC,
            (Opcode::Store, false) if access.volatile => Cache::DLC,
            (Opcode::Load, false) if access.nontemporal => Cache::SLC | Cache::DLC,
            (Opcode::Store, false) if access.nontemporal => Cache::GLC | Cache::SLC | Cache::DLC,
            _ => Cache::empty(),
        }
    }

    /// With no counters it only keeps accesses from being moved across it.
    pub(crate) fn wait(&mut self, counters: Counters) {
        let operation = Operation::new(pseudo::WAIT, Properties::EFFECTS | Properties::BARRIER);
        self.push(Operation { modifiers: counters.bits().into(), ..operation }, &[], &[]);
    }

    /// Waits until the earlier accesses that the ordering covers can be seen throughout its scope.
    fn drain(&mut self, space: AddressSpace, access: Access) {
        let mut counters = Counters::empty();
        let in_order = self.has_scoped_caches() && !self.spans_caches(access.scope);
        counters.set(Counters::VM | Counters::VS, orders_global_memory(space, access) && !in_order);
        let covers_lds = !access.one_address_space || matches!(space, AddressSpace::Local | AddressSpace::Flat);
        counters.set(Counters::LGKM, access.scope >= Scope::Workgroup && covers_lds);
        self.wait(counters);
    }

    pub(crate) fn release(&mut self, space: AddressSpace, access: Access) {
        if !access.ordering.releases() {
            return;
        }
        if orders_global_memory(space, access) && access.scope >= Scope::Agent && self.has(BufferWbl2) {
            self.emit_effect(BufferWbl2, Modifiers::NONE.with_cache(scope_bits(access.scope)));
        }
        self.drain(space, access);
    }

    pub(crate) fn acquire(&mut self, space: AddressSpace, access: Access) {
        if !access.ordering.acquires() {
            return;
        }
        self.drain(space, access);
        if !orders_global_memory(space, access) || !self.spans_caches(access.scope) {
            return;
        }
        if self.has_scoped_caches() {
            return self.emit_effect(BufferInv, Modifiers::NONE.with_cache(scope_bits(access.scope)));
        }
        if access.scope >= Scope::Agent {
            self.emit_effect(BufferGl1Inv, Modifiers::NONE);
        }
        self.emit_effect(BufferGl0Inv, Modifiers::NONE);
    }

    pub(crate) fn fence(&mut self, access: Access) {
        self.release(AddressSpace::Flat, access);
        self.acquire(AddressSpace::Flat, access);
    }

    pub(crate) fn before_load(&mut self, space: AddressSpace, access: Access) {
        if access.ordering == Ordering::Sequential {
            self.drain(space, access);
        }
    }

    pub(crate) fn after_access(&mut self, space: AddressSpace, access: Access) {
        self.acquire(space, access);
        self.finish_volatile(space, access);
    }

    /// Volatile accesses complete in the order of the program. LDS keeps that order by itself.
    pub(crate) fn finish_volatile(&mut self, space: AddressSpace, access: Access) {
        if access.volatile && access.ordering == Ordering::NotAtomic && space != AddressSpace::Local {
            self.wait(Counters::VM | Counters::VS);
        }
    }
}
