//! The bytes that an instruction may touch, and whether two instructions may touch the same.

use crate::prepare::provenance::address_of;
use crate::simplify::sign_extend;
use gpuc_frontend::ir::{AddressSpace, Function, Narrowing, Opcode, Properties, Value};

#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub instruction: Value,
    /// Its index in its block.
    pub position: u32,
    /// The address is this plus `offset`. An instruction that is in order with all memory accesses has none.
    pub base: Option<Value>,
    pub offset: i32,
    /// In bytes, or 0 if unknown.
    pub size: u32,
    pub space: AddressSpace,
    pub writes: bool,
    class: u8,
    invariant: bool,
}

impl Footprint {
    /// `None` for an instruction that memory accesses may pass.
    #[inline(always)]
    pub fn of(function: &Function, instruction: Value, position: u32) -> Option<Self> {
        let has_one = function[instruction].is(Properties::READS | Properties::WRITES | Properties::EFFECT);
        has_one.then(|| Self::of_access(function, instruction, position))
    }

    #[inline(never)]
    fn of_access(function: &Function, instruction: Value, position: u32) -> Self {
        let node = &function[instruction];
        let space = AddressSpace::Flat;
        let fence = Self {
            instruction,
            position,
            base: None,
            offset: 0,
            size: 0,
            space,
            writes: true,
            class: 0,
            invariant: false,
        };
        let Some(address) = address_of(function, instruction).filter(|_| node.access().is_plain()) else {
            return fence;
        };
        let access = node.access();
        let (base, offset) = split_address(function, address);
        let ty = match node.opcode {
            Opcode::Store => function[function.operands(instruction)[1]].ty,
            _ => node.ty,
        };
        let size = match access.narrowing {
            _ if !matches!(node.opcode, Opcode::Load | Opcode::Store) => 0,
            Narrowing::None => ty.bits().div_ceil(8),
            Narrowing::U8 | Narrowing::S8 => 1,
            Narrowing::U16 | Narrowing::S16 => 2,
        };
        let space = function[address].ty.address_space().unwrap_or(AddressSpace::Global);
        let (writes, class, invariant) = (node.is(Properties::WRITES), access.alias_class, access.invariant);
        Self { base: Some(base), offset, size, space, writes, class, invariant, ..fence }
    }

    pub fn end(&self) -> i32 {
        self.offset + self.size as i32
    }

    /// Whether the two must stay in order, given that one of them writes.
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        if self.base.is_none() || other.base.is_none() {
            return true;
        }
        if self.base == other.base && self.size != 0 && other.size != 0 {
            return self.offset < other.end() && other.offset < self.end();
        }
        let own_memory = |space| matches!(space, AddressSpace::Local | AddressSpace::Private).then_some(space);
        let share_memory = own_memory(self.space) == own_memory(other.space)
            || [self.space, other.space].contains(&AddressSpace::Flat);
        let share_class = self.class == other.class || self.class == 0 || other.class == 0;
        share_memory && share_class && !self.invariant && !other.invariant
    }
}

/// An address as a base and a constant, which is small enough that sums of two do not overflow.
#[inline]
pub(crate) fn split_address(function: &Function, address: Value) -> (Value, i32) {
    if function[address].opcode == Opcode::Offset
        && let &[base, index] = function.operands(address)
        && let Some(bits) = function.constant_bits(index).filter(|_| function[index].ty.bits() <= 64)
        && let offset = sign_extend(bits, function[index].ty.bits()).wrapping_mul(function[address].immediate as i64)
        && offset.unsigned_abs() < 1 << 30
    {
        return (base, offset as i32);
    }
    (address, 0)
}
