//! Addresses and memory accesses.

use super::{Reader, unsupported};
use crate::ir::{
    Access, AddressSpace, Aggregate, AtomicOperation, Flags, IntCondition, Node, Opcode, Ordering, Scope, Type, Value,
};
use crate::limits;
use crate::text::{Parsed, fail};

impl Reader<'_> {
    /// Gives an `Offset` for each variable index, and one for each run of constant ones.
    pub(super) fn element_pointer(&mut self, pointee: Type, flags: Flags) -> Parsed<Value> {
        let base = self.next_operand()?;
        let (mut pointer, mut bytes, mut ty) = (base, 0u64, None);
        let mut shape = self.type_of(base);
        while self.eat_comma_before_operand() {
            self.cursor.eat_word("inrange");
            let (position, index) = (self.cursor.position(), self.typed_operand()?);
            let (index_type, aggregates) = (self.type_of(index), &self.module.aggregates);
            if !index_type.is_int() {
                return fail(position, "an index must be an integer");
            }
            shape = if index_type.is_vector() { index_type } else { shape };
            let unused_bits = 64u32.checked_sub(index_type.element_bits());
            let known = self.body.function.constant_bits(index).zip(unused_bits);
            let known = known.map(|(bits, unused)| ((bits << unused) as i64 >> unused) as u64);
            let element = match ty.map(|ty| (ty, aggregates.get(ty))) {
                None => pointee,
                Some((_, Some(&Aggregate::Array { element, .. }))) => element,
                Some((vector, None)) if vector.is_vector() => vector.element(),
                Some((structure, _)) => {
                    let Some((field, offset)) = known.and_then(|index| aggregates.field(structure, index)) else {
                        return fail(position, "this index names no field");
                    };
                    (ty, bytes) = (Some(field), bytes.wrapping_add(offset));
                    continue;
                }
            };
            let stride = aggregates.size(element);
            ty = Some(element);
            match known {
                Some(index) => bytes = bytes.wrapping_add(index.wrapping_mul(stride)),
                None => {
                    if bytes != 0 {
                        pointer = self.constant_offset(pointer, std::mem::take(&mut bytes), shape, flags)?;
                    }
                    pointer = self.offset(pointer, index, stride, shape, flags)?;
                }
            }
        }
        if bytes != 0 || pointer == base || self.type_of(pointer).is_vector() != shape.is_vector() {
            pointer = self.constant_offset(pointer, bytes, shape, flags)?;
        }
        Ok(pointer)
    }

    fn constant_offset(&mut self, pointer: Value, bytes: u64, shape: Type, flags: Flags) -> Parsed<Value> {
        let ty = if self.type_of(pointer).element_bits() == 32 { Type::I32 } else { Type::I64 };
        let index = self.body.function.constant(ty, bytes);
        self.offset(pointer, index, 1, shape, flags)
    }

    fn offset(&mut self, pointer: Value, index: Value, stride: u64, shape: Type, flags: Flags) -> Parsed<Value> {
        let mut operands = [pointer, index];
        for operand in &mut operands {
            if shape.is_vector() && !self.type_of(*operand).is_vector() {
                *operand = self.splat(*operand, shape.length())?;
            }
        }
        let node = Node::new(Opcode::Offset, self.type_of(operands[0])).with_immediate(stride).with_flags(flags);
        Ok(self.emit(node, &operands))
    }

    pub(super) fn alloca(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        let (mut size, mut alignment) = (self.module.aggregates.size(ty), self.module.aggregates.alignment(ty));
        let mut space = AddressSpace::Flat;
        while self.eat_comma_before_operand() {
            if self.cursor.eat_word("align") {
                alignment = self.cursor.alignment()?;
            } else if self.cursor.peek() == b'a' {
                space = self.address_space()?;
            } else {
                let count = self.typed_operand()?;
                let Some(count) = self.body.function.constant_bits(count) else {
                    return unsupported(self.position, "an `alloca` whose size is not a constant");
                };
                size = size.saturating_mul(count);
            }
        }
        limits::check(size, u32::MAX.into(), "the size of this `alloca`", self.position)?;
        let memory = self.emit(Node::alloca(size as u32, alignment), &[]);
        match space {
            AddressSpace::Private => Ok(memory),
            AddressSpace::Flat => Ok(self.emit(Node::new(Opcode::AddressSpaceCast, Type::pointer(space)), &[memory])),
            _ => unsupported(self.position, format!("an `alloca` in address space {}", space as u8)),
        }
    }

    pub(super) fn load(&mut self) -> Parsed<Value> {
        let (is_atomic, mut access) = (self.cursor.eat_word("atomic"), self.begin_access());
        let (ty, address) = (self.ty()?, self.next_operand()?);
        if is_atomic {
            self.synchronization(&mut access)?;
        }
        let node = self.end_access(Opcode::Load, ty, access, ty)?;
        Ok(self.emit(node, &[address]))
    }

    pub(super) fn store(&mut self) -> Parsed<Value> {
        let (is_atomic, mut access) = (self.cursor.eat_word("atomic"), self.begin_access());
        let (value, address) = (self.typed_operand()?, self.next_operand()?);
        if is_atomic {
            self.synchronization(&mut access)?;
        }
        let node = self.end_access(Opcode::Store, Type::VOID, access, self.type_of(value))?;
        Ok(self.emit(node, &[address, value]))
    }

    pub(super) fn atomic(&mut self) -> Parsed<Value> {
        let (mut access, start) = (self.begin_access(), self.cursor);
        let Some(operation) = AtomicOperation::from_name(self.cursor.word()) else {
            return start.expected("an atomic operation");
        };
        (access.operation, access.coarse_grained) = (operation, self.state.coarse_grained);
        let (address, value) = (self.typed_operand()?, self.next_operand()?);
        self.synchronization(&mut access)?;
        let node = self.end_access(Opcode::AtomicRmw, self.type_of(value), access, self.type_of(value))?;
        Ok(self.emit(node, &[address, value]))
    }

    pub(super) fn compare_exchange(&mut self) -> Parsed<Value> {
        self.cursor.eat_word("weak");
        let mut access = self.begin_access();
        let operands = [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
        self.synchronization(&mut access)?;
        access.ordering = match (access.ordering, self.ordering()?) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (success, failure) => success.max(failure),
        };
        let ty = self.type_of(operands[1]);
        let node = self.end_access(Opcode::CmpXchg, ty, access, ty)?;
        let old = self.emit(node, &operands);
        let equal = Node::new(Opcode::ICmp, Type::I1).with_immediate(IntCondition::Eq as u64);
        let succeeded = self.emit(equal, &[old, operands[1]]);
        let pair = Aggregate::Struct { fields: vec![ty, Type::I1], packed: false };
        let pair = self.module.aggregates.checked(pair, self.position)?;
        Ok(self.emit(Node::new(Opcode::Compose, pair), &[old, succeeded]))
    }

    pub(super) fn fence(&mut self) -> Parsed<Value> {
        let mut access = Access::aligned(1);
        self.synchronization(&mut access)?;
        let node = self.end_access(Opcode::Fence, Type::VOID, access, Type::I8)?;
        Ok(self.emit(node, &[]))
    }

    #[inline]
    fn begin_access(&mut self) -> Access {
        Access { volatile: self.cursor.eat_word("volatile"), ..Access::aligned(1) }
    }

    /// Reads the alignment and the metadata.
    #[inline]
    fn end_access(&mut self, opcode: Opcode, result: Type, mut access: Access, accessed: Type) -> Parsed<Node> {
        access.alignment = if self.eat_comma_before_operand() {
            self.cursor.expect_word("align")?;
            self.cursor.alignment()?
        } else {
            self.module.aggregates.alignment(accessed).min(limits::ALIGNMENT)
        };
        self.attachments(&mut Flags::empty(), &mut access)?;
        access.local_only &= opcode == Opcode::Fence;
        Ok(Node::new(opcode, result).with_immediate(access.to_immediate()))
    }

    fn synchronization(&mut self, access: &mut Access) -> Parsed<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let (position, name) = (self.cursor.position(), self.cursor.string()?);
            self.cursor.expect(b')')?;
            let stem = name.strip_suffix("one-as").map(|stem| stem.trim_end_matches('-'));
            access.one_address_space = stem.is_some();
            access.scope = match stem.unwrap_or(name) {
                "" => Scope::System,
                "cluster" => Scope::Agent,
                stem => {
                    Scope::from_name(stem).map_or_else(|| unsupported(position, format!("the scope `{name}`")), Ok)?
                }
            };
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    fn ordering(&mut self) -> Parsed<Ordering> {
        let start = self.cursor;
        let ordering = Ordering::from_name(self.cursor.word()).filter(|&ordering| ordering != Ordering::NotAtomic);
        ordering.map_or_else(|| start.expected("a memory ordering"), Ok)
    }
}
