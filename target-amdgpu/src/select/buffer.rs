//! Accesses through buffer resources. The resource and the scalar offset are uniform: waterfall loops see to that.

use super::Selector;
use super::memory::Place;
use crate::emitter::{Dwords, Word};
use gpuc_frontend::ir::{AddressSpace, Flags, Intrinsic, Opcode, Type, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Features, Opcode as Machine, ValueType, is_inline};
use gpuc_mir::{Class, File, Operand, Properties};
use smallvec::smallvec;

/// The operands before the data: resource, index, offset, scalar offset and cache policy.
const ADDRESS_OPERANDS: usize = 5;
pub(super) const VOLATILE_POLICY: u64 = 1 << 31;

/// For 1 to 4 components of 32 bits, and of 16.
const FORMATTED_LOADS: [[Machine; 4]; 2] = [
    [BufferLoadFormatX, BufferLoadFormatXy, BufferLoadFormatXyz, BufferLoadFormatXyzw],
    [BufferLoadFormatD16X, BufferLoadFormatD16Xy, BufferLoadFormatD16Xyz, BufferLoadFormatD16Xyzw],
];
const FORMATTED_STORES: [[Machine; 4]; 2] = [
    [BufferStoreFormatX, BufferStoreFormatXy, BufferStoreFormatXyz, BufferStoreFormatXyzw],
    [BufferStoreFormatD16X, BufferStoreFormatD16Xy, BufferStoreFormatD16Xyz, BufferStoreFormatD16Xyzw],
];

impl Selector<'_> {
    pub(super) fn select_buffer_access(&mut self, value: Value, intrinsic: Intrinsic) -> Option<()> {
        let data = &self.function.operands(value)[ADDRESS_OPERANDS..];
        let count = self.dword_count(self.function[*data.first().unwrap_or(&value)].ty);
        let place = self.buffer_place(value, Some(count));
        match intrinsic {
            Intrinsic::BufferLoad => {
                let dwords = self.load(&place, count);
                self.define(value, &dwords);
            }
            Intrinsic::BufferStore => self.store(&place, data[0]),
            _ => return self.select_atomic(value, &place, data),
        }
        self.out.finish_volatile(place.space, place.access);
        Some(())
    }

    pub(super) fn select_formatted_access(&mut self, value: Value) {
        let (ty, bits, count) = self.function.components(value);
        let pick = |table: [[Machine; 4]; 2]| table[usize::from(bits == 16)][count as usize - 1];
        let dword_count = self.dword_count(ty);
        let place = self.buffer_place(value, Some(dword_count));
        if self.function[value].ty == Type::VOID {
            let (data, mut uses) = (self.dwords(self.operand(value, ADDRESS_OPERANDS)), place.operands.clone());
            self.out.before_store(place.modifiers, place.access);
            uses.push(self.out.tuple_in(File::Vector, &data));
            self.out.push(place.operation(pick(FORMATTED_STORES), place.modifiers, Properties::STORE), &[], &uses);
        } else {
            let (definition, dwords) = self.out.new_tuple(Class::Vector, dword_count);
            let load = place.operation(pick(FORMATTED_LOADS), place.modifiers, Properties::LOAD);
            self.out.push(load, &[definition], &place.operands);
            self.define(value, &dwords);
        }
        self.out.finish_volatile(place.space, place.access);
    }

    /// For an access of so many dwords. Without a number, nothing is left to the instruction's offset.
    pub(super) fn buffer_place(&mut self, value: Value, dwords: Option<usize>) -> Place {
        let [resource, index, offset, scalar_offset] = self.operands(value);
        let policy = self.immediate(value, 4);
        let mut access = self.function[value].access();
        access.volatile |= policy & VOLATILE_POLICY != 0;

        let (offset, constant) = match dwords {
            Some(dwords) => self.split_buffer_offset(offset, 4 * dwords as u64),
            None => ((self.constant(offset) != Some(0)).then(|| self.word(offset)), 0),
        };
        let index = (self.function[index].opcode != Opcode::Undefined).then(|| self.word(index));
        let parts: Dwords = index.into_iter().chain(offset).map(|word| word.low).collect();
        let vector = if parts.is_empty() { Operand::ABSENT } else { self.out.tuple_in(File::Vector, &parts) };
        let resource = self.dwords(resource);
        let resource = self.out.resource(&resource);
        let (scalar_offset, takes_inline) = (self.word(scalar_offset), self.target.has(Features::INLINE_BUFFER_OFFSET));
        let scalar_offset = match scalar_offset.as_constant() {
            Some(bits) if takes_inline && is_inline(bits, ValueType::B32) => Operand::constant(bits),
            _ => self.out.scalar_operand(scalar_offset, 1),
        };
        let opcode = match self.function[value].opcode {
            Opcode::Intrinsic(Intrinsic::BufferStore | Intrinsic::BufferStoreFormat) => Opcode::Store,
            Opcode::Intrinsic(Intrinsic::BufferAtomic | Intrinsic::BufferCmpXchg) => Opcode::AtomicRmw,
            _ => Opcode::Load,
        };
        let modifiers = (self.out.buffer_policy(opcode, policy, access))
            .with_offset(constant)
            .with_idxen(index.is_some())
            .with_offen(offset.is_some());
        Place {
            space: AddressSpace::BufferResource,
            access,
            operands: smallvec![vector, resource, scalar_offset],
            modifiers,
        }
    }

    /// The range check sees the sum, so a constant may leave the register only if that sum cannot wrap.
    fn split_buffer_offset(&mut self, offset: Value, size: u64) -> (Option<Word>, i32) {
        let limit = *self.target.processor.offsets.buffer.end() as u64;
        let fitting = |constant: Option<u64>| constant.filter(|constant| constant + size <= limit + 1);
        if let Some(constant) = fitting(self.constant(offset)) {
            return (None, constant as i32);
        }
        if self.adds(offset)
            && let [base, addend] = self.operands(offset)
            && self.function[offset].flags.intersects(Flags::NO_UNSIGNED_WRAP | Flags::DISJOINT)
            && let Some(constant) = fitting(self.constant(addend))
        {
            return (Some(self.word(base)), constant as i32);
        }
        (Some(self.word(offset)), 0)
    }
}
