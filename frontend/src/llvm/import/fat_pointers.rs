//! Buffer fat pointers, of address space 7: a buffer resource and an offset (AMDGPUUsage, "Buffer Fat Pointer").
//!
//! One is held as the structure `{<5 x i32>}`, with the offset first. That has the pointer's size, alignment and bytes,
//! and LLVM allows no structure where it takes a pointer, so each use can be told. An access is a raw buffer access.

use super::helpers::Helper;
use super::{Call, Callee, Importer, address_space, unsupported};
use crate::ir::signature::RESOURCE;
use crate::ir::{Access, Aggregate, AtomicOperation, Flags, Intrinsic, Node, Opcode, Ordering, Type, Value};
use crate::text::Parsed;
use crate::{Position, limits};
use smallvec::SmallVec;

const ADDRESS_SPACE: u32 = 7;
const DWORDS: Type = Type::I32.vector(5);
const BITS: Type = Type::int(160);

impl Importer<'_> {
    /// `space` is LLVM's number.
    #[inline]
    pub fn pointer_type(&mut self, space: u32, position: Position) -> Parsed<Type> {
        if space != ADDRESS_SPACE {
            return address_space(space, position).map(Type::pointer);
        }
        let ty = self.module.aggregates.intern(Aggregate::Struct { fields: vec![DWORDS], packed: false });
        Ok(*self.fat_pointer.insert(ty))
    }

    pub fn vector_type(&self, element: Type, length: u64, position: Position) -> Parsed<Type> {
        if self.is_fat_type(element) {
            return unsupported(position, "a vector of buffer fat pointers");
        }
        Ok(element.checked_vector(length, position)?)
    }

    #[inline]
    pub fn is_fat_type(&self, ty: Type) -> bool {
        self.fat_pointer == Some(ty)
    }

    #[inline]
    pub(super) fn is_fat(&self, value: Value) -> bool {
        self.fat_pointer.is_some_and(|fat| self.type_of(value) == fat)
    }

    fn dwords(&mut self, pointer: Value) -> Value {
        self.emit(Node::new(Opcode::ExtractField, DWORDS), &[pointer])
    }

    fn of_dwords(&mut self, dwords: Value) -> Value {
        self.emit(Node::new(Opcode::Compose, self.fat_pointer.expect("its type has been named")), &[dwords])
    }

    pub(super) fn fat_bits(&mut self, pointer: Value) -> Value {
        let dwords = self.dwords(pointer);
        self.convert(Opcode::Bitcast, dwords, BITS)
    }

    /// The operands of a buffer access before its data.
    pub(super) fn buffer_address(&mut self, pointer: Value) -> [Value; 5] {
        let dwords = self.dwords(pointer);
        let parts = [0, 1, 2, 3, 4].map(|index| self.element(dwords, index));
        let resource = self.emit(Node::new(Opcode::Compose, Type::I32.vector(4)), &parts[1..]);
        let zero = self.number(Type::I32, 0);
        [resource, self.body.function.undefined(Type::I32), parts[0], zero, zero]
    }

    /// From or to a fat pointer. The verifier refuses a cast that means nothing.
    #[cold]
    pub(super) fn fat_cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        let (from, is_scalar_int) = (self.type_of(value), |ty: Type| ty.is_int() && !ty.is_vector());
        let bits = match opcode {
            Opcode::PtrToInt if is_scalar_int(ty) => {
                let bits = self.fat_bits(value);
                return self.resize(Opcode::ZExt, bits, ty);
            }
            Opcode::IntToPtr if is_scalar_int(from) => self.resize(Opcode::ZExt, value, BITS),
            Opcode::Bitcast if from == ty => self.fat_bits(value),
            Opcode::AddressSpaceCast if from == RESOURCE => {
                let resource = self.convert(Opcode::PtrToInt, value, Type::int(128));
                let wide = self.convert(Opcode::ZExt, resource, BITS);
                self.with_number(Opcode::Shl, wide, 32)
            }
            _ => return self.convert(opcode, value, ty),
        };
        let dwords = self.convert(Opcode::Bitcast, bits, DWORDS);
        self.of_dwords(dwords)
    }

    #[cold]
    pub(super) fn fat_offset(&mut self, pointer: Value, index: Value, stride: u64, flags: Flags) -> Value {
        let is_forward = stride == 1 && self.body.function.constant_bits(index).is_some_and(|bytes| bytes < 1 << 31);
        let cannot_wrap =
            flags.contains(Flags::NO_UNSIGNED_WRAP) || is_forward && flags.contains(Flags::NO_SIGNED_WRAP);
        let (dwords, index) = (self.dwords(pointer), self.resize(Opcode::SExt, index, Type::I32));
        let parts = [self.element(dwords, 0), self.with_number(Opcode::Mul, index, stride)];
        let sum =
            self.arithmetic(Opcode::Add, if cannot_wrap { Flags::NO_UNSIGNED_WRAP } else { Flags::empty() }, parts);
        let first = self.number(Type::I32, 0);
        let moved = self.insert_element([dwords, sum, first]);
        self.of_dwords(moved)
    }

    /// `operands` are those of the IR's own access. An atomic one is a relaxed one between fences.
    #[cold]
    pub(super) fn fat_access(
        &mut self,
        opcode: Opcode,
        result: Type,
        access: Access,
        operands: &[Value],
    ) -> Parsed<Value> {
        let fence = |ordering| Access { ordering, scope: access.scope, ..Access::aligned(1) };
        if access.ordering.releases() {
            self.fence(fence(if access.ordering == Ordering::Sequential {
                access.ordering
            } else {
                Ordering::Release
            }));
        }
        let (pointer, data) = (operands[0], &operands[1..]);
        // A volatile access passes the caches, which is all that a relaxed load or store needs.
        let relaxed = Access { volatile: !access.is_plain(), operation: access.operation, ..Access::aligned(1) };
        let value = match (opcode, access.operation) {
            (Opcode::Load | Opcode::Store, _) => {
                let ty = data.first().map_or(result, |&value| self.type_of(value));
                let scalars = self.module.aggregates.scalar_count(ty);
                limits::check(scalars, limits::AGGREGATE_SCALARS, "the number of this value's scalars", self.position)?;
                self.fat_transfer(pointer, ty, data.first().copied(), relaxed)?
            }
            (Opcode::CmpXchg, _) => self.buffer_access(Intrinsic::BufferCmpXchg, result, pointer, data, relaxed),
            // Other instructions do not work on all memory (see `Capabilities::has_atomic`).
            (_, AtomicOperation::Xchg | AtomicOperation::Add) => {
                self.buffer_access(Intrinsic::BufferAtomic, result, pointer, data, relaxed)
            }
            (_, operation) => self.call_helper(Helper::AtomicLoop(operation), result, operands)?,
        };
        if access.ordering.acquires() {
            self.fence(fence(Ordering::Acquire));
        }
        Ok(value)
    }

    /// Nothing if the call needs no special care.
    #[cold]
    pub(super) fn call_with_fat_pointer(&mut self, callee: Callee, call: &Call<'_>) -> Parsed<Option<Value>> {
        Ok(Some(match (callee, &call.arguments[..]) {
            (Callee::Plain(opcode @ Opcode::Intrinsic(Intrinsic::MakeBufferResource), _), parts)
                if self.is_fat_type(call.result) =>
            {
                let resource = self.emit(Node::new(opcode, RESOURCE), parts);
                self.fat_cast(Opcode::AddressSpaceCast, resource, call.result)
            }
            (
                Callee::Plain(Opcode::Intrinsic(load @ (Intrinsic::LoadToLds | Intrinsic::AsyncLoadToLds)), _),
                &[source, lds, size, offset, policy],
            ) if self.is_fat(source) => {
                let [resource, index, own, scalar, _] = self.buffer_address(source);
                self.machine(
                    if load == Intrinsic::LoadToLds {
                        Intrinsic::BufferLoadToLds
                    } else {
                        Intrinsic::AsyncBufferLoadToLds
                    },
                    Type::VOID,
                    &[resource, index, own, scalar, policy, lds, size, offset],
                )
            }
            (Callee::Identity, &[pointer, ..]) if self.is_fat(pointer) => {
                self.fat_cast(Opcode::Bitcast, pointer, call.result)
            }
            (Callee::MemoryBlock(opcode), &[to, from, length, volatile]) if self.is_fat(to) || self.is_fat(from) => {
                let volatile = self.body.function.constant_bits(volatile) != Some(0);
                let (helper, count) = match (opcode, self.body.function.constant_bits(length)) {
                    (Opcode::MemSet, _) => (Helper::Fill { alignment: 1, volatile }, length),
                    (Opcode::MemMove, _) => {
                        return unsupported(self.position, "`llvm.memmove` with a buffer fat pointer");
                    }
                    (_, Some(bytes)) if bytes.is_multiple_of(4) => {
                        (Helper::Copy { unit: Type::I32, volatile }, self.number(Type::I64, bytes / 4))
                    }
                    _ => (Helper::Copy { unit: Type::I8, volatile }, length),
                };
                self.call_helper(helper, Type::VOID, &[to, from, count])?
            }
            _ => return Ok(None),
        }))
    }

    fn buffer_access(
        &mut self,
        intrinsic: Intrinsic,
        result: Type,
        pointer: Value,
        data: &[Value],
        access: Access,
    ) -> Value {
        let operands: SmallVec<[_; 8]> = self.buffer_address(pointer).iter().chain(data).copied().collect();
        self.emit(Node::new(Opcode::Intrinsic(intrinsic), result).with_immediate(access.to_immediate()), &operands)
    }

    /// Stores a value, or else loads one. An aggregate goes field by field.
    fn fat_transfer(&mut self, pointer: Value, ty: Type, stored: Option<Value>, access: Access) -> Parsed<Value> {
        self.body.check_size(self.position)?;
        if !ty.is_aggregate() {
            return Ok(match stored {
                Some(value) => self.buffer_access(Intrinsic::BufferStore, Type::VOID, pointer, &[value], access),
                None => self.buffer_access(Intrinsic::BufferLoad, ty, pointer, &[], access),
            });
        }
        let mut parts = Vec::new();
        while let Some((field, offset)) = self.module.aggregates.field(ty, parts.len() as u64) {
            let place = self.constant_offset(pointer, offset, Type::VOID, Flags::NO_UNSIGNED_WRAP)?;
            let value = stored.map(|whole| self.extract_value(whole, &[parts.len() as u64])).transpose()?;
            parts.push(self.fat_transfer(place, field, value, access)?);
        }
        Ok(match stored {
            Some(_) => parts.pop().unwrap_or_else(|| self.emit(Node::new(Opcode::Opaque, Type::VOID), &[])),
            None => self.emit(Node::new(Opcode::Compose, ty), &parts),
        })
    }
}
