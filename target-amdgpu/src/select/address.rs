//! Addressing modes: how much of an address each kind of memory instruction adds up by itself.

use super::Selector;
use crate::emitter::Word;
use cranelift_entity::EntityRef;
use gpuc_buffers::HashMap;
use gpuc_frontend::ir::{AddressSpace, Block, Flags, Opcode, Value};
use gpuc_isa_amdgpu::Errata;
use gpuc_mir::Operand;
use std::ops::RangeInclusive;

/// The sum of its parts, either of which may be absent.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub vector: Operand,
    pub scalar: Operand,
    pub offset: i32,
}

/// The addresses that accesses have worked out, for their neighbours to use.
#[derive(Default)]
pub(super) struct SharedAddresses {
    /// A base plus a distance.
    moved_bases: HashMap<(Block, Word, i64), Word>,
    /// The last flat address that was accessed through a base, with its distance from that.
    flat_anchors: HashMap<(Block, Value), (Word, i64)>,
}

/// Offsets that do not fit an instruction are rounded to this, so that neighbours share the register part.
const PAGE: i64 = 2048;

impl Selector<'_> {
    /// For an access of `size` bytes, which may be split into parts with rising offsets.
    pub(super) fn address(&mut self, pointer: Value, space: AddressSpace, size: i32) -> Address {
        let offsets = &self.target.processor.offsets;
        let narrowed = |range: &RangeInclusive<i32>| i64::from(*range.start())..=i64::from(range.end() - size + 1);
        match space {
            AddressSpace::Local => self.lds_address(pointer, narrowed(&offsets.lds)),
            AddressSpace::Private => self.scratch_address(pointer, narrowed(&offsets.scratch), size),
            AddressSpace::Flat => self.flat_address(pointer, narrowed(&offsets.flat)),
            _ => self.global_address(pointer, narrowed(&offsets.global)),
        }
    }

    /// A global address that leaves nothing to the instruction's offset.
    pub(super) fn whole_address(&mut self, pointer: Value) -> Address {
        self.global_address(pointer, 0..=0)
    }

    /// Whether a pointer is a base and a constant that only accesses use. Most of them add it by themselves, so it
    /// gets no instruction of its own, and is read with [`Self::pointer`].
    pub(super) fn is_folded(&self, pointer: Value) -> bool {
        self.values.homes[pointer.index()].address_uses == self.values.use_counts[pointer.index()]
            && self.split_constant(pointer).0 != pointer
    }

    fn pointer(&mut self, pointer: Value) -> Word {
        if !self.is_folded(pointer) {
            return self.word(pointer);
        }
        let (base, offset) = self.split_constant(pointer);
        let base = self.word(base);
        self.move_by(base, offset, self.function[pointer].ty.bits())
    }

    /// A pointer as a base and a constant.
    pub(super) fn split_constant(&self, pointer: Value) -> (Value, i64) {
        let bits = self.function[pointer].ty.bits();
        match self.made_by(pointer, Opcode::Offset) {
            Some([base, index]) if let Some(constant) = self.constant(index) => {
                (base, (constant << (64 - bits)).cast_signed() >> (64 - bits))
            }
            _ => (pointer, 0),
        }
    }

    fn split_within(&self, pointer: Value, range: &RangeInclusive<i64>) -> (Value, i32) {
        let (base, offset) = self.split_constant(pointer);
        if range.contains(&offset) { (base, offset as i32) } else { (pointer, 0) }
    }

    /// A 64-bit address. The high half of a 32-bit constant address is zero.
    fn wide_pointer(&mut self, pointer: Value) -> Word {
        let word = self.pointer(pointer);
        if self.function[pointer].ty.bits() == 32 { Word::pair(word, Word::ZERO) } else { word }
    }

    /// A base that is not in vector registers and an unsigned 32-bit index, if the pointer is their sum.
    fn split_index(&mut self, pointer: Value) -> Option<(Word, Word)> {
        let [base, index] = self.made_by(pointer, Opcode::Offset)?;
        let fits = self.function[index].ty.bits() == 64 && self.known[index].unsigned_bits() <= 32;
        let base = self.word(base);
        (fits && !base.is_vector()).then(|| (base, self.word(index).lower()))
    }

    fn global_address(&mut self, pointer: Value, range: RangeInclusive<i64>) -> Address {
        let (pointer, constant) =
            if self.function[pointer].ty.bits() == 64 { self.split_constant(pointer) } else { (pointer, 0) };
        let granule = PAGE.min(range.end() + 1);
        let page = if range.contains(&constant) { 0 } else { constant & -granule };
        let offset = (constant - page) as i32;
        let whole = self.wide_pointer(pointer);
        let (base, index) = match self.split_index(pointer) {
            _ if !whole.is_vector() => (whole, Word::ZERO),
            Some(parts) => parts,
            None => {
                let whole = self.move_by(whole, page, 64);
                return Address { vector: self.out.vector_operand(whole, 2), scalar: Operand::ABSENT, offset };
            }
        };
        let base = self.move_by(base, page, 64);
        Address { vector: self.out.vector_operand(index, 1), scalar: self.out.scalar_operand(base, 2), offset }
    }

    fn move_by(&mut self, base: Word, distance: i64, bits: u32) -> Word {
        if distance == 0 {
            return base;
        }
        let key = (self.out.at.block, base, distance);
        if let Some(&moved) = self.addresses.moved_bases.get(&key) {
            return moved;
        }
        let distance = Word::constant(distance.cast_unsigned());
        let moved =
            if bits == 64 { self.out.add_wide([base, distance]) } else { self.out.binary(Opcode::Add, base, distance) };
        self.addresses.moved_bases.insert(key, moved);
        moved
    }

    /// For a scalar load. The `vector` part is the scalar register that holds an offset.
    ///
    /// Each part loses its low two bits before they are added (CDNA3 8.2.1.1, RDNA3 8.1.1). The whole is aligned, so
    /// the base is too if the others are.
    pub(super) fn scalar_address(&mut self, pointer: Value, size: i32) -> Address {
        let range = 0..=i64::from(self.target.processor.offsets.scalar.end() - size);
        let (pointer, offset) = Some(self.split_within(pointer, &range))
            .filter(|(_, offset)| self.function[pointer].ty.bits() == 64 && offset % 4 == 0)
            .unwrap_or((pointer, 0));
        let is_aligned = |parts: [Value; 2]| parts.iter().any(|&part| self.known[part].trailing_zeros() >= 2);
        let splits = self.made_by(pointer, Opcode::Offset).is_some_and(is_aligned);
        let (base, index) = match splits.then(|| self.split_index(pointer)).flatten() {
            Some((base, index)) => (base, self.out.scalar_operand(index, 1)),
            None => (self.wide_pointer(pointer), Operand::ABSENT),
        };
        Address { vector: index, scalar: self.out.scalar_operand(base, 2), offset }
    }

    /// The register part alone decides which memory is meant (RDNA3 11.1.1), and no flag of an offset says that its
    /// base lies in an object. So the register holds an address that the block has accessed through the same base.
    fn flat_address(&mut self, pointer: Value, range: RangeInclusive<i64>) -> Address {
        let (base, constant) = self.split_constant(pointer);
        let reaches = |&(_, start): &(Word, i64)| range.contains(&constant.wrapping_sub(start));
        let (register, start) =
            match self.addresses.flat_anchors.get(&(self.out.at.block, base)).copied().filter(reaches) {
                Some(anchor) => anchor,
                None => (self.pointer(pointer), constant),
            };
        self.addresses.flat_anchors.insert((self.out.at.block, base), (register, start));
        let offset = constant.wrapping_sub(start) as i32;
        Address { vector: self.out.vector_operand(register, 2), scalar: Operand::ABSENT, offset }
    }

    fn cannot_wrap(&self, pointer: Value) -> bool {
        self.function[pointer].flags.intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP)
    }

    /// A 32-bit address as a register part and a constant. The address of a variable is a constant too.
    fn split_narrow(
        &mut self,
        pointer: Value,
        range: &RangeInclusive<i64>,
        allows: impl Fn(&Self, Value, Value) -> bool,
    ) -> (Word, i32) {
        let (base, offset) = Some(self.split_within(pointer, range))
            .filter(|&(base, _)| allows(self, pointer, base))
            .unwrap_or((pointer, 0));
        let with_start = |start: Word| {
            start.as_constant().map(|start| start as i64 + i64::from(offset)).filter(|sum| range.contains(sum))
        };
        if let Some([variable, index]) = self.made_by(base, Opcode::Offset)
            && allows(self, index, index)
            && let Some(sum) = with_start(self.word(variable))
        {
            return (self.word(index), sum as i32);
        }
        let base = self.pointer(base);
        with_start(base).map_or((base, offset), |sum| (Word::ZERO, sum as i32))
    }

    fn lds_address(&mut self, pointer: Value, range: RangeInclusive<i64>) -> Address {
        let (base, offset) = self.split_narrow(pointer, &range, |_, _, _| true);
        Address { vector: self.out.vector_operand(base, 1), scalar: Operand::ABSENT, offset }
    }

    /// The register part is unsigned: it may not be negative even if the whole is not (RDNA3 11.2).
    fn scratch_address(&mut self, pointer: Value, range: RangeInclusive<i64>, size: i32) -> Address {
        let (base, offset) = self.split_narrow(pointer, &range, |this, whole, part| {
            let is_sum = whole != part;
            this.known[part].unsigned_bits() < 32
                || is_sum && (this.cannot_wrap(whole) || this.function[part].opcode == Opcode::Alloca)
        });
        let absent = Address { vector: Operand::ABSENT, scalar: Operand::ABSENT, offset };
        match base.as_constant() {
            Some(0) if self.target.takes_bare_scratch_offset(offset.cast_unsigned(), size.cast_unsigned()) => absent,
            _ if base.is_vector() => Address { vector: self.out.vector_operand(base, 1), ..absent },
            _ => {
                let kept = self.scalar_scratch_offset(offset, size);
                let base = self.move_by(base, (offset - kept).into(), 32);
                Address { scalar: self.out.scalar_operand(base, 1), offset: kept, ..absent }
            }
        }
    }

    /// How much of `offset` may stay in a scratch access with a scalar address. The rest is added to that address, and
    /// leaves it positive.
    fn scalar_scratch_offset(&self, offset: i32, size: i32) -> i32 {
        let processor = self.target.processor;
        if offset < 0 && processor.suffers(Errata::NEGATIVE_SCRATCH_OFFSET) {
            0
        } else if processor.suffers(Errata::ALIGNED_SCRATCH_OFFSET) {
            offset & -size.cast_unsigned().next_power_of_two().min(16).cast_signed()
        } else {
            offset
        }
    }
}
