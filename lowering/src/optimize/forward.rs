//! Gives a load the value that an earlier access left at its address, and finds the stores that change nothing.
//!
//! The walk of [`fold`](super::fold) logs each access. Every path from an instruction to one that it dominates stays
//! between the two in reverse post-order, or else enters the header of a cycle there. So the log between two accesses
//! holds all that can happen between them, if each header is logged as a write to everything. The search has a window.

use crate::edit::{Footprint, split_address};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::Buffer;
use gpuc_cfg::DominatorTree;
use gpuc_frontend::ir::{Function, Initializer, Module, Narrowing, Opcode, Value};

/// How many entries of the log are searched.
const WINDOW: usize = 96;

pub(super) enum Forwarded {
    Nothing,
    /// What the load gives.
    Value(Value),
    /// This store, or an earlier one of the same block, can go.
    Needless(Value),
}

pub(super) struct Memory<'a> {
    module: &'a Module,
    /// What may have touched memory, with `None` for the header of a cycle.
    log: Buffer<PackedOption<Value>>,
    /// By address, one more than the place in the log of the last plain access to it.
    last: Buffer<u32>,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module, function: &Function) -> Self {
        Self { module, log: Buffer::new(), last: Buffer::filled(0, function.value_count()) }
    }

    pub fn enter(&mut self, heads_cycle: bool) {
        if heads_cycle {
            self.log.push(None.into());
        }
    }

    pub fn visit(&mut self, function: &mut Function, dominators: &DominatorTree, instruction: Value) -> Forwarded {
        let node = &function[instruction];
        let mut found = Forwarded::Nothing;
        if matches!(node.opcode, Opcode::Load | Opcode::Store)
            && let (access, address) = (node.access(), function.operands(instruction)[0])
            && access.is_plain()
            && access.narrowing == Narrowing::None
            && address.index() < self.last.len()
        {
            if let Some(place) = self.last[address.index()].checked_sub(1) {
                found = self.compare(function, dominators, place as usize, instruction);
            } else if access.invariant
                && let Some(constant) = self.constant_at(function, instruction)
            {
                found = Forwarded::Value(constant);
            }
            match found {
                Forwarded::Value(_) => return found,
                Forwarded::Needless(store) if store == instruction => return found,
                _ => self.last[address.index()] = self.log.len() as u32 + 1,
            }
        }
        self.log.push(instruction.into());
        found
    }

    /// What follows for an access from the last one to its address.
    fn compare(&self, function: &Function, dominators: &DominatorTree, place: usize, later: Value) -> Forwarded {
        let earlier = self.log[place].expect("an access is logged at its place");
        let content = |access: Value| function.operands(access).get(1).copied().unwrap_or(access);
        let [from, to] = [earlier, later].map(|access| function.block_of(access).expect("an access is in a block"));
        if function[content(earlier)].ty != function[content(later)].ty || !dominators.dominates(from, to) {
            return Forwarded::Nothing;
        }
        let (own, between) = (Footprint::of(function, later, 0).expect("it is an access"), &self.log[place + 1..]);
        let passes = |reads_too: bool| {
            let is_harmless = |other: Footprint| !(other.writes || reads_too) || !own.conflicts_with(&other);
            let footprint = |entry: &PackedOption<Value>| Footprint::of(function, entry.expand()?, 0);
            between.len() <= WINDOW && between.iter().all(|entry| footprint(entry).is_some_and(is_harmless))
        };
        if !own.writes {
            let is_same = function[later].access().invariant || passes(false);
            if is_same { Forwarded::Value(content(earlier)) } else { Forwarded::Nothing }
        } else if content(earlier) == content(later) && passes(false) {
            Forwarded::Needless(later)
        } else if function[earlier].opcode == Opcode::Store && from == to && passes(true) {
            Forwarded::Needless(earlier)
        } else {
            Forwarded::Nothing
        }
    }

    /// The number that a load reads from a constant whose bytes no other object can replace.
    fn constant_at(&self, function: &mut Function, load: Value) -> Option<Value> {
        let (ty, (base, offset)) = (function[load].ty, split_address(function, function.operands(load)[0]));
        let is_number = (ty.is_int() || ty.is_float()) && !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64);
        if function[base].opcode != Opcode::GlobalAddress || !is_number {
            return None;
        }
        let global = &self.module.globals[function[base].global()];
        let Initializer::Bytes { bytes, relocations } = &global.initializer else { return None };
        if !global.read_only || global.linkage.weak || global.exported || !relocations.is_empty() {
            return None;
        }
        let bytes = bytes.get(usize::try_from(offset).ok()?..)?.get(..ty.bits() as usize / 8)?;
        Some(function.constant(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    }
}
