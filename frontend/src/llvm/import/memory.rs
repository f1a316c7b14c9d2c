//! Addresses and memory accesses.

use super::{Importer, unsupported};
use crate::ir::{Access, AddressSpace, Aggregate, Flags, IntCondition, Node, Opcode, Ordering, Scope, Type, Value};
use crate::text::{Parsed, fail};
use crate::{Position, limits};

/// A `getelementptr` between two of its indices. It gives an `Offset` for each variable index, and one for each run of
/// constant ones.
pub struct ElementPointer {
    base: Value,
    pointer: Value,
    /// What constant indices have added since `pointer`.
    bytes: u64,
    /// What the first index steps over, and the others go into.
    ty: Type,
    is_first: bool,
    /// A vector, if any operand has been one.
    shape: Type,
    flags: Flags,
}

impl Importer<'_> {
    #[inline]
    pub fn begin_element_pointer(&self, base: Value, ty: Type, flags: Flags) -> ElementPointer {
        ElementPointer { base, pointer: base, bytes: 0, ty, is_first: true, shape: self.type_of(base), flags }
    }

    #[inline]
    pub fn add_index(&mut self, walk: &mut ElementPointer, index: Value, position: Position) -> Parsed<()> {
        let (index_type, aggregates) = (self.type_of(index), &self.module.aggregates);
        if !index_type.is_int() {
            return fail(position, "an index must be an integer");
        }
        if index_type.is_vector() {
            walk.shape = index_type;
        }
        let unused_bits = 64u32.checked_sub(index_type.element_bits());
        let known = self.body.function.constant_bits(index).zip(unused_bits);
        let known = known.map(|(bits, unused)| ((bits << unused) as i64 >> unused) as u64);
        walk.ty = match aggregates.get(walk.ty) {
            _ if std::mem::take(&mut walk.is_first) => walk.ty,
            Some(&Aggregate::Array { element, .. }) => element,
            None if walk.ty.is_vector() => walk.ty.element(),
            _ => {
                let Some((field, offset)) = known.and_then(|index| aggregates.field(walk.ty, index)) else {
                    return fail(position, "this index names no field");
                };
                (walk.ty, walk.bytes) = (field, walk.bytes.wrapping_add(offset));
                return Ok(());
            }
        };
        let stride = aggregates.size(walk.ty);
        if let Some(index) = known {
            walk.bytes = walk.bytes.wrapping_add(index.wrapping_mul(stride));
            return Ok(());
        }
        if walk.bytes != 0 {
            walk.pointer =
                self.constant_offset(walk.pointer, std::mem::take(&mut walk.bytes), walk.shape, walk.flags)?;
        }
        walk.pointer = self.offset(walk.pointer, index, stride, walk.shape, walk.flags)?;
        Ok(())
    }

    #[inline]
    pub fn end_element_pointer(&mut self, walk: ElementPointer) -> Parsed<Value> {
        let ElementPointer { base, pointer, bytes, shape, flags, .. } = walk;
        if bytes != 0 || pointer == base || self.type_of(pointer).is_vector() != shape.is_vector() {
            return self.constant_offset(pointer, bytes, shape, flags);
        }
        Ok(pointer)
    }

    pub(super) fn constant_offset(&mut self, pointer: Value, bytes: u64, shape: Type, flags: Flags) -> Parsed<Value> {
        let ty = if self.type_of(pointer).element_bits() == 32 { Type::I32 } else { Type::I64 };
        let index = self.body.function.constant(ty, bytes);
        self.offset(pointer, index, 1, shape, flags)
    }

    pub(super) fn offset(
        &mut self,
        pointer: Value,
        index: Value,
        stride: u64,
        shape: Type,
        flags: Flags,
    ) -> Parsed<Value> {
        if self.is_fat(pointer) && !shape.is_vector() {
            return Ok(self.fat_offset(pointer, index, stride, flags));
        }
        let mut operands = [pointer, index];
        for operand in &mut operands {
            if shape.is_vector() && !self.type_of(*operand).is_vector() {
                *operand = self.splat(*operand, shape.length())?;
            }
        }
        let node = Node::new(Opcode::Offset, self.type_of(operands[0])).with_immediate(stride).with_flags(flags);
        Ok(self.emit(node, &operands))
    }

    pub fn alloca(
        &mut self,
        ty: Type,
        count: Option<Value>,
        alignment: Option<u32>,
        space: AddressSpace,
    ) -> Parsed<Value> {
        let (size, alignment) =
            (self.module.aggregates.size(ty), alignment.unwrap_or_else(|| self.natural_alignment(ty)));
        let fixed = count.map_or(Some(1), |count| self.body.function.constant_bits(count));
        let bytes = size.saturating_mul(fixed.unwrap_or(1));
        limits::check(bytes, u32::MAX.into(), "the size of this `alloca`", self.position)?;
        let memory = match count.filter(|_| fixed.is_none()) {
            Some(count) => self.dynamic_alloca(count, size, alignment),
            None => self.emit(Node::alloca(bytes as u32, alignment), &[]),
        };
        match space {
            AddressSpace::Private => Ok(memory),
            AddressSpace::Flat => Ok(self.emit(Node::new(Opcode::AddressSpaceCast, Type::pointer(space)), &[memory])),
            _ => unsupported(self.position, format!("an `alloca` in address space {}", space as u8)),
        }
    }

    fn dynamic_alloca(&mut self, count: Value, size: u64, alignment: u32) -> Value {
        let count = self.resize(Opcode::ZExt, count, Type::I32);
        let bytes = self.with_number(Opcode::Mul, count, size);
        self.emit(
            Node::new(Opcode::DynamicAlloca, Type::pointer(AddressSpace::Private))
                .with_immediate(Access::aligned(alignment).to_immediate()),
            &[bytes],
        )
    }

    /// Of what names no alignment.
    pub fn natural_alignment(&self, ty: Type) -> u32 {
        self.module.aggregates.alignment(ty).min(limits::ALIGNMENT)
    }

    #[inline]
    pub(super) fn access(&mut self, opcode: Opcode, result: Type, access: Access, operands: &[Value]) -> Parsed<Value> {
        if self.is_fat(operands[0]) {
            return self.fat_access(opcode, result, access, operands);
        }
        Ok(self.emit(Node::new(opcode, result).with_immediate(access.to_immediate()), operands))
    }

    #[inline]
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Parsed<Value> {
        self.access(Opcode::Load, ty, access, &[address])
    }

    #[inline]
    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Parsed<Value> {
        self.access(Opcode::Store, Type::VOID, access, &[address, value])
    }

    pub fn atomic(&mut self, address: Value, value: Value, mut access: Access) -> Parsed<Value> {
        access.coarse_grained |= self.state.coarse_grained;
        self.access(Opcode::AtomicRmw, self.type_of(value), access, &[address, value])
    }

    /// The address, the expected and the new value. LLVM's result has a flag beside the old value.
    pub fn compare_exchange(&mut self, operands: [Value; 3], access: Access) -> Parsed<Value> {
        let ty = self.type_of(operands[1]);
        let old = self.access(Opcode::CmpXchg, ty, access, &operands)?;
        let equal = Node::new(Opcode::ICmp, Type::I1).with_immediate(IntCondition::Eq as u64);
        let succeeded = self.emit(equal, &[old, operands[1]]);
        let pair = Aggregate::Struct { fields: vec![ty, Type::I1], packed: false };
        let pair = self.module.aggregates.checked(pair, self.position)?;
        Ok(self.emit(Node::new(Opcode::Compose, pair), &[old, succeeded]))
    }

    pub fn fence(&mut self, access: Access) -> Value {
        self.emit(Node::new(Opcode::Fence, Type::VOID).with_immediate(access.to_immediate()), &[])
    }
}

/// One ordering that is as strong as those of a `cmpxchg` that succeeds and of one that fails.
pub fn merged_ordering(success: Ordering, failure: Ordering) -> Ordering {
    match (success, failure) {
        (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
        _ => success.max(failure),
    }
}

/// `name` is that of a `syncscope`.
pub fn set_scope(access: &mut Access, name: &str, position: Position) -> Parsed<()> {
    let stem = name.strip_suffix("one-as").map(|stem| stem.trim_end_matches('-'));
    access.one_address_space = stem.is_some();
    access.scope = match stem.unwrap_or(name) {
        "" => Scope::System,
        "cluster" => Scope::Agent,
        stem => Scope::from_name(stem).map_or_else(|| unsupported(position, format!("the scope `{name}`")), Ok)?,
    };
    Ok(())
}
