//! The memory model: cache policies, and the waits and cache operations that an ordering needs.
//!
//! It follows the code sequences in LLVM's "User Guide for AMDGPU Backend", with workgroups not split across units.

use crate::emitter::Emitter;
use crate::machine::pseudo;
use gpuc_frontend::ir::{Access, AddressSpace, Opcode, Ordering, Scope};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Cache, CacheScope, Counters, Errata, MemoryModel, Modifiers};
use gpuc_mir::{Operation, Properties};

/// RDNA4's temporal hints for loads and stores.
const NOT_TEMPORAL: Cache = Cache::from_bits_retain(1);
const RESERVED_FOR_LOADS: Cache = Cache::all();

fn orders_global_memory(space: AddressSpace, access: Access) -> bool {
    access.scope >= Scope::Workgroup
        && !access.local_only
        && !(access.one_address_space && space == AddressSpace::Local)
}

fn cached(cache: Cache) -> Modifiers {
    Modifiers::NONE.with_cache(cache)
}

impl Emitter<'_> {
    fn model(&self) -> MemoryModel {
        self.target.processor.memory_model
    }

    /// Whether the waves of the scope may be behind different caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope >= Scope::Agent || scope == Scope::Workgroup && !self.target.cu_mode
    }

    /// What makes a load, or a cache control, reach the memory that all of the scope shares.
    fn reaching(&self, scope: Scope) -> Modifiers {
        match (self.model(), scope) {
            (MemoryModel::Cdna3, Scope::Workgroup) => cached(Cache::SC0),
            _ if !self.spans_caches(scope) => Modifiers::NONE,
            (MemoryModel::Cdna2 | MemoryModel::Rdna3, _) => cached(Cache::GLC),
            (MemoryModel::Cdna3, Scope::Agent) => cached(Cache::SC1),
            (MemoryModel::Cdna3, _) => cached(Cache::SC0 | Cache::SC1),
            (MemoryModel::Rdna4, Scope::Workgroup) => Modifiers::NONE.with_scope(CacheScope::Engine),
            (MemoryModel::Rdna4, Scope::Agent) => Modifiers::NONE.with_scope(CacheScope::Device),
            (MemoryModel::Rdna4, _) => Modifiers::NONE.with_scope(CacheScope::System),
        }
    }

    pub(crate) fn cache_policy(&self, opcode: Opcode, space: AddressSpace, access: Access) -> Modifiers {
        use MemoryModel::*;
        let is_atomic = access.ordering != Ordering::NotAtomic;
        if space == AddressSpace::Local || !(is_atomic || access.volatile || access.nontemporal) {
            return Modifiers::NONE;
        }
        match (self.model(), opcode) {
            (Rdna4, _) | (Cdna3, Opcode::Store) | (_, Opcode::Load) if is_atomic => self.reaching(access.scope),
            (Cdna3, Opcode::AtomicRmw | Opcode::CmpXchg) if access.scope == Scope::System => cached(Cache::SC1),
            _ if is_atomic || !matches!(opcode, Opcode::Load | Opcode::Store) => Modifiers::NONE,
            (Cdna3 | Rdna4, _) | (Cdna2, Opcode::Load) if access.volatile => self.reaching(Scope::System),
            (Cdna2, _) if access.volatile => Modifiers::NONE,
            (Rdna3, Opcode::Load) if access.volatile => cached(Cache::GLC | Cache::DLC),
            (Rdna3, _) if access.volatile => cached(Cache::DLC),
            (Cdna2, _) => cached(Cache::GLC | Cache::SLC),
            (Cdna3, _) => cached(Cache::NT),
            (Rdna3, Opcode::Load) => cached(Cache::SLC | Cache::DLC),
            (Rdna3, _) => cached(Cache::GLC | Cache::SLC | Cache::DLC),
            (Rdna4, _) => cached(NOT_TEMPORAL),
        }
    }

    /// The policy of a buffer intrinsic, from its operand. Whether an atomic gives a result is left to its uses.
    pub(crate) fn buffer_policy(&self, opcode: Opcode, operand: u64, access: Access) -> Modifiers {
        // The operand has the cache bits first, but for `sc1` in bit 4. On RDNA4 bits 3 and 4 are the scope.
        let (bits, scope) = match self.model() {
            MemoryModel::Cdna2 => (operand & 3, 0),
            MemoryModel::Cdna3 => (operand & 3 | operand >> 2 & 4, 0),
            MemoryModel::Rdna3 => (operand & 7, 0),
            MemoryModel::Rdna4 => (operand & 7, operand >> 3 & 3),
        };
        let cache = match (Cache::from_bits_retain(bits as u8), opcode, self.model()) {
            (RESERVED_FOR_LOADS, Opcode::Load, MemoryModel::Rdna4) => Cache::empty(),
            (cache, Opcode::Load | Opcode::Store, _) => cache,
            // These are only hints, and not every one goes with a result.
            (_, _, MemoryModel::Rdna4) => Cache::empty(),
            (cache, ..) => cache - Cache::SC0,
        };
        let own = if access.volatile {
            self.cache_policy(opcode, AddressSpace::BufferResource, access)
        } else {
            Modifiers::NONE
        };
        cached(cache | own.cache()).with_scope(own.scope().max(CacheScope::ALL[scope as usize]))
    }

    /// With no counters it only keeps accesses from being moved across it.
    pub(crate) fn wait(&mut self, counters: Counters) {
        let operation = Operation::new(pseudo::WAIT, Properties::EFFECTS | Properties::BARRIER);
        self.push(Operation { modifiers: counters.bits().into(), ..operation }, &[], &[]);
    }

    /// Waits until the earlier accesses that the ordering covers can be seen throughout its scope.
    fn drain(&mut self, space: AddressSpace, access: Access) {
        let mut counters = Counters::empty();
        let in_order = match self.model() {
            MemoryModel::Cdna2 | MemoryModel::Cdna3 => !self.spans_caches(access.scope),
            MemoryModel::Rdna3 | MemoryModel::Rdna4 => false,
        };
        counters.set(Counters::VM | Counters::VS, orders_global_memory(space, access) && !in_order);
        let covers_lds = !access.one_address_space || matches!(space, AddressSpace::Local | AddressSpace::Flat);
        counters.set(Counters::LGKM, access.scope >= Scope::Workgroup && covers_lds);
        self.wait(counters);
    }

    pub(crate) fn release(&mut self, space: AddressSpace, access: Access) {
        if !access.ordering.releases() {
            return;
        }
        match (self.model(), access.scope) {
            _ if !orders_global_memory(space, access) => {}
            (MemoryModel::Cdna2, Scope::System) => self.emit_effect(BufferWbl2, Modifiers::NONE),
            (MemoryModel::Cdna3, Scope::Agent | Scope::System) => {
                self.emit_effect(BufferWbl2, self.reaching(access.scope))
            }
            (MemoryModel::Rdna4, Scope::System) => {
                // Loads and stores keep no order between them, so the write-back comes after a wait of its own.
                self.drain(space, access);
                self.emit_effect(GlobalWb, self.reaching(Scope::System));
            }
            (MemoryModel::Cdna2 | MemoryModel::Cdna3 | MemoryModel::Rdna3 | MemoryModel::Rdna4, _) => {}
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
        let (controls, modifiers): (&[_], _) = match (self.model(), access.scope) {
            (MemoryModel::Cdna2, Scope::System) => (&[BufferInvl2, BufferWbinvl1Vol], Modifiers::NONE),
            (MemoryModel::Cdna2, _) => (&[BufferWbinvl1Vol], Modifiers::NONE),
            (MemoryModel::Cdna3, scope) => (&[BufferInv], self.reaching(scope)),
            (MemoryModel::Rdna3, Scope::Workgroup) => (&[BufferGl0Inv], Modifiers::NONE),
            (MemoryModel::Rdna3, _) => (&[BufferGl1Inv, BufferGl0Inv], Modifiers::NONE),
            (MemoryModel::Rdna4, scope) => (&[GlobalInv], self.reaching(scope)),
        };
        controls.iter().for_each(|&control| self.emit_effect(control, modifiers));
    }

    pub(crate) fn before_store(&mut self, policy: Modifiers, access: Access) {
        let is_exposed = policy.scope() == CacheScope::System && access.ordering == Ordering::NotAtomic;
        if is_exposed && self.target.processor.suffers(Errata::SYSTEM_STORE_OVERTAKES) {
            self.wait(Counters::VM | Counters::VS | Counters::KM);
        }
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
